"""Asks a running Python 3.14 or later, of this one's version, to run a file. Prints how that went as JSON."""

import json
import sys

answer = {"outcome": "sent", "detail": ""}
try:
    vars(sys)["remote_exec"](int(sys.argv[1]), sys.argv[2])
except Exception as error:
    # The first error is the system's; later ones only say which step it ended.
    chain: "list[BaseException]" = [error]
    while chain[-1].__cause__ or chain[-1].__context__:
        chain.append(chain[-1].__cause__ or chain[-1].__context__ or error)
    is_denied = any(isinstance(link, PermissionError) for link in chain)
    is_disabled = "not enabled" in str(error) or not hasattr(sys, "remote_exec")
    answer = {"outcome": "denied" if is_denied else "disabled" if is_disabled else "failed", "detail": str(error)}
print(json.dumps(answer))
