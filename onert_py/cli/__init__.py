"""The `onert-py` command. A module here that has no leading underscore holds one `command` of its name."""

import errno
import importlib
import io
import os
import stat
import sys
from contextlib import suppress
from typing import Any

import click

from onert_py.base.text import printable_lines
from onert_py.errors import OnertError

_JOBS = {
    "Run and measure a model": ("run", "eval", "trace", "compare"),
    "See whether it runs and fits": ("inspect", "check", "plan", "profile", "report", "ops"),
    "Change it": ("quantize", "convert", "train"),
    "Ship it": ("export", "runtime", "compile"),
}


class _Commands(click.Group):
    """Imports only the command that is asked for, and shows an OnertError as one message."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(name for names in _JOBS.values() for name in names)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """By job, and with each summary whole, where click would cut it to one line."""
        width = max(map(len, self.list_commands(ctx)))
        for job, names in _JOBS.items():
            summaries = [_command(name).get_short_help_str(sys.maxsize) for name in names]
            with formatter.section(job):
                formatter.write_dl(list(zip((name.ljust(width) for name in names), summaries, strict=True)))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return _command(cmd_name) if cmd_name in self.list_commands(ctx) else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except OnertError as error:
            raise click.ClickException(printable_lines(str(error))) from error
        except MemoryError as error:
            raise click.ClickException("there is not enough memory for this") from error

    def main(self, *arguments: Any, **options: Any) -> Any:
        try:
            return super().main(*arguments, **options)
        except OSError as error:
            # Our own files' errors are named where they arise, which leaves the standard streams.
            is_unread = _is_windows_broken_pipe(error)
            if not is_unread and error.errno not in (errno.ENOSPC, errno.EFBIG, errno.EIO, errno.EDQUOT):
                raise
            with suppress(OSError):
                if not is_unread:
                    click.echo(f"Error: cannot write the output: {error.strerror}", err=True)
                # Python would try again, at exit, to write what is left in the buffer.
                os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            sys.exit(1)


def _command(name: str) -> click.Command:
    command: click.Command = importlib.import_module(f"{__name__}.{name}").command
    return command


def _is_windows_broken_pipe(error: OSError) -> bool:
    """click ends quietly on EPIPE, but Windows calls a pipe with no reader an invalid argument."""
    is_invalid = os.name == "nt" and error.errno == errno.EINVAL and error.filename is None
    return is_invalid and stat.S_ISFIFO(os.fstat(1).st_mode)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="onert-py")
def main() -> None:
    """Run, quantize, check and ship Circle and TFLite models of microcontroller class."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A label or a tensor's name may have letters that the terminal's encoding lacks.
        sys.stdout.reconfigure(errors="backslashreplace")
