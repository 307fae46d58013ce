"""The decorators that every kernel is compiled with."""

from typing import Any

import numba

from .cache import cache_folder
from .loading import stored


def kernel(function: Any) -> Any:
    """Compile at first call, release the GIL, and keep the machine code on disk."""
    # numba reads the setting while decorating. Restoring it leaves the caller's own kernels alone.
    before, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(cache_folder())  # type: ignore[attr-defined]
    try:
        return stored(numba.njit(nogil=True, error_model="numpy")(function))
    finally:
        numba.config.CACHE_DIR = before  # type: ignore[attr-defined]


def inlined(function: Any) -> Any:
    """A part of other kernels. It may take and return vectors, and may not allocate."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    return numba.njit(forceinline=True, error_model="numpy", **options)(function)  # type: ignore[call-overload]
