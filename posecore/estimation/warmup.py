"""Compiles the kernels that an estimate needs, so that the first click doesn't."""

from contextlib import suppress

from ..kernels.cache import stamp_file
from ..running.progress import Progress, no_progress

_STAGE = "Compiling for this processor"
_KERNELS = 12
"""About how many an estimate uses. It only paces the progress bar."""


def kernels_are_cached() -> bool:
    return stamp_file().exists()


def compile_kernels(progress: Progress = no_progress, everyone: bool = False) -> None:
    """Estimate once, which compiles and stores whatever isn't stored yet. everyone: the detector's too."""
    progress(_STAGE, 0, _KERNELS)
    import numpy as np
    from numba.core import event

    from ..running.parallel import one_core
    from .estimator import Estimator
    from .everyone import find_everyone

    class Counter(event.Listener):
        done = 0

        def on_start(self, started: event.Event) -> None:
            pass

        def on_end(self, ended: event.Event) -> None:
            if ended.data["dispatcher"].targetoptions.get("nogil"):
                self.done += 1
                progress(_STAGE, min(self.done, _KERNELS - 1), _KERNELS)

    with event.install_listener("numba:compile", Counter()), one_core():
        estimator = Estimator()
        estimator.estimate(np.zeros((64, 48, 3), np.uint8))
        if everyone:
            find_everyone(estimator, np.random.default_rng(0).integers(0, 256, (160, 120, 3), np.uint8))
    with suppress(OSError):  # Where nothing can be stored, the next launch compiles again.
        stamp_file().touch()
    progress(_STAGE, _KERNELS, _KERNELS)
