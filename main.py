"""Opens SwarmScope from a checkout. It takes the options of the `swarmscope` command."""

import sys

from swarmscope.cli import main

if __name__ == "__main__":
    sys.exit(main())
