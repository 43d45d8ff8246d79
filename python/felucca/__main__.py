"""`python -m felucca`, for where pip's folder of commands is not on the PATH."""

import signal
import subprocess
import sys

from ._process import binary

if __name__ == "__main__":
    # The command gets Ctrl-C too, and ends by itself.
    signal.signal(signal.SIGINT, lambda *_: None)
    sys.exit(subprocess.call([binary(), *sys.argv[1:]]))
