"""What the dock works out about one person. Nothing here touches Qt, so any thread may run it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from posecore.body.bank import PoseBank
from posecore.body.drawing import SideView, side_view
from posecore.body.fitting import CHOOSABLE, Fit, fit_body
from posecore.body.rig import JOINTS
from posecore.body.variation import Sampling
from posecore.data.mask import Mask
from posecore.data.pose import ABSENT, Depth, Pose
from posecore.data.skeleton import Skeleton
from posecore.errors import PoseError
from posecore.estimation.overlay import SIDE_SHADES, Pixels, joint_side
from posecore.synth.crop import Crop, Region
from posecore.synth.cutout import Stroke, cut_out
from posecore.synth.subject import Subject, prepare

from ..document.picture import Picture

SHOWN_SIDE = 1200
"""The person's longer side in the cut-out's view, at most."""
MARGIN = 0.2
"""Metres round the body."""
SAMPLES = 10
TORSO_COLOUR = (190, 192, 202)
"""Shows on a light theme and on a dark one."""


@dataclass(frozen=True)
class Request:
    """Poses, pictures and banks are equal only to themselves."""

    picture: Picture
    poses: tuple[Pose, ...]
    index: int
    skeleton: Skeleton
    shown_names: tuple[str, ...]
    """What the canvas calls each stored joint."""
    bank: PoseBank | None

    @property
    def pose(self) -> Pose:
        return self.poses[self.index]

    def joint(self, bone: int) -> int:
        """The stored joint at the bone's end, or ABSENT."""
        return ABSENT if (joint := self.skeleton.find(JOINTS[bone])) is None else joint

    def shown_name(self, bone: int) -> str:
        return "" if self.joint(bone) == ABSENT else self.shown_names[self.joint(bone)]


@dataclass(frozen=True, eq=False)
class Study:
    request: Request
    fit: Fit
    side: SideView
    crop: Crop
    photo: Pixels
    """The `crop` of the photo."""
    mask: Region
    """In the whole photo."""
    subject: Subject | None
    problem: str
    """Why there is no subject."""

    def depth(self, bone: int) -> Depth:
        depths = self.fit.figure.depths
        return Depth.TOWARDS if depths[bone] > depths[bone - 1] else Depth.AWAY

    def brushed(self, strokes: Sequence[Stroke]) -> tuple["Study", Mask]:
        mask = cut_out(self.request.picture.levels[0], self.fit, strokes=strokes, start=self.mask)
        return replace(self, mask=mask), Mask.of(mask)

    def dialled(self, height: float, build: float, pose: int) -> Pixels:
        assert self.subject
        figure = self.subject.varier.dialled(height, build, min(pose, self.subject.varier.poses))
        return self._framed(self.subject.render(figure).pixels)

    def samples(self, sampling: Sampling, seed: int) -> list[Pixels]:
        assert self.subject
        rng = np.random.default_rng(seed)
        return [self._framed(self.subject.sample(rng, sampling).pixels) for _ in range(SAMPLES)]

    def _framed(self, sample: Pixels) -> Pixels:
        """The same part of every sample, so that a change of height shows."""
        assert self.subject
        vertices = self.subject.crop.place(self.fit.figure.vertices)
        return sample[Crop.around(vertices, 0.22 * np.ptp(vertices, axis=0).max(), sample, 1).window]


def study(request: Request) -> Study:
    """Raises PoseError if no body fits."""
    photo, pose = request.picture.levels[0], request.pose
    fit = fit_body(pose, request.skeleton)
    try:
        subject = prepare(photo, request.poses, request.index, request.skeleton, fit, request.bank)
        mask, problem = subject.mask, ""
    except PoseError as error:  # The brush can correct this, so there must be a cut-out to show.
        subject, problem = None, str(error)
        mask = pose.mask.pixels(request.picture.size) if pose.mask else cut_out(photo, fit)
    vertices = fit.figure.vertices
    zoom = min(SHOWN_SIDE / np.ptp(vertices, axis=0).max(), 1)
    crop = Crop.around(vertices, MARGIN * fit.pixels_per_metre, photo, zoom)
    side = side_view(fit.figure, _colours(request))
    return Study(request, fit, side, crop, crop.take(photo), mask, subject, problem)


def _colours(request: Request) -> Pixels:
    colours = np.array([TORSO_COLOUR] * len(JOINTS), np.uint8)
    for order, bone in enumerate(CHOOSABLE):
        colours[bone] = SIDE_SHADES[joint_side(request.shown_name(bone))][order % 2]
    return colours
