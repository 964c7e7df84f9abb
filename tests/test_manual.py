"""The manual's reference pages match the code, and every link leads somewhere."""

import argparse
import re
import runpy
from functools import cache
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

import kdplan
from kdplan import cli, logic

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
PAGES = sorted([*ROOT.glob("*.md"), *DOCS.glob("*.md"), *ROOT.glob("examples/**/README.md")])


def sections(page, mark):
    """The text under each heading of one level, by title; that above the first is under ""."""
    first, *parts = re.split(rf"(?m)^{mark} (.*)\n", (DOCS / page).read_text("utf-8"))
    return {"": first, **dict(zip(parts[::2], parts[1::2], strict=True))}


@cache
def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text("utf-8"))


def links(page):
    """Each local link of a page, as a file and an anchor."""
    inline = (child for token in tokens(page) for child in token.children or ())
    for target in (token.attrs["href"] for token in inline if token.type == "link_open"):
        if "://" not in target:
            file, _, anchor = target.partition("#")
            yield (page.parent / file).resolve() if file else page, anchor


def anchors(page):
    """The anchors that GitHub gives the headings, but for those of repeated ones."""
    found = tokens(page)
    titles = (found[i + 1].content for i, token in enumerate(found) if token.type == "heading_open")
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_the_links_lead_somewhere(page):
    broken = [
        f"{file.name}#{anchor}"
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert broken == []


def test_the_readme_links_to_every_page():
    linked = {file for file, _ in links(ROOT / "README.md")}
    assert {page.resolve() for page in DOCS.glob("*.md")} <= linked


def test_the_api_page_is_current():
    page = runpy.run_path(str(DOCS / "make_api.py"))["page"]()
    assert (DOCS / "api.md").read_text("utf-8") == page, "Run: python docs/make_api.py"


def test_the_api_page_has_every_public_name():
    public = {"", *kdplan.__all__, *(f"logic.{name}" for name in logic.__all__)}
    assert set(sections("api.md", "###")) == public, "Edit TOPICS in docs/make_api.py"


@pytest.mark.parametrize("name", ["Task", "Workflow", "Result", "Experience"])
def test_the_api_page_has_every_public_attribute(name):
    listed = re.findall(r"(?m)^(?:- `)?(\w+)[:(]", sections("api.md", "###")[name])
    assert {each for each in dir(getattr(kdplan, name)) if each[0] != "_"} <= set(listed)


def test_the_command_line_page_has_each_option_under_its_command():
    parser, page = cli._parser(), sections("command-line.md", "##")
    (commands,) = (a.choices for a in parser._actions if isinstance(a, argparse._SubParsersAction))
    shared = "".join(text for title, text in page.items() if title not in commands)

    missing = [
        (name, option)
        for name, command in {"": parser, **commands}.items()
        for action in command._actions
        for option in action.option_strings
        if option not in re.findall(r"-[\w-]+", page[name] + shared)
    ]

    assert missing == []
