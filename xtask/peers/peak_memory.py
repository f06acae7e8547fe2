"""Runs a command, and prints its seconds and its peak memory in bytes.

A child's peak starts at the size of its parent, so this imports next to nothing.
"""

import json
import resource
import subprocess
import sys
import time


def main() -> None:
    start = time.perf_counter()
    subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
    seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    unit = 1 if sys.platform == "darwin" else 1024
    print(json.dumps({"result": peak * unit, "seconds": seconds}))


if __name__ == "__main__":
    main()
