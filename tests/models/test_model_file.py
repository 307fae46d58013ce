import io
import json
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import posecore


@pytest.fixture(scope="module")
def saved(tmp_path_factory, demo_labels):
    path = tmp_path_factory.mktemp("model") / "tiny.posemodel"
    model = posecore.train(
        posecore.read_labels(demo_labels), "quick", base="none", trees=8, depth=4, views=24
    )
    posecore.save_model(model, path)
    return path, model


def rewritten(source, target, name, change):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        for entry in old.namelist():
            new.writestr(entry, change(old.read(entry)) if entry == name else old.read(entry))
    return target


def as_npy(array):
    content = io.BytesIO()
    np.save(content, array)
    return content.getvalue()


def test_a_model_read_back_estimates_the_same_and_saves_the_same_bytes(saved, tmp_path, demo_labels):
    path, model = saved
    photo = posecore.load_photo(posecore.read_labels(demo_labels).photos[0].path)
    one, other = (
        posecore.Estimator(m).estimate(photo, min_score=0) for m in (model, posecore.load_model(path))
    )
    assert np.array_equal(one.poses[0].points, other.poses[0].points)
    posecore.save_model(posecore.load_model(path), tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == path.read_bytes()


@pytest.mark.parametrize(
    ("name", "field", "value"),
    [
        ("layer1", 0, 27),
        ("layer1", 2, 48),
        ("layer2", 4, -32768),
        ("layer2", 5, -1),
        ("limbs", 1, 3),
        ("offsets", 2, 96),
    ],
)
def test_a_probe_outside_its_patch_is_refused(saved, tmp_path, name, field, value):
    def spoil(content):
        tests = np.load(io.BytesIO(content))
        tests[0, 9, field] = value
        return as_npy(tests)

    with pytest.raises(posecore.PoseError, match="outside its patch"):
        posecore.load_model(rewritten(saved[0], tmp_path / "m", f"{name}/tests.npy", spoil))


@pytest.mark.parametrize(
    ("name", "array"),
    [
        ("skin.npy", np.zeros((4, 4, 4), np.uint8)),
        ("layer1/leaves.npy", np.zeros((1, 8, 16), np.int8)),
        ("layer1/tests.npy", np.zeros((1, 24, 7), np.int16)),
        ("clusters.npy", np.full((12, 20, 6, 8), np.nan, np.float32)),
        ("proportions.npy", np.array([print], object)),
    ],
)
def test_wrong_arrays_and_pickles_are_refused(saved, tmp_path, name, array):
    with pytest.raises(posecore.PoseError, match="spoilt"):
        posecore.load_model(rewritten(saved[0], tmp_path / "spoilt", name, lambda _: as_npy(array)))


def test_a_newer_format_asks_for_an_update(saved, tmp_path):
    newer = rewritten(
        saved[0], tmp_path / "m", "model.json", lambda text: json.dumps(json.loads(text) | {"version": 99})
    )
    with pytest.raises(posecore.PoseError, match=r"version 99.*update"):
        posecore.load_model(newer)


@settings(max_examples=25)
@given(share=st.floats(0, 0.999))
def test_a_truncated_file_gives_one_line_that_names_it(saved, share):
    content, cut = saved[0].read_bytes(), saved[0].with_name("cut.posemodel")
    cut.write_bytes(content[: int(share * len(content))])
    with pytest.raises(posecore.PoseError, match=r"\A.*cut\.posemodel: .*damaged.*\Z"):
        posecore.load_model(cut)
