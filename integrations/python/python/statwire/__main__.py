"""The `statwire` command."""

import signal
import sys

from ._native import run_command


def main() -> int:
    # Python would act on Ctrl-C only once the command has returned.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return run_command(["statwire", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
