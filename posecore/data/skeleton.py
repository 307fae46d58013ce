"""A skeleton: named joints, joined in a tree."""

import json
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files
from pathlib import Path
from typing import Any

from ..errors import PoseError
from .files import read_json
from .joint_names import name_key, standard_name, twin_names

BUILT_IN = ("fashionpose", "lsp", "coco")
NO_PARENT = -1
MAX_JOINTS = 256
"""About twice the 133 of whole-body labels."""
MAX_NAME_LENGTH = 100
TORSO = ("left_shoulder", "right_shoulder", "left_hip", "right_hip")

_ROOTS = ("nose", "head_top", "neck")
_USUAL_PARENTS = {
    "head_top": ("nose",),
    "neck": ("nose", "head_top"),
    "eye": ("nose",),
    "ear": ("eye",),
    "shoulder": ("neck", "nose"),
    "elbow": ("shoulder",),
    "wrist": ("elbow",),
    "hand": ("wrist",),
    "hip": ("shoulder",),
    "knee": ("hip",),
    "ankle": ("knee",),
    **dict.fromkeys(("heel", "foot", "foot_index", "toe", "big_toe", "small_toe"), ("ankle",)),
}


@dataclass(frozen=True)
class Skeleton:
    name: str
    joints: tuple[str, ...]
    parents: tuple[int, ...]
    """Always one tree: exactly one joint has NO_PARENT."""

    def __post_init__(self) -> None:
        _check_names(self.joints)
        if (roots := self.parents.count(NO_PARENT)) != 1:
            raise ValueError(f"exactly one joint must have no parent, and {roots} have none")
        if len(self.edges) != len(self) - 1:
            raise ValueError("the joints' parents form a loop")

    def __len__(self) -> int:
        return len(self.joints)

    @cached_property
    def root(self) -> int:
        return self.parents.index(NO_PARENT)

    @cached_property
    def edges(self) -> tuple[tuple[int, int], ...]:
        """(parent, child) pairs, every joint reached before its children."""
        order = [self.root]
        for joint in order:
            order.extend(child for child, parent in enumerate(self.parents) if parent == joint)
        return tuple((self.parents[child], child) for child in order[1:])

    @cached_property
    def mirror(self) -> tuple[int, ...]:
        """Each joint's twin on the other side of the body, or the joint itself."""
        indices = {name.lower(): joint for joint, name in enumerate(self.joints)}
        twins = [
            next((indices[twin] for twin in twin_names(name) if twin in indices), joint)
            for joint, name in enumerate(self.joints)
        ]
        return tuple(twin if twins[twin] == joint else joint for joint, twin in enumerate(twins))

    @cached_property
    def can_mirror(self) -> bool:
        """Whether the names tell how to label a mirror image. `hem1` and `hem2` may be twins unawares."""
        single = [name for joint, name in enumerate(self.joints) if self.mirror[joint] == joint]
        if len(single) == len(self) or any({"left", "right"} & set(name.split("_")) for name in single):
            return False
        # Bare numbers beside twins are the joints that a YOLO `flip_idx` leaves in place.
        stems = [re.sub(r"\d+", "", name) for name in single if not name.isdigit()]
        return len(set(stems)) == len(stems)

    @cached_property
    def torso(self) -> tuple[int, ...] | None:
        """Indices of TORSO's four joints, if the skeleton has them all."""
        return tuple(map(self.joints.index, TORSO)) if set(TORSO) <= set(self.joints) else None

    def find(self, name: str) -> int | None:
        """The index of a joint, however its name is spelt."""
        return self._indices.get(name_key(name))

    @cached_property
    def _indices(self) -> dict[str, int]:
        return {name_key(name): index for index, name in enumerate(self.joints)}

    def to_dict(self) -> dict[str, Any]:
        parents = [None if parent == NO_PARENT else self.joints[parent] for parent in self.parents]
        joints = [{"name": name, "parent": parent} for name, parent in zip(self.joints, parents, strict=True)]
        return {"name": self.name, "joints": joints}

    @classmethod
    def from_dict(cls, data: Any) -> "Skeleton":
        """Raises ValueError with the cause if `data` is not a skeleton."""
        joints = data.get("joints") if isinstance(data, dict) else None
        if not isinstance(joints, list) or not all(isinstance(joint, dict) for joint in joints):
            raise ValueError('"joints" must be a list of {"name": ..., "parent": ...}')
        names = _standard_names([joint.get("name") for joint in joints])
        indices = {name_key(name): index for index, name in enumerate(names)}
        parents = []
        for name, parent in zip(names, (joint.get("parent") for joint in joints), strict=True):
            if parent not in (None, "") and name_key(str(parent)) not in indices:
                raise ValueError(f"the parent of {name!r}, {parent!r}, is not a joint")
            parents.append(NO_PARENT if parent in (None, "") else indices[name_key(str(parent))])
        return cls(str(data.get("name", "custom")), names, tuple(parents))


def load_skeleton(name: str | Path = "fashionpose") -> Skeleton:
    """Return a built-in skeleton, or the one in a JSON file."""
    if isinstance(name, str) and name.lower() in BUILT_IN:
        return _built_in(name.lower())
    path = Path(name)
    if not path.exists():
        raise PoseError(f"{name}: neither a file nor a built-in skeleton ({', '.join(BUILT_IN)})")
    data = read_json(path, limit=1 << 20)
    try:
        return Skeleton.from_dict({"name": path.stem} | data if isinstance(data, dict) else data)
    except ValueError as error:
        raise PoseError(f"{path}: {error}") from error


def infer_skeleton(names: Sequence[str], links: Iterable[tuple[int, int]] = ()) -> Skeleton:
    """The skeleton of a label file's joints: a built-in one, in its own order, if the joints are the same.

    Otherwise the tree is `links` if they form one, or else follows the body, and `links` beyond it.
    """
    joints = _standard_names(names)
    for skeleton in map(_built_in, BUILT_IN):
        if set(joints) == set(skeleton.joints):
            return skeleton
    links = [(a, b) for a, b in links if 0 <= a < len(joints) and 0 <= b < len(joints)]
    parent_of = {child: parent for parent, child in links}
    if len(parent_of) == len(links) == len(joints) - 1:
        with suppress(ValueError):
            return Skeleton("custom", joints, tuple(parent_of.get(j, NO_PARENT) for j in range(len(joints))))
    root = next((joints.index(name) for name in _ROOTS if name in joints), 0)
    return Skeleton("custom", joints, spanning_tree(len(joints), root, [*_usual_links(joints), *links]))


def unlinked_skeleton(names: Sequence[str]) -> Skeleton:
    """Joints in a file's own order, good only for matching them to another skeleton."""
    return Skeleton("unlinked", _standard_names(names), (NO_PARENT, *[0] * (len(names) - 1)))


def numbered_joints(count: int) -> tuple[str, ...]:
    """Names for joints that a file leaves unnamed."""
    if not 0 < count <= MAX_JOINTS:
        raise ValueError(f"a skeleton has 1 to {MAX_JOINTS} joints, not {count}")
    coco = _built_in("coco")
    return coco.joints if count == len(coco) else tuple(str(number + 1) for number in range(count))


@cache
def _built_in(name: str) -> Skeleton:
    return Skeleton.from_dict(json.loads((files("posecore.assets") / f"skeletons/{name}.json").read_bytes()))


def _standard_names(names: Sequence[Any]) -> tuple[str, ...]:
    stripped = [name.strip() if isinstance(name, str) else name for name in names]
    _check_names(stripped)
    return tuple(map(standard_name, stripped))


def _check_names(names: Sequence[Any]) -> None:
    if not 0 < len(names) <= MAX_JOINTS:
        raise ValueError(f"a skeleton has 1 to {MAX_JOINTS} joints, not {len(names)}")
    seen: dict[str, str] = {}
    for name in names:
        if not (isinstance(name, str) and 0 < len(name) <= MAX_NAME_LENGTH and name.isprintable()):
            raise ValueError(f"a joint's name is 1 to {MAX_NAME_LENGTH} printable characters: {name!r:.120}")
        if name_key(name) in seen:
            raise ValueError(f"{seen[name_key(name)]!r} and {name!r} name the same joint")
        seen[name_key(name)] = name


def _usual_links(joints: tuple[str, ...]) -> list[tuple[int, int]]:
    links: list[tuple[int, int]] = []
    for child, name in enumerate(joints):
        side = next((side for side in ("left_", "right_") if name.startswith(side)), "")
        usual = _USUAL_PARENTS.get(name.removeprefix(side), ())
        present = [joints.index(n) for part in usual for n in (side + part, part) if n in joints]
        links.extend((parent, child) for parent in present[:1])
    return links


def spanning_tree(count: int, root: int, links: list[tuple[int, int]]) -> tuple[int, ...]:
    """Parents from the earliest links that close no loop. What stays apart hangs from the root."""
    group = list(range(count))
    neighbours: list[list[int]] = [[] for _ in range(count)]
    for a, b in [*links, *((root, joint) for joint in range(count))]:
        if group[a] != group[b]:
            group = [group[a] if member == group[b] else member for member in group]
            neighbours[a].append(b)
            neighbours[b].append(a)
    parents, queue = {root: NO_PARENT}, [root]
    for joint in queue:
        children = [other for other in neighbours[joint] if other not in parents]
        parents |= dict.fromkeys(children, joint)
        queue += children
    return tuple(parents[joint] for joint in range(count))
