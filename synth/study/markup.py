"""Researchers' text as HTML. HTML in it stays text, and its links open beside the study."""

import re
from html import escape

from markdown_it import MarkdownIt
from markdown_it.token import Token

# Indented text is not code, and an image would make the participant's browser call another host.
_MARKDOWN = MarkdownIt("gfm-like", {"html": False, "breaks": True}).disable(["code", "image"])
# Without this, a missing space after a full stop could make a link.
_MARKDOWN.linkify.set({"fuzzy_link": False})  # type: ignore[union-attr]


def _links(tokens: list[Token]) -> list[Token]:
    return [child for token in tokens for child in token.children or () if child.type == "link_open"]


def link_targets(text: str) -> list[str]:
    """Where the links in Markdown lead."""
    return [str(link.attrs["href"]) for link in _links(_MARKDOWN.parse(text))]


def to_html(text: str, *, markdown: bool = True, inline: bool = False) -> str:
    """Paragraphs or, if ``inline``, the inside of one. In plain text only a blank line has a meaning."""
    if not markdown:
        paragraphs = [escape(part).replace("\n", "<br>") for part in re.split(r"\n\s*\n", text.strip())]
        return "<br>".join(paragraphs) if inline else "".join(f"<p>{part}</p>" for part in paragraphs if part)
    tokens = _MARKDOWN.parseInline(text) if inline else _MARKDOWN.parse(text)
    for link in _links(tokens):
        link.attrs |= {"target": "_blank", "rel": "noopener noreferrer"}
    return str(_MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {}))
