"""Where compiled kernels are kept. Imports no numba, so the window can ask at launch."""

import hashlib
import os
import sys
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path

PACKAGE = Path(__file__).parents[1]
# numba notices a change to a kernel's own file, but not to what other files inline into it.
INLINED = ("kernels/simd.py", "kernels/jit.py", "features/stack.py", "forest/activation.py")


@cache
def cache_folder() -> Path:
    inlined = b"".join((PACKAGE / name).read_bytes() for name in INLINED)
    root = os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("pose-studio", appauthor=False)
    return Path(root) / f"kernels-{hashlib.sha256(inlined).hexdigest()[:12]}"


def stamp_file() -> Path:
    """A file that exists once this very installation has compiled what an estimate needs."""
    sources = sorted((str(path), path.stat().st_mtime) for path in PACKAGE.rglob("*.py"))
    return cache_folder() / f"ready-{hashlib.sha256(repr((sys.version, sources)).encode()).hexdigest()[:12]}"
