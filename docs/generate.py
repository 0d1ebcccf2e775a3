"""Rewrite the parts of the manual that come from the code or from `results/`: `make docs`.

A block lies between `<!-- generated: NAME -->` and `<!-- end -->`, and is what the function NAME in `blocks/` returns.
"""

import json
import re
from pathlib import Path

from blocks import few_labels, reference, reviewing, speed, studies
from blocks.tables import ROOT

from aristotelian.study.config.schema import Study

BLOCK = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def block(name: str) -> str:
    (module,) = (each for each in (few_labels, reference, reviewing, speed, studies) if hasattr(each, name))
    return getattr(module, name)()


def pages() -> dict[Path, str]:
    """Give the up-to-date text of each file that has generated parts."""
    texts = {ROOT / "config.schema.json": json.dumps(Study.model_json_schema(), indent=1) + "\n"}
    for path in (ROOT / "README.md", *ROOT.glob("docs/**/*.md")):
        text = path.read_text(encoding="utf-8")
        texts[path] = BLOCK.sub(lambda found: f"{found[1]}{block(found[2])}\n{found[3]}", text)
    return texts


if __name__ == "__main__":
    for page, content in pages().items():
        page.write_text(content, encoding="utf-8")
