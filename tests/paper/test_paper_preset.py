import io
import json
import pickle
import subprocess
import sys
import zipfile
from dataclasses import replace

import cv2
import numpy as np
import pytest

import posecore
from posecore.data.formats import write_labels
from posecore.data.pose import upper_body
from posecore.data.sides import facing_camera
from posecore.errors import PoseError
from posecore.features.channels import PAPER_CHANNELS
from posecore.features.stack import PADDING, ZERO_CHANNEL
from posecore.forest.grower import NEVER
from posecore.forest.trees import GROUP, THRESHOLD
from posecore.models.shelf import read_entry
from posecore.paper.growing import Lesson, hard_cells
from posecore.paper.reading import candidates_in, pyramid_sizes, solve
from posecore.paper.voting import as_bytes
from posecore.running.parallel import one_core
from posecore.settings import PaperSettings
from posecore.structure.fitting import fit_structures
from posecore.structure.mixture import LOG_WEIGHT, MEAN_X, MEAN_Y, UNUSED
from posecore.training.checkpoint import load_checkpoint
from posecore.training.job import Job
from posecore.training.recipe import Recipe
from posecore.training.timing import forecast
from posecore.training.train import train_to_file

BRIEF = {"trees": 8, "depth": 6, "views": 24}


@pytest.fixture(scope="module")
def labels(demo_labels):
    return posecore.read_labels(demo_labels)


@pytest.fixture(scope="module")
def paper_model(paper_model):
    """Without the third layer."""
    return replace(paper_model, paper=paper_model.paper.first_layers(2))


@pytest.fixture(scope="module")
def person(labels):
    """A photo, its joints and its upper body."""
    points = facing_camera(labels.photos[0].poses[0].points, labels.skeleton)
    return posecore.load_photo(labels.photos[0].path), points, upper_body(points, labels.skeleton)


@pytest.fixture(scope="module")
def saved(paper_model, tmp_path_factory):
    path = tmp_path_factory.mktemp("paper") / "paper.posemodel"
    posecore.save_model(paper_model, path)
    return path


def estimate(model, person, **choice):
    return posecore.Estimator(model.choosing(**choice)).estimate(person[0], person[2])


def same_trees(one, other, unary):
    return all(
        np.array_equal(a.tests, b.tests) and np.array_equal(a.leaves, b.leaves)
        for a, b in zip(one.paper.by_unary[unary], other.paper.by_unary[unary], strict=True)
    )


@pytest.mark.parametrize(("unary", "layers"), [("templates", 1), ("independent", 1), ("dependent", 2)])
def test_each_unary_finds_people_it_has_not_seen(labels, unseen_model, unary, layers):
    errors = []
    for photo in labels.photos[20:]:
        truth = facing_camera(photo.poses[0].points, labels.skeleton)
        size = upper_body(truth, labels.skeleton)
        found = estimate(unseen_model, (posecore.load_photo(photo.path), truth, size), unary=unary)
        errors.append(np.linalg.norm(found.poses[0].points - truth, axis=1) / size)
        assert len(found.layers) == layers and found.reading.unaries[-1] == unary
        assert np.allclose(found.layers[-1].values.max(axis=(0, 1)), 1, atol=1e-3)
    assert np.nanmedian(errors) < 0.2


@pytest.fixture(scope="module")
def unseen_model(labels):
    return posecore.train(replace(labels, photos=labels.photos[:20]), "paper", trees=8, depth=9)


def test_trees_compare_two_pixels_of_the_papers_channels_and_layer_2_reads_maps(paper_model):
    maps = set(range(32, 32 + len(paper_model.skeleton)))
    for unary, forests in paper_model.paper.by_unary.items():
        tests = np.concatenate([forest.tests[0, GROUP:] for forest in forests])
        tests = tests[tests[:, THRESHOLD] != NEVER]
        is_single = tests[:, 5] == ZERO_CHANNEL
        assert np.array_equal(tests[~is_single, 2], tests[~is_single, 5])
        assert is_single.any() == (unary == "dependent")
        assert set(tests[:, 2].tolist()) == set(PAPER_CHANNELS) | (maps if unary == "dependent" else set())


def test_probes_reach_further_into_maps_than_into_the_photo(paper_model):
    tests = np.concatenate([forest.tests[0, GROUP:] for forest in paper_model.paper.by_unary["dependent"]])
    reach, is_map = np.abs(tests[:, [0, 1, 3, 4]]).max(axis=1), tests[:, 2] >= 32
    assert (reach[~is_map].max(), reach[is_map].max()) == (17, PADDING)


def test_hard_negatives_lie_around_the_joint_or_where_the_last_layer_sees_it():
    rng, poses = np.random.default_rng(0), [np.array([[(40.0, 70.0)]])]
    (cells,) = hard_cells(Lesson(PaperSettings(), None, [], poses, [()]), 0, 4000, rng)
    assert np.allclose(cells.mean(axis=0), (40, 70), atol=1) and np.allclose(cells.std(axis=0), 12, atol=1)

    potentials = np.zeros((1, 9, 20), np.float32)
    potentials[0, 2, 15], potentials[0, 7, 3] = 0.9, 0.3
    maps = [[as_bytes(np.ones_like(potentials)), as_bytes(potentials)]]
    (cells,) = hard_cells(Lesson(PaperSettings(), None, [], poses, maps), 0, 4000, rng)
    places, counts = np.unique(cells, axis=0, return_counts=True)
    assert places.tolist() == [[3, 7], [15, 2]] and counts[1] / counts[0] == pytest.approx(9, rel=0.15)


def test_regressors_vote_towards_the_joint_and_templates_stay_put(paper_model, person):
    reading = estimate(paper_model, person).reading
    for joint in (0, 1, 2):
        still, moving = (reading.votes(layer, joint, 30) for layer in (0, 1))
        assert np.array_equal(still.sources, still.targets)
        before, after = (np.median(np.linalg.norm(ends - person[1][joint], axis=1)) for ends in moving[:2])
        assert after < before and len(moving.weights) == 30 and (np.diff(moving.weights) <= 0).all()


def test_without_a_structure_each_joint_is_at_its_maps_peak(paper_model, person):
    found = estimate(paper_model, person, structure="none")
    maps = found.layers[-1]
    peaks = [np.unravel_index(plane.argmax(), plane.shape)[::-1] for plane in np.moveaxis(maps.values, 2, 0)]
    assert np.abs((found.reading.points - maps.origin) / maps.step - peaks).max() < 0.51
    assert np.allclose(found.reading.poses_by_stage()["dependent"], found.reading.points)


def test_ten_structures_take_two_passes_and_the_best_of_both_wins(labels, paper_model, person):
    many = replace(labels, photos=labels.photos * 2)
    model = posecore.train(many, "paper", keep=paper_model, retrain="structure", components=10)
    used = [(part.clusters[0, 0, LOG_WEIGHT] > UNUSED).sum() for part in model.paper.mixture]
    assert used == [8, 2] and same_trees(model, paper_model, "dependent")
    candidates = candidates_in(estimate(model, person).reading.ballot.potentials("dependent"))
    scores = [solve(candidates, [part]).score for part in model.paper.mixture]
    assert solve(candidates, model.paper.mixture[::-1]).score == max(scores) > min(scores)


def test_bins_go_by_direction_alone_and_weights_are_a_power_of_the_frequency(labels):
    chain = type(labels.skeleton)("two", ("a", "b"), (-1, 0))
    ends = [(0, 5)] * 30 + [(0, 25)] * 30 + [(10, 0)] * 20
    poses = np.array([[(0, 0), end] for end in ends], float)
    fitted = fit_structures(chain, poses, [poses], 4, np.random.default_rng(0), 0.1, bins=True)[0, :, :, 0]
    down, right = fitted[fitted[:, LOG_WEIGHT] > UNUSED]
    assert [down[MEAN_X], down[MEAN_Y], right[MEAN_X], right[MEAN_Y]] == [0, 15, 10, 0]
    assert np.exp(down[LOG_WEIGHT] - right[LOG_WEIGHT]) == pytest.approx(3**0.1)


def test_the_pyramid_has_six_levels_and_finds_the_persons_size(paper_model, person):
    assert np.allclose(pyramid_sizes(300, 512), 75 / 0.8 ** np.arange(6))
    for zoom in (0.7, 2):
        found = posecore.Estimator(paper_model).estimate(cv2.resize(person[0], None, fx=zoom, fy=zoom))
        assert 0.7 < found.upper_body / (zoom * person[2]) < 1.4


@pytest.mark.parametrize("shape", [(1, 1), (2, 900), (900, 2)])
def test_a_sliver_of_a_photo_gets_a_finite_pose(paper_model, shape):
    (pose,) = posecore.Estimator(paper_model).estimate(np.zeros((*shape, 3), np.uint8)).poses
    assert np.isfinite(pose.points).all() and 0 <= pose.score <= 1


def test_a_model_keeps_its_choice_in_a_file_and_in_a_pickle(paper_model, person, tmp_path):
    chosen = paper_model.choosing("independent", "single")
    points = estimate(chosen, person).poses[0].points
    posecore.save_model(chosen, tmp_path / "m")
    for model in (posecore.load_model(tmp_path / "m"), pickle.loads(pickle.dumps(chosen))):
        assert (model.paper.unary, model.paper.structure) == ("independent", "single")
        assert np.array_equal(estimate(model, person).poses[0].points, points)
    assert read_entry(tmp_path / "m").settings.startswith("8 + 8 + 8 trees, depth 6, paper")


def test_a_stopped_training_resumes_to_the_same_model_on_one_core(labels, paper_model, tmp_path):
    def crash(stage, done, total):
        if stage == "Layer 2":
            raise MemoryError

    job = Job([labels], Recipe("paper", **BRIEF), checkpoint=tmp_path / "unfinished")
    with one_core(), pytest.raises(MemoryError):
        train_to_file(job, tmp_path / "m", crash)
    job = replace(job, start=load_checkpoint(job.checkpoint).model)
    assert [stage for stage in forecast(job).stages if "Layer" in stage] == ["Layer 2"]
    model = train_to_file(job, tmp_path / "m", lambda *_: None)
    assert all(same_trees(model, paper_model, unary) for unary in paper_model.paper.unaries)


def test_stopping_keeps_the_trees_so_far(labels, tmp_path):
    job = Job([labels], Recipe("paper", trees=16, depth=3, views=10, validation=0.2), wants_stop=lambda: True)
    train_to_file(job, tmp_path / "m", lambda *_: None)
    model = posecore.load_model(tmp_path / "m")
    assert model.paper.unaries == ("templates", "independent") and model.settings["stopped"]
    assert len(model.paper.by_unary["templates"][0].tests) == 1


def test_the_command_adds_a_third_layer_that_reads_both_before_it(demo_labels, saved, person, tmp_path):
    options = "--preset paper --layers 3 --trees 8 --depth 5 --bins --components 3 --out m.posemodel --keep"
    command = [sys.executable, "-m", "posecore.cli", "train", demo_labels, *options.split(), saved]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    model = posecore.load_model(tmp_path / "m.posemodel")
    assert estimate(model, person).reading.unaries == ("templates", "dependent", "third")
    assert {2, 3} <= set(model.paper.by_unary["third"][0].tests[..., 2].ravel() // 16)
    assert model.settings["bins"] and same_trees(model, posecore.load_model(saved), "templates")


def test_predict_and_evaluate_use_the_chosen_unary(labels, paper_model, saved, person, tmp_path):
    def run(*words):
        choice = ("--model", saved, "--unary=independent", "--structure=single", "--upper-body", person[2])
        command = [sys.executable, "-m", "posecore.cli", *map(str, words + choice)]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout

    run("predict", labels.photos[0].path, "--out", "poses.json")
    written = np.reshape(
        json.loads((tmp_path / "poses.json").read_text())["annotations"][0]["keypoints"], (-1, 3)
    )
    expected = estimate(paper_model, person, unary="independent", structure="single").poses[0].points
    assert np.allclose(written[:, :2], expected, atol=0.01)
    write_labels(replace(labels, photos=labels.photos[:2]), tmp_path / "two.json")
    assert "independent + structure" in json.loads(run("evaluate", "two.json", "--json"))["stages"]


def test_a_joint_that_few_people_have_is_learnt_from_those(labels):
    photos = [labels.photos[0]]
    for photo in labels.photos[1:8]:
        points = photo.poses[0].points.copy()
        points[[6, 8]] = np.nan
        photos.append(replace(photo, poses=[replace(photo.poses[0], points=points)]))
    model = posecore.train(replace(labels, photos=photos), "paper", trees=8, depth=3, views=10)
    assert model.paper.by_unary["dependent"][6].leaves[..., 0].max() > 60


def test_what_does_not_go_with_a_preset_is_refused(labels, paper_model):
    refusals = {
        "no unary 'third'; choose from templates": lambda: paper_model.choosing("third"),
        "no structure 'two'": lambda: paper_model.choosing(structure="two"),
        "Only a model of the paper preset": lambda: posecore.load_model().choosing("templates"),
        "orientation bins": lambda: posecore.train(labels, "quick", bins=True),
        "no backgrounds": lambda: posecore.train(labels, "paper", backgrounds=[labels.photos[0].path]),
        "its own models only": lambda: posecore.train(labels, "paper", keep="bundled"),
        "no other preset can": lambda: posecore.train(labels, "quick", keep=paper_model),
        "fewer trees or a smaller depth": lambda: posecore.train(labels, "paper", trees=64, depth=14),
    }
    for message, attempt in refusals.items():
        with pytest.raises(PoseError, match=message):
            attempt()


def in_header(**changes):
    def spoil(content):
        header = json.loads(content)
        return json.dumps(header | {"paper": header["paper"] | changes})

    return "model.json", spoil


def in_array(name, change):
    def spoil(content):
        spoilt = io.BytesIO()
        np.save(spoilt, change(np.load(io.BytesIO(content))))
        return spoilt.getvalue()

    return f"{name}.npy", spoil


@pytest.mark.parametrize(
    ("name", "spoil"),
    [
        in_header(stride=0),
        in_header(unary="third"),
        in_header(structure="two"),
        in_header(unaries=["dependent"]),
        in_array("templates/0/tests", lambda tests: np.where(np.arange(7) == 2, np.int16(32), tests)),
        in_array("dependent/12/tests", lambda tests: np.where(np.arange(7) == 5, np.int16(48), tests)),
        in_array("independent/3/tests", lambda tests: np.where(np.arange(7) == 0, np.int16(27), tests)),
        in_array("dependent/0/leaves", lambda leaves: leaves[..., :2]),
        in_array("mixture", lambda clusters: clusters[:, 1:]),
    ],
)
def test_a_spoilt_file_is_refused(saved, tmp_path, name, spoil):
    with zipfile.ZipFile(saved) as old, zipfile.ZipFile(tmp_path / "spoilt", "w") as new:
        for entry in old.namelist():
            new.writestr(entry, spoil(old.read(entry)) if entry == name else old.read(entry))
    with pytest.raises(PoseError, match="spoilt: can't be used as a model"):
        posecore.load_model(tmp_path / "spoilt")
