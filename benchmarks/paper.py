"""The paper's Table 3 beside ours, its Table 1 on Fashionista, and its sweeps.

python benchmarks/paper.py DATA [PART ...] [--work DIR]

The part "sweeps" is all five. Unless they vary it, they have eight trees and a stride of 4 px.
The scorer is DATA/../tools/score.py.
Models, candidates and scores are kept in --work, so an interrupted run goes on where it stopped;
delete the folder to measure again.
"""

import argparse
import json
import pickle
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
from scaffold import print_table

import posecore
from posecore.data.files import write_atomically
from posecore.data.formats import write_labels
from posecore.data.labels import LabelledPhoto, LabelSet
from posecore.data.pose import Pose, upper_body
from posecore.features.stack import CELL
from posecore.features.views import Pyramid, View
from posecore.forest.trees import GROUP, Forest
from posecore.models.model import Model
from posecore.paper.forests import DEPENDENT, THIRD
from posecore.paper.reading import candidates_in, read_whole, solve
from posecore.paper.training import fit_paper_structures
from posecore.running.parallel import parallel_map
from posecore.running.progress import no_progress
from posecore.settings import UNARY_TITLES, PaperSettings
from posecore.structure.candidates import Candidates
from posecore.structure.mixture import Mixture
from posecore.training.job import Job
from posecore.training.people import Person
from posecore.training.preparation import prepare

LSP_UPPER_BODY = 43
SWEEP_PHOTOS, SWEEP_STRIDE = 300, 2
PRESET = PaperSettings()
ROWS = [(unary, models) for models in (0, 1) for unary in ("templates", "independent", DEPENDENT)]
"""A unary, and the number of structures."""
TABLE_3 = dict(zip([*ROWS, (DEPENDENT, 10)], (37.3, 33.4, 44.8, 56.1, 55.1, 58.4, 62.2), strict=True))
TABLE_1 = dict(
    zip(
        [*ROWS, *((DEPENDENT, models) for models in (3, 7, 10))],
        (31.15, 31.20, 40.61, 42.26, 46.10, 49.21, 50.52, 51.28, 52.02),
        strict=True,
    )
)
PARTS_OF_PCP = ("head", "torso", "upper_leg", "lower_leg", "upper_arm", "forearm")
Sighting = tuple[View, dict[str, Candidates]]
Row = Sequence[object]


@dataclass(frozen=True, eq=False)
class Trial:
    """A model and the photos that it is scored on. Unaries run once a photo, for every structure."""

    data: Path
    folder: Path
    learnt: LabelSet
    scored: LabelSet
    size: float | None
    """The upper body in pixels. None takes each label's."""
    settings: PaperSettings = PRESET
    stride: int = 1
    """In cells."""
    changed: Callable[[], Model] | None = None
    """Gives the model, if it is not trained for this trial."""

    def kept(self, name: str, make: Callable[[], Any]) -> Any:
        path = self.folder / f"{name}.pickle"
        if not path.exists():
            self.folder.mkdir(parents=True, exist_ok=True)
            write_atomically(path, pickle.dumps(make()))
        return pickle.loads(path.read_bytes())

    @cached_property
    def training_seconds(self) -> float:
        def train() -> float:
            start = time.perf_counter()
            posecore.save_model(posecore.train(self.learnt, self.settings), self.folder / "paper.posemodel")
            return time.perf_counter() - start

        return self.kept("training", train)

    @cached_property
    def model(self) -> Model:
        if self.changed:
            return self.changed()
        assert self.training_seconds
        return posecore.load_model(self.folder / "paper.posemodel")

    @cached_property
    def sightings(self) -> list[Sighting]:
        def sight(photo: LabelledPhoto) -> Sighting:
            size = self.size or upper_body(photo.poses[0].points, self.scored.skeleton)
            model = replace(self.model, paper=replace(self.model.paper, stride=self.stride))
            reading = read_whole(model, Pyramid(posecore.load_photo(photo.path)), size)
            return reading.view, {
                unary: candidates_in(reading.ballot.potentials(unary)) for unary in self.model.paper.unaries
            }

        return self.kept("candidates", lambda: self.model and parallel_map(sight, self.scored.photos))

    @cached_property
    def people(self) -> list[Person]:
        return prepare(Job([self.learnt]), self.settings.upper_body, no_progress)[0].people

    def structures(self, models: int, **changes: Any) -> Sequence[Mixture]:
        if changes or models not in (1, self.settings.components):
            settings = replace(self.settings, components=models, **changes)
            return fit_paper_structures(self.people, self.learnt.skeleton, settings, 0)[1]
        return (self.model.mixture,) if models == 1 else self.model.paper.mixture

    def score(self, unary: str, models: int, **changes: Any) -> dict[str, float]:
        """With this many structures, fitted with these changes to the settings."""

        def measure() -> dict[str, float]:
            structures = self.structures(models, **changes) if models else ()

            def pose(sighting: Sighting) -> Pose:
                view, candidates = sighting[0], sighting[1][unary]
                if not models:
                    return Pose(view.to_photo(candidates.places[:, 0]))
                _, problem, chosen = solve(candidates, structures)
                return Pose(view.to_photo(problem.places_of(chosen)))

            poses = zip(self.scored.photos, parallel_map(pose, self.sightings), strict=True)
            found = LabelSet(self.learnt.skeleton, [LabelledPhoto(photo.path, [p]) for photo, p in poses])
            files = self.folder / "truth.json", self.folder / "found.json"
            for labels, path in zip((self.scored, found), files, strict=True):
                write_labels(labels, path, "coco")
            command = [sys.executable, self.data.parent / "tools/score.py", *files, "--as-predicted"]
            return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)

        return self.kept("-".join(map(str, (unary, models, *sum(changes.items(), ())))), measure)

    def with_forests(self, name: str, change: Callable[[Any], Any]) -> "Trial":
        def changed() -> Model:
            return replace(self.model, paper=change(self.model.paper))

        return replace(self, folder=self.folder / name, changed=changed)


@dataclass(frozen=True)
class Bench:
    data: Path
    work: Path

    def trial(self, name: str, learnt: str, scored: str, size: float | None) -> Trial:
        labels = (posecore.read_labels(self.data / path) for path in (learnt, scored))
        return Trial(self.data, self.work / name, *labels, size)


@cache
def validation(bench: Bench, trees: int = GROUP, patch_size: float = PRESET.patch_size) -> Trial:
    """Learns from LSP's first photos and is scored on 801-1000, so that settings may be chosen by it."""
    labels = posecore.read_labels(bench.data / "lsp/train.json")
    learnt, scored = (replace(labels, photos=labels.photos[part]) for part in np.s_[:SWEEP_PHOTOS, 800:])
    settings = replace(PRESET, trees=trees, patch_size=patch_size)
    folder = bench.work / f"validation-{trees}-{patch_size}"
    return Trial(bench.data, folder, learnt, scored, LSP_UPPER_BODY, settings, SWEEP_STRIDE)


def row_name(unary: str, models: int) -> tuple[str, str]:
    return UNARY_TITLES[unary], str(models or "none")


def table_3(bench: Bench) -> Iterator[Row]:
    """Table 3: strict PCP on LSP 1001-2000, observer-centric, with sides as predicted."""
    trial = bench.trial("lsp", "lsp/train.json", "lsp/test.json", LSP_UPPER_BODY)
    yield (
        "Unary",
        "Structures",
        "Paper",
        "Ours",
        *(part.replace("_", " ").capitalize() for part in PARTS_OF_PCP),
    )
    for row, published in TABLE_3.items():
        score = trial.score(*row)
        yield *row_name(*row), published, score["pcp"], *(score[f"pcp_{part}"] for part in PARTS_OF_PCP)
    print(f"\nTraining and saving took {trial.training_seconds:.0f} s.")


def table_1(bench: Bench) -> Iterator[Row]:
    """Table 1: joints within 0.1 upper bodies. Another data set: the paper has FashionPose and 13 joints,
    we have Fashionista and 12."""
    trial = bench.trial("fashionista", "fashionista/train.json", "fashionista/val.json", None)
    yield "Unary", "Structures", "Paper, FashionPose", "Ours, Fashionista"
    for row, published in TABLE_1.items():
        yield *row_name(*row), published, trial.score(*row)["pck@0.1"]


def clusters(bench: Bench) -> Iterator[Row]:
    """Offset clusters against orientation bins, in one structure: PCP on LSP 801-1000."""
    yield "To an edge", "Clusters", "Bins"
    for count in (1, 5, 10, 20, 40):
        yield (
            count,
            *(validation(bench).score(DEPENDENT, 1, clusters=count, bins=b)["pcp"] for b in (False, True)),
        )


def mixtures(bench: Bench) -> Iterator[Row]:
    """The size of the mixture: PCP on LSP 801-1000."""
    unaries = [unary for unary, _ in ROWS[:3]]
    yield "Structures", *(UNARY_TITLES[unary] for unary in unaries)
    for models in (1, 3, 7, 10):
        yield models, *(validation(bench).score(unary, models)["pcp"] for unary in unaries)


def by_row(title: str, trials: dict[object, Trial]) -> Iterator[Row]:
    yield title, *(unary + " + structure" * models for unary, models in ROWS)
    for value, trial in trials.items():
        yield value, *(trial.score(*row)["pcp"] for row in ROWS)


def trees(bench: Bench) -> Iterator[Row]:
    """The first trees of each forest: PCP on LSP 801-1000."""
    whole = validation(bench, PRESET.trees)

    def first(count: int) -> Trial:
        def cut(forest: Forest) -> Forest:
            return Forest(forest.tests[: count // GROUP], forest.leaves[: count // GROUP])

        return whole.with_forests(
            f"trees-{count}",
            lambda paper: replace(paper, by_unary={u: tuple(map(cut, f)) for u, f in paper.by_unary.items()}),
        )

    return by_row(
        "Trees", {count: first(count) for count in range(GROUP, PRESET.trees, GROUP)} | {PRESET.trees: whole}
    )


def stride(bench: Bench) -> Iterator[Row]:
    """Pixels of a view from one patch to the next: PCP on LSP 801-1000."""
    whole = validation(bench)

    def every(cells: int) -> Trial:
        changes = {"folder": whole.folder / f"stride-{cells}", "changed": lambda: whole.model}
        return whole if cells == whole.stride else replace(whole, stride=cells, **changes)

    return by_row("Stride", {CELL * cells: every(cells) for cells in (1, 2, 3, 4)})


def patches(bench: Bench) -> Iterator[Row]:
    """The side of a patch in upper bodies: PCP on LSP 801-1000."""
    return by_row("Patch", {size: validation(bench, GROUP, size) for size in (0.6, 1.0, 1.4)})


def third(bench: Bench) -> Iterator[Row]:
    """A third layer on the sweeps' model: PCP, and joints within 0.1 upper bodies, on LSP 801-1000."""
    two = validation(bench)
    three = replace(
        two,
        folder=two.folder / THIRD,
        changed=lambda: posecore.train(two.learnt, replace(two.settings, layers=3), keep=two.model),
    )
    yield "Unary", "Structures", "PCP", "Within 0.1"
    for models in (0, 1, PRESET.components):
        for unary, trial in ((DEPENDENT, two), (THIRD, three)):
            score = trial.score(unary, models)
            yield *row_name(unary, models), score["pcp"], score["pck@0.1"]


SWEEPS = (clusters, mixtures, trees, stride, patches)
PARTS = {part.__name__.replace("_", ""): (part,) for part in (table_3, table_1, *SWEEPS, third)}
PARTS["sweeps"] = SWEEPS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=", ".join(PARTS))
    parser.add_argument("--work", type=Path, default=Path("build/benchmarks/paper"))
    args = parser.parse_args()
    if unknown := set(args.parts) - set(PARTS):
        parser.error(f"no part {', '.join(sorted(unknown))}; choose from {', '.join(PARTS)}")
    bench = Bench(args.data.resolve(), args.work.resolve())
    for part in dict.fromkeys(part for name in args.parts for part in PARTS[name]):
        print_table(part.__doc__, part(bench))


if __name__ == "__main__":
    main()
