import hashlib
import os
import pickle
import shutil
import subprocess
import sys
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

import posecore
from posecore.bases.shelf import FILE, REPOSITORY, networks_folder
from posecore.data.pose import match_joints, upper_body
from posecore.data.sides import facing_camera
from posecore.errors import PoseError

datasets = pytest.importorskip("onnxruntime.datasets")


@pytest.fixture(scope="module")
def labels(pose_data):
    labels = posecore.read_labels(pose_data / "fashionista/train_50.json")
    return replace(labels, photos=labels.photos[:12])


@pytest.fixture(scope="module")
def model(movenet, labels):
    return posecore.train(replace(labels, photos=labels.photos[:8]), base=movenet, trees=8, depth=5, views=40)


def share_found(model, labels):
    hits = []
    for photo in labels.photos[8:]:
        estimate, truth = (
            posecore.Estimator(model).estimate(posecore.load_photo(photo.path)),
            photo.poses[0].points,
        )
        found = match_joints(
            facing_camera(estimate.poses[0].points, model.skeleton), model.skeleton, labels.skeleton
        )
        errors = np.linalg.norm(found - facing_camera(truth, labels.skeleton), axis=1)
        hits.append(errors < 0.3 * upper_body(truth, labels.skeleton))
    return np.mean(hits, axis=0)


def test_a_network_with_nothing_trained_gives_a_pose_and_its_maps(movenet, labels):
    bare = pickle.loads(pickle.dumps(posecore.load_model(movenet)))
    assert share_found(bare, labels).sum() > 10
    estimate = posecore.Estimator(bare).estimate(posecore.load_photo(labels.photos[0].path))
    assert estimate.has_base and estimate.layers[0].values.max(axis=(0, 1)).min() > 0.2
    assert not posecore.Estimator(bare).estimate(np.full((90, 60, 3), 128, np.uint8)).poses


def test_joints_that_the_network_lacks_are_learnt(model, labels):
    found = share_found(model, labels)
    assert found[[labels.skeleton.find("neck"), labels.skeleton.find("head_top")]].min() >= 0.75


def test_a_model_finds_its_network_again_or_says_what_is_missing(model, movenet, labels, tmp_path):
    posecore.save_model(model, path := tmp_path / "mine.posemodel")
    assert posecore.load_model(path).base.model.network.content == movenet.read_bytes()
    shutil.rmtree(networks_folder())
    with pytest.raises(
        PoseError, match=f"lightning.onnx.*{hashlib.sha256(movenet.read_bytes()).hexdigest()}"
    ):
        posecore.load_model(path)
    shutil.copy(movenet, tmp_path / "Renamed.ONNX")
    photo = posecore.load_photo(labels.photos[9].path)
    before, after = (posecore.Estimator(source).estimate(photo).poses[0].points for source in (model, path))
    np.testing.assert_array_equal(before, after)


def test_the_network_under_a_base_that_came_from_elsewhere_is_kept_too(model, labels, tmp_path):
    shutil.rmtree(networks_folder(), ignore_errors=True)
    few = replace(labels, photos=labels.photos[:5])
    stacked = posecore.train(few, "quick", base=model, layers=1, trees=8, depth=3, views=10)
    posecore.save_model(stacked, tmp_path / "stacked.posemodel")
    assert posecore.load_model(tmp_path / "stacked.posemodel").deepest.network


def test_tensors_are_found_whatever_their_names(movenet, labels, tmp_path):
    import onnxruntime

    content, session = movenet.read_bytes(), onnxruntime.InferenceSession(movenet)
    for tensor in (*session.get_inputs(), *session.get_outputs()):
        name = bytes([len(tensor.name)]) + tensor.name.encode()
        content = content.replace(name, name.swapcase() if name[0] < 65 else name)
    assert content != movenet.read_bytes()
    (tmp_path / "other.onnx").write_bytes(content)
    assert share_found(posecore.load_model(tmp_path / "other.onnx"), labels).sum() > 10


def test_another_file_is_refused_with_the_reason(tmp_path):
    with pytest.raises(PoseError, match=r"sigmoid.onnx.*takes tensor\(float\) \[3, 4, 5\]"):
        posecore.load_model(datasets.get_example("sigmoid.onnx"))
    (tmp_path / "notes.onnx").write_text("not a network")
    with pytest.raises(PoseError, match="not an ONNX file"):
        posecore.load_model(tmp_path / "notes.onnx")


def fetch_from(endpoint, home):
    settings = {key: value for key, value in os.environ.items() if not key.upper().startswith("HF_")}
    settings |= {"HF_ENDPOINT": endpoint, "HF_HOME": str(home / "hub"), "XDG_DATA_HOME": str(home)}
    settings |= {"no_proxy": "127.0.0.1", "HF_HUB_DISABLE_TELEMETRY": "1"}
    script = "from posecore.bases.shelf import fetch_movenet; print(fetch_movenet())"
    return subprocess.run([sys.executable, "-c", script], env=settings, capture_output=True, text=True)


def test_movenet_is_fetched_once_from_the_hub(movenet, tmp_path):
    content, asked = movenet.read_bytes(), []

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            asked.append(self.path)
            self.send_response(200)
            for header in (("ETag", '"1"'), ("X-Repo-Commit", "0" * 40), ("Content-Length", len(content))):
                self.send_header(*header)
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(content)

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        fetched = fetch_from(address := f"http://127.0.0.1:{hub.server_port}", tmp_path)
        hub.shutdown()
    assert f"/{REPOSITORY}/resolve/main/{FILE}" in asked
    assert posecore.load_model(fetched.stdout.strip()).network.content == content
    assert fetch_from(address, tmp_path).stdout == fetched.stdout


def test_offline_the_fetch_says_so(closed_address, tmp_path):
    assert "Check the connection" in fetch_from(closed_address.replace("tcp", "http"), tmp_path).stderr
