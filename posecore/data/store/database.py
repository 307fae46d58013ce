"""The SQLite file: its schema, and reading and writing it in whole transactions."""

import json
import sqlite3
from collections.abc import Collection
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from ...errors import PoseError
from ..files import naming_errors
from ..labels import SPLITS, Status
from ..skeleton import Skeleton, load_skeleton
from .identity import IN_FILE, Identity
from .rows import Row

APPLICATION_ID = int.from_bytes(b"Pose")
_VERSION_1 = (
    f"PRAGMA application_id = {APPLICATION_ID}",
    "CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL)",
    """CREATE TABLE photos (
        path BLOB PRIMARY KEY,
        status TEXT NOT NULL, split TEXT, sides_assumed INTEGER NOT NULL, nobody INTEGER NOT NULL,
        poses TEXT NOT NULL,
        length INTEGER, modified INTEGER, sha256 TEXT, look BLOB
    )""",
)
# From version 2 on, a pose's JSON may also hold a mask and depths.
_VERSION_2 = ("ALTER TABLE photos ADD COLUMN synthetic_from TEXT",)
_MIGRATIONS = (_VERSION_1, _VERSION_2)
"""Each makes its version from the one before. They run with an edit: reading changes no file."""
SCHEMA_VERSION = len(_MIGRATIONS)
_COLUMNS = ("path", *Row._fields, *Identity._fields)
_TYPES = (str, str | None, int | None, int | None, str | None, bytes | None)
"""Of the columns from `poses` on. SQLite itself keeps anything anywhere."""
_UNSEEN = (None,) * len(Identity._fields)


class StoreBusy(PoseError):
    """Another window has the folder."""


@dataclass
class Contents:
    folder: Path
    skeleton: Skeleton = field(default_factory=load_skeleton)
    rows: dict[str, Row] = field(default_factory=dict)
    identities: dict[str, Identity] = field(default_factory=dict)
    """Of the labelled photos that the store has seen."""
    imported: dict[str, str] = field(default_factory=dict)
    """The hash of each label file that was imported, by its path from the folder."""


class Database:
    """A store's file, which need not exist before the first write."""

    def __init__(self, file: Path) -> None:
        self.file = file
        self._connection: sqlite3.Connection | None = None
        self._version: int | None = None
        """SQLite's count of other connections' commits, when the file was read. None: nothing was read."""

    @property
    def exists(self) -> bool:
        return self._version is not None and self.file.exists()

    def read(self, with_looks: bool = False) -> Contents | None:
        """None if the file holds nothing yet."""
        try:
            self._connection = connection = self._connect("rw")
            with connection:
                connection.execute("BEGIN")
                if _is_blank(connection):
                    return None
                self._check_version(connection)
                self._version = _pragma(connection, "data_version")
                return _read_contents(connection, self.file.parent, with_looks)
        except (sqlite3.Error, ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            raise PoseError(f"{self.file}: cannot be read as a label store ({error})") from error

    def read_look(self, name: str) -> bytes | None:
        try:
            return _read_look(self._connection, name) if self._connection else None
        except sqlite3.Error as error:
            raise PoseError(f"{self.file}: cannot be read as a label store ({error})") from error

    def write(self, contents: Contents, names: Collection[str]) -> None:
        """Commit the settings and the named rows; or all rows, if the file is new or was deleted."""
        new = not self.exists
        try:
            if new or self._connection is None:
                self.close()
                if self.file.parent != contents.folder:
                    with naming_errors(self.file.parent):
                        self.file.parent.mkdir(parents=True, exist_ok=True)
                self._connection = self._connect("rwc")
            with self._connection as connection:
                connection.execute("BEGIN IMMEDIATE")
                version = _pragma(connection, "data_version")
                if not (_is_blank(connection) if new else version == self._version):
                    raise StoreBusy(f"{self.file}: changed by another window; open the folder again")
                _migrate(connection)
                _refuse_sql(connection, "trigger")
                _write_contents(connection, contents, contents.rows if new else names, self.file.parent)
            self._version = version
        except sqlite3.Error as error:
            full = getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)
            cause = "the disk is full or failing" if full else error
            raise PoseError(
                f"{self.file}: the edit was not saved ({cause}); earlier edits are safe"
            ) from error

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = self._version = None

    def _connect(self, mode: str) -> sqlite3.Connection:
        uri = f"{self.file.absolute().as_uri()}?mode={mode}"
        return sqlite3.connect(uri, uri=True, isolation_level=None, check_same_thread=False)

    def _check_version(self, connection: sqlite3.Connection) -> None:
        if (version := _pragma(connection, "user_version")) > SCHEMA_VERSION:
            raise PoseError(
                f"{self.file}: made by a newer Pose Studio (store version {version}, "
                f"this one reads {SCHEMA_VERSION}); update to open it"
            )
        if _pragma(connection, "application_id") != APPLICATION_ID:
            raise ValueError("it is another program's database")
        _refuse_sql(connection, "view")


def read_once(file: Path) -> Contents | None:
    with closing(Database(file)) as database:
        return database.read(with_looks=True)


def _pragma(connection: sqlite3.Connection, name: str) -> int:
    return int(connection.execute(f"PRAGMA {name}").fetchone()[0])


def _is_blank(connection: sqlite3.Connection) -> bool:
    return not (_pragma(connection, "schema_version") or _pragma(connection, "user_version"))


def _refuse_sql(connection: sqlite3.Connection, kind: str) -> None:
    """A view in a table's place, or a trigger on a table, could run for ever."""
    query = "SELECT 1 FROM sqlite_master WHERE lower(type) = ? AND lower(tbl_name) IN ('photos', 'settings')"
    if connection.execute(query, (kind,)).fetchone():
        raise sqlite3.DatabaseError(f"it holds a {kind} that Pose Studio did not write")


def _migrate(connection: sqlite3.Connection) -> None:
    for version in range(_pragma(connection, "user_version"), SCHEMA_VERSION):
        for statement in (*_MIGRATIONS[version], f"PRAGMA user_version = {version + 1}"):
            connection.execute(statement)


def _read_contents(connection: sqlite3.Connection, place: Path, with_looks: bool) -> Contents:
    settings = {key: json.loads(value) for key, value in connection.execute("SELECT * FROM settings")}
    skeleton = Skeleton.from_dict(settings["skeleton"])
    contents = Contents(place / settings["folder"], skeleton, imported=dict(settings["imported"]))
    # Looked up, so that all rows share the same few strings.
    statuses = {status.value: status.value for status in Status}
    splits = {split: split for split in (None, *SPLITS)}
    stand_ins = {} if with_looks else {"look": "CASE WHEN look NOT NULL THEN x'' END"}  # IN_FILE
    if _pragma(connection, "user_version") == 1:
        stand_ins["synthetic_from"] = "NULL"
    columns = ", ".join(stand_ins.get(column, column) for column in _COLUMNS)
    for record in connection.execute(f"SELECT {columns} FROM photos"):
        name = record[0].decode(errors="surrogateescape")
        if (
            record[1] not in statuses
            or record[2] not in splits
            or not all(map(isinstance, record[5:], _TYPES))
        ):
            raise ValueError(f"the row of {name!r} is damaged")
        contents.rows[name] = Row(statuses[record[1]], splits[record[2]], *record[3:7])
        if record[7] is not None:
            contents.identities[name] = Identity._make(record[7:])
    return contents


def _read_look(connection: sqlite3.Connection, name: str) -> bytes | None:
    path = name.encode(errors="surrogateescape")
    found = connection.execute("SELECT look FROM photos WHERE path = ?", (path,)).fetchone()
    return found[0] if found else None


def _write_contents(
    connection: sqlite3.Connection, contents: Contents, names: Collection[str], place: Path
) -> None:
    settings = {
        "folder": "." if contents.folder == place else str(contents.folder),
        "skeleton": contents.skeleton.to_dict(),
        "imported": contents.imported,
    }
    connection.executemany(
        "REPLACE INTO settings VALUES (?, ?)", ((key, json.dumps(value)) for key, value in settings.items())
    )
    put = f"REPLACE INTO photos ({', '.join(_COLUMNS)}) VALUES ({', '.join('?' * len(_COLUMNS))})"
    for name in names:
        path = name.encode(errors="surrogateescape")  # A file's name need not be valid text.
        if row := contents.rows.get(name):
            *identity, look = contents.identities.get(name, _UNSEEN)
            record = (path, *row, *identity, _read_look(connection, name) if look == IN_FILE else look)
            connection.execute(put, record)
        else:
            connection.execute("DELETE FROM photos WHERE path = ?", (path,))
