"""The examples, links and anchors in the manual."""

import re
from collections import Counter

from support.standins import ROOT


def first_block(page, language, after=None):
    """Give the first code block in a language, on the page or after one of its headings."""
    text = (ROOT / page).read_text()
    start = text.index(f"# {after}\n") if after else 0
    return re.search(f"```{language}\n(.*?)```", text[start:], re.DOTALL)[1]


def prose(text):
    return re.sub(r"```.*?```", "", text, flags=re.DOTALL)


def links(text):
    """List the targets of the links and pictures that stay within the repository."""
    return re.findall(r"\]\((?!https?:)([^)]+)\)", prose(text))


def anchors(text):
    """Give the anchors that GitHub makes from the headings."""
    slugs = Counter()
    for heading in re.findall(r"^#{1,6} +(.+)$", prose(text), re.MULTILINE):
        shown = re.sub(r"\]\([^)]*\)", "", heading).strip()
        slugs[re.sub(r"[^\w -]", "", shown.lower()).replace(" ", "-")] += 1
    return {f"{slug}-{repeat}" if repeat else slug for slug, count in slugs.items() for repeat in range(count)}


def broken_links(page):
    broken = []
    for link in links(page.read_text()):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target.read_text())):
            broken.append(link)
    return broken
