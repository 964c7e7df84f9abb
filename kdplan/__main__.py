"""Lets `python -m kdplan` stand for the `kdplan` command."""

import sys

from kdplan.cli import main

if __name__ == "__main__":
    sys.exit(main())
