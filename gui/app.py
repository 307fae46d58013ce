"""`posestudio [PHOTO | FOLDER | LABELS]`. Imports wait until they are needed, so that it starts quickly."""

import argparse
import os
import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication

    from .window import Window

PLATFORMS = {"WAYLAND_DISPLAY": "wayland", "DISPLAY": "xcb"}
SWITCH_SECONDS = 0.0005
"""How long the window waits for a busy thread to hand over the GIL. It asks after many of its calls to Qt."""


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="posestudio", description="Estimate, label and inspect human poses."
    )
    parser.add_argument("path", nargs="?", type=Path, metavar="PHOTO | FOLDER | LABELS")
    parser.add_argument("--model", type=Path, help="a model file to use instead of the bundled one")
    parser.add_argument("--version", action="store_true", help="show the version and exit")
    options = parser.parse_args(arguments)
    if options.version:
        from importlib.metadata import version

        print(f"posestudio {version('pose-studio')}")
        return 0
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Edits are saved as they are made.
    application = connect_to_display()
    if application is None:
        from .headless import write_overlay

        return write_overlay(options.path, options.model)

    from .errors import report_errors

    prepare(application)
    window = start(options.path, options.model)
    report_errors(window.session.report)
    return application.exec()


def connect_to_display() -> "QApplication | None":
    is_chosen = sys.platform in ("win32", "darwin") or bool(os.environ.get("QT_QPA_PLATFORM"))
    platforms = [platform for name, platform in PLATFORMS.items() if os.environ.get(name)]
    if not (is_chosen or platforms):
        return None

    from PySide6.QtWidgets import QApplication

    if is_chosen:
        return QApplication(["posestudio"])
    # Qt aborts if no platform answers, as with a DISPLAY left over from an ended session.
    application = QApplication(["posestudio", "-platform", ";".join([*platforms, "offscreen"])])
    return None if application.platformName() == "offscreen" else application


def prepare(application: "QApplication") -> None:
    from .theme import ACCENT, apply_theme, icon

    application.setOrganizationName("pose-studio")
    application.setApplicationName("window")
    application.setApplicationDisplayName("Pose Studio")
    application.setStyle("Fusion")
    apply_theme()
    application.styleHints().colorSchemeChanged.connect(lambda _: apply_theme())
    application.setWindowIcon(icon("human-handsup", ACCENT).pixmap(128))


def start(path: Path | None = None, model: Path | None = None) -> "Window":
    """Show the window, and only then load the engine."""
    from PySide6.QtCore import QTimer

    from .memory import return_freed_photos
    from .window import Window

    return_freed_photos()
    sys.setswitchinterval(SWITCH_SECONDS)
    window = Window()
    window.models.prefer(model)
    window.show()
    if path:
        window.opening.open(path)
    else:
        window.opening.restore()
    QTimer.singleShot(100, window, window.assistant.engine.warm_up)
    return window
