# Snakemake lets files in the working folder and the workflow's hide libraries, so that a user's `profile.py` would break
# torch. The jobs get this search path too. A user's method can still import from the working folder.

import sys
from pathlib import Path

sys.path[:] = [each for each in sys.path if Path(each).resolve() not in (Path.cwd(), Path(workflow.basedir).resolve())]
