"""Reading files with clear errors, and writing them whole or not at all."""

import hashlib
import io
import json
import os
import secrets
import shutil
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import takewhile
from pathlib import Path
from typing import Any

from ..errors import PoseError

MAX_FILE_BYTES = 1 << 30
"""Four times COCO's own training labels."""
EXPORT_STAMP = ".posestudio-export"
CUT_SHORT = "the file may be cut short"


@contextmanager
def naming_errors(path: Path) -> Iterator[None]:
    """Turn the system's errors into one line that names `path`."""
    try:
        yield
    except OSError as error:
        raise PoseError(f"{path}: {error.strerror or error}") from error


def absolute(path: Path | str) -> Path:
    """Unlike `resolve`, this keeps the names of linked files."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def relative_path(path: Path, folder: Path) -> str:
    """How a file in `folder` names `path`, with forward slashes."""
    path, folder = absolute(path), absolute(folder)
    if str(path).startswith(prefix := f"{folder}{os.sep}"):
        return str(path).removeprefix(prefix).replace(os.sep, "/")
    try:  # ".." leaves a linked folder by its real place.
        return os.path.relpath(path.parent.resolve() / path.name, folder.resolve()).replace(os.sep, "/")
    except ValueError:  # On another drive.
        return path.as_posix()


def shared_depth(paths: Iterable[Sequence[str]]) -> int:
    """How many leading parts all the paths have in common."""
    return len(list(takewhile(lambda parts: len(set(parts)) == 1, zip(*paths, strict=False))))


def is_file(path: Path | str) -> bool:
    """Unlike `Path.is_file`, this is False for a name that is too long or not to be read."""
    return os.path.isfile(path)  # noqa: PTH113


def is_folder(path: Path | str) -> bool:
    """As `is_file`."""
    return os.path.isdir(path)  # noqa: PTH112


def is_stream(path: Path | str) -> bool:
    """Whether this is a name such as /dev/stdout, which says nothing of where the bytes end up."""
    return absolute(path).parent.as_posix() in ("/dev", "/dev/fd")


def path_key(name: str) -> str:
    """Equal for names that Windows or macOS take to be one file."""
    return unicodedata.normalize("NFC", name).casefold()


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    with naming_errors(path):
        if path.stat().st_size <= limit:
            with path.open("rb") as file:
                content = file.read(-1 if path.is_file() else limit + 1)  # A pipe states no size.
            if len(content) <= limit:
                return content
        raise PoseError(f"{path}: larger than the limit of {limit >> 20} MB")


def read_text(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    try:
        return read_bytes(path, limit).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise PoseError(f"{path}, line {line}: not UTF-8 text; save the file as UTF-8") from error


def read_lines(path: Path) -> Iterator[tuple[int, str]]:
    """Each line's number and stripped text, without empty lines and # comments."""
    lines = enumerate((line.strip() for line in io.StringIO(read_text(path), newline=None)), 1)
    return ((number, line) for number, line in lines if line.strip(",; \t") and not line.startswith("#"))


def read_json(path: Path, limit: int = MAX_FILE_BYTES) -> Any:
    try:
        return json.loads(read_text(path, limit))
    except json.JSONDecodeError as error:
        text = error.doc.rstrip()
        hint = f"; {CUT_SHORT}" if error.pos >= len(text) or not text.endswith(("}", "]")) else ""
        cause = f"{error.msg.removesuffix(' at')} at column {error.colno}"
        raise PoseError(f"{path}, line {error.lineno}: not valid JSON ({cause}){hint}") from error
    except (RecursionError, ValueError) as error:
        raise PoseError(f"{path}: the JSON is nested too deeply or holds too long a number") from error


def write_atomically(path: Path | str, content: bytes | str) -> None:
    """Write a file, making its folder. A failure or a kill leaves the old file as it was."""
    with naming_errors(Path(path)):
        data = content.encode(errors="surrogateescape") if isinstance(content, str) else content
        if is_stream(path) or (Path(path).exists() and not Path(path).is_file()):
            with Path(path).open("ab") as stream:  # A device or a pipe must not be replaced.
                stream.write(data)
            return
        target = Path(os.path.realpath(path))
        if target.exists() and not os.access(target, os.W_OK):  # Renaming would replace it all the same.
            raise PoseError(f"{path}: is read-only")
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = _beside(target)
        try:
            with draft.open("xb") as file:
                if target.exists():
                    shutil.copymode(target, draft)
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


@contextmanager
def folder_atomically(path: Path) -> Iterator[Path]:
    """Give an empty folder to fill, which then becomes `path`.

    It replaces only an empty folder, or one that this function made and nobody has changed since.
    """
    with naming_errors(path):
        if is_stream(path):
            raise PoseError(f"{path}: the result is a folder, so it cannot go to a pipe")
        target = path.resolve()
        if target == Path.cwd() or os.path.ismount(target):
            raise PoseError(f"{path}: is in use and cannot be replaced; name a new folder inside it")
        if target.exists() and not _is_replaceable(target):
            raise PoseError(f"{path}: already holds other files; choose a new or empty folder")
        draft, old = _beside(target), _beside(target)
        draft.mkdir(parents=True)
        try:
            yield draft
            (draft / EXPORT_STAMP).write_bytes(_stamp(draft))
            if target.exists():
                target.rename(old)
            draft.rename(target)
        finally:
            if old.exists() and not target.exists():
                old.rename(target)
            shutil.rmtree(draft, ignore_errors=True)
            shutil.rmtree(old, ignore_errors=True)


def _beside(path: Path) -> Path:
    return path.parent / f".{path.name[:40]}.{secrets.token_hex(4)}.part"


def _is_replaceable(folder: Path) -> bool:
    with suppress(OSError):
        return not any(folder.iterdir()) or (folder / EXPORT_STAMP).read_bytes() == _stamp(folder)
    return False


def _stamp(folder: Path) -> bytes:
    digest = hashlib.sha256()
    for path in sorted(folder.rglob("*")):
        if path.name not in (EXPORT_STAMP, ".DS_Store") and not path.is_dir():
            stat = path.lstat()
            digest.update(ascii((str(path.relative_to(folder)), stat.st_size, stat.st_mtime_ns)).encode())
    return digest.hexdigest().encode()
