"""The main window puts the parts together. What they do is in their own files."""

from pathlib import Path
from typing import cast

from PySide6.QtCore import QByteArray, QSettings, QSize, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QDockWidget, QMainWindow, QMessageBox, QStackedWidget, QWidget

from .assist.commands import Assisting
from .assistant import Assistant
from .canvas.canvas import Canvas
from .checks.commands import Checking
from .commands.command import Actions
from .commands.editing import Editing
from .commands.exchange import Exchange
from .commands.menus import THUMBNAIL_COMMANDS, menus
from .commands.opening import Opening
from .evaluation.commands import Evaluating
from .inspector.commands import add_inspector_dock
from .inspector.state import Inspector
from .jobs.worker import stop_jobs
from .panels.bars import Notice, ViewBar
from .panels.browser import Browser
from .panels.curtain import Curtain
from .panels.display_panel import DisplayPanel
from .panels.hints import HintBar
from .panels.joints import JointsPanel
from .panels.keys import KeySheet
from .panels.status import StatusBar
from .panels.welcome import Welcome
from .panels.widgets import column, label
from .session import Session
from .synthesis.commands import Synthesizing
from .training.commands import Training
from .training.models import Models

Area = Qt.DockWidgetArea
DOCK_WIDTH = 250
LEAST_CANVAS_HEIGHT = 150
WINDOW_SIZE = QSize(1440, 900)


def _title(folder: Path) -> str:
    title = f"{folder.parent.name}/images" if folder.name == "images" else folder.name
    return title.replace("[*]", "")  # Qt takes this for a placeholder.


def _dropped_path(event: QDropEvent) -> Path | None:
    return next((Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()), None)


class Window(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.setAcceptDrops(True)
        self.session = session = Session(self)
        self.assistant = Assistant(session)
        self.models = Models(session, self.assistant.engine)
        self.training = Training(self)
        self.curtain = Curtain(self)
        self.assisting = Assisting(self)
        self.inspector = Inspector(session, self.assistant)
        self.evaluating = Evaluating(self)
        self.checking = Checking(self)
        self.synthesizing = Synthesizing(self)
        self.canvas = Canvas(session, self.assistant, self.inspector)
        self.canvas.label_pane.boxed.connect(self.assisting.boxing.estimate_in)
        self.editing = Editing(self, session, self.curtain)
        self.exchange = Exchange(self, session, self.canvas, self.curtain)
        self.opening = Opening(
            self, session, self.assistant, self.models, self.curtain, self.exchange.offer_import
        )
        self.commands = Actions(self, menus(self), is_blocked=lambda: self.curtain.busy)
        self._build_centre()
        self._build_docks()
        self._build_menus()
        self.status = StatusBar(session, self.assistant.engine)
        self.status.insertPermanentWidget(1, self.assisting.progress)
        self.setStatusBar(self.status)

        self.curtain.failed.connect(session.report)
        self.curtain.lowered.connect(self.assistant.abandon)
        session.noticed.connect(self.notice.present)
        session.saver.recovered.connect(self.notice.dismiss)
        session.opened.connect(self._show_page)
        for source in (session, session.display, session.pictures, self.assisting.suggesting):
            source.changed.connect(self.commands.refresh)
        self.assistant.engine.model_changed.connect(self.commands.refresh)
        self.resize(self.screen().availableSize().boundedTo(WINDOW_SIZE))
        if self.size() != WINDOW_SIZE:
            self.setWindowState(Qt.WindowState.WindowMaximized)
        self.restoreGeometry(cast(QByteArray, QSettings().value("geometry", QByteArray())))
        self._show_page()
        self.commands.refresh()

    def add_dock(self, title: str, widget: QWidget, area: Area) -> QDockWidget:
        dock = QDockWidget(title, self)
        dock.setObjectName(title)
        dock.setFeatures(
            QDockWidget.DockWidgetFeature.DockWidgetMovable | QDockWidget.DockWidgetFeature.DockWidgetClosable
        )
        dock.setTitleBarWidget(label(title, "dock"))
        dock.setWidget(widget)
        self.addDockWidget(area, dock)
        self._docks.append(dock)
        return dock

    def search(self) -> None:
        self._photos_dock.show()
        self.browser.search.setFocus()
        self.browser.search.selectAll()

    def choose_filter(self) -> None:
        self._photos_dock.show()
        self.browser.filter.showPopup()

    def select_all(self) -> None:
        self.browser.grid.selectAll()

    def escape(self) -> None:
        if not self.session.saver.is_failing:
            self.notice.dismiss()
        if self.session.selection:
            self.browser.grid.setCurrentIndex(self.browser.grid.currentIndex())
        self.assistant.dismiss_comparison()
        self.inspector.escape()
        if self.session.editor:
            self.session.editor.escape()

    def show_keys(self) -> None:
        (self.findChild(KeySheet) or KeySheet(self, self.commands.menus)).show()

    def show_about(self) -> None:
        from importlib.metadata import metadata

        package = metadata("pose-studio")
        QMessageBox.about(self, "About", f"Pose Studio {package['Version']}\n\n{package['Summary']}.")

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if _dropped_path(event):
            event.setDropAction(Qt.DropAction.CopyAction)  # A move would let the file manager delete it.
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        if path := _dropped_path(event):
            self.opening.open(path)
        else:  # The other program may be gone by now.
            self.session.report("The drop brought no file. Try again, or use the File menu.")

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.curtain.busy:
            self.curtain.cancel_then(self.close)
        if self.curtain.busy or not self.opening.release():
            event.ignore()
            return
        QSettings().setValue("geometry", self.saveGeometry())
        self._remember_docks()
        self.assisting.stop()
        stop_jobs(self)

    def _build_centre(self) -> None:
        self.notice = Notice()
        self.view_bar = ViewBar(self.commands)
        self.hint_bar = HintBar(self.session, self.assistant, self.commands)
        self.welcome = Welcome(self.commands, self.opening.recent)
        self._pages = QStackedWidget()
        # Or the welcome page's height would count too, and a dock below would push the window off the screen.
        self._pages.setMinimumHeight(LEAST_CANVAS_HEIGHT)
        self._pages.addWidget(self.welcome)
        self._pages.addWidget(self.canvas)
        centre = QWidget()
        layout = column(self.view_bar, self.notice, self._pages, self.hint_bar, spacing=0)
        layout.setStretchFactor(self._pages, 1)
        centre.setLayout(layout)
        self.setCentralWidget(centre)

    def _build_docks(self) -> None:
        self._docks: list[QDockWidget] = []
        self.browser = Browser(self.session)
        self.browser.finished.connect(self.canvas.setFocus)
        self.browser.grid.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.joints = JointsPanel(self.session, self.commands)
        self.display_panel = DisplayPanel(self.session.display)
        self._photos_dock = self.add_dock("Photos", self.browser, Area.LeftDockWidgetArea)
        joints = self.add_dock("Joints", self.joints, Area.RightDockWidgetArea)
        self.add_dock("Display", self.display_panel, Area.RightDockWidgetArea)
        self.inspector_panel = add_inspector_dock(self, joints)
        self.training.add_dock()
        self.evaluating.add_dock()
        self.checking.add_dock()
        self.synthesizing.add_dock()
        # The side docks run to the bottom, and a dock below lies between them.
        self.setCorner(Qt.Corner.BottomLeftCorner, Area.LeftDockWidgetArea)
        self.setCorner(Qt.Corner.BottomRightCorner, Area.RightDockWidgetArea)
        self.resizeDocks([self._photos_dock, joints], [DOCK_WIDTH] * 2, Qt.Orientation.Horizontal)
        self._dock_layout = cast(QByteArray, QSettings().value("docks", self.saveState()))
        self._shows_docks = False

    def _build_menus(self) -> None:
        for menu in self.commands.menus:
            self.commands.fill(self.menuBar().addMenu(menu.title), menu)
        self.browser.grid.addActions([self.commands[name] for name in THUMBNAIL_COMMANDS])
        self._recent_menu = self.commands.submenus["Open recent"]
        self._recent_menu.aboutToShow.connect(self._list_recent)
        self.commands.submenus["Panels"].addActions([dock.toggleViewAction() for dock in self._docks])

    def _list_recent(self) -> None:
        self._recent_menu.clear()
        for path, reopen in self.opening.recent():
            self._recent_menu.addAction(str(path).replace("&", "&&"), reopen)

    def _remember_docks(self) -> None:
        if self._shows_docks:
            self._dock_layout = self.saveState()
            QSettings().setValue("docks", self._dock_layout)

    def _show_page(self) -> None:
        self._remember_docks()
        self._shows_docks = is_open = self.session.document is not None
        self.notice.dismiss()
        self._pages.setCurrentWidget(self.canvas if is_open else self.welcome)
        for widget in (self.view_bar, self.hint_bar, *self._docks):
            widget.setVisible(is_open)
        if is_open:
            self.restoreState(self._dock_layout)
            self.canvas.setFocus()
        self.setWindowTitle(_title(self.session.folder) if is_open else "")
