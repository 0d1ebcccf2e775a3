"""The examples in the manual."""

import re

from support.standins import ROOT


def first_block(page, language):
    return re.search(f"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)[1]
