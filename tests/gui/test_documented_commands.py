"""The manual names the window's commands and keys as they are."""

import re
from pathlib import Path

from posestudio.app import main
from posestudio.commands.command import Menu, key_text

DOCS = Path(__file__).parents[2] / "docs"


def test_every_menu_entry_in_the_manual_is_in_that_menu(user):
    entries = {
        f"{menu.title.replace('&', '')} > {item.title if isinstance(item, Menu) else item.text.rstrip('…')}"
        for menu in user.window.commands.menus
        for item in menu.items
        if item
    }
    manual = " ".join(" ".join(page.read_text(encoding="utf-8").split()) for page in DOCS.glob("*.md"))
    named = set(re.findall(r"\*\*(\w+ > .*?)\*\*", manual))
    assert named and named <= entries


def test_every_key_is_in_the_table_of_keys(user):
    table = (DOCS / "labelling.md").read_text(encoding="utf-8").partition("## Keys")[2]
    cells = " ".join(re.findall(r"^\|(.*?)\|", table, re.MULTILINE))
    listed = {key.strip("`") for key in re.split(r",? ", cells)}
    commands = (command for menu in user.window.commands.menus for command in menu.commands())
    keys = {key_text(command.keys[:1]) for command in commands if command.keys and command.text}
    assert keys <= listed


def test_the_version_is_printed_without_a_window(capsys):
    assert main(["--version"]) == 0
    assert re.fullmatch(r"posestudio \d+\.\d+\S*\n", capsys.readouterr().out)
