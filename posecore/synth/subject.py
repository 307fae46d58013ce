"""A person who has been fitted, cut out and meshed once, and can then be drawn in any shape."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from ..body.bank import PoseBank
from ..body.figure import Figure
from ..body.fitting import Fit, fit_body
from ..body.rig import LIMBS
from ..body.variation import Sampling, Varier
from ..data.pose import Pose
from ..data.skeleton import Skeleton
from ..detect.boxes import corners_of
from . import Unusable, require_extra
from .backdrop import random_part, without_person
from .bones import bone_depths, bone_ends, thickening, unit_of
from .crop import Coordinates, Crop, Pixels, Region, lines, signed_distance
from .cutout import cut_out
from .mesh import Mesh, build_mesh
from .placing import behind, cut_edges, in_crop, moved_to, placed, shows
from .raster import paint
from .texture import Edges, fringe
from .variety import dyed, find_garments, swung, turned
from .warp import skinned, torn_share

LARGEST = 128.0
"""The upper body in a sample, in pixels. No preset learns from half as much."""
_SMALLEST = 16.0
_SURROUNDINGS, _HOLE_MARGIN, _LIMB_WIDTH, _IN_FRONT = 2.5, 0.1, 0.3, 4
"""In upper bodies."""
_AREAS = (0.6, 3.0)
"""A believable cut-out, in bare bodies."""
_MOST_SHARED = 0.25
"""Of a person's bones, the share that may run through other people."""
_MOST_TORN, _MOST_TORN_BY_A_LIMB = 0.01, 0.006
_TRIAL_TURN = 0.45
"""Radians."""
_DRAWS = 3


class Sample(NamedTuple):
    pixels: Pixels
    poses: list[Pose]
    """The person, and then anyone else in the picture."""


@dataclass(frozen=True, eq=False)
class Subject:
    fit: Fit
    varier: Varier
    """Animates only the limbs that the cut-out leaves free."""
    mask: Region
    """In the photo. All below is in the `crop`."""
    crop: Crop
    picture: Pixels
    pose: Pose
    others: list[Pose]
    others_region: Region
    distance: NDArray[np.float32]
    """To the cut-out's outline, negative inside."""
    mesh: Mesh
    _backdrop: list[Pixels] = field(default_factory=list, init=False)

    @property
    def unit(self) -> float:
        return unit_of(self.fit) * float(self.crop.zoom.mean())

    @property
    def backdrop(self) -> Pixels:
        """The picture without the person, nor any part of them that the cut-out missed."""
        # This is most of the work. Python 3.11's cached_property would let only one subject do it at a time.
        if not self._backdrop:
            person = (self.distance < 0) | (self._body.silhouette(self.crop.size) > 0)
            hole = (signed_distance(person) < _HOLE_MARGIN * self.unit) & (person | ~self.others_region)
            self._backdrop.append(without_person(self.picture, hole, self.others_region, self.unit))
        return self._backdrop[0]

    def render(
        self, figure: Figure, background: Pixels | None = None, rng: np.random.Generator | None = None
    ) -> Sample:
        """The person as `figure`, in their own photo or at a random place in `background`."""
        return self._painted(figure, self._warped(figure), self.picture, background, rng)

    def sample(
        self,
        rng: np.random.Generator,
        sampling: Sampling,
        background: Pixels | None = None,
        swing: bool = False,
        recolour: bool = False,
    ) -> Sample:
        """swing, recolour: see `variety`."""
        for _ in range(_DRAWS):
            figure = self.varier.sample(rng, sampling)
            if swing:
                figure = swung(figure, self.varier.limbs, rng)
            if self._torn(vertices := self._warped(figure)) <= _MOST_TORN:
                break
        colours = dyed(self.picture, self._garments, rng) if recolour else self.picture
        return self._painted(figure, vertices, colours, background, rng)

    def can_swing(self, limb: str) -> bool:
        """A sleeve that touches the coat, or a leg in a skirt, would drag its neighbours along."""
        root, *rest = LIMBS[limb]
        trials = (turned(self.fit.figure, root, rest, angle) for angle in (-_TRIAL_TURN, _TRIAL_TURN))
        return all(self._torn(self._warped(trial)) <= _MOST_TORN_BY_A_LIMB for trial in trials)

    def _warped(self, figure: Figure) -> Coordinates:
        before, after = (self.crop.place(bone_ends(one)) for one in (self.fit.figure, figure))
        return skinned(self.mesh, before, after, thickening(figure, self.fit.figure), self.unit)

    def _torn(self, vertices: Coordinates) -> float:
        return torn_share(self.mesh, vertices, self._areas)

    def _untorn(self, vertices: Coordinates) -> Coordinates:
        """As much of the change as the picture can bear."""
        while self._torn(vertices) > _MOST_TORN:
            vertices = self.mesh.vertices + 0.75 * (vertices - self.mesh.vertices)
        return vertices

    def _painted(
        self,
        figure: Figure,
        vertices: Coordinates,
        colours: Pixels,
        background: Pixels | None,
        rng: np.random.Generator | None,
    ) -> Sample:
        mesh, size, vertices = self.mesh, self.crop.size, self._untorn(vertices)
        if background is None:
            picture, texture, others, rng = self.backdrop.copy(), self._edges.own(colours), self.others, None
            to_the_ground = mesh.vertices[:, 1].max() - vertices[:, 1].max()
            vertices = vertices + np.array([0, to_the_ground])
        else:
            rng = rng or np.random.default_rng(0)
            picture, texture, others = random_part(background, size, rng), self._edges.clean(colours), []
        vertices = placed(vertices, self._cut_edges, size, rng)
        depths = bone_depths(figure)
        for limb in self.fit.free_limbs:  # Their joints are labelled as visible, so they must stay in front.
            depths[np.array(LIMBS[limb][1:]) - 1] += (
                _IN_FRONT * (1 + limb.endswith("arm")) * unit_of(self.fit)
            )
        far_to_near = np.argsort((mesh.weights @ depths)[mesh.triangles].sum(axis=1))
        cover = np.zeros(picture.shape[:2], np.uint8)
        for coat in texture:
            paint(picture, cover, coat, self._edges.vertices, vertices, mesh.triangles[far_to_near])
        pose = moved_to(self.pose, self._carrier @ vertices, size)
        return Sample(picture, [pose, *(behind(other, cover) for other in others)])

    @cached_property
    def _areas(self) -> NDArray[np.float64]:
        """Of the triangles that show."""
        columns, rows = np.rint(self.mesh.vertices[self.mesh.triangles].mean(axis=1)).astype(int).T
        return np.abs(np.linalg.det(self.mesh.sides(self.mesh.vertices))) * (self.distance[rows, columns] < 0)

    @cached_property
    def _carrier(self) -> NDArray[np.float64]:
        return self.mesh.carrier(self.pose.points)

    @cached_property
    def _cut_edges(self) -> NDArray[np.bool_]:
        columns, rows = np.rint(self.mesh.vertices).astype(int).T
        return cut_edges(self.mesh.vertices, self.crop.size) & (self.distance[rows, columns] < 0)[:, None]

    @cached_property
    def _body(self) -> Figure:
        """Its silhouette is in the crop."""
        return replace(self.fit.figure, vertices=self.crop.place(self.fit.figure.vertices))

    @cached_property
    def _garments(self) -> NDArray[np.float32]:
        return find_garments(self.picture, self.distance, self._body, self.unit)

    @cached_property
    def _edges(self) -> Edges:
        return Edges(self.distance, self.mesh.vertices, self.unit)


def prepare(
    photo: Pixels,
    poses: Sequence[Pose],
    index: int,
    skeleton: Skeleton,
    fit: Fit | None = None,
    bank: PoseBank | None = None,
    largest: float = LARGEST,
) -> Subject:
    """Get `poses[index]` ready, with their stored mask if they have one. Raises PoseError with the reason.

    largest: the upper body in pixels, to which a larger person's samples are shrunk.
    """
    require_extra()
    pose, others = poses[index], [*poses[:index], *poses[index + 1 :]]
    fit = fit or fit_body(pose, skeleton)
    unit, size = unit_of(fit), (photo.shape[1], photo.shape[0])
    if unit < _SMALLEST:
        raise Unusable(f"the person is too small to cut out: their upper body is under {_SMALLEST:g} px")
    bones = lines(bone_ends(fit.figure), size)
    if not bones.any():
        raise Unusable("the joints lie outside the photo")
    bare_body = fit.figure.silhouette(size) > 0
    taken = region_of(others, skeleton, size, unit, bare_body)
    if pose.mask is not None:
        mask = pose.mask.pixels(size)
    elif taken[bones].mean() > _MOST_SHARED:
        raise Unusable("the person overlaps someone else; correct the cut-out to use them")
    else:
        mask = cut_out(photo, fit, taken)
        if not _AREAS[0] < mask.sum() / max(bare_body.sum(), 1) < _AREAS[1]:
            raise Unusable("the person can't be told from the background; correct the cut-out to use them")

    crop = Crop.around(fit.figure.joints, _SURROUNDINGS * unit, photo, min(largest / unit, 1))
    unit *= float(crop.zoom.mean())
    distance = signed_distance(crop.share(mask) > 0.5)
    ends = crop.place(bone_ends(fit.figure))
    mesh = build_mesh(distance < fringe(unit) + 0.5, ends, bone_depths(fit.figure), unit)
    subject = Subject(
        fit,
        Varier(fit, bank),
        mask,
        crop,
        crop.take(photo),
        in_crop(pose, crop),
        list(filter(shows, (in_crop(other, crop) for other in others))),
        crop.share(taken) > 0.5,
        distance,
        mesh,
    )
    return replace(subject, varier=Varier(fit, bank, limbs=list(filter(subject.can_swing, fit.free_limbs))))


def region_of(
    poses: Sequence[Pose], skeleton: Skeleton, size: tuple[int, int], unit: float, own: Region
) -> Region:
    """Roughly where these people are. A mere box says nothing about what lies in the person's `own` body."""
    region = np.zeros(size[::-1], bool)
    for pose in poses:
        ends = pose.points[np.array(skeleton.edges)]
        ends = ends[~np.isnan(ends).any(axis=(1, 2))]
        if pose.mask is not None:
            region |= pose.mask.pixels(size)
        elif len(ends):
            length = np.linalg.norm(ends[:, 1] - ends[:, 0], axis=1).max()
            region |= lines(ends, size, _LIMB_WIDTH * min(length, 2 * unit))
            if skeleton.torso and pose.labelled[list(skeleton.torso)].all():
                corners = cv2.convexHull(np.rint(pose.points[list(skeleton.torso)]).astype(np.int32))
                cv2.fillConvexPoly(region.view(np.uint8), corners, 1)
        elif pose.box:
            (left, top), (right, bottom) = corners_of(pose.box).clip(0).astype(int)
            region[top:bottom, left:right] |= ~own[top:bottom, left:right]
    return region
