"""2D human pose from photos, on a CPU.

Names are imported when first used, so that `posecore --help` and the window start without numba.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "Estimator": "estimation.estimator",
    "PoseError": "errors",
    "check_labels": "checks",
    "evaluate": "evaluation",
    "evaluate_people": "evaluation",
    "find_everyone": "estimation.everyone",
    "find_photos": "data.photos",
    "load_model": "models.file",
    "load_photo": "data.photos",
    "load_skeleton": "data.skeleton",
    "predict": "estimation.batch",
    "read_labels": "data.formats",
    "save_model": "models.file",
    "synthesize": "synth.run",
    "train": "training.train",
    "write_labels": "data.formats",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)
