"""The strips around the canvas: views above it, notices over it, and the next step below it."""

from collections import Counter

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QMessageBox, QSizePolicy, QToolButton, QWidget

from posecore.assist.drafts import doubtful
from posecore.data.labels import Status, counted

from ..assistant import Assistant
from ..commands.command import Actions
from ..display import View
from ..jobs.engine import FIRST_RUN
from ..session import Session
from ..theme import icon
from .widgets import button, configured, label, row

NOTICE_LINES = 4


class ViewBar(QWidget):
    def __init__(self, actions: Actions) -> None:
        super().__init__()
        order = dict.fromkeys((View.PHOTO, View.BASE, *View))
        self.views = {view: button(actions[view.name.lower()], "TextOnly") for view in order}
        actions["base"].enabledChanged.connect(self.views[View.BASE].setVisible)
        tools = (button(actions[name]) for name in ("undo", "redo", "fit", "keys"))
        self.estimate = button(actions["estimate"], "TextBesideIcon", "primary")
        self.train = button(actions["train"], "TextOnly", "framed")
        actions["estimate"].setIcon(icon("auto-fix", "white"))
        layout = row(*self.views.values(), None, *tools, self.train, self.estimate, margin=5, spacing=1)
        for place in (2, 1):
            layout.insertSpacing(layout.count() - place, 6)
        self.setLayout(layout)


class Notice(QFrame):
    """A message that stays until it is closed or replaced."""

    def __init__(self) -> None:
        super().__init__()
        self.text = ""
        self._label = label(wrap=True)
        self._label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._label.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._label.setMinimumWidth(100)
        self._more = configured(QToolButton(), text="Show all", focusPolicy=Qt.FocusPolicy.NoFocus)
        self._more.clicked.connect(self._show_all)
        close = configured(
            QToolButton(), icon=icon("close"), toolTip="Close  (Esc)", focusPolicy=Qt.FocusPolicy.NoFocus
        )
        close.clicked.connect(self.dismiss)
        layout = row(self._label, self._more, close)
        layout.setContentsMargins(12, 6, 6, 6)
        self.setLayout(layout)
        self.hide()

    def present(self, text: str, is_problem: bool) -> None:
        lines = text.splitlines()
        self.text = text
        self._label.setText("\n".join(line[:400] for line in lines[:NOTICE_LINES]))
        self._more.setVisible(self._label.text() != text)
        self.setProperty("look", "problem" if is_problem else "notice")
        self.style().polish(self)
        self.show()

    def dismiss(self) -> None:
        self.text = ""
        self.hide()

    def _show_all(self) -> None:
        QMessageBox(self, text=self.text, textFormat=Qt.TextFormat.PlainText).exec()


class HintBar(QWidget):
    """Says what to do next, with the buttons that do it."""

    def __init__(self, session: Session, assistant: Assistant, actions: Actions) -> None:
        super().__init__()
        self._session, self._assistant = session, assistant
        self.lead, self.hint = label(look="heading"), label(look="quiet")
        self.hint.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._buttons = {
            name: button(actions[name], "TextOnly", "primary" if name == "accept" else "framed")
            for name in ("relink", "draw_box", "nobody", "delete", "accept", "next_suggestion")
        }
        arrows = (button(actions[name]) for name in ("previous", "next"))
        layout = row(self.lead, self.hint, *self._buttons.values(), *arrows, spacing=4)
        layout.insertSpacing(1, 4)
        layout.setStretch(2, 1)
        layout.setContentsMargins(10, 0, 6, 0)
        self.setLayout(layout)
        self.setFixedHeight(self.fontMetrics().height() + 24)
        for signal in (session.changed, session.display.changed, session.pictures.changed, assistant.changed):
            signal.connect(self._refresh)
        assistant.engine.progressed.connect(self._refresh)

    def _refresh(self) -> None:
        lead, hint, buttons = self._advice()
        self.lead.setText(lead)
        self.hint.setText(hint)
        for name, widget in self._buttons.items():
            widget.setVisible(name in buttons)

    def _advice(self) -> tuple[str, str, tuple[str, ...]]:
        session, estimate = self._session, self._assistant.estimate
        editor = session.editor
        if editor is None:
            return "", "", ()
        photo, pose = editor.photo, editor.pose
        others = ", P the next person" if len(photo.poses) > 1 else ""
        if session.selection:
            return (
                f"{len(session.selection):,} photos selected",
                "The Photo menu acts on all of them",
                ("accept",),
            )
        if session.is_missing:
            return "Photo missing", "", ("relink",)
        if session.pictures.error:
            return "Unreadable photo", "K skips it", ()
        if editor.is_boxing:
            return "Drag a box around the person", "From head to feet. Esc cancels", ()
        if self._assistant.is_waiting:
            stage = self._assistant.engine.stage or "Estimating"
            return f"{stage}…", "This happens only once" if stage == FIRST_RUN else "", ()
        if session.display.view is View.INSPECT:
            return (
                "Inspector",
                "Click to ask why. W and S choose the joint, comma and full stop the layer",
                (),
            )
        if session.display.view.has_maps and not session.display.view.has_skeleton:
            return "Confidence maps", "W and S show one joint at a time, Esc all of them" + others, ()
        if editor.is_placing and session.display.view.has_skeleton:
            lead = f"Click the {editor.joint_title}"
            if not photo.poses:
                return lead, "or press E for an estimate", ("nobody",)
            return lead, "Right-click if it is occluded, O if it is outside", ()
        if pose.suggested:
            # Not the score, which says how sure it is of a person, and would pass for the pose's.
            unsure = int(doubtful(pose).sum())
            lead = f"Suggestion, {counted(unsure, 'doubtful joint')}" if unsure else "Suggestion"
            count = len(photo.poses) - len(photo.accepted)
            hint = (
                f"Enter accepts {'both' if count == 2 else f'all {count}'}{others}"
                if count > 1
                else "Drag what is wrong, or press Enter"
            )
            return lead, hint, ("draw_box", "delete", "accept")
        if not photo.poses and estimate and not estimate.poses and not (photo.nobody or photo.skipped):
            return "No person found", "N labels one yourself", ("draw_box", "nobody")
        if photo.status is Status.DONE and session.display.follow_drags and editor.has_drafts:
            return "Done", "Untouched joints follow your drags until Enter", ("next_suggestion",)
        if self._assistant.comparison and not self._assistant.live_model:
            return "Labelled", "The dotted lines are the model's estimate. 6 inspects it", ()
        counts = session.document.counts if session.document else Counter()
        if photo.status is Status.DONE and counts[Status.DONE] + counts[Status.SKIPPED] == counts.total():
            return "All done", "T trains, Ctrl+R evaluates and Ctrl+E exports", ()
        return {
            Status.SKIPPED: ("Skipped", "Left out of training and exports. K takes it back", ()),
            Status.UNLABELLED: ("Unlabelled", "E estimates, N starts a person", ("nobody",)),
            Status.SUGGESTED: ("A suggestion is waiting", "P selects it", ("accept",)),
            Status.PARTLY_LABELLED: ("Partly labelled", "S selects a joint that is still to place", ()),
            Status.DONE: (
                "Nobody here" if photo.nobody else "Done",
                "Space goes to the next photo to label",
                ("next_suggestion",),
            ),
        }[photo.status]
