"""Whatever a model file holds, it is refused, or estimates within its arrays."""

import io
import json
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import posecore
from posecore.bases.adapter import Adapter
from posecore.detect.detector import MEASURES, Detector
from posecore.detect.matching import PART, Filters
from posecore.estimation.everyone import find_everyone
from posecore.forest.trees import Forest
from posecore.models.model import MAX_BASES, Base
from posecore.models.shelf import read_entry
from posecore.paper.forests import Forests, leaf_lanes

EXTREMES = (0, 1, -1, 2, 3, 26, -26, 27, 47, 48, 95, 96, 127, -128, 32767, -32768, 99_999, -99_999, 1e-30)


def sapling(forest):
    """The first eight trees, two levels deep."""
    return Forest(forest.tests[:1, :32].copy(), forest.leaves[:1, :32].copy())


def on(model, base):
    joints = len(model.skeleton)
    return replace(model, base=Base(base, Adapter(model.skeleton, np.eye(joints) + 0j, np.zeros(joints))))


@pytest.fixture(scope="module")
def plain():
    model, random = posecore.load_model(), np.random.default_rng(0)
    roots, parts = (random.normal(0, 0.1, shape) for shape in ((1, 6, 4, 16), (1, 2, PART, PART, 16)))
    floats = (np.float32(array) for array in (roots, roots, parts, np.ones((1, 2, 2)), np.zeros((1, 2))))
    screens, roots, parts, costs, biases = floats
    filters = Filters(np.array([[4, 6]]), screens, roots, parts, np.array([[[0, 0], [2, 6]]]), costs, biases)
    regressions = np.zeros((1, 5, MEASURES))
    regressions[0, -1] = (-4, -6, 4, 6, 0, -3, 0, 1, 0)
    return replace(
        model,
        layers=tuple(replace(layer, forest=sapling(layer.forest)) for layer in model.layers),
        limbs=replace(model.limbs, forest=sapling(model.limbs.forest)),
        offsets=replace(model.offsets, forest=sapling(model.offsets.forest)),
        mixture=replace(model.mixture, clusters=model.mixture.clusters[:, :2].copy()),
        detector=Detector(filters, regressions, np.array([1.0, 0]), model.skin),
        photo_hashes=frozenset("a"),
    )


@pytest.fixture(scope="module")
def paper(plain):
    tests = np.zeros((1, 16, 7), np.int16)
    by_unary = {
        unary: (Forest(tests, np.full((1, 16, leaf_lanes(unary)), 3, np.int8)),) * len(plain.skeleton)
        for unary in ("templates", "independent", "dependent")
    }
    forests = Forests(by_unary, (plain.mixture,), "dependent", stride=4)
    return replace(plain, layers=(), limbs=None, offsets=None, detector=None, paper=forests)


@pytest.fixture(scope="module")
def entries(plain, paper, tmp_path_factory):
    path, found = tmp_path_factory.mktemp("models") / "model", {}
    for kind, model in (("plain", plain), ("nested", on(plain, on(plain, plain))), ("paper", paper)):
        posecore.save_model(model, path)
        with zipfile.ZipFile(path) as archive:
            found[kind] = {name: archive.read(name) for name in archive.namelist()}
    return found


def pack(path, entries, method=zipfile.ZIP_STORED):
    with zipfile.ZipFile(path, "w", method, compresslevel=1) as archive:
        for name, content in entries.items():
            archive.writestr(name, content)
    return path


def as_npy(array):
    content = io.BytesIO()
    np.save(content, array)
    return content.getvalue()


@st.composite
def spoilt_arrays(draw, array):
    axis = draw(st.integers(0, array.ndim - 1))
    value = np.array(draw(st.sampled_from(EXTREMES))).astype(array.dtype)
    line = np.moveaxis(array, axis, 0)[draw(st.integers(0, array.shape[axis] - 1)), ...]
    match draw(st.integers(0, 5)):
        case 0:
            array[...] = value
        case 1 | 2:
            line[...] = value
        case 3:
            return np.take(array, range(draw(st.integers(0, 2 * array.shape[axis]))), axis, mode="wrap")
        case 4 if array.dtype == complex:  # Each row still sums to 1.
            array[:, :2] += (value, -value)
        case _:
            return draw(st.sampled_from([array.T, np.asfortranarray(array), array[None], array * np.nan]))
    return array


@pytest.fixture(scope="module")
def watched_probes():
    """numba's bounds checks don't see the trees' raw reads, so each call's are worked out beforehand."""

    def watching(method):
        def call(forest, stack, patches, *rest):
            offsets = forest._offsets(*stack.strides[:2])[..., :2]
            assert patches.min() + offsets.min() >= 0 and patches.max() + offsets.max() < stack.size
            return method(forest, stack, patches, *rest)

        return call

    with pytest.MonkeyPatch.context() as patch:
        for name in ("add_scores", "leaves_reached"):
            patch.setattr(Forest, name, watching(getattr(Forest, name)))
        yield


@pytest.mark.parametrize("kind", ["plain", "nested", "paper"])
@settings(max_examples=40)
@given(data=st.data())
def test_a_spoilt_model_is_refused_or_gives_a_pose(
    entries, spoil_json, watched_probes, demo_labels, tmp_path_factory, kind, data
):
    parts = dict(entries[kind])
    names = [name for name in parts if kind != "paper" or "/" not in name or "/0/" in name]
    for name in data.draw(st.lists(st.sampled_from(names), min_size=1, max_size=2, unique=True)):
        if data.draw(st.integers(0, 9)) == 9:
            del parts[name]
        elif name.endswith(".json"):
            parts[name] = json.dumps(data.draw(spoil_json(json.loads(parts[name]))))
        else:
            parts[name] = as_npy(data.draw(spoilt_arrays(np.load(io.BytesIO(parts[name])))))
    path = pack(tmp_path_factory.getbasetemp() / "spoilt.posemodel", parts)
    try:
        estimator = posecore.Estimator(path)
    except posecore.PoseError as error:
        assert str(error).startswith(f"{path}: ") and str(error).isprintable()
        return
    assert read_entry(path).settings
    photo = posecore.load_photo(demo_labels.parent / "figure_01.jpg", 96)
    estimates = [estimator.estimate(photo, 30, min_score=0)]
    if kind != "paper":
        estimates += find_everyone(estimator, photo, 30, min_score=0)
    for pose in (pose for estimate in estimates for pose in estimate.poses):
        assert (np.abs(pose.points[~pose.outside] - 48) <= 48).all()
        assert 0 <= pose.score <= 1 and ((pose.confidences >= 0) & (pose.confidences <= 1)).all()


def test_a_model_past_a_limit_is_refused_in_little_memory(entries, plain, paper, refusal, tmp_path):
    clean, tower = entries["plain"], plain
    for _ in range(MAX_BASES + 1):
        tower = on(plain, tower)
    posecore.save_model(tower, tmp_path / "tower")
    posecore.save_model(on(plain, paper), tmp_path / "on paper")
    with (tmp_path / "large").open("wb") as file:
        file.truncate(513 << 20)
    many = as_npy(np.zeros((513, 16, 7), np.int16))
    with zipfile.ZipFile(tmp_path / "bomb", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("skin.npy", b"")
        archive.getinfo("skin.npy").file_size = 513 << 20
    causes = {
        tmp_path / "tower": "limit of 4 bases",
        tmp_path / "on paper": "base is of the paper preset",
        tmp_path / "large": "limit of 512 MB",
        tmp_path / "bomb": "unpacks to more than the limit",
        pack(tmp_path / "trees", clean | {"layer1/tests.npy": many}): "limit of 4,096 trees",
        pack(tmp_path / "header", {"model.json": b" " * (33 << 20)}, zipfile.ZIP_DEFLATED): "limit of 32 MB",
        pack(tmp_path / "nested", {"model.json": b"[" * 100_000}): "damaged",
        pack(tmp_path / "bzip2", {"model.json": b"{}"}, zipfile.ZIP_BZIP2): "other than deflate",
    }
    for cause, message in zip(causes.values(), refusal("load_model", *causes), strict=True):
        assert cause in message
