"""Several loops set things up in libraries and in tables, and then the work leaves nothing behind."""

import argparse
import hashlib
import importlib
import logging
import re

for name in ("csv", "decimal", "fractions", "gzip", "json", "shlex", "statistics", "textwrap", "uuid", "zipfile"):
    importlib.import_module(name)
parser = argparse.ArgumentParser()
for number in range(150):
    parser.add_argument(f"--option-{number}", default=number)
for number in range(120):
    logging.getLogger(f"app.part{number}").setLevel(logging.INFO)
routes = []
for number in range(120):
    routes.append(re.compile(rf"/items/{number}/(\d+)"))
options = parser.parse_args([])

for request in range(3000):
    any(route.match(f"/items/{request % 120}/7") for route in routes)
    hashlib.pbkdf2_hmac("sha256", b"request", b"salt", 300)
