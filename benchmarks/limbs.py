"""The second paper's limb model beside ours: its repulsive factor, and its shape-context descriptor.

python benchmarks/limbs.py DATA [--work DIR]

A `quick` model learns LSP 1-800, and is scored on LSP 801-1000 with the scale known.
"""

from dataclasses import replace
from functools import cache
from pathlib import Path
from unittest.mock import patch

import numba
import numpy as np
from engine import LSP_UPPER_BODY, Bench, Result, main
from repulsion import leg_twins, repelled_unaries

import posecore
from posecore.data.labels import LabelledPhoto, LabelSet
from posecore.features.channels import BINS, FIRST_BIN
from posecore.features.stack import FINE, IMAGE_BANKS, PADDING, WIDE
from posecore.kernels.simd import LANES
from posecore.layers.limbs import ACROSS, ALONG, LimbKinds
from posecore.models.model import Model
from posecore.running.parallel import parallel_map
from posecore.structure.problem import Problem

ANGLES = np.pi * np.r_[np.arange(4) / 2, np.arange(8) / 4]
SECTORS = np.column_stack([np.cos(ANGLES), np.sin(ANGLES)]) * np.repeat([1.3, 4.0], [4, 8])[:, None]
"""The middles of the log-polar bins, in cells along and across the limb."""
ORIENTATIONS = IMAGE_BANKS * LANES // len(SECTORS)
ours_cut, ours_solve = LimbKinds.cut_patches, Problem.solve


@numba.njit(nogil=True)
def write_shape_contexts(stack, top, left, rows, columns, ends, sides, patches):
    """At each point of a limb's grid: edges by log-polar sector and orientation, in the limb's frame."""
    counts = np.empty((len(SECTORS), ORIENTATIONS), np.float32)
    for limb in range(len(ends)):
        start, side = complex(ends[limb, 0, 0], ends[limb, 0, 1]), sides[limb]
        axis = complex(ends[limb, 1, 0], ends[limb, 1, 1]) - start + 1e-3j
        forwards, beyond = axis / abs(axis), min(3 / abs(axis), 3)
        turned = (np.arange(BINS) / BINS - np.angle(axis) / np.pi) * side
        slots = np.rint(turned * ORIENTATIONS).astype(np.int64) % ORIENTATIONS
        for along in range(ALONG):
            share = -beyond if along == 0 else 1 + beyond if along == ALONG - 1 else (along - 1) / (ALONG - 3)
            for across in range(ACROSS):
                counts[:] = 0
                for sector in range(len(SECTORS)):
                    aside = side * (SECTORS[sector, 1] + 2 * (across - ACROSS // 2))
                    place = start + axis * share + forwards * complex(SECTORS[sector, 0], aside)
                    row = top + min(max(round(place.imag), -PADDING), rows)
                    column = left + min(max(round(place.real), -PADDING), columns)
                    bank = FINE if sector < 4 else WIDE
                    for index in range(BINS):
                        counts[sector, slots[index]] += stack[row, bank, column, FIRST_BIN + index]
                gain = 1 / (counts.sum() + 100)
                for index in range(counts.size):
                    value = min(700 * np.sqrt(counts.flat[index] * gain), 255)
                    patches[limb * ALONG + along, index // LANES, across, index % LANES] = value


def shape_context_cut(kinds, stack, window, edges, ends, patches) -> None:
    """The descriptor takes the place of the image channels. The limb's shape and colour likenesses stay."""
    ours_cut(kinds, stack, window, edges, ends, patches)
    frame = (window.top, window.left, window.rows, window.columns)
    write_shape_contexts(stack, *frame, ends, 1 - 2 * kinds.mirrored[edges], patches)


def repelling_solve(penalty: float, radius: float = 3.0, temperature: float = 4.0):
    def solve(problem: Problem):
        if problem.limbs.any():
            twins = leg_twins(problem.mixture.skeleton)
            apart = problem.places[twins[:, 0], :, None] - problem.places[twins[:, 1], None]
            penalties = penalty * np.exp(-np.square(apart / radius).sum(axis=3) / 2)
            ours_solve(problem)  # It sets the score of being outside the photo.
            given = (problem.mixture.edges, problem.unaries, problem.priors, problem.limbs)
            problem.unaries = repelled_unaries(*given, twins, penalties, temperature)
        return ours_solve(problem)

    return solve


@cache
def prepared(data: Path) -> tuple[LabelSet, LabelSet, Model]:
    labels = posecore.read_labels(data / "lsp/train.json")
    learnt, held_out = (
        replace(labels, photos=labels.photos[:800]),
        replace(labels, photos=labels.photos[800:]),
    )
    return learnt, held_out, posecore.train(learnt, "quick", base="none")


def scored(model: Model, labels: LabelSet) -> Result:
    def estimated(photo: LabelledPhoto) -> LabelledPhoto:
        pixels = posecore.load_photo(photo.path)
        return LabelledPhoto(photo.path, posecore.Estimator(model).estimate(pixels, LSP_UPPER_BODY, 0).poses)

    found = LabelSet(model.skeleton, parallel_map(estimated, labels.photos))
    figures = posecore.evaluate(labels, predictions=found).figures
    return {key: figures[key] for key in ("pcp", "pcp_upper_leg", "pcp_lower_leg", "pcp_forearm")}


def descriptor(bench: Bench) -> Result:
    learnt, held_out, model = prepared(bench.data)
    result = {"no limb scores": scored(replace(model, limbs=None), held_out), "ours": scored(model, held_out)}
    with patch.object(LimbKinds, "cut_patches", shape_context_cut):
        other = posecore.train(learnt, "quick", keep=model, retrain="structure")
        return result | {"shape context": scored(other, held_out)}


def repulsion(bench: Bench) -> Result:
    (_, held_out, model), result = prepared(bench.data), {}
    for penalty in (0, 3, 8, 16):
        with patch.object(Problem, "solve", repelling_solve(penalty)):
            result[f"penalty {penalty}"] = scored(model, held_out)
    return result


if __name__ == "__main__":
    main({"limb-descriptor": descriptor, "limb-repulsion": repulsion}, __doc__)
