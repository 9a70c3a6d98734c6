"""`python -m moonlet`."""

import sys

from moonlet.cli.lua import main

if __name__ == "__main__":
    sys.exit(main(["moonlet", *sys.argv[1:]]))
