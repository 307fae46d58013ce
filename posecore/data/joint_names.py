"""Joint names in the spellings that people and tools use."""

import re
from collections.abc import Iterator
from functools import lru_cache

_SIDES = {"l": "left", "left": "left", "r": "right", "right": "right"}
_OPPOSITES = {"left": "right", "right": "left"}
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=^[LR])(?=[A-Z][a-z])")
"""As in `leftHeel`, and in OpenPose's and Halpe's `LHeel`."""
_SHORT = {"sho": "shoulder", "elb": "elbow", "wri": "wrist", "kne": "knee", "ank": "ankle"}
_PAIRED = {part: part for part in ("eye", "ear", "hip", *_SHORT.values())} | _SHORT
_KNOWN = {
    **dict.fromkeys(("headtop", "tophead", "topofhead"), "head_top"),
    **dict.fromkeys(("neck", "upperneck"), "neck"),
    "nose": "nose",
    **{
        spelling: f"{side}_{part}"
        for mark, side in _SIDES.items()
        for word, part in _PAIRED.items()
        for spelling in (mark + word, word + mark)
    },
}


def standard_name(name: str) -> str:
    """`Left Wrist`, `L_Wrist` and `wrist.l` are `left_wrist`. A name with no side or known part stays."""
    words = re.findall(r"[^\W_]+", _WORD_BREAK.sub(" ", name).lower())
    if known := _KNOWN.get("".join(words)):
        return known
    sides = [word for word in words if word in _SIDES]
    if len(sides) == 1 and len(words) > 1:
        return "_".join([_SIDES[sides[0]], *(word for word in words if word not in _SIDES)])
    return name.strip()


@lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    """Equal for two spellings of one joint."""
    return re.sub(r"[\s_-]+", "_", standard_name(name).casefold())


def twin_names(name: str) -> Iterator[str]:
    """What a standard name's twin may be called, in lower case. `lhand` has a side only beside `rhand`."""
    name = name.lower()
    if (swapped := "_".join(_OPPOSITES.get(word, word) for word in name.split("_"))) != name:
        yield swapped
    elif len(name) > 1:  # Joints may be lettered from A on.
        for side, other in (*_OPPOSITES.items(), ("l", "r"), ("r", "l")):
            if name.startswith(side):
                yield other + name.removeprefix(side)
            if name.endswith(side):
                yield name.removesuffix(side) + other
