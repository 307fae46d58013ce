"""MoveNet, a pretrained network, run by onnxruntime: a square of RGB in, COCO's 17 joints out."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from ..data.pose import upright_turns
from ..data.sides import flips, swap_order
from ..data.skeleton import load_skeleton
from ..errors import PoseError, needs_extra
from ..features.views import QUARTER_TURNS, Coordinates, Pyramid
from ..odds import sigmoid
from ..running.parallel import parallel_map
from .guess import Guess

SKELETON = load_skeleton("coco")
_INPUT_TYPES = {
    f"tensor({name})": kind
    for name, kind in (("int32", np.int32), ("uint8", np.uint8), ("float", np.float32))
}
_USUAL_SIDE, _LARGEST_SIDE = 256, 1024
_CROPS = ((1.3, False), (1.22, True))
"""Each one's side, as a multiple of the joints' extent, and whether it is mirrored."""
_SMALLEST_CROP = 2.2
"""Upper bodies."""
_BODY = [SKELETON.joints.index("nose"), *range(5, 17)]
_DOUBTFUL, _TURN_HANDICAP = 0.42, 0.1
"""Below this mean of the network's scores the photo is tried turned, and a turn must win by this much."""
_EVEN, _SLOPE = 0.27, 25.0
"""From that mean to the chance that it is a person."""
_SURE = 0.75
"""The network's score for a joint that is as good as certain."""
_UNSEEN = 0.25
"""Its score for one that may lie outside the photo."""
_AGREEMENT, _AT_THE_EDGE = 0.2, 0.15
"""In upper bodies."""
_RADII_AN_UPPER_BODY = 0.95
"""The joints' root mean square distance from their middle, which a bent torso hardly changes."""


class _Run(NamedTuple):
    points: Coordinates
    scores: NDArray[np.float64]
    from_behind: bool

    @property
    def strength(self) -> float:
        return float(self.scores[_BODY].mean())

    @property
    def upper_body(self) -> float:
        body = self.points[_BODY]
        return max(float(np.sqrt(body.var(axis=0).sum())) / _RADII_AN_UPPER_BODY, 1.0)


@dataclass(frozen=True, eq=False)
class Network:
    name: str
    content: bytes = field(repr=False)

    def __reduce__(self) -> tuple[Any, ...]:
        """A session can't be pickled, and stays behind."""
        return Network, (self.name, self.content)

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.content).hexdigest()

    @cached_property
    def _session(self) -> Any:
        try:
            import onnxruntime
        except ImportError as error:
            raise PoseError(needs_extra("running a network", "onnx")) from error
        options = onnxruntime.SessionOptions()
        # Our own threads run a crop each, which is faster than sharing one out.
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        try:
            return onnxruntime.InferenceSession(self.content, options, ["CPUExecutionProvider"])
        except Exception as error:  # onnxruntime's errors share no other base class.
            raise PoseError("it is not an ONNX file, or a damaged one") from error

    @cached_property
    def _input(self) -> tuple[str, int, type]:
        """The tensor's name, side and type."""
        inputs = self._session.get_inputs()
        shape: list[Any] = inputs[0].shape if len(inputs) == 1 else []
        sides = {side if isinstance(side, int) else _USUAL_SIDE for side in shape[1:3]}
        fits = len(shape) == 4 and shape[3] == 3 and len(sides) == 1 and 0 < min(sides) <= _LARGEST_SIDE
        if not fits or inputs[0].type not in _INPUT_TYPES:
            taken = ", ".join(f"{entry.type} {entry.shape}" for entry in inputs) or "nothing"
            raise PoseError(f"it takes {taken}, and single-pose MoveNet takes one RGB square, [1, N, N, 3]")
        return inputs[0].name, sides.pop(), _INPUT_TYPES[inputs[0].type]

    def check(self) -> None:
        """Raise unless this is a network that `guess` can run."""
        side = self._input[1]
        self._infer(np.zeros((side, side, 3), np.uint8))

    def _infer(self, square: NDArray[Any]) -> NDArray[np.float64]:
        name, _, kind = self._input
        try:
            outputs = self._session.run(None, {name: square[None].astype(kind)})
        except Exception as error:
            raise PoseError(f"onnxruntime can't run it: {error}") from error
        shapes = [list(np.shape(output)) for output in outputs]
        if (wanted := [1, 1, len(SKELETON), 3]) not in shapes:
            raise PoseError(f"it gives {', '.join(map(str, shapes))}, and single-pose MoveNet gives {wanted}")
        return np.clip(np.nan_to_num(outputs[shapes.index(wanted)][0, 0]), 0, 1, dtype=np.float64)

    def _run(self, pyramid: Pyramid, centre: Coordinates, extent: float, turns: int, mirrored: bool) -> _Run:
        side = self._input[1]
        matrix = QUARTER_TURNS[turns] * [[-1 if mirrored else 1], [1]] * (side / extent)
        source, factor = pyramid.level_for(0.8 * side / extent)
        affine = np.column_stack([matrix * factor, matrix @ ((factor - 1) / 2 - centre) + (side - 1) / 2])
        found = self._infer(cv2.warpAffine(source, affine, (side, side)))
        found = found[list(SKELETON.mirror)] if mirrored else found
        points = (found[:, 1::-1] - 0.5) * side @ np.linalg.inv(matrix).T + centre
        turned = flips(points, SKELETON)
        order = swap_order(SKELETON, *turned)
        return _Run(points[order], found[order, 2], all(turned))

    def guess(self, pyramid: Pyramid) -> Guess:
        """The most prominent person: the whole photo first, then two crops around them."""

        def whole(turns: int) -> _Run:
            return self._run(
                pyramid, (pyramid.low + pyramid.high) / 2, max(pyramid.photo.shape[:2]), turns, False
            )

        first = whole(0)
        if first.strength < _DOUBTFUL:
            turned = max(parallel_map(whole, (1, 2, 3)), key=lambda run: run.strength)
            first = turned if turned.strength > first.strength + _TURN_HANDICAP else first
        return self.guess_near(
            pyramid, first.points, first.upper_body, upright_turns(first.points, SKELETON), [first]
        )

    def guess_near(
        self,
        pyramid: Pyramid,
        points: Coordinates,
        upper_body: float,
        turns: int,
        earlier: list[_Run] | None = None,
    ) -> Guess:
        low, high = np.clip((np.nanmin(points, axis=0), np.nanmax(points, axis=0)), pyramid.low, pyramid.high)
        extent = max(*(high - low), _SMALLEST_CROP * upper_body)
        runs = parallel_map(
            lambda crop: self._run(pyramid, (low + high) / 2, extent * crop[0], turns, crop[1]), _CROPS
        )
        return _fused([*runs, *(earlier or ())], pyramid)


def _fused(runs: list[_Run], pyramid: Pyramid) -> Guess:
    """Each joint is the mean of the runs that agree with its best-supported one."""
    best = max(runs, key=lambda run: run.strength)
    points, scores = np.array([run.points for run in runs]), np.array([run.scores for run in runs]) + 1e-6
    gaps = np.square((points[:, None] - points) / (_AGREEMENT * best.upper_body)).sum(axis=-1)
    support = np.exp(-gaps / 2) * scores
    weights = support[(support.sum(axis=1) * np.sqrt(scores)).argmax(axis=0), :, np.arange(len(SKELETON))].T
    strength = np.mean([run.strength for run in runs])
    fused = (points * weights[..., None]).sum(axis=0) / weights.sum(axis=0)[:, None]
    # The network squeezes what it can't see in at the edge, with a low score.
    inset = np.minimum(fused - pyramid.low, pyramid.high - fused).min(axis=1) / best.upper_body
    return Guess(
        SKELETON,
        fused,
        np.minimum(weights.mean(axis=0) / _SURE, 1),
        (inset < _AT_THE_EDGE) & (scores.mean(axis=0) < _UNSEEN),
        best.upper_body,
        float(sigmoid(_SLOPE * (strength - _EVEN))),
        from_behind=all(run.from_behind for run in runs),
    )
