"""Errors whose message is meant for the user."""


class PoseError(Exception):
    """Bad input or a failed operation. The message is one line that names the file and the cause."""
