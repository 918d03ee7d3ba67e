"""The command line. A command's module is imported when the command is run."""

import errno
import gc
import os
import sys
import warnings
from importlib import import_module
from io import TextIOWrapper
from typing import Any

import click

from steadyrank import __version__
from steadyrank.base.errors import SteadyrankError, option_dialect, printable

_COMMANDS = {
    "ranking": ("describe", "rank", "table", "cards"),
    "auditing": ("audit", "demo", "check", "standing", "report", "paper"),
    "exchange": ("show", "verify", "convert", "compare", "merge", "synthesize", "place", "review", "blind", "unblind"),
}
_MODULES = {command: module for module, commands in _COMMANDS.items() for command in commands}
_SETTINGS = {"help_option_names": ["-h", "--help"], "max_content_width": 110, "show_default": True}
_NO_MEMORY = "Out of memory. Read a part of the table (--where), or use a larger machine."


def _show_warning(message: Warning | str, *origin: object, **more: object) -> None:
    click.echo(printable(f"Warning: {message}"), err=True)


class _Commands(click.Group):
    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        # Looking for cycles among the libraries' objects takes a fifth of a short command's time, some of it at exit.
        # Only figures leave many, and `Delivery.drawn` starts the search again.
        gc.disable()
        if isinstance(sys.stdout, TextIOWrapper):
            # A terminal shows what it can; a file or another program gets UTF-8, whatever the locale.
            sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="backslashreplace")
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            try:
                return super().__call__(*arguments, **keywords)
            except OSError as error:
                if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                    raise
                click.echo(f"Error: The output could not be written: {error.strerror}.", err=True)
                # Python would try once more at exit to write what is left.
                sys.stdout = None
                sys.exit(2)
            finally:
                gc.freeze()
                gc.enable()

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        command: click.Command = getattr(import_module(f"{__name__}.{_MODULES[cmd_name]}"), cmd_name)
        return command

    def invoke(self, ctx: click.Context) -> object:
        try:
            with option_dialect("cli"):
                return super().invoke(ctx)
        except (SteadyrankError, MemoryError) as error:
            click.echo(f"Error: {_NO_MEMORY if isinstance(error, MemoryError) else error}", err=True)
            sys.exit(2)
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            sys.exit(130)


@click.group(cls=_Commands, context_settings=_SETTINGS)
@click.version_option(__version__, prog_name="steadyrank")
def main() -> None:
    """Rank methods over many datasets and metrics, and learn how far to trust the ranking."""
    os.environ.setdefault("MPLBACKEND", "agg")
