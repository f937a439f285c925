"""A helper process that creates a private folder, and removes it even if anonkit is killed.

It prints the folder's path. Each line on its standard input is the id of the process that works
in the folder, or empty once that has ended. The input closes when anonkit finishes or is killed.
"""

import os
import signal
import sys
import tempfile
from contextlib import suppress

if __name__ == "__main__":
    # A job scheduler sends this to every process at once.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    with tempfile.TemporaryDirectory(prefix="anonkit-") as folder:
        os.write(sys.stdout.fileno(), os.fsencode(f"{folder}\n"))
        if running := "".join(sys.stdin.readlines()[-1:]).strip():
            with suppress(ProcessLookupError):
                os.kill(int(running), getattr(signal, "SIGKILL", signal.SIGTERM))
