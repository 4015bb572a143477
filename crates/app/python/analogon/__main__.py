"""The `analogon` command."""

import signal
import sys

from analogon._native import run_command_line


def main() -> None:
    # The command installs its own handler, as the native binary does. An inherited SIG_IGN stays.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(run_command_line(["analogon", *sys.argv[1:]]))


if __name__ == "__main__":
    main()
