"""`python -m lpmac` is the `lpmac` command."""

import os
import sys

from lpmac import _PROGRAM

os.execv(_PROGRAM, ["lpmac", *sys.argv[1:]])
