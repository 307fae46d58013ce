"""DeepLabCut's CSV: header rows for scorer, individuals, bodyparts and coords, then a row a photo."""

import csv
import io
import math
import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from ...errors import PoseError
from ..files import CUT_SHORT, read_text, write_atomically
from ..labels import LabelledPhoto, LabelSet
from ..photos import is_photo
from ..skeleton import infer_skeleton
from .reading import NamedJoints, Source, blaming, check_count, distinct_joints
from .spreadsheet import as_text, decimal_mark, from_text, read_cell
from .writing import Export, path_in_text

SCORER = "PoseStudio"
SIGNATURE = rb"\Ascorer,PoseStudio,"
HEADERS = ("scorer", "individuals", "bodyparts", "coords")
Rows = list[tuple[int, list[str]]]
Columns = dict[tuple[str, str], dict[str, int]]
"""The x and y columns of each individual's joint."""


def read(source: Source) -> LabelSet:
    rows, separator = _read_rows(source.path)
    headers, body = _split_headers(rows)
    with blaming(source.path, f"line {headers['coords'][0]}"):
        columns = _columns({name: cells for name, (_, cells) in headers.items()})
    first, width = min(min(axes.values()) for axes in columns.values()), len(headers["coords"][1])
    skeleton = infer_skeleton(distinct_joints(joint for _, joint in columns))
    mark = decimal_mark((cell for _, cells in body for cell in cells[first:]), separator)
    is_estimated = "likelihood" in headers["coords"][1]
    names, poses, count = [], [], 0
    for line_number, cells in body:
        with blaming(source.path, f"line {line_number}"):
            if any(cells[width:]):
                raise ValueError(f"{len(cells)} cells, where the header has {width}")
            if not any(cells[:first]):
                raise ValueError("the photo's path is missing")
            people = _read_people(cells, columns, mark)
            check_count(count := count + len(people), len(skeleton))
            names.append("/".join(filter(None, cells[:first])))
            poses.append([replace(person.pose(skeleton), suggested=is_estimated) for person in people])
    paths = source.locate(names, _project(source.folder), (source.folder,))
    notes = ["The file has likelihood columns, so its people are estimates."] if is_estimated else []
    if body and len(body[-1][1]) < width:
        notes.append(f"The last row, line {body[-1][0]}, is shorter than the header: {CUT_SHORT}.")
    return LabelSet(skeleton, [LabelledPhoto(*photo) for photo in zip(paths, poses, strict=True)], notes)


def write(export: Export) -> None:
    people = max([1, *(len(photo.poses) for photo in export.photos)])
    columns = [
        (SCORER, f"person{person + 1}", as_text(joint), axis)
        for person in range(people)
        for joint in export.skeleton.joints
        for axis in "xy"
    ]
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerows(
        row for row in zip(HEADERS, *columns, strict=True) if people > 1 or row[0] != "individuals"
    )
    for photo in export.each_photo():
        cells = [
            "" if math.isnan(value) else value
            for pose in photo.poses
            for value in pose.points.ravel().tolist()
        ]
        name = path_in_text(export.path_to(photo.path, _project(export.target.parent)))
        writer.writerow([name, *cells, *[""] * (len(columns) - len(cells))])
    write_atomically(export.target, text.getvalue())


def _project(folder: Path) -> Path:
    """In a project, paths start two folders above the CSV file."""
    return folder.parent.parent if folder.parent.name == "labeled-data" else folder


def _read_rows(path: Path) -> tuple[Rows, str]:
    """The rows that hold anything, with their lines, and the separator."""
    text = read_text(path)
    if not (header := re.search(r'(?i)(?:^|[\r\n,;\t|])[ "]{0,9}bodyparts[ "]{0,9}([,;\t|])', text)):
        raise ValueError('not a DeepLabCut table: no row starts with "bodyparts"')
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=header[1], skipinitialspace=True)
    try:
        rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
    except csv.Error as error:
        raise PoseError(f"{path}, line {reader.line_num}: {error}") from error
    return [(line, cells) for line, cells in rows if any(cells)], header[1]


def _split_headers(rows: Rows) -> tuple[dict[str, tuple[int, list[str]]], Rows]:
    """The header rows by name, and the photos' rows. Titles above, and headers met again, are passed over."""
    headers: dict[str, tuple[int, list[str]]] = {}
    body = []
    for line, cells in rows:
        name = next(filter(None, cells)).lower()
        if name in HEADERS:
            if headers.setdefault(name, (line, cells))[1] != cells and name != "scorer":
                raise ValueError(f"line {line} starts a second table with other columns")
        elif "coords" in headers and not _is_remark(cells):
            body.append((line, cells))
    if not {"bodyparts", "coords"} <= headers.keys():
        raise ValueError('the header needs a "bodyparts" row and a "coords" row')
    return headers, body


def _is_remark(cells: list[str]) -> bool:
    texts = list(filter(None, cells))
    return len(texts) == 1 and not is_photo(texts[0])


def _columns(headers: dict[str, list[str]]) -> Columns:
    columns: Columns = defaultdict(dict)
    names = {"individuals": "", "bodyparts": ""}
    for index, axis in enumerate(cell.lower() for cell in headers["coords"]):
        if axis in ("x", "y"):
            for row, last in names.items():  # Merged cells leave blanks after the first.
                names[row] = "".join(headers.get(row, [])[index : index + 1]) or last
            joint = from_text(names["bodyparts"])
            if columns[names["individuals"], joint].setdefault(axis, index) != index:
                raise ValueError(f"{joint!r} has two {axis} columns")
    if not columns:
        raise ValueError("each bodypart needs an x and a y column")
    for (_, joint), axes in columns.items():
        if len(axes) != 2:
            raise ValueError(f"{joint!r} needs an x and a y column")
    return columns


def _read_people(cells: list[str], columns: Columns, mark: str | None) -> list[NamedJoints]:
    people: dict[str, NamedJoints] = defaultdict(NamedJoints)
    for (individual, joint), axes in columns.items():
        if min(axes.values()) >= len(cells):  # A row may stop at its last value.
            break
        x, y = (read_cell(cells[axes[axis]], mark) if axes[axis] < len(cells) else None for axis in "xy")
        if (x is None) != (y is None):
            raise ValueError(f"{joint!r} has only one of x and y")
        if x is not None:
            people[individual].add(joint, x, y)
    return list(people.values())
