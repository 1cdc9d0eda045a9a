"""Usage: failed.py ARGS. Tells `docscore run ARGS`'s recipients that Spark never got to run it."""

import sys

from docscore import DocscoreError
from docscore.cli.run import command

command.tell_failure(sys.argv[1:], DocscoreError("The job could not be started on Spark."))
