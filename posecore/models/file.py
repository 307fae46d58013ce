"""The model file: a ZIP of one JSON header and plain arrays, with no pickle."""

import io
import json
import zipfile
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..bases.finding import open_network
from ..bases.untrained import model_of
from ..data.files import read_bytes, write_atomically
from ..detect.storage import detector_arrays
from ..errors import PoseError
from .assembly import BASE, HEADER, assemble, read_header, require
from .model import Model

FORMAT = "pose-studio-model"
VERSION = 2
MAX_BYTES = 512 << 20
"""Packed or unpacked."""
_PACKINGS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
"""The only ones that zipfile can unpack a piece at a time."""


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
        _write(archive, base.model, folder + BASE)
    archive.writestr(zipfile.ZipInfo(folder + HEADER), json.dumps(header), zipfile.ZIP_DEFLATED)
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
            require(
                sum(entry.file_size for entry in archive.infolist()) <= MAX_BYTES,
                f"it unpacks to more than the limit of {MAX_BYTES >> 20} MB",
            )
            require(
                all(entry.compress_type in _PACKINGS for entry in archive.infolist()),
                "it is packed by a method other than deflate",
            )
            header = read_header(zipfile.Path(archive))
            require(header["format"] == FORMAT, "its header names another format")
            if header["version"] > VERSION:
                raise PoseError(
                    f"its format is version {header['version']}, newer than {VERSION}; update Pose Studio"
                )
            return assemble(zipfile.Path(archive), source.parent)
    except PoseError as error:
        raise PoseError(f"{source}: can't be used as a model: {error}") from error
    except Exception as error:  # Damage surfaces from zipfile, zlib, json and numpy under many names.
        raise PoseError(f"{source}: not a Pose Studio model, or a damaged one") from error


def as_model(model: Model | Path | str | None) -> Model:
    """Like None, the name "bundled" is the bundled model."""
    return model if isinstance(model, Model) else load_model(None if model == "bundled" else model)
