"""Run the command line as `python -m deap_cmgp`."""

import sys

from deap_cmgp.cli import main

if __name__ == "__main__":
    sys.exit(main())
