"""Labelling one photo: which person and joint are selected, and what each gesture does to them."""

from collections.abc import Callable, Hashable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from posecore.assist import drafts
from posecore.data import edits, sides
from posecore.data.labels import LabelledPhoto
from posecore.data.pose import Order, Pose
from posecore.data.sides import Facing
from posecore.data.skeleton import Skeleton

from .document import Document

Point = tuple[float, float]


class Editor:
    """Joints are numbered as the view shows them, which for an observer is not as they are stored."""

    def __init__(
        self,
        document: Document,
        name: str,
        observer: bool,
        changed: Callable[[], None] = lambda: None,
        say: Callable[[str], None] = lambda text: None,
    ) -> None:
        self.document, self.name, self._observer = document, name, observer
        self._changed, self._say = changed, say
        self.person = 0
        """One past the last person while a new one has no joint yet."""
        self.joint: int | None = None
        self.is_boxing = False
        """The next drag draws a box around a person."""
        self._last_placed: int | None = None
        self._dragged: Pose | None = None
        self._goes_on_placing = False
        # Poses keep their order through a click-through, its undo included, so no joint changes its name.
        self._held: dict[Pose, Order] = {}
        # A corrected suggestion is stored as a label. While its photo stays open it is also a draft.
        self._confidences: dict[Pose, NDArray[np.float64]] = {}
        self.pin: Callable[[Pose, int, Point], Pose | None] = lambda pose, joint, point: None
        """Places a dragged joint so that the untouched ones follow. None if they can't."""
        self.start()

    @property
    def skeleton(self) -> Skeleton:
        return self.document.skeleton

    @property
    def observer(self) -> bool:
        return self._observer and sides.can_face(self.skeleton)

    @property
    def photo(self) -> LabelledPhoto:
        return self.document.get(self.name)

    @property
    def pose(self) -> Pose:
        """The selected person, as stored."""
        poses = self.photo.poses
        return (
            poses[self.person] if self.person < len(poses) else edits.empty_pose(self.skeleton, self.observer)
        )

    @property
    def draft(self) -> Pose:
        """The selected person, with the confidences of the suggestion that is being corrected."""
        return self.as_draft(self.pose)

    @property
    def has_drafts(self) -> bool:
        return any(drafts.untouched(self.as_draft(pose)).any() for pose in self.photo.accepted)

    @property
    def _editable(self) -> Pose:
        return drafts.as_draft(self.draft)

    @property
    def has_person(self) -> bool:
        return self.person < len(self.photo.poses)

    @property
    def shown(self) -> Pose:
        """The selected person as the view shows them, a drag included."""
        return (self._dragged or self.draft).take(self.order(self.pose))

    @property
    def people(self) -> list[Pose]:
        """Everyone, as the view shows them."""
        return [
            self.shown if index == self.person else self.as_draft(pose).take(self.order(pose))
            for index, pose in enumerate(self.photo.poses)
        ]

    @property
    def joint_title(self) -> str:
        return "" if self.joint is None else self._title(self.joint)

    @property
    def is_placing(self) -> bool:
        """A click on the photo would place the selected joint."""
        return self.joint is not None and not self.shown.labelled[self.joint]

    @property
    def is_dragging(self) -> bool:
        return self._dragged is not None

    @property
    def stated_facing(self) -> Facing:
        pose = self.pose
        return Facing.UNKNOWN if pose.sides_assumed else sides.facing(pose.points, self.skeleton)

    def order(self, pose: Pose) -> Order:
        held = self._held.get(pose)
        return sides.view_order(pose.points, self.skeleton, self.observer) if held is None else held

    def as_draft(self, pose: Pose) -> Pose:
        return replace(pose, confidences=self._confidences[pose]) if pose in self._confidences else pose

    # Selecting

    def start(self) -> None:
        """Select what most needs attention: a suggestion, or on an empty photo the first joint."""
        photo = self.photo
        self.person = next((index for index, pose in enumerate(photo.poses) if pose.suggested), 0)
        self.joint = None if photo.poses or photo.nobody or photo.skipped else 0
        self._last_placed = self._dragged = None

    def resume(self) -> None:
        """Go on after the photo was changed from elsewhere, as by undo."""
        was_clicking_through = self._last_placed is not None
        if not self.has_person:
            self.start()
        elif was_clicking_through:
            self.joint = self._next_unlabelled(0)
        self._dragged = None

    def select(self, person: int, joint: int | None) -> None:
        if person != self.person:
            self._held.clear()
        self.person, self.joint, self._last_placed, self._dragged = person, joint, None, None
        self.is_boxing = False
        self._changed()

    def set_boxing(self, is_boxing: bool) -> None:
        self.select(self.person, None)
        self.is_boxing = is_boxing
        self._changed()

    def step_joint(self, step: int) -> None:
        if self.joint is not None:
            self.select(self.person, (self.joint + step) % len(self.skeleton))
        else:
            self.select(self.person, (self._next_unlabelled(0) or 0) if step > 0 else len(self.skeleton) - 1)

    def step_person(self, step: int) -> None:
        if count := len(self.photo.poses):
            self.select((self.person + step) % count, None)

    def add_person(self) -> None:
        self.select(len(self.photo.poses), 0)

    def escape(self) -> None:
        """Abandon the drag, or else the selection."""
        if self._dragged is None:
            self._held.clear()
            self.select(self.person if self.has_person else 0, None)
        else:
            self.select(self.person, self.joint)

    def set_observer(self, observer: bool) -> None:
        if observer == self._observer:
            return
        stored = None if self.joint is None or self.is_placing else int(self.order(self.pose)[self.joint])
        self._observer = observer
        self._held.clear()
        self.select(self.person, self.joint if stored is None else int(self.order(self.pose)[stored]))

    # Joints

    def place(self, point: Point, occluded: bool = False) -> None:
        """Place the selected joint and go on to the next."""
        if (joint := self.joint) is not None:
            stored = self._stored(joint)
            pose = edits.set_occluded(edits.place_joint(self._editable, stored, *point), stored, occluded)
            self._commit(f"Place {self._title(joint)}", pose, advance=True)

    def grab(self, person: int, joint: int | None) -> None:
        """Begin to drag a joint, or with none the whole person."""
        was_clicking_through = self.is_placing and person == self.person
        self.select(person, joint)
        self._dragged, self._goes_on_placing = self.draft, was_clicking_through

    def drag_by(self, dx: float, dy: float, size: tuple[int, int]) -> None:
        """Show the drag this far from where it began. Nothing is stored until `drop`."""
        self._dragged = self._moved(dx, dy, size, is_drag=True)
        self._changed()

    def drop(self) -> None:
        if self._dragged is not None:
            self._commit(self._move_title(), self._dragged, advance=self._goes_on_placing)

    def nudge(self, dx: float, dy: float, size: tuple[int, int]) -> None:
        """Move the selected joint, or with none selected the pose. A joint still to place appears."""
        if self.joint is not None or self.has_person:
            self._commit(self._move_title(), self._moved(dx, dy, size), merge=self._move_title())

    def _moved(self, dx: float, dy: float, size: tuple[int, int], is_drag: bool = False) -> Pose:
        pose = self._editable
        if self.joint is None:
            return edits.move_pose(pose, dx, dy)
        stored = self._stored(self.joint)
        parent = self.skeleton.parents[stored]
        starts = [pose.points[stored], *([pose.points[parent]] if parent >= 0 else []), np.divide(size, 2)]
        start = next(point for point in starts if not np.isnan(point[0]))
        # A joint stays in the photo, unless a file had put it outside.
        low, high = np.minimum(start, 0), np.maximum(start, np.subtract(size, 1))
        x, y = np.clip(np.add(start, (dx, dy)), low, high)
        return (is_drag and self.pin(pose, stored, (x, y))) or edits.place_joint(pose, stored, x, y)

    def _move_title(self) -> str:
        return f"Move {self.joint_title or 'pose'}"

    def toggle_occluded(self) -> None:
        """In a click-through this is about the joint just placed."""
        joint = self._labelled_joint()
        if joint is None:
            self._say("Select a placed joint first, or right-click to place a hidden one")
            return
        occluded = not self.shown.occluded[joint]
        title = f"Mark {self._title(joint)} {'occluded' if occluded else 'visible'}"
        self._commit(title, edits.set_occluded(self._editable, self._stored(joint), occluded))

    def toggle_outside(self) -> None:
        if (joint := self.joint) is None:
            self._say("Select a joint first")
            return
        outside = not self.shown.outside[joint]
        pose = edits.clear_joint(self._editable, self._stored(joint), outside)
        self._commit(
            f"Mark {self._title(joint)} {'outside' if outside else 'unlabelled'}", pose, advance=outside
        )

    def delete(self) -> None:
        """Remove the selected joint. With none selected, or on a suggestion, remove the person."""
        if self.joint is None or self.pose.suggested:
            self.delete_person()
        elif (joint := self._labelled_joint()) is not None:
            self.joint = joint
            self._commit(
                f"Remove {self._title(joint)}", edits.clear_joint(self._editable, self._stored(joint))
            )

    # People

    def delete_person(self) -> None:
        if self.has_person:
            title = "Discard suggestion" if self.pose.suggested else "Remove person"
            if not self.pose.suggested:
                self._say(f"Removed person {self.person + 1}. Ctrl+Z brings them back")
            poses = [pose for index, pose in enumerate(self.photo.poses) if index != self.person]
            self.replace_photo(title, edits.with_poses(self.photo, poses))

    def replace_photo(
        self, title: str | None, photo: LabelledPhoto, merge: Hashable = None, keep_selection: bool = False
    ) -> None:
        had_person = self.has_person
        self.document.change(title, {self.name: photo}, merge)
        if not keep_selection or (had_person and not self.has_person):
            self.start()
        elif not had_person:
            self.person = len(photo.poses)
        self._changed()

    def finish_drafts(self) -> None:
        """Accept the joints that a correction left untouched, so that they follow no further drag."""
        for pose in self.photo.poses:
            self._confidences.pop(pose, None)
        self._changed()

    def state_facing(self, facing: Facing) -> None:
        if sides.facing(self.pose.points, self.skeleton) is Facing.UNKNOWN:
            self._say("Place both shoulders or both hips first")
            return
        self._change_sides(f"Face {facing}", sides.state_facing(self._editable, self.skeleton, facing))

    def swap(self, arms: bool) -> None:
        """Swap the arms, or else the legs."""
        if self.has_person:
            pose = sides.swap_limbs(self._editable, self.skeleton, arms=arms, legs=not arms)
            self._change_sides("Swap arms" if arms else "Swap legs", pose)

    def _change_sides(self, title: str, pose: Pose) -> None:
        self._held.clear()
        self._store(title, edits.accept(pose))
        self._changed()

    def _commit(self, title: str, pose: Pose, advance: bool = False, merge: Hashable = None) -> None:
        """Store an edit of the selected pose, whose joints keep their names until it is complete."""
        order = self.order(self.pose)
        flips = sides.flips(pose.points, self.skeleton)
        if pose.sides_assumed and any(flips):
            if self.observer:
                pose, order = (
                    sides.settle(pose, self.skeleton),
                    sides.swap_order(self.skeleton, *flips)[order],
                )
            else:  # Crossing the person's own sides states which way they face.
                pose = replace(pose, sides_assumed=False)
        pose = self._store(title, pose, merge)
        self._held[pose] = order
        if advance:
            self._last_placed, self.joint = self.joint, self._next_unlabelled(self.joint or 0)
        if pose.complete:
            del self._held[pose]
            self._follow_renaming(self.order(pose)[order])
        self._changed()

    def _follow_renaming(self, renamed: Order) -> None:
        self.joint = None if self.joint is None else int(renamed[self.joint])
        self._last_placed = None if self._last_placed is None else int(renamed[self._last_placed])
        if (renamed != np.arange(len(renamed))).any():
            self._say(
                "Left and right have crossed, so they swapped colours: left is always the viewer's left"
            )

    def _store(self, title: str, pose: Pose, merge: Hashable = None) -> Pose:
        """Return the pose as it is stored."""
        if pose.confidences is not None and not pose.suggested:
            confidences, pose = pose.confidences, drafts.finished(pose)
            self._confidences[pose] = confidences
        poses = list(self.photo.poses)
        is_empty = not (pose.labelled.any() or pose.outside.any() or pose.box)
        poses[self.person : self.person + 1] = [] if is_empty else [pose]
        key = None if merge is None else (self.name, self.person, merge)
        self.document.change(title, {self.name: edits.with_poses(self.photo, poses)}, key)
        self._dragged = None
        if is_empty:
            self.person = len(poses)
        return pose

    def _next_unlabelled(self, start: int) -> int | None:
        shown = self.shown
        waiting = np.flatnonzero(~(shown.labelled | shown.outside)).tolist()
        return next((joint for joint in waiting if joint >= start), waiting[0] if waiting else None)

    def _labelled_joint(self) -> int | None:
        labelled = self.shown.labelled
        return next((j for j in (self.joint, self._last_placed) if j is not None and labelled[j]), None)

    def _stored(self, joint: int) -> int:
        return int(self.order(self.pose)[joint])

    def _title(self, joint: int) -> str:
        return joint_title(self.skeleton.joints[joint])


def joint_title(name: str) -> str:
    return name.replace("_", " ")


def as_shown(pose: Pose, skeleton: Skeleton, observer: bool) -> Pose:
    """A stored pose with its joints numbered as the view shows them."""
    return pose.take(sides.view_order(pose.points, skeleton, observer))


def describe_sides(pose: Pose, skeleton: Skeleton, observer: bool) -> str:
    """Which way a stored pose is taken to face, and which limbs the observer's view has flipped."""
    facing = sides.facing(pose.points, skeleton)
    if facing is Facing.UNKNOWN:
        return ""
    text = {Facing.FRONT: "Faces the camera", Facing.BACK: "Seen from behind"}[facing]
    if pose.sides_assumed:
        return f"{text} (assumed)"
    flips = sides.flips(pose.points, skeleton)
    flipped = " and ".join(limbs for limbs, is_flipped in flips._asdict().items() if is_flipped)
    return f"{text} · {flipped} flipped" if flipped and observer else text
