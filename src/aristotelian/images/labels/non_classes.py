"""Notice labels that name no class: the placeholders of labelling tools, and cells with several labels."""

import re
from collections.abc import Iterable

from aristotelian.errors import some
from aristotelian.images.labels.listing import Listing

# Roboflow writes `Unlabeled`, FiftyOne `_unlabeled`, and Datumaro, which CVAT exports with, `no_label`.
_PLACEHOLDER = re.compile(r"_*(unlabell?ed|unannotated|no[-_ ]?labels?)_*", re.IGNORECASE)
_SEPARATORS = (r"\s*[,;|/+&]\s*", r"[\s,;|/+&]+")
# A list as Python or JSON writes it, or names between bars or semicolons, which the name of one class hardly has.
_LIST = re.compile(r"""[\[{].*(["']\s*,|\d, ?\d+\]).*|.+[|;].+""")


def is_placeholder(label: str) -> bool:
    return bool(_PLACEHOLDER.fullmatch(label))


def drop_placeholders(listing: Listing) -> None:
    """Leave out the images whose label says that they have none, unless the model or the user takes it as a class."""
    labels = {label for label in {photo.label for photo in listing.photos} if is_placeholder(label)}
    labels -= set(listing.classes)
    flag = listing.options.spelled("include", "*")
    if listing.options.as_they_are:
        listing.warnings += [f"Because of {flag}, {label!r} is a class." for label in sorted(labels)]
        return
    for photo in listing.photos:
        if photo.label in labels:
            listing.leave_out(photo.path, f"marked {photo.label!r}, which is a class only with {flag}")
    listing.photos = [photo for photo in listing.photos if photo.label not in labels]


def find_several_labels(labels: Iterable[str], known: Iterable[str]) -> str | None:
    """Describe the labels that are lists, or are made up of other labels, if there are any."""
    new = sorted(set(labels) - set(known := list(known)))
    single = {label.casefold() for label in (*new, *known)}

    def is_several(label: str) -> bool:
        ways = (set(re.split(separator, label.casefold())) for separator in _SEPARATORS)
        return bool(_LIST.fullmatch(label)) or any(len(parts) > 1 and parts <= single for parts in ways)

    if several := [repr(label) for label in new if is_several(label)]:
        return f"These cells look like two labels or more: {some(several, 5)}. Keep one label for each image."
    return None
