"""pylint checks two packages of the standard library, and keeps the tree of each module until it ends."""

import json
import os

import tomllib
from pylint.lint import Run

Run(["--exit-zero", "--persistent=n", *(os.path.dirname(each.__file__) for each in (tomllib, json))], exit=False)
