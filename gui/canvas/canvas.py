"""The panes of the chosen view, kept in step with the session and with each other."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from posecore.estimation.results import Estimate

from ..assistant import Assistant
from ..display import View
from ..document.heat import Heat, heat_for
from ..inspector.pane import InspectorPane
from ..inspector.state import Inspector
from ..panels.widgets import row
from ..session import Session
from .backdrop import Look
from .label_pane import LabelPane
from .pane import Pane


class Canvas(QWidget):
    def __init__(self, session: Session, assistant: Assistant, inspector: Inspector) -> None:
        super().__init__()
        self._session, self._assistant = session, assistant
        self.label_pane = LabelPane(session)
        self.inspector_pane = InspectorPane(inspector)
        self.panes = {
            View.PHOTO: Pane(),
            View.BASE: Pane(),
            View.LAYER_1: Pane(),
            View.LAYER_2: Pane(),
            View.SKELETON: self.label_pane,
            View.INSPECT: self.inspector_pane,
        }
        self._fitted: object = None
        self._heats: dict[View, tuple[object, Heat | None]] = {}
        self._is_linking = False
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName("Canvas")
        self.setLayout(row(*self.panes.values(), spacing=2))
        for pane in self.panes.values():
            pane.box.sigRangeChanged.connect(partial(self._link, pane))
        inspector.changed.connect(self._refresh)  # It passes on every change of the session and the estimate.
        session.changed.connect(self._follow_joint)
        self._refresh()

    def fit(self) -> None:
        if picture := self._session.pictures.current:
            self._first_pane.fit(picture.size)

    def zoom(self, factor: float) -> None:
        """Zoom about the selected joint, or else the middle."""
        editor = self._session.editor
        on_joint = editor and editor.joint is not None and not editor.is_placing
        self._first_pane.zoom(
            factor, tuple(editor.shown.points[editor.joint]) if editor and on_joint else None
        )

    def heat(self, view: View) -> Heat | None:
        if view is View.INSPECT:
            return self.inspector_pane.heats.current()
        editor, estimate = self._session.editor, self._assistant.estimate
        if editor is None or estimate is None or view.layer is None:
            self._heats.pop(view, None)
            return None
        key = (estimate, editor.joint, editor.observer, editor.pose if editor.has_person else None)
        if view not in self._heats or self._heats[view][0] != key:
            self._heats[view] = key, heat_for(estimate, view.layer, editor)
        return self._heats[view][1]

    @property
    def shown(self) -> tuple[View, ...]:
        """Side by side, a base's maps go first, and a network alone has no others."""
        view, model = self._session.display.view, self._assistant.model
        if view is View.SIDE_BY_SIDE and model and model.has_base_maps:
            return (View.BASE, *view.panes) if model.layers else (View.BASE, View.SKELETON)
        return view.panes

    @property
    def _first_pane(self) -> Pane:
        return self.panes[self.shown[0]]

    def _link(self, source: Pane, *_: object) -> None:
        # The target, not the range: each pane then fits it to its own shape, now or when it is shown.
        if not self._is_linking and source.isVisible():
            self._is_linking = True
            for pane in self.panes.values():
                if pane is not source:
                    pane.box.setRange(source.box.targetRect(), padding=0)
            self._is_linking = False

    def _refresh(self) -> None:
        display, picture = self._session.display, self._session.pictures.current
        if display.view is not View.INSPECT:
            self.inspector_pane.release()
        self.label_pane.comparison = self._assistant.comparison
        estimate = self._assistant.estimate
        for view, pane in self.panes.items():
            pane.detection = estimate.detection if estimate and display.detection else None
            is_shown = view in self.shown
            pane.setVisible(is_shown)
            pane.look = None
            if is_shown:
                heat = self.heat(view)
                if picture:
                    pane.look = Look(picture, display.brightness, display.gamma, heat, display.opacity)
                pane.caption, pane.message = self._caption(view), self._message(view, heat)
                pane.repaint_soon()
        if picture and self._fitted != (key := (picture.path, picture.size)):
            self._fitted = key
            for pane in self.panes.values():
                pane.fit(picture.size)

    def _follow_joint(self) -> None:
        """Bring a joint that was chosen or nudged by keyboard into view."""
        editor, pane = self._session.editor, self._first_pane
        if editor is None or editor.joint is None or editor.is_placing or editor.is_dragging:
            return
        point = editor.shown.points[editor.joint]
        if not pane.box.viewRect().contains(*point):
            pane.box.translateBy(point - pane.box.viewRect().center().toTuple())

    def _caption(self, view: View) -> str:
        editor = self._session.editor
        if editor is None or not self._session.display.needs_estimate:
            return ""
        if view is View.INSPECT:
            caption = self.inspector_pane.heats.caption()
        else:
            caption = view if view.layer is None else f"{view} · {editor.joint_title or 'all joints'}"
        notes = [
            caption if self._session.display.view.has_maps else "",
            f"person {editor.person + 1}" if editor.has_person and len(editor.photo.poses) > 1 else "",
            self._detector_says() if view is self.shown[-1] else "",
            "live" if caption and self._assistant.live_model else "",
        ]
        text = " · ".join(filter(None, notes))
        return text[:1].upper() + text[1:]

    def _detector_says(self) -> str:
        display, estimate, model = self._session.display, self._assistant.estimate, self._assistant.model
        if not (display.detection and estimate and model) or self._assistant.crowd.is_growing:
            return ""
        if estimate.detection:
            return f"detector {estimate.detection.likelihood:.0%}"
        if not model.people_detector:
            return "this model has no detector"
        return "not detected" if display.everyone else "the detector runs only when looking for everyone"

    def _message(self, view: View, heat: Heat | None) -> str:
        session, editor, estimate = self._session, self._session.editor, self._assistant.estimate
        if editor is None:
            is_empty = not (session.document and session.document.store.names)
            return "This folder has no photos." if is_empty else "No photo matches the search and the filter."
        if session.is_missing:
            return (
                "This photo is missing. Its labels are kept.\nFile > Relink photo gives them to another file."
            )
        if session.pictures.error or view is View.PHOTO or estimate is None:
            return session.pictures.error
        if not estimate.poses and not editor.photo.poses:
            return "No person found"
        if view is View.INSPECT and editor.joint is not None:
            is_known = estimate.skeleton.find(editor.skeleton.joints[editor.joint]) is not None
            return "" if is_known else f"The model has no {editor.joint_title}"
        return "" if view.layer is None or heat else self._why_no_map(view, view.layer, estimate)

    def _why_no_map(self, view: View, layer: int, estimate: Estimate) -> str:
        model = self._assistant.engine.model
        if view is View.BASE and not estimate.has_base:
            return "This model has no base"
        if layer + estimate.has_base >= len(estimate.layers):
            if self._assistant.live_model:
                return f"{view} is not trained yet"
            if estimate.has_base and len(estimate.layers) == 1:
                return "A network alone has no layers. Its maps are under Base (7)"
            if model and model.paper and layer < model.paper.layers:
                return f"The chosen unary has no {view.lower()}"
        return "The model has no such map"
