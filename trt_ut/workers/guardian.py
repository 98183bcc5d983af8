"""A small process that cleans up after its parent, however the parent ends.

Run as a script with the scratch folder as its argument. It reads "+PID" and "-PID" lines, and at
the end of its input kills the process groups still listed and removes the folder.
"""

import contextlib
import os
import shutil
import signal
import sys
import time


def guard(scratch: str) -> None:
    groups: set[int] = set()
    for line in sys.stdin:
        (groups.add if line[0] == "+" else groups.discard)(int(line[1:]))
    for group in groups:
        with contextlib.suppress(OSError):
            os.killpg(group, signal.SIGKILL)
    for _ in range(50):  # a dying worker may still be writing
        shutil.rmtree(scratch, ignore_errors=True)
        if not os.path.exists(scratch):
            return
        time.sleep(0.1)


if __name__ == "__main__":
    guard(sys.argv[1])
