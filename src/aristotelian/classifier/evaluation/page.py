"""The page of `evaluate`, on which each cell of the confusion matrix leads to its images."""

from collections import defaultdict
from typing import Any

import numpy as np

from aristotelian.classifier.evaluation.confusion import confusion, natural_order
from aristotelian.classifier.evaluation.curves import accuracy_by_share, roc
from aristotelian.classifier.evaluation.metrics import describe_metrics
from aristotelian.classifier.evaluation.scoring import Evaluation
from aristotelian.classifier.model.thumbnails import picture_url
from aristotelian.images.decoding.bit_depth import Unreadable
from aristotelian.pages import render_page

# The pictures of mistakes and of right answers, at most. A picture takes about 30 KB.
_MOST_WRONG, _MOST_RIGHT, _RIGHT_A_CLASS = 600, 200, 6
_ENLARGED = 512


def evaluation_page(result: Evaluation, title: str) -> bytes:
    """Render the page. All of it is about the images that were scored."""
    rows = np.flatnonzero(result.scored)
    truth, winners, probabilities = result.truth[rows], result.winners[rows], result.probabilities[rows]
    matrix, sureness = confusion(truth, winners, result.classes), probabilities[np.arange(len(rows)), winners]
    cells = defaultdict(list)
    # The surest mistakes are the likeliest wrong labels, and the least sure right answers are the nearest misses.
    for place in np.argsort(np.where(truth == winners, sureness, -sureness), kind="stable"):
        cells[int(truth[place]), int(winners[place])].append(int(rows[place]))
    curves = {
        each: roc(truth == each, probabilities[:, each], winners == each)
        for each in matrix["shown"]
        if each < probabilities.shape[1] and 0 < np.count_nonzero(truth == each) < len(truth)
    }
    galleries, scores = _galleries(result, cells), result.metrics
    answered = scores["answered"] and (scores["answered"], 100 - scores["answered_error"])
    return render_page(
        "evaluation.html",
        title,
        notes=result.notes,
        summary=describe_metrics(scores),
        matrix=matrix | {"linked": {each["cell"] for each in galleries}},
        galleries=galleries,
        curves=curves,
        by_share=accuracy_by_share(truth == winners, sureness, result.unfamiliar[rows]),
        answered=answered,
        classes=[
            (result.classes[each], scores["classes"][result.classes[each]]) for each in natural_order(result.classes)
        ],
    )


def _galleries(result: Evaluation, cells: dict[tuple[int, int], list[int]]) -> list[dict[str, Any]]:
    """Give the cells with their pictures. The most confused pair of classes comes first, and right answers last."""

    def rank(cell: tuple[int, int]) -> tuple[int, ...]:
        return -len(cells[cell]) - len(cells.get(cell[::-1], ())), *sorted(cell), -len(cells[cell])

    wrong = sorted((cell for cell in cells if cell[0] != cell[1]), key=rank)
    right = [(each, each) for each in natural_order(result.classes).tolist() if (each, each) in cells]
    shown = _shared([len(cells[cell]) for cell in wrong], _MOST_WRONG)
    shown += _shared([min(_RIGHT_A_CLASS, len(cells[cell])) for cell in right], _MOST_RIGHT)
    return [
        {"cell": cell, "count": len(cells[cell]), "pictures": [_picture(result, row) for row in cells[cell][:count]]}
        for cell, count in zip([*wrong, *right], shown, strict=True)
        if count
    ]


def _shared(sizes: list[int], budget: int) -> list[int]:
    """Give each cell one picture in turn, until each has its size or the budget is spent."""
    turns = sorted((turn, cell) for cell, size in enumerate(sizes) for turn in range(size))[:budget]
    return np.bincount(np.array([cell for _, cell in turns], int), minlength=len(sizes)).tolist()


def _picture(result: Evaluation, row: int) -> dict[str, Any]:
    image, confidence = result.images[row], result.confidences[row]
    try:
        url = picture_url(np.asarray(image.photo()), _ENLARGED)
    except Unreadable:  # Its file has gone since it was scored.
        url = ""
    remarks = ["" if np.isnan(confidence) else f"{confidence:.0%} confident"]
    remarks += ["unfamiliar" * bool(result.unfamiliar[row]), "abstained" * bool(result.abstained[row])]
    return {"name": image.name, "url": url, "remarks": ", ".join(filter(None, remarks))}
