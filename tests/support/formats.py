"""Our reader of each stored format. The tests of the first release reach them here, wherever they live."""

from aristotelian.datasets.store import ImageStore
from aristotelian.features.reader import FeatureSet
from aristotelian.protocols.sampling.plan import Plan
from aristotelian.protocols.scores import load_scores
from aristotelian.protocols.selection import load_selection
from aristotelian.protocols.stage_encoders import load_encoders

__all__ = ["FeatureSet", "ImageStore", "Plan", "load_encoders", "load_scores", "load_selection"]
