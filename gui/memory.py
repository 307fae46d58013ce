"""Keeps a long session small."""

import ctypes
import platform

_HAS_GLIBC = platform.libc_ver()[0] == "glibc"
# From glibc's malloc.h.
_TRIM_THRESHOLD, _MMAP_THRESHOLD, _ARENA_MAX = -1, -3, -8


def return_freed_photos() -> None:
    """Have glibc give large blocks back to the system. Left alone, it keeps a photo or two a thread."""
    if _HAS_GLIBC:
        for option, value in ((_TRIM_THRESHOLD, 8 << 20), (_MMAP_THRESHOLD, 4 << 20), (_ARENA_MAX, 1)):
            ctypes.CDLL(None).mallopt(option, value)


def return_scraps() -> None:
    """Give back the small blocks too, such as those that loading the engine leaves."""
    if _HAS_GLIBC:
        ctypes.CDLL(None).malloc_trim(0)
