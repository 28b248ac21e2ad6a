"""The `pagekin` command. Each subcommand imports its heavy libraries only when it runs."""

import gc
import os
import re
import sys
from collections.abc import Sequence

import click

from clustering.errors import PagekinError
from crawler.cli.commands import LazyCommandGroup
from crawler.system.console import log_message
from crawler.system.signals import TerminationHandler

_INTERRUPTED_STATUS = 130
# A message may repeat an argument, and a store's or a proxy's URL may hold a password.
_PASSWORD = re.compile(r"(://[^/:@\s]*:)\S+(?=@)|(password\s*=\s*)(?:'(?:\\.|[^'])*'|[^&\s)']+)")


@click.group(cls=LazyCommandGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="pagekin")
def pagekin() -> None:
    """Find a site's page templates, and get checked selectors, data and clean text for each.

    Start with `pagekin demo`, or `pagekin run https://shop.example`.
    """


def main() -> None:
    """Set up the process, run the command in `sys.argv`, and exit with its status."""
    # Jobs make many objects and few cycles, so the default rate of collection is mostly waste.
    gc.set_threshold(100_000, 20, 100)
    # The workers are the parallelism. Each one's own BLAS threads would only contend.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    termination = TerminationHandler()
    termination.install()
    status = run_command(None)
    gc.freeze()  # or the interpreter's last collections walk every object
    sys.exit(termination.exit_status if status == _INTERRUPTED_STATUS else status)


def run_command(arguments: Sequence[str] | None) -> int:
    """Run the command with `arguments`, and return its status. A failure is logged as one line."""
    try:
        status = pagekin.main(arguments, prog_name="pagekin", standalone_mode=False)
        sys.stdout.flush()
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        status = error.exit_code
    except click.ClickException as error:
        status = _log_failure(error.format_message(), error.exit_code)
    except (click.Abort, KeyboardInterrupt):
        message = "interrupted. What was stored is kept: run the command again to go on"
        status = _log_failure(message, _INTERRUPTED_STATUS)
    except PagekinError as error:
        status = _log_failure(str(error))
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 1
    except OSError as error:
        location = f"{error.filename}: " if error.filename else ""
        status = _log_failure(f"{location}{error.strerror or error}")
    return status if isinstance(status, int) else 0


def _log_failure(message: str, status: int = 1) -> int:
    log_message("pagekin: " + _PASSWORD.sub(r"\1\2***", " ".join(message.split())))
    return status
