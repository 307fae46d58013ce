"""The posecore command. Each subcommand imports its work only when it runs, which keeps --help quick."""

import gc
import io
import os
import sys
from typing import Annotated

import typer

from ..errors import PoseError
from .check import check
from .convert import convert
from .evaluate import evaluate
from .interrupts import stopping_quietly
from .predict import predict
from .synthesize import synthesize
from .terminal import say
from .train import train

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (predict, train, evaluate, check, convert, synthesize):
    app.command()(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(version("pose-studio"))
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Estimate 2D human poses, train models and score them, on a CPU."""


def main() -> None:
    gc.set_threshold(100_000)  # Imports and label files make many objects, and next to no cycles.
    # On Windows, a pipe's encoding lacks the letters of many file names.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with stopping_quietly():
            app(prog_name="posecore")
    except PoseError as error:
        say(f"Error: {error}")
        sys.exit(1)
    except MemoryError:
        say("Error: out of memory")
        sys.exit(1)
    except OSError as error:  # Such as a full disk behind stdout.
        say(f"Error: {error.filename or 'the output'}: {error.strerror or error}")
        os._exit(1)  # An ordinary exit would try stdout again.
    finally:
        gc.freeze()  # Or leaving would first walk through all of numba's objects.
