"""Where a folder's store lies, and the lock that keeps a second window out."""

import hashlib
import os
import sqlite3
from pathlib import Path

from platformdirs import user_data_path

from ..files import is_file
from .database import StoreBusy

STORE_NAME = "posestudio-labels.sqlite"


def existing_store(folder: Path) -> Path | None:
    """A store kept elsewhere comes first: it began as a copy of the folder's own."""
    places = (_elsewhere(folder, "stores"), folder / STORE_NAME)
    # A kill during the very first edit leaves an empty file.
    return next((file for file in places if is_file(file) and file.stat().st_size), None)


def writable_store(folder: Path) -> Path:
    """Where edits go."""
    own, elsewhere = folder / STORE_NAME, _elsewhere(folder, "stores")
    writable = _is_writable(folder) and (not own.exists() or _is_writable(own))
    return own if writable and existing_store(folder) != elsewhere else elsewhere


def lock_folder(folder: Path) -> sqlite3.Connection | None:
    """Hold a lock until the connection is closed or the process dies.

    It is not on the store itself, which training reads meanwhile and which may not exist yet.
    """
    file = _elsewhere(folder, "locks")
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        lock = sqlite3.connect(file, timeout=0, isolation_level=None, check_same_thread=False)
    except (OSError, sqlite3.Error):
        return None  # The database still refuses to write over another window's edits.
    try:
        lock.execute("PRAGMA journal_mode = OFF")
        lock.execute("BEGIN EXCLUSIVE")
    except sqlite3.Error as error:
        lock.close()
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise StoreBusy(f"{folder}: already open in another window; close it there first") from error
        return None
    return lock


def _elsewhere(folder: Path, kind: str) -> Path:
    key = hashlib.sha256(os.fsencode(folder.resolve())).hexdigest()[:16]
    return user_data_path("pose-studio", appauthor=False) / kind / f"{key}.sqlite"


def _is_writable(path: Path) -> bool:
    # The administrator may write anywhere, but a folder marked read-only is meant to stay as it is.
    return os.access(path, os.W_OK) and bool(path.stat().st_mode & 0o222)
