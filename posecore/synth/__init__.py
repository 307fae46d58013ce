"""More training photos from few: each person is cut out, and warped to follow a changed 3D body.

After section 2 of Pishchulin et al. 2012, "Articulated People Detection and Pose Estimation: Reshaping the
Future".
"""

from importlib.util import find_spec

from ..errors import PoseError, needs_extra


class Unusable(PoseError):
    """A person who can't be cut out or warped. The message is the reason."""


def missing_extra() -> str | None:
    """What to install before synthesis can run, if anything."""
    if find_spec("igl") and find_spec("patchmatch"):
        return None
    return needs_extra("Synthesis", "synth")


def require_extra() -> None:
    if message := missing_extra():
        raise PoseError(message)
