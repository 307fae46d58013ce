"""A skeleton: named joints, joined in a tree."""

import json
from dataclasses import dataclass
from functools import cached_property
from importlib.resources import files
from typing import Any

BUILT_IN = ("fashionpose", "lsp", "coco")
NO_PARENT = -1
TORSO = ("left_shoulder", "right_shoulder", "left_hip", "right_hip")


@dataclass(frozen=True)
class Skeleton:
    name: str
    joints: tuple[str, ...]
    parents: tuple[int, ...]
    """Always one tree: exactly one joint has NO_PARENT."""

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
        other = {"left": "right", "right": "left"}
        twins = ["_".join(other.get(word, word) for word in name.split("_")) for name in self.joints]
        return tuple(
            self.joints.index(twin) if twin in self.joints else own for own, twin in enumerate(twins)
        )

    @cached_property
    def torso(self) -> tuple[int, ...] | None:
        """Indices of TORSO's four joints, if the skeleton has them all."""
        return tuple(map(self.joints.index, TORSO)) if set(TORSO) <= set(self.joints) else None

    def to_dict(self) -> dict[str, Any]:
        parents = [None if parent == NO_PARENT else self.joints[parent] for parent in self.parents]
        joints = [{"name": name, "parent": parent} for name, parent in zip(self.joints, parents, strict=True)]
        return {"name": self.name, "joints": joints}

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> "Skeleton":
        names = tuple(joint["name"] for joint in data["joints"])
        parents = (joint["parent"] for joint in data["joints"])
        return cls(data["name"], names, tuple(NO_PARENT if p is None else names.index(p) for p in parents))


def load_skeleton(name: str = "fashionpose") -> Skeleton:
    """Return a built-in skeleton."""
    return Skeleton.from_dict(json.loads((files("posecore.assets") / f"skeletons/{name}.json").read_bytes()))
