"""The `sequela` command. Exit status 0 is success, 2 a problem in the user's input, and 1 anything else."""

import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from sequela.cli.arguments import parser
from sequela.cli.commands import COMMANDS, say
from sequela.cli.process import prepare_process
from sequela.core.errors import InputError

INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    """Without arguments, this is the program, and takes them from its command line."""
    options = parser().parse_args(arguments)
    try:
        if arguments is None:
            prepare_process(options.command)
        return COMMANDS[options.command](options) or 0
    except InputError as error:
        say(f"Error: {error}")
        return 2
    except BrokenPipeError:
        _leave_at_once(1)
    except OSError as error:
        say(f"Error: {error}")
        return (
            2
            if isinstance(error, FileNotFoundError | FileExistsError | PermissionError | NotADirectoryError)
            else 1
        )
    except KeyboardInterrupt:
        say("Stopped. Running the same command again continues from any work that was finished.")
        _leave_at_once(INTERRUPTED)


def _leave_at_once(status: int) -> NoReturn:
    """A normal exit would wait for the workers' tasks. No file is ever left half written."""
    sys.stderr.flush()
    os._exit(status)
