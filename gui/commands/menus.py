"""Every command of the window, with its keys."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import starmap
from typing import TYPE_CHECKING

from posecore.data.labels import SPLITS
from posecore.data.sides import Facing, can_face
from posecore.data.skeleton import BUILT_IN, load_skeleton
from posecore.settings import UNARY_TITLES

from ..display import View
from ..document import photo_edits
from ..document.editor import Editor
from ..inspector.commands import inspector_menu
from ..jobs.engine import STRUCTURE_TITLES
from ..theme import choose_theme, chosen_theme
from .command import Command, Menu

if TYPE_CHECKING:
    from posecore.paper.forests import Forests

    from ..window import Window

ARROWS = {"Left": (-1, 0), "Right": (1, 0), "Up": (0, -1), "Down": (0, 1)}
TAG_COMMANDS = [f"tag_{split}" for split in (*SPLITS, None)]
THUMBNAIL_COMMANDS = ["accept", "discard_suggestions", "nobody", "skip", "clear", *TAG_COMMANDS]
SKELETON_TITLES = {"fashionpose": "FashionPose", "lsp": "LSP", "coco": "COCO"}


def menus(window: "Window") -> list[Menu]:
    return [build(window) for build in (_file, _edit, _pose, _photo, _view, _assist, _model, _help)]


def _file(window: "Window") -> Menu:
    session, opening, exchange = window.session, window.opening, window.exchange
    with_folder = partial(Command, enabled=lambda: session.document)
    with_picture = partial(Command, enabled=lambda: session.pictures.current)
    items: list[Command | Menu | None] = [
        Command("open_file", "Open photo or labels…", opening.choose_file, ("Ctrl+O",)),
        Command("open_folder", "Open folder…", opening.choose_folder, ("Ctrl+Shift+O",)),
        Menu("Open recent", []),
        Command("open_demo", "Open the demo set", opening.open_demo),
        with_folder("rescan", "Look for new photos", opening.rescan, ("F5",)),
        Command("relink", "Relink photo…", window.editing.relink, enabled=lambda: session.is_missing),
        None,
        with_folder("import", "Import labels…", exchange.choose_import, ("Ctrl+I",)),
        with_folder(
            "import_folder", "Import a folder of labels…", partial(exchange.choose_import, folder=True)
        ),
        with_folder("export", "Export labels…", exchange.choose_export, ("Ctrl+E",)),
        with_folder("save", "Save now", window.editing.save, ("Ctrl+S",)),
        None,
        with_picture("save_overlay", "Save overlay as picture…", exchange.save_overlay, ("Ctrl+Shift+S",)),
        with_picture("save_pose", "Save pose as JSON…", exchange.save_pose, ("Ctrl+J",)),
        None,
        with_folder("close", "Close folder", opening.close, ("Ctrl+W",)),
        Command("quit", "Quit", window.close, ("Ctrl+Q",)),
    ]
    return Menu("&File", items)


def _edit(window: "Window") -> Menu:
    session, editing = window.session, window.editing

    def skeleton(name: str) -> Command:
        return Command(
            f"skeleton_{name}",
            f"{SKELETON_TITLES[name]}, {len(load_skeleton(name))} joints",
            partial(editing.change_skeleton, name),
            enabled=lambda: session.document,
            checked=lambda: session.document and session.document.skeleton == load_skeleton(name),
        )

    own = Command("skeleton_file", "From a file…", editing.choose_skeleton, enabled=lambda: session.document)
    items = [
        Command(
            "undo",
            "Undo",
            editing.undo,
            ("Ctrl+Z",),
            "undo",
            lambda: session.document and session.document.done,
        ),
        Command(
            "redo",
            "Redo",
            editing.redo,
            ("Ctrl+Shift+Z", "Ctrl+Y"),
            "redo",
            lambda: session.document and session.document.undone,
        ),
        None,
        Command("filter", "Filter photos", window.choose_filter, ("L",), enabled=lambda: session.document),
        Command("search", "Search photos", window.search, ("/",), enabled=lambda: session.document),
        Command(
            "select_all",
            "Select all listed photos",
            window.select_all,
            ("Ctrl+A",),
            enabled=lambda: session.editor,
        ),
        None,
        Menu("Skeleton", [*map(skeleton, BUILT_IN), None, own]),
    ]
    return Menu("&Edit", items)


def _pose(window: "Window") -> Menu:
    session = window.session

    def on_editor(method: Callable[..., None], *arguments: object) -> Callable[[], None]:
        def run() -> None:
            window.canvas.setFocus()
            method(session.editor, *arguments)

        return run

    def edit(method: Callable[..., None], *arguments: object) -> Callable[[], None]:
        def run() -> None:
            session.display.reveal_skeleton()
            on_editor(method, *arguments)()

        return run

    def nudge(_: Editor, dx: int, dy: int) -> None:
        window.editing.nudge(dx, dy)

    def arrow(dx: int, dy: int) -> None:
        """People browse with the plain arrows, so these move only a joint that was chosen and is in view."""
        editor = session.editor
        if (
            editor
            and editor.joint is not None
            and not editor.is_placing
            and session.display.view.has_skeleton
        ):
            window.editing.nudge(dx, dy)
        else:
            session.step(dx + dy)

    def has_facing() -> bool:
        return session.editor is None or can_face(session.editor.skeleton)

    def face(facing: Facing, text: str, key: str) -> Command:
        return Command(
            facing.value,
            text,
            edit(Editor.state_facing, facing),
            (key,),
            enabled=lambda: session.editor and session.editor.has_person and has_facing(),
            checked=lambda: session.editor and session.editor.stated_facing is facing,
            short=facing.capitalize(),
        )

    with_photo = partial(Command, enabled=lambda: session.editor)
    with_person = partial(Command, enabled=lambda: session.editor and session.editor.has_person)
    nudges = [
        with_photo(f"nudge_{held}{key}", "", run, (held + key,), within=window.canvas)
        for key, (dx, dy) in ARROWS.items()
        for held, run in (
            ("", partial(arrow, dx, dy)),
            ("Ctrl+", edit(nudge, dx, dy)),
            ("Shift+", edit(nudge, 10 * dx, 10 * dy)),
        )
    ]
    items = [
        with_photo("previous_joint", "Previous joint", on_editor(Editor.step_joint, -1), ("W",)),
        with_photo("next_joint", "Next joint", on_editor(Editor.step_joint, 1), ("S",)),
        with_photo("occluded", "Joint hidden (occluded) or visible", edit(Editor.toggle_occluded), ("Q",)),
        with_photo("outside", "Joint outside the photo", edit(Editor.toggle_outside), ("O",)),
        with_person(
            "delete", "Remove joint or suggestion", edit(Editor.delete), ("Del", "Backspace"), short="Discard"
        ),
        with_photo("escape", "Deselect, or cancel a drag", window.escape, ("Esc",)),
        _switch(window, "follow_drags", "Untouched joints follow a drag", "R"),
        None,
        with_photo("add_person", "Add a person", edit(Editor.add_person), ("N",), "account-plus-outline"),
        Command(
            "draw_box",
            "Draw a box around a person",
            window.assisting.boxing.toggle,
            ("Shift+N",),
            "selection-drag",
            enabled=lambda: session.editor and window.assisting.boxing.is_possible,
            checked=lambda: session.editor and session.editor.is_boxing,
            short="Draw a box",
        ),
        with_person("next_person", "Next person", on_editor(Editor.step_person, 1), ("P",)),
        with_person(
            "delete_person", "Remove person", edit(Editor.delete_person), ("Shift+Del",), "trash-can-outline"
        ),
        with_photo(
            "copy",
            "Copy the previous pose",
            edit(lambda _: window.editing.copy_previous()),
            ("C",),
            "content-copy",
        ),
        None,
        face(Facing.FRONT, "Faces the camera", "F"),
        face(Facing.BACK, "Seen from behind", "B"),
        with_person("swap_arms", "Swap the arms", edit(Editor.swap, True), ("X",), short="⇄ Arms"),
        with_person("swap_legs", "Swap the legs", edit(Editor.swap, False), ("Z",), short="⇄ Legs"),
        replace(_switch(window, "observer", "Left is the viewer's left", "V"), enabled=has_facing),
        *nudges,
    ]
    return Menu("&Pose", items)


def _photo(window: "Window") -> Menu:
    session, editing = window.session, window.editing
    with_photo = partial(Command, enabled=lambda: session.editor)

    def tag(split: str | None, key: str) -> Command:
        return with_photo(
            f"tag_{split}",
            f"Tag {split}" if split else "No tag",
            partial(editing.tag, split),
            (key,),
            checked=lambda: session.editor and session.editor.photo.split == split,
        )

    def has_suggestions() -> object:
        """A selection counts as having some, since finding out could take long."""
        editor = session.editor
        return editor and (session.selection or any(pose.suggested for pose in editor.photo.poses))

    items = [
        with_photo("previous", "Previous photo", partial(session.step, -1), ("A", "PgUp"), "chevron-left"),
        with_photo("next", "Next photo", partial(session.step, 1), ("D", "PgDown"), "chevron-right"),
        with_photo(
            "next_suggestion",
            "Next photo to label",
            window.assisting.next_suggestion,
            ("Space",),
            short="Next",
        ),
        _switch(window, "most_doubtful_first", "Most doubtful suggestion first"),
        None,
        Command(
            "accept",
            "Accept suggestions",
            editing.accept,
            ("Return", "Enter"),
            enabled=lambda: has_suggestions() or (session.editor and session.editor.has_drafts),
            short="Accept",
        ),
        Command(
            "discard_suggestions",
            "Discard suggestions",
            partial(editing.change_photos, "Discard suggestions", photo_edits.discard_suggestions),
            enabled=has_suggestions,
            short="Discard",
        ),
        with_photo(
            "nobody",
            "Nobody here",
            editing.toggle_nobody,
            ("0",),
            "account-off-outline",
            checked=lambda: session.editor and session.editor.photo.nobody,
        ),
        with_photo(
            "skip",
            "Skip this photo",
            editing.toggle_skipped,
            ("K",),
            "debug-step-over",
            checked=lambda: session.editor and session.editor.photo.skipped,
        ),
        with_photo(
            "clear",
            "Clear the photo's labels",
            partial(editing.change_photos, "Remove labels", photo_edits.clear_labels),
        ),
        None,
        *(tag(split, f"Ctrl+{number}") for number, split in enumerate((None, *SPLITS))),
    ]
    return Menu("Ph&oto", items)


def _view(window: "Window") -> Menu:
    session, display, canvas = window.session, window.session.display, window.canvas
    with_picture = partial(Command, enabled=lambda: session.pictures.current)

    def view(number: int, shown: View) -> Command:
        run = partial(display.set, "view", shown)
        command = Command(
            shown.name.lower(), shown, run, (str(number),), checked=lambda: display.view is shown
        )
        return replace(command, enabled=has_base) if shown is View.BASE else command

    def has_base() -> object:
        return display.view is View.BASE or ((model := window.assistant.model) and model.has_base_maps)

    def theme(name: str) -> Command:
        run = partial(choose_theme, name)
        return Command(f"theme_{name}", name.capitalize(), run, checked=lambda: chosen_theme() == name)

    items = [
        *(view(number, shown) for number, shown in enumerate(View, 1)),
        inspector_menu(window.inspector),
        _switch(window, "detection", "The detector's boxes", "Shift+D"),
        None,
        with_picture("fit", "Fit to window", canvas.fit, ("Ctrl+F",), "fit-to-screen-outline"),
        with_picture("zoom_in", "Zoom in", partial(canvas.zoom, 1.5), ("+", "=", "Ctrl++")),
        with_picture("zoom_out", "Zoom out", partial(canvas.zoom, 1 / 1.5), ("-", "Ctrl+-")),
        _switch(window, "magnifier", "Magnifier while placing a joint", "M"),
        None,
        Command(
            "brighten",
            "Brighten the shadows",
            display.toggle_shadows,
            ("G",),
            checked=lambda: display.is_toned,
        ),
        None,
        Menu("Panels", []),
        Menu("Theme", [theme(name) for name in ("system", "light", "dark")]),
    ]
    return Menu("&View", items)


def _assist(window: "Window") -> Menu:
    session = window.session
    items = [
        Command("estimate", "Estimate", window.assistant.ask, ("E",), enabled=lambda: session.editor),
        _switch(window, "suggest_on_arrival", "Estimate each photo as I reach it"),
        _switch(window, "everyone", "Look for everyone in a photo"),
        None,
        *window.assisting.commands(),
        None,
        *window.checking.commands(),
    ]
    return Menu("&Assist", items)


def _model(window: "Window") -> Menu:
    engine = window.assistant.engine

    def paper() -> "Forests | None":
        return engine.model.paper if engine.model else None

    def unary(name: str, text: str) -> Command:
        return Command(
            f"unary_{name}",
            text,
            partial(engine.choose, unary=name),
            enabled=lambda: (forests := paper()) and name in forests.unaries,
            checked=lambda: (forests := paper()) and name == forests.unary,
        )

    def structure(name: str, text: str) -> Command:
        return Command(
            f"structure_{name}",
            text,
            partial(engine.choose, structure=name),
            enabled=paper,
            checked=lambda: (forests := paper()) and name == forests.structure,
        )

    choices = [*starmap(unary, UNARY_TITLES.items()), None, *starmap(structure, STRUCTURE_TITLES.items())]
    items = [
        *window.training.commands(),
        Command(
            "bundled_model",
            "Use the bundled model",
            partial(window.models.choose, None),
            checked=lambda: not engine.model_path,
        ),
        Command("open_model", "Open a model…", window.opening.choose_model, ("Ctrl+M",)),
        Menu("With a model of the paper preset", choices),
        None,
        window.evaluating.command(),
        window.synthesizing.command(),
    ]
    return Menu("&Model", items)


def _help(window: "Window") -> Menu:
    items = [
        Command("keys", "Keyboard and mouse", window.show_keys, ("F1", "?"), "keyboard-outline"),
        Command("about", "About Pose Studio", window.show_about),
    ]
    return Menu("&Help", items)


def _switch(window: "Window", name: str, text: str, key: str = "") -> Command:
    display = window.session.display
    is_on = partial(getattr, display, name)
    return Command(name, text, lambda: display.set(name, not is_on()), (key,) if key else (), checked=is_on)
