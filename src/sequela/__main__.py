"""`python -m sequela` is the `sequela` command."""

import sys

from sequela.cli import main

sys.exit(main())
