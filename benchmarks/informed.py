"""The default method, its preset and unlabelled images: `make bench-informed FOLDERS=...`.

The draws are those of `few_labels.py`. With `--develop` it scores the development tasks, and writes nothing.
"""

import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from alterations import ALTERATIONS
from few_labels import DRAWS, variance_of_mean
from measuring import folders_parser, hardware, publish
from names import names_of
from pools import backbone, embedded, first_of_each
from sklearn.linear_model import LogisticRegression
from tasks import Task, tasks

from aristotelian.backbones.catalog import PROJECTED, find_backbone
from aristotelian.backbones.hub.text_tower import embed_names
from aristotelian.backbones.preprocessing import square
from aristotelian.classifier.model.backbone_config import PRESETS
from aristotelian.classifier.model.examples import pixel_digest
from aristotelian.classifier.model.extras import Embedded, Extras
from aristotelian.classifier.model.held_out import class_weights
from aristotelian.classifier.model.methods import FIT_METHODS
from aristotelian.images.altered import COPIES, MOST_ALTERED, altered_copies
from aristotelian.method.fitted import FittedMethod
from aristotelian.method.spec import Task as Layout
from aristotelian.protocols.intervals import Z95

FIRST, SECOND = PRESETS["accurate"]
LAST, JOINT, SIZE = ("norm", "cls"), (SECOND, PROJECTED), 224
# The unlabelled images of the commonest and the rarest class, and the strays from other tasks for each of them all.
COMMONEST, RAREST, STRAYS = 80, 8, 0.2
# Each is a fit and the images that it scores, against another.
COMPARISONS = {
    "a class altered": ("informed, a class altered", "logistic, a class altered"),
    "a class altered, blend": ("blend, a class altered", "logistic, a class altered"),
    "scored images altered": ("informed, scored altered", "logistic, scored altered"),
    "scored images altered, blend": ("blend, scored altered", "logistic, scored altered"),
    "clean": ("informed", "blend"),
    "clean, over logistic": ("informed", "logistic"),
    "preset": ("preset", "blend"),
    "preset, over logistic": ("preset", "logistic on both"),
    "names": ("preset", "preset, no names"),
    "wrong names": ("preset, wrong names", "preset, no names"),
    "unlabelled": ("informed, unlabelled", "informed"),
}


@dataclass
class Images:
    """Each column's (N, 1, Z) `features`, and the (N, COPIES, Z) features of any `copies`."""

    digests: np.ndarray
    features: dict
    copies: dict

    def __getitem__(self, rows: np.ndarray | slice) -> "Images":
        return Images(
            self.digests[rows], *({name: each[name][rows] for name in each} for each in (self.features, self.copies))
        )

    def put(self, rows: np.ndarray, other: "Images") -> None:
        self.digests[rows] = other.digests
        for own, theirs in ((self.features, other.features), (self.copies, other.copies)):
            for column in theirs:
                own[column][rows] = theirs[column]


def embed(pixels: Sequence[np.ndarray], copies: bool = False, both: bool = False) -> Images:
    def columns(pictures: Sequence[np.ndarray], name: str = FIRST) -> dict:
        features = embedded(pictures, [], "auto", name).features
        return {
            column: array.reshape(len(pixels), -1, array.shape[1])
            for column, array in features.items()
            if column[1] in ("sd", PROJECTED) or column == LAST
        }

    digests = [pixel_digest(each) for each in pixels]
    features = columns(pixels) | ({JOINT: columns(pixels, SECOND)["norm", PROJECTED]} if both else {})
    altered = columns(np.concatenate(list(map(altered_copies, pixels, digests)))) if copies else {}
    assert all(array.shape[1] == COPIES for array in altered.values())
    return Images(np.array(digests, np.uint64), features, altered)


def fit(method: str, examples: Images, labels: np.ndarray, extras: Extras | None = None, both: bool = False):
    """Fit as `fit` does, without the cross-validation, which changes no prediction."""
    order, layers = examples.digests.argsort(), backbone(FIRST, "auto").layers
    examples, labels = examples[order], labels[order]
    widths = {layer: array.shape[2] for (layer, _), array in examples.features.items()}
    spec = FIT_METHODS[method].choose(
        Layout(layers, ["mean", "cls"], widths, 1, False, embeddings=[JOINT] * both), {}, labels
    )
    features = {column: examples.features[column] for column in spec.columns}
    if FIT_METHODS[method].informed:
        first = examples[:MOST_ALTERED]
        extras = replace(extras or Extras(), copies=Embedded(first.digests, first.copies))
        spec = spec._replace(given=extras.given(features, examples.digests, np.unique(labels)))
    fitted = FittedMethod.fit(spec, features, labels)
    return lambda scored: fitted.scores_of(scored.features, np.arange(len(scored.digests))).argmax(1)


def probe(examples: Images, labels: np.ndarray, both: bool = False):
    """Fit logistic regression on the last embeddings. The second gets the first one's length, or it would not count."""
    length = np.linalg.norm(examples.features[LAST], axis=2).mean()

    def rows(images: Images) -> np.ndarray:
        return np.hstack([images.features[LAST][:, 0], *([length * images.features[JOINT][:, 0]] if both else [])])

    fitted = LogisticRegression(max_iter=1000).fit(rows(examples), labels)
    return lambda scored: fitted.predict(rows(scored))


def pictures(task: Task, rows: np.ndarray) -> list[np.ndarray]:
    return [square(image, SIZE) for image in task.images.read(rows)]


def unlabelled_pictures(task: Task, others: Sequence[Task]) -> list[np.ndarray]:
    """Draw further images in skewed numbers, and strays from the `others`. None is an example, or is scored."""
    random, labels = np.random.RandomState(0), task.images.labels
    rest = random.permutation(np.setdiff1d(np.arange(len(labels)), np.r_[task.examples, task.scored]))
    rest = rest if task.images.scored is None else rest[~task.images.scored[rest]]
    counts = random.permutation(np.geomspace(COMMONEST, RAREST, len(set(labels))).round().astype(int))
    rows = np.concatenate([rest[labels[rest] == each][:n] for each, n in zip(np.unique(labels), counts, strict=True)])
    each = round(STRAYS * len(rows) / len(others))
    strays = [picture for other in others for picture in pictures(other, random.permutation(other.examples)[:each])]
    return pictures(task, rows) + strays


def predictions(task: Task, others: Sequence[Task], alterations: Sequence) -> Iterator[tuple[int, str, np.ndarray]]:
    """Yield the number of examples in a class, the name of a fit, and its predictions, for one draw after another."""
    classes, labels = np.unique(task.images.labels[task.examples], return_inverse=True)
    pixels, asked = pictures(task, task.examples), pictures(task, task.scored)
    pool, scored = embed(pixels, copies=True, both=True), embed(asked, both=True)
    altered = embed([alterations[row % len(alterations)](each) for row, each in enumerate(asked)])
    unlabelled = embed(unlabelled_pictures(task, others)) if task.kind == "shifted" else None
    texts = embed_names(find_backbone(SECOND), names_of(task.name, classes.tolist()), pool.features[JOINT].shape[2])
    for seed in range(DRAWS[1]):
        order, wrong = (
            np.random.RandomState(seed).permutation(len(labels)),
            np.roll(texts, 1 + seed % (len(texts) - 1), 0),
        )
        if seed < DRAWS[5]:
            own = order[labels[order] == seed % len(classes)][:10]
            changed = pool[np.arange(len(labels))]
            changed.put(own, embed([alterations[seed % len(alterations)](pixels[row]) for row in own], copies=True))
        for count in (count for count in (1, 5, 10) if seed < DRAWS[count]):
            rows = first_of_each(labels, order, count)
            clean = pool[rows], labels[rows]
            for name in ("informed", "blend", "logistic"):
                predict = probe(*clean) if name == "logistic" else fit(name, *clean)
                yield from ((count, name, predict(scored)), (count, f"{name}, scored altered", predict(altered)))
                if count > 1:
                    skewed = changed[rows], labels[rows]
                    predict = probe(*skewed) if name == "logistic" else fit(name, *skewed)
                    yield count, f"{name}, a class altered", predict(scored)
            yield count, "logistic on both", probe(*clean, both=True)(scored)
            for name, names in (("preset", texts), ("preset, wrong names", wrong), ("preset, no names", ())):
                extras = Extras(names={str(number): each for number, each in enumerate(names)})
                yield count, name, fit("informed", *clean, extras, both=True)(scored)
            if unlabelled:
                extras = Extras(unlabelled=Embedded(unlabelled.digests, unlabelled.features))
                yield count, "informed, unlabelled", fit("informed", *clean, extras)(scored)


def rows_of(task: Task, others: Sequence[Task], alterations: Sequence) -> Iterator[dict]:
    truth, hits = np.unique(task.images.labels[task.scored], return_inverse=True)[1], defaultdict(list)
    for count, name, predicted in predictions(task, others, alterations):
        hits[count, name].append(100.0 * (predicted == truth))
    for comparison, names in COMPARISONS.items():
        for count in (count for count in DRAWS if (count, names[0]) in hits):
            ours, theirs = (np.array(hits[count, name]) for name in names)
            accuracy, other = (np.average(each.mean(0), weights=class_weights(truth)) for each in (ours, theirs))
            about = {"comparison": comparison, "kind": task.kind, "task": task.name, "per_class": count}
            margin = Z95 * variance_of_mean(ours - theirs, truth) ** 0.5
            yield about | {"accuracy": accuracy, "other": other, "lead": accuracy - other, "lead_ci95": margin}


def main() -> None:
    parser = folders_parser(__doc__)
    parser.add_argument("--develop", metavar="TASK", nargs="*", help="by default, all of them")
    options = parser.parse_args()
    warnings.filterwarnings("ignore", "The number of unique classes")
    split, rows = "test" if options.develop is None else "development", []
    every = list(tasks(split, options.folders, options.develop or ()))
    for task in every:
        rows += rows_of(task, [other for other in every if other is not task], ALTERATIONS[split])
        print(f"Scored {task.name}.", flush=True)
    table = pd.DataFrame(rows).round(2).assign(precision=backbone(FIRST, "auto").precision, hardware=hardware())
    if split == "test":
        publish("informed", table)
    print(table.pivot_table("lead", "comparison", "per_class", ["mean", "min"], sort=False).round(1))


if __name__ == "__main__":
    main()
