"""A script that starts a hundred Pythons, each of which does next to nothing."""

import subprocess
import sys

for day in range(1, 101):
    subprocess.check_call([sys.executable, "-c", f"import datetime, json; json.dumps(str(datetime.timedelta({day})))"])
