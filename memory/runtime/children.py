"""Starting a program of our own as a child process."""

import os
import subprocess
import sys
from pathlib import Path


def start_module(*arguments: str | Path, stdout: int | None = None) -> subprocess.Popen[bytes]:
    """Run `python -m ARGUMENTS`, with a pipe for its standard input."""
    return subprocess.Popen(
        # It imports from where this process does, and not from the current folder.
        [sys.executable, "-P", "-m", *arguments],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        stdin=subprocess.PIPE,
        stdout=stdout,
        # Ctrl-C then reaches only this process, which stops its children in order.
        start_new_session=True,
    )
