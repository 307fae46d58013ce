"""The manual's links and names lead somewhere. tests/cli/test_documented_examples.py runs its examples."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("assets/*.md")])
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)


def links(page):
    """The file and the heading of each link within the project."""
    targets = (target.partition("#") for target in re.findall(r"\]\((?!https?:)(.*?)\)", prose(page)))
    return [((page.parent / name).resolve() if name else page, anchor) for name, _, anchor in targets]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_links_lead_to_a_file_and_a_heading(page):
    for file, anchor in links(page):
        assert file.exists()
        assert not anchor or anchor in anchors(file), f"{file.name}#{anchor}"


@each_page
def test_the_source_files_that_a_page_names_exist(page):
    sources = [
        path.as_posix()
        for folder in ("posecore", "gui", "tests", "scripts", "benchmarks")
        for path in (ROOT / folder).rglob("*.py")
    ]
    for name in re.findall(r"[`\s](?:\.\./)?([\w/]+\.py)\b", page.read_text(encoding="utf-8")):
        assert any(source.endswith(f"/{name}") for source in sources), name


def test_the_readme_links_every_page_and_every_picture_is_shown():
    assert set(PAGES) - {file for file, _ in links(ROOT / "README.md")} == {ROOT / "README.md"}
    assert set(ROOT.glob("docs/images/*")) <= {file for page in PAGES for file, _ in links(page)}
