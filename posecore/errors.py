"""Errors whose message is meant for the user."""


class PoseError(Exception):
    """Bad input or a failed operation. The message is one line that names the file and the cause."""


def needs_extra(what: str, extra: str) -> str:
    """The message for a feature whose optional packages are missing."""
    return f'{what} needs the {extra} extra. In the folder of Pose Studio, run: pip install ".[{extra}]"'
