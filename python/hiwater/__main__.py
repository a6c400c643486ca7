"""The `hiwater` command, which replaces itself with the native program."""

import os
import signal
import sys

PROGRAM = os.path.join(os.path.dirname(__file__), "hiwater")


def main() -> None:
    # Python ignores these two signals, and a measured command must not inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(PROGRAM, ["hiwater", *sys.argv[1:]])


if __name__ == "__main__":
    main()
