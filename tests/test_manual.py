"""The manual's links lead somewhere, and the names that it gives exist."""

import pkgutil
import re
from pathlib import Path

import pytest

import synth

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_the_code_that_the_papers_page_names():
    names = re.findall(r"`(\w+(?:\.\w+)+)`", (ROOT / "docs" / "papers.md").read_text(encoding="utf-8"))
    assert len(names) > 40 and all(pkgutil.resolve_name(f"synth.{name}") for name in names)


def test_every_public_name_loads():
    assert all(callable(getattr(synth, name)) for name in synth.__all__)
