"""The strip under the canvas, which says what to do next and has the buttons that do it."""

from typing import NamedTuple

from PySide6.QtWidgets import QWidget

from posecore.assist.drafts import doubtful
from posecore.data.labels import Status, counted

from ..assistant import Assistant
from ..commands.command import Actions
from ..display import View
from ..document.editor import Editor
from ..jobs.engine import FIRST_RUN
from ..session import Session
from .widgets import ElidedLabel, button, label, row

BUTTONS = (
    "relink", "draw_box", "nobody", "delete", "discard_suggestions", "accept", "next_suggestion",
    "evaluate", "export",
)  # fmt: skip


class Advice(NamedTuple):
    lead: str = ""
    hint: str = ""
    buttons: tuple[str, ...] = ()


BY_STATUS = {
    Status.SKIPPED: Advice("Skipped", "Left out of training and exports. Press K to take it back"),
    Status.UNLABELLED: Advice(
        "Unlabelled", "Press E for a suggestion, or N to click the joints", ("nobody",)
    ),
    Status.PARTLY_LABELLED: Advice("Partly labelled", "Press S for a joint that is still to place"),
    Status.DONE: Advice("Done", "Press Space for the next photo to label", ("next_suggestion",)),
}


class HintBar(QWidget):
    def __init__(self, session: Session, assistant: Assistant, actions: Actions) -> None:
        super().__init__()
        self._session, self._assistant = session, assistant
        self.lead, self.hint = label(look="heading"), ElidedLabel("quiet")
        self.buttons = {
            name: button(actions[name], "TextOnly", "primary" if name == "accept" else "framed")
            for name in BUTTONS
        }
        arrows = (button(actions[name]) for name in ("previous", "next"))
        layout = row(self.lead, self.hint, *self.buttons.values(), *arrows, spacing=4)
        layout.insertSpacing(1, 4)
        layout.setStretchFactor(self.hint, 1)
        layout.setContentsMargins(10, 0, 6, 0)
        self.setLayout(layout)
        self.setFixedHeight(self.fontMetrics().height() + 24)
        for signal in (session.changed, session.display.changed, session.pictures.changed, assistant.changed):
            signal.connect(self._refresh)
        assistant.engine.progressed.connect(self._refresh)

    def _refresh(self) -> None:
        advice = Advice()
        if editor := self._session.editor:
            advice = self._about_window(editor) or self._about_person(editor) or self._about_photo(editor)
        self.lead.setText(advice.lead)
        self.hint.setText(advice.hint)
        for name, widget in self.buttons.items():
            widget.setVisible(name in advice.buttons)

    def _about_window(self, editor: Editor) -> Advice | None:
        """Whatever stands in the way of labelling."""
        session, view = self._session, self._session.display.view
        if session.selection:
            lead = f"{len(session.selection):,} photos selected"
            return Advice(lead, "The Photo menu acts on all of them", ("accept",))
        if session.is_missing:
            return Advice("Photo missing", "", ("relink",))
        if session.pictures.error:
            return Advice("Unreadable photo", "Press K to skip it")
        if editor.is_boxing:
            return Advice("Drag a box around the person", "From head to feet. Esc cancels")
        if self._assistant.is_waiting:
            stage = self._assistant.engine.stage or "Estimating"
            return Advice(f"{stage}…", "This happens only once" if stage == FIRST_RUN else "")
        if view is View.INSPECT:
            return Advice("Inspector", "Choose a joint with W and S, then click a place to see its score")
        if view.has_maps and not view.has_skeleton:
            others = ", P the next person" if len(editor.photo.poses) > 1 else ""
            return Advice("Confidence maps", f"W and S show one joint at a time, Esc all of them{others}")
        return None

    def _about_person(self, editor: Editor) -> Advice | None:
        """While joints are being clicked, or suggestions are waiting or being corrected."""
        if editor.is_placing and self._session.display.view.has_skeleton:
            lead = f"Click the {editor.joint_title}"
            if not editor.photo.poses:
                return Advice(lead, "or press E to get a suggested pose", ("nobody",))
            return Advice(lead, "Right-click if it is hidden, or press O if it is outside the photo")
        waiting = sum(pose.suggested for pose in editor.photo.poses)
        ringed = int(doubtful(editor.draft).sum())
        task = f"Check {counted(ringed, 'ringed joint')}" if ringed else "Drag what is wrong"
        if editor.pose.suggested:
            buttons = ("draw_box", "delete", "accept")
            if waiting == 1:
                return Advice("Suggestion", f"{task}, then press Enter", buttons)
            everyone = "both" if waiting == 2 else "all"
            return Advice(f"{waiting} suggestions", f"P selects the next, Enter accepts {everyone}", buttons)
        if editor.photo.status is Status.SUGGESTED:
            hint = (
                "P selects it, Enter accepts it" if waiting == 1 else "P selects the next, Enter accepts all"
            )
            return Advice(counted(waiting, "more suggestion"), hint, ("discard_suggestions", "accept"))
        if editor.photo.status is Status.DONE and editor.has_drafts:
            return Advice("Correcting", f"{task}, then press Space", ("next_suggestion",))
        return None

    def _about_photo(self, editor: Editor) -> Advice:
        photo, estimate, counts = editor.photo, self._assistant.estimate, editor.document.counts
        if photo.status is Status.UNLABELLED and estimate and not estimate.poses:
            return Advice("No person found", "Press N to click the joints yourself", ("draw_box", "nobody"))
        if self._assistant.comparison and not self._assistant.live_model:
            return Advice(
                "Labelled", "The dotted lines are the model's estimate. Press 6 to inspect the maps"
            )
        if photo.status is Status.DONE and counts[Status.DONE] + counts[Status.SKIPPED] == counts.total():
            return Advice("All done", "Press T to train a model", ("evaluate", "export"))
        advice = BY_STATUS[photo.status]
        return advice._replace(lead="Nobody here") if photo.nobody and not photo.skipped else advice
