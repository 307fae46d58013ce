"""A model from the parts of its file, which may come from anyone.

Kernels check no bounds, so everything that they index with is checked here, as is all that sets their time.
"""

import json
import zipfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..bases.adapter import Adapter
from ..bases.finding import find_network
from ..bases.network import SKELETON as NETWORK_SKELETON
from ..data.skeleton import Skeleton
from ..detect.storage import read_detector
from ..errors import PoseError
from ..features.skin import SKIN_SHAPE
from ..features.stack import IMAGE_BANKS, PADDING, banks_with_maps, lanes_for
from ..forest.trees import FIRST, GROUP, SECOND, TEST_FIELDS, Forest
from ..kernels.simd import LANES
from ..layers.limbs import ACROSS, ALONG, PATCH_BANKS, LimbKinds, LimbScorer
from ..layers.map_layer import MapLayer
from ..layers.offsets import OffsetRegressor
from ..paper.forests import INPUTS, Forests, banks_for, leaf_lanes
from ..settings import STRUCTURES, UNARIES
from ..structure.mixture import CLUSTER_FIELDS, COMPONENTS, Mixture
from .model import MAX_BASES, Base, Model

HEADER = "model.json"
BASE = "base/"
_MAX_HEADER_BYTES = 32 << 20
"""Room for the hashes of 490,000 photos."""
_MAX_LAYERS = 8
_MAX_TREES = 4096
_MAX_DEPTH = 14
_MAX_STRIDE = 16
_MAX_PASSES = 2


def read_header(archive: zipfile.Path) -> Any:
    with (archive / HEADER).open("rb") as file:
        text = file.read(_MAX_HEADER_BYTES + 1)  # Without a length, zipfile unpacks past the stated size.
    require(len(text) <= _MAX_HEADER_BYTES, f"its header is past the limit of {_MAX_HEADER_BYTES >> 20} MB")
    return json.loads(text)


def require(condition: object, problem: str) -> None:
    if not condition:
        raise PoseError(problem)


def _array(archive: zipfile.Path, name: str, dtype: type, shape: tuple[int | None, ...]) -> NDArray[Any]:
    """None in `shape` is any length but 0."""
    with (archive / f"{name}.npy").open("rb") as file:
        array = np.lib.format.read_array(file, allow_pickle=False)
    fits = array.ndim == len(shape) and all(
        wanted in (None, length) for wanted, length in zip(shape, array.shape, strict=True)
    )
    require(fits and array.size and array.dtype == dtype, f"{name} has the wrong shape or type")
    require(
        array.dtype.kind not in "fc" or (np.abs(array) < 1e5).all(),
        f"{name} holds a number that is out of range",
    )
    return np.ascontiguousarray(array)


def _forest(
    archive: zipfile.Path, name: str, lanes: int, banks: int, reach: tuple[int, int] = (PADDING, PADDING)
) -> Forest:
    tests = _array(archive, f"{name}/tests", np.int16, (None, None, TEST_FIELDS))
    require(
        tests.shape[1] in [GROUP << depth for depth in range(1, _MAX_DEPTH + 1)],
        f"{name} has incomplete trees",
    )
    require(len(tests) * GROUP <= _MAX_TREES, f"{name} has more than the limit of {_MAX_TREES:,} trees")
    limits = ((-reach[0], reach[0]), (-reach[1], reach[1]), (0, banks * LANES - 1))
    for probe in (FIRST, SECOND):
        for field, (low, high) in enumerate(limits, probe):
            require(
                low <= tests[..., field].min() and tests[..., field].max() <= high,
                f"{name} has a probe outside its patch",
            )
    return Forest(tests, _array(archive, f"{name}/leaves", np.int8, (*tests.shape[:2], lanes)))


def _mixture(skeleton: Skeleton, clusters: NDArray[np.float32]) -> Mixture:
    require(clusters.shape[1] <= 1000, "it has more than the limit of 1,000 clusters an edge")
    return Mixture(skeleton, clusters)


def _paper_forests(archive: zipfile.Path, header: dict[str, Any], skeleton: Skeleton) -> Forests:
    joints, unaries = len(skeleton), tuple(header["unaries"])
    passes = _array(archive, "mixture", np.float32, (None, joints - 1, None, CLUSTER_FIELDS, COMPONENTS))
    require(
        unaries == UNARIES[: len(unaries)]
        and header["unary"] in unaries
        and header["structure"] in STRUCTURES
        and header["stride"] in range(1, _MAX_STRIDE + 1)
        and len(passes) <= _MAX_PASSES,
        "its header is out of range",
    )
    by_unary = {
        unary: tuple(
            _forest(archive, f"{unary}/{joint}", leaf_lanes(unary), banks_for(joints, len(INPUTS[unary])))
            for joint in range(joints)
        )
        for unary in unaries
    }
    mixture = tuple(_mixture(skeleton, clusters) for clusters in passes)
    return Forests(by_unary, mixture, header["unary"], header["structure"], int(header["stride"]))


def _base(archive: zipfile.Path, skeleton: Skeleton, beside: Path) -> Base:
    require(
        archive.at.count(BASE) < MAX_BASES,
        f"it has more than the limit of {MAX_BASES} bases, one on another",
    )
    model, joints = assemble(archive / BASE, beside), len(skeleton)
    require(not model.paper, "its base is of the paper preset")
    weights = _array(archive, "adapter/weights", np.complex128, (joints, len(model.skeleton)))
    errors = _array(archive, "adapter/errors", np.float64, (joints,))
    require((errors >= 0).all() and np.allclose(weights.sum(axis=1), 1), "its adapter is out of range")
    return Base(model, Adapter(skeleton, weights, errors))


def assemble(archive: zipfile.Path, beside: Path) -> Model:
    header = read_header(archive)
    skeleton = Skeleton.from_dict(header["skeleton"])
    joints, banks = len(skeleton), banks_with_maps(len(skeleton))
    base = _base(archive, skeleton, beside) if (archive / BASE / HEADER).exists() else None
    kinds = {"paper", "network"} & header.keys()
    require(
        8 <= header["upper_body"] <= 128
        and abs(header["even_score"]) < 1e3
        and (header["layers"] == 0 if kinds else 1 <= header["layers"] <= _MAX_LAYERS)
        and len(kinds) + bool(base) <= 1
        and ("network" not in kinds or skeleton == NETWORK_SKELETON),
        "its header is out of range",
    )
    layers = (
        _forest(archive, f"layer{index + 1}", lanes_for(joints), banks if index or base else IMAGE_BANKS)
        for index in range(header["layers"])
    )
    limbs = offsets = None
    if (archive / "limbs/tests.npy").exists():
        limbs = LimbScorer(
            skeleton,
            _forest(archive, "limbs", LimbKinds.of(skeleton).width, PATCH_BANKS, (ALONG // 2, ACROSS // 2)),
        )
    if (archive / "offsets/tests.npy").exists():
        offsets = OffsetRegressor(_forest(archive, "offsets", lanes_for(2 * joints), banks))
    folder = archive / "detector/"
    detector = read_detector(partial(_array, folder)) if folder.exists() else None
    clusters = _array(archive, "clusters", np.float32, (joints - 1, None, CLUSTER_FIELDS, COMPONENTS))
    return Model(
        skeleton=skeleton,
        upper_body=float(header["upper_body"]),
        proportions=_array(archive, "proportions", np.float64, (joints - 1,)),
        skin=_array(archive, "skin", np.uint8, SKIN_SHAPE),
        layers=tuple(map(MapLayer, layers)),
        mixture=_mixture(skeleton, clusters),
        limbs=limbs,
        offsets=offsets,
        settings=dict(header["settings"]),
        photo_hashes=frozenset(map(str, header["photo_hashes"])),
        even_score=float(header["even_score"]),
        paper=_paper_forests(archive, header["paper"], skeleton) if "paper" in header else None,
        base=base,
        detector=detector,
        network=find_network(**header["network"], beside=beside) if "network" in header else None,
    )
