"""Loads compiled kernels without waking numba's compiler.

Before it looks in its cache, numba imports all that it could compile, and SciPy with it. That slows every
start and holds about 25 MB. Stored machine code needs only numba's allocator. The cache is private to numba,
so a test guards this.
"""

from contextlib import suppress
from typing import Any

from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys


class _Loader:
    """numba's target context, except for `refresh`. The compiler refreshes the real one when it starts."""

    def __init__(self, context: Any) -> None:
        self._context = context

    def refresh(self) -> None:
        rtsys.initialize(self._context)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)


class _Cache(FunctionCache):
    def load_overload(self, sig: Any, target_context: Any) -> Any:
        return super().load_overload(sig, _Loader(target_context))

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):  # On a full disk, the next launch compiles again.
            super().save_overload(sig, data)


def stored(dispatcher: Any) -> Any:
    """In place of `cache=True`."""
    dispatcher._cache = _Cache(dispatcher.py_func)
    return dispatcher
