"""The model file: a ZIP of one JSON header and plain arrays, with no pickle.

Kernels check no bounds, so everything that they index with is checked here.
"""

import io
import json
import zipfile
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .bases.adapter import Adapter
from .bases.network import SKELETON as NETWORK_SKELETON
from .bases.finding import find_network, open_network
from .bases.untrained import model_of
from .data.files import read_bytes, write_atomically
from .data.skeleton import Skeleton
from .detect.storage import detector_arrays, read_detector
from .errors import PoseError
from .features.skin import SKIN_SHAPE
from .features.stack import IMAGE_BANKS, PADDING, banks_with_maps, lanes_for
from .forest.trees import FIRST, GROUP, SECOND, TEST_FIELDS, Forest
from .layers.limbs import ACROSS, ALONG, PATCH_BANKS, LimbKinds, LimbScorer
from .layers.map_layer import MapLayer
from .layers.offsets import OffsetRegressor
from .model import MAX_BASES, Base, Model
from .paper.forests import INPUTS, Forests, banks_for, leaf_lanes
from .settings import STRUCTURES, UNARIES
from .simd import LANES
from .structure.mixture import CLUSTER_FIELDS, COMPONENTS, Mixture

FORMAT = "pose-studio-model"
VERSION = 2
MAX_BYTES = 512 << 20
"""Packed or unpacked."""
_HEADER = "model.json"
_BASE = "base/"
_MAX_LAYERS = 8
_MAX_DEPTH = 14
_MAX_STRIDE = 16
_MAX_PASSES = 2


def save_model(model: Model, path: Path | str) -> None:
    """The same model always gives the same bytes."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        _write(archive, model, "")
    write_atomically(path, packed.getvalue())


def _write(archive: zipfile.ZipFile, model: Model, folder: str) -> None:
    header = {
        "format": FORMAT,
        "version": VERSION,
        "skeleton": model.skeleton.to_dict(),
        "upper_body": model.upper_body,
        "even_score": model.even_score,
        "layers": len(model.layers),
        "settings": model.settings,
        "photo_hashes": sorted(model.photo_hashes),
    }
    arrays: dict[str, NDArray[Any]] = {
        "proportions": model.proportions,
        "skin": model.skin,
        "clusters": model.mixture.clusters,
    }
    forests = {f"layer{number}": layer.forest for number, layer in enumerate(model.layers, 1)}
    forests |= {
        name: part.forest for name, part in (("limbs", model.limbs), ("offsets", model.offsets)) if part
    }
    if paper := model.paper:
        header["paper"] = {
            "unaries": paper.unaries,
            "unary": paper.unary,
            "structure": paper.structure,
            "stride": paper.stride,
        }
        arrays["mixture"] = np.stack([part.clusters for part in paper.mixture])
        for unary, joints in paper.by_unary.items():
            forests |= {f"{unary}/{joint}": forest for joint, forest in enumerate(joints)}
    for name, forest in forests.items():
        arrays |= {f"{name}/tests": forest.tests, f"{name}/leaves": forest.leaves}
    if model.detector:
        arrays |= {f"detector/{name}": array for name, array in detector_arrays(model.detector).items()}
    if network := model.network:
        header["network"] = {"name": network.name, "digest": network.digest, "size": len(network.content)}
    if base := model.base:
        arrays |= {"adapter/weights": base.adapter.weights, "adapter/errors": base.adapter.errors}
        _write(archive, base.model, folder + _BASE)
    archive.writestr(zipfile.ZipInfo(folder + _HEADER), json.dumps(header), zipfile.ZIP_DEFLATED)
    for name, array in arrays.items():
        content = io.BytesIO()
        np.save(content, array, allow_pickle=False)
        archive.writestr(zipfile.ZipInfo(f"{folder}{name}.npy"), content.getvalue(), zipfile.ZIP_DEFLATED)


def load_model(path: Path | str | None = None) -> Model:
    """Read a model file, by default the bundled one, or take an .onnx network as a model."""
    source = Path(str(files("posecore.assets") / "bundled.posemodel") if path is None else path)
    if source.suffix.lower() == ".onnx":
        return model_of(open_network(source), load_model())
    content = read_bytes(source, MAX_BYTES)
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            _check(
                sum(entry.file_size for entry in archive.infolist()) <= MAX_BYTES,
                f"it unpacks to more than the limit of {MAX_BYTES >> 20} MB",
            )
            header = json.loads(archive.read(_HEADER))
            _check(header["format"] == FORMAT, "its header names another format")
            if header["version"] > VERSION:
                raise PoseError(
                    f"its format is version {header['version']}, newer than {VERSION}; update Pose Studio"
                )
            return _assemble(zipfile.Path(archive), source.parent)
    except PoseError as error:
        raise PoseError(f"{source}: can't be used as a model: {error}") from error
    except Exception as error:  # Damage surfaces from zipfile, zlib, json and numpy under many names.
        raise PoseError(f"{source}: not a Pose Studio model, or a damaged one") from error


def as_model(model: Model | Path | str | None) -> Model:
    return model if isinstance(model, Model) else load_model(model)


def _check(condition: object, problem: str) -> None:
    if not condition:
        raise PoseError(problem)


def _array(archive: zipfile.Path, name: str, dtype: type, shape: tuple[int | None, ...]) -> NDArray[Any]:
    """None in `shape` is any length but 0."""
    with (archive / f"{name}.npy").open("rb") as file:
        array = np.lib.format.read_array(file, allow_pickle=False)
    fits = array.ndim == len(shape) and all(
        wanted in (None, length) for wanted, length in zip(shape, array.shape, strict=True)
    )
    _check(fits and array.size and array.dtype == dtype, f"{name} has the wrong shape or type")
    _check(
        array.dtype.kind not in "fc" or (np.abs(array) < 1e5).all(),
        f"{name} holds a number that is out of range",
    )
    return np.ascontiguousarray(array)


def _forest(
    archive: zipfile.Path, name: str, lanes: int, banks: int, reach: tuple[int, int] = (PADDING, PADDING)
) -> Forest:
    tests = _array(archive, f"{name}/tests", np.int16, (None, None, TEST_FIELDS))
    _check(
        tests.shape[1] in [GROUP << depth for depth in range(1, _MAX_DEPTH + 1)],
        f"{name} has incomplete trees",
    )
    limits = ((-reach[0], reach[0]), (-reach[1], reach[1]), (0, banks * LANES - 1))
    for probe in (FIRST, SECOND):
        for field, (low, high) in enumerate(limits, probe):
            _check(
                low <= tests[..., field].min() and tests[..., field].max() <= high,
                f"{name} has a probe outside its patch",
            )
    return Forest(tests, _array(archive, f"{name}/leaves", np.int8, (*tests.shape[:2], lanes)))


def _mixture(skeleton: Skeleton, clusters: NDArray[np.float32]) -> Mixture:
    _check(clusters.shape[1] <= 1000, "it has more than the limit of 1,000 clusters an edge")
    return Mixture(skeleton, clusters)


def _paper_forests(archive: zipfile.Path, header: dict[str, Any], skeleton: Skeleton) -> Forests:
    joints, unaries = len(skeleton), tuple(header["unaries"])
    passes = _array(archive, "mixture", np.float32, (None, joints - 1, None, CLUSTER_FIELDS, COMPONENTS))
    _check(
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
    _check(
        archive.at.count(_BASE) < MAX_BASES,
        f"it has more than the limit of {MAX_BASES} bases, one on another",
    )
    model, joints = _assemble(archive / _BASE, beside), len(skeleton)
    weights = _array(archive, "adapter/weights", np.complex128, (joints, len(model.skeleton)))
    errors = _array(archive, "adapter/errors", np.float64, (joints,))
    _check((errors >= 0).all() and np.allclose(weights.sum(axis=1), 1), "its adapter is out of range")
    return Base(model, Adapter(skeleton, weights, errors))


def _assemble(archive: zipfile.Path, beside: Path) -> Model:
    header = json.loads((archive / _HEADER).read_bytes())
    skeleton = Skeleton.from_dict(header["skeleton"])
    joints, banks = len(skeleton), banks_with_maps(len(skeleton))
    base = _base(archive, skeleton, beside) if (archive / _BASE / _HEADER).exists() else None
    kinds = {"paper", "network"} & header.keys()
    _check(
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
