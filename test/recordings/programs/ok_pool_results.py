"""Workers compute, and the main process collects their results and writes them out."""

import hashlib
import io
import json
from concurrent.futures import ThreadPoolExecutor


def summarise(number):
    return {"id": number, "digest": hashlib.pbkdf2_hmac("sha256", b"%d" % number, b"salt", 200).hex() * 20}


with ThreadPoolExecutor(3) as pool:
    summaries = list(pool.map(summarise, range(3000)))
json.dump(summaries, io.StringIO())
