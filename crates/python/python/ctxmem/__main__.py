"""The `ctxmem` command."""

import os
import signal
import sys
import sysconfig

from . import _native


def main(script: str | None = None) -> int:
    # Python's own handler would wait until the command has ended.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.run_command(os.path.abspath(script or sys.argv[0]), sys.argv[1:])


if __name__ == "__main__":
    sys.exit(main(os.path.join(sysconfig.get_path("scripts"), "ctxmem")))
