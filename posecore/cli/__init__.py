"""The posecore command. Each subcommand imports its work only when it runs, which keeps --help quick."""

import sys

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
    help="Estimate 2D human poses, train models and score them, on a CPU.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (predict, train, evaluate, check, convert, synthesize):
    app.command()(command)


def main() -> None:
    try:
        with stopping_quietly():
            app(prog_name="posecore")
    except PoseError as error:
        say(f"Error: {error}")
        sys.exit(1)
    except MemoryError:
        say("Error: out of memory")
        sys.exit(1)
