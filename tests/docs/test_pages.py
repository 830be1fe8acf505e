"""The pages' links lead somewhere, and the README's figures are the measured ones."""

import itertools
import re
from urllib.parse import unquote, urlsplit

import pytest
from manual import ALL_PAGES, CHECKOUT, MANUAL, name_of, tokens


def links(page):
    """The file and the anchor of each relative link and picture."""
    for token in itertools.chain.from_iterable(parent.children or [] for parent in tokens(page)):
        if token.type in ("link_open", "image"):
            url = urlsplit(token.attrs.get("href", token.attrs.get("src")))
            if not url.scheme:
                yield (page.parent / unquote(url.path or page.name)).resolve(), url.fragment


def anchors(page):
    """As GitHub names a page's headings."""
    names = []
    for opening, heading in itertools.pairwise(tokens(page)):
        if opening.type == "heading_open":
            text = "".join(part.content for part in heading.children)
            name = re.sub(r"[^\w\- ]", "", text.lower()).replace(" ", "-")
            yield f"{name}-{names.count(name)}" if name in names else name
            names.append(name)


@pytest.mark.parametrize("page", ALL_PAGES, ids=name_of)
def test_links_resolve(page):
    broken = [
        f"{file}#{anchor}"
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert broken == []


def test_the_readme_lists_every_page():
    readme, *others = MANUAL
    assert set(others) <= {file for file, _ in links(readme)}


def test_every_picture_is_shown():
    shown = {file for page in MANUAL for file, _ in links(page)}
    assert set(CHECKOUT.glob("docs/images/*")) <= shown


def test_the_readme_has_no_figure_of_its_own():
    def figures(text):
        return set(re.findall(r"\d+\.\d+x?|\d+x\b", text))

    headlines = figures(
        (CHECKOUT / "README.md").read_text().split("\n## Figures")[1].split("\n#")[0]
    )
    assert headlines
    pages = CHECKOUT.glob("docs/figures-*.md")
    assert headlines <= figures("".join(page.read_text() for page in pages))
