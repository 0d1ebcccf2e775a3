"""How a method is described, to a study and to the image classifier alike."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

# A layer's name and a pooling's.
Column = tuple[str, str]


class MethodSpec(NamedTuple):
    """A method: the features that it reads, and the unfitted scikit-learn estimators that classify them.

    name
        What tables and reports call it.
    columns
        Pairs of a layer and a pooling. Their features are concatenated.
    classifier
        It is cloned and fitted for each trial, episode or fold.
    encoder
        An optional transformer before the classifier. A study fits it once, on the unlabelled images.
    views
        How many of the dihedral views of each labelled image the classifier is fitted on, where there are any.
    reference
        For an ablation, the name of the method that its gain is measured over.
    given
        The image classifier puts a `Given` here, for the classifier's `fit`. A method leaves it empty.
    """

    name: str
    columns: Sequence[Column]
    classifier: Any
    encoder: Any = None
    views: int = 1
    reference: str = ""
    given: Any = None


@dataclass(frozen=True)
class Task:
    """All that a method may know before it is fitted.

    `layers` are in depth order, and `widths` gives the number of features of each. `views` counts the views of a
    labelled image. `episodic` tells few-shot episodes from all-way trials. `params` are those that a study's
    config gives the method. `embeddings` are further columns, which have a backbone's name in place of a layer's: the
    last embedding of each further backbone, which is the projected one if it has a text tower. The first
    backbone's projected one is among them too, though in a study only for a method that is given names.
    """

    layers: list[str]
    poolings: list[str]
    widths: Mapping[str, int]
    views: int
    episodic: bool
    params: Mapping[str, Any] = field(default_factory=dict)
    embeddings: Sequence[Column] = ()
