"""A study's settings. The defaults are the paper's sizes."""

from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    PrivateAttr,
    model_validator,
)

from aristotelian.backbones.catalog import HUB, Pooling, Precision
from aristotelian.study.config.parameters import parameter_name, parameter_value

Metric = Literal["mahalanobis", "euclidean", "cosine"]
Split = Literal["validation", "test"]

Item = TypeVar("Item")


def _not_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("it should be a number, not yes or no")
    return value


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [] if value is None else [value]


def _distinct(items: list[Any]) -> list[Any]:
    return list({repr(item): item for item in items}.values())


def _safe_name(name: str) -> str:
    # Names become paths, wildcards, table cells and plot labels.
    if not (name[:1].isalnum() and all(character.isalnum() or character in "_-." for character in name)):
        raise ValueError("it should start with a letter or digit, and hold only those and '_', '-' or '.'")
    return name


def _no_braces(path: str) -> str:
    if "{" in path or "}" in path:
        raise ValueError("it should hold no braces, which Snakemake reads as wildcards")
    return path


Count = Annotated[int, BeforeValidator(_not_boolean), Field(gt=0, le=10**12)]
Seed = Annotated[int, BeforeValidator(_not_boolean), Field(ge=0, lt=2**32)]
Name = Annotated[str, AfterValidator(_safe_name)]
BackboneName = Annotated[str, AfterValidator(lambda name: "/".join(map(_safe_name, name.split("/", 1))))]
Several = Annotated[list[Item], BeforeValidator(_as_list), AfterValidator(_distinct)]
Grid = Annotated[Several[Count], AfterValidator(sorted), Field(min_length=1, max_length=100)]
ParameterName = Annotated[str, AfterValidator(parameter_name)]
Value = Annotated[Any, AfterValidator(parameter_value)]
Parameters = Annotated[dict[ParameterName, Item], BeforeValidator(lambda value: {} if value is None else value)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, use_attribute_docstrings=True)

    @model_validator(mode="before")
    @classmethod
    def _empty_means_defaults(cls, value: Any) -> Any:
        return {} if value is None else value


class Sweep(Section):
    datasets: Several[str] = []
    """Datasets to sweep besides those of the two protocols."""
    backbones: Several[str] = []
    """Backbones to sweep on every dataset. A protocol's own are always swept on its own datasets."""
    unlabelled: Count = 1000
    """Training images that PCA and k-means are fitted on."""
    labelled_per_class: Count = 64
    """Dictionary entries for each class."""
    evaluated: Count = 200
    """Images that are scored."""
    n_components: Grid = [64, 128, 256, 512]
    """The values of A that Stage 2 tries, up to 100 of them."""
    n_words: Grid = [64, 128, 256, 512]
    """The values of V that Stage 3 tries, up to 100 of them."""
    n_neighbors: Count = 3
    """k."""
    metric: Metric = "mahalanobis"
    """The distance."""
    lda: bool = True
    """Whether to project by LDA first."""


class Protocol(Section):
    datasets: Several[str] = []
    """The datasets to evaluate."""
    backbones: Several[str] = []
    """The backbones to evaluate."""
    split: Split = "test"
    """The images or classes that are scored."""
    layer: str | None = None
    """A fixed layer, in place of the sweep's choice."""
    n_components: Count = 512
    """With a fixed layer: Stage 2's A."""
    n_words: Count = 256
    """With a fixed layer: Stage 3's V."""
    n_neighbors: Count = 15
    """k."""
    metrics: Annotated[Several[Metric], Field(min_length=1)] = ["mahalanobis", "euclidean", "cosine"]
    """The distances."""


class AllWay(Protocol):
    lda: bool = True
    """Whether to project by LDA first."""
    unlabelled_per_class: Count = 5000
    """Training images of each class that PCA and k-means are fitted on."""
    labelled_per_class: Count = 512
    """Dictionary entries for each class."""
    trials: Annotated[Count, Field(le=10_000)] = 5
    """Times that the dictionary is drawn, up to 10,000."""
    evaluated: Count | None = None
    """A cap on the images that are scored. Unset, it is the whole split."""


class Episodic(Protocol):
    lda: bool = False
    """Whether to project each episode by LDA first."""
    unlabelled: Count = 500
    """Images of the base classes that PCA and k-means are fitted on."""
    ways: Annotated[Count, Field(ge=2)] = 5
    """Classes in an episode."""
    shots: Grid = [1, 5]
    """Support images for each class."""
    queries: Count = 15
    """Query images for each class."""
    episodes: Annotated[Count, Field(ge=2, le=100_000)] = 600
    """Episodes to draw, up to 100,000. Together they may hold 100 million images and views."""
    views: Annotated[Count, Field(le=8)] = 8
    """Views of each support image: 1 is the image alone, 4 its quarter turns, 8 all of D4."""
    images_per_class: Count | None = None
    """A cap on the pool that episodes are drawn from. Unset, it is every image."""
    every_layer: bool = False
    """Whether to run Stage 1's episodes at every layer too. It takes no further forward pass."""
    tied_layers: Several[str] = []
    """Those of `datasets` to score at each layer that ties in the sweep too, unless `layer` is fixed."""


class MethodEntry(Section):
    method: Annotated[str, Field(min_length=1)]
    """A built-in name, a `.py` file relative to this file, or a module."""
    params: Parameters[Value] = {}
    """Its parameters: numbers, text, booleans, null or lists."""
    choose: Parameters[Annotated[Several[Value], Field(min_length=1)]] = {}
    """Lists of values to choose among on validation data, in up to 100 combinations."""
    backbones: Several[str] = []
    """Further backbones whose last embeddings it reads."""
    given: Several[Literal["copies", "names", "unlabelled"]] = []
    """What its `fit` gets besides the examples."""
    label: Name | None = None
    """What tables add to its name."""


def _as_entry(value: Any) -> Any:
    return value if isinstance(value, dict | MethodEntry) else {"method": value}


def _as_written(entry: MethodEntry) -> Any:
    written = entry.model_dump(exclude_defaults=True)
    return written if len(written) > 1 else entry.method


Method = Annotated[
    MethodEntry, BeforeValidator(_as_entry, json_schema_input_type=str | MethodEntry), PlainSerializer(_as_written)
]


class Comparison(Section):
    methods: Several[Method] = []
    """The methods to compare: entries as below, or only their `method`."""
    baseline: Annotated[str, Field(min_length=1)] = "paper"
    """The method that gains are over, as tables name it."""
    validation: bool = True
    """Whether to run the paper's method on validation data too."""
    validation_images_per_class: Count | None = None
    """A cap on the pool of the validation episodes that make choices. Unset, it is the protocol's."""


class Tables(Section):
    table3: Several[str] | None = None
    """Table 3's datasets. Unset, they are the episodic datasets that are not in Table 4."""
    table4: Several[str] | None = None
    """Table 4's datasets. Unset, they are `cifar_fs`, `fc100` and `fc100_mtl`, where Table 3 does not name them."""


class DatasetOptions(Section):
    resolution: Count | None = None
    """Which MedMNIST file to read: 28, 64, 128 or 224. Unset, it is 224."""
    way: Literal["download", "ilsvrc", "folders", "archives"] = "download"
    """`download`, or your own copy: `ilsvrc` or `folders` for an ImageNet subset, and `archives` for `fc100_mtl`."""
    folder: str | None = None
    """Where that copy is, or your copy of `ham10000`."""
    images: Annotated[str, Field(min_length=1)] | None = None
    """For a dataset of your own: its class folders, or a CSV, TSV or workbook of paths and labels."""
    skip_unreadable: bool = False
    """Whether to leave out unreadable images, instead of stopping."""
    skip_conflicts: bool = False
    """Whether to leave out pictures with two labels, instead of stopping."""
    include: Several[str] = []
    """Globs for the only images to read, by name or path below `images`."""
    exclude: Several[str] = []
    """Globs for the images to leave out."""
    per_class: Count | None = None
    """A cap on each class in each split that you give, drawn with `seed`."""
    path_column: str | None = None
    """The table's column of paths, file names or ids."""
    label_column: str | None = None
    """The table's column of labels."""
    label_pattern: str | None = None
    """A regular expression, searched in each path, whose first `(...)` is the label."""
    similar_labels: Literal["merge", "keep"] | None = None
    """Whether labels such as `Rose` and `rose` are one class or two. Unset, they stop the run."""
    group_column: str | None = None
    """The table's column of patients, lesions or parts."""
    group_pattern: str | None = None
    """Or a pattern, like `label_pattern`, for the group."""
    class_names: dict[Annotated[str, BeforeValidator(str)], str] = {}
    """What to call each label, for a method that is given `names`."""
    shared_scale: bool = False
    """Whether images of more than 8 bits share one scale, instead of each using its peak."""


class BackboneOptions(Section):
    base: str | None = None
    """For a name of your own: the built-in backbone or Hub repository whose architecture it has."""
    weights: str = HUB
    """`hub`, a folder that holds the Hub repository's files, or `random` (tests and timing only)."""
    revision: str | None = None
    """A commit, tag or branch of the Hub, in place of the pinned one."""
    depth: Annotated[Count, Field(le=256)] | None = None
    """A transformer's number of blocks, up to 256, if not its base's."""
    width: Annotated[Count, Field(le=16_384)] | None = None
    """A transformer's hidden size, up to 16,384, if not its base's."""


class Study(Section):
    name: Name
    """The study's name, which every output carries."""
    note: str | None = None
    """A remark for the top of the report."""
    results: Annotated[str, AfterValidator(_no_braces), Field(min_length=1)] | None = None
    """The folder for results. Unset, it is `results/<name>`."""
    selection: Split = "validation"
    """The split that the sweep scores. `test` replicates the paper, and inflates the accuracies."""
    seed: Seed = 42
    """It fixes your own datasets' splits, and without `seeds` every draw."""
    seeds: Annotated[Several[Seed], Field(max_length=20)] = []
    """Up to 20 seeds for the draws and k-means. Tables give the mean."""
    image_size: Annotated[Count, Field(le=1024)] = 224
    """The side, in pixels, that images are resized to, up to 1,024."""
    pooling: Pooling = "mean"
    """The mean over patches, or a transformer's CLS token."""
    stage3_components: Count = 512
    """Stage 3's A."""
    covariance: Literal["class", "pooled"] = "class"
    """Whose covariance the Mahalanobis distance uses."""
    ridge: Annotated[float, BeforeValidator(_not_boolean), Field(ge=1e-8, allow_inf_nan=False)] = 0.01
    """The Mahalanobis ridge, relative to the variance within classes."""
    precision: Precision = "auto"
    """`auto` is bf16 where the hardware has it natively, else fp32. `int8` is for transformers on a CPU."""
    device: Annotated[str, Field(pattern=r"^(auto|cpu|mps|cuda(:\d+)?)$")] = "auto"
    """Where backbones run: `auto`, `cpu`, `mps`, `cuda` or `cuda:N`."""
    parts: Annotated[Count, Field(le=1000)] = 1
    """Jobs to spread each feature set over, up to 1,000."""
    quick: bool = False
    """Whether to draw episodes from at most 30 images a class, and 40 of tieredImageNet's classes."""
    sweep: Sweep = Sweep()
    all_way: AllWay = AllWay()
    episodic: Episodic = Episodic()
    comparison: Comparison = Comparison()
    tables: Tables = Tables()
    datasets: Annotated[dict[Name, DatasetOptions], BeforeValidator(lambda value: value or {})] = {}
    backbones: Annotated[dict[BackboneName, BackboneOptions], BeforeValidator(lambda value: value or {})] = {}
    # The folder of the study's file, from which a user's own methods are found.
    _folder: Path = PrivateAttr(default_factory=Path.cwd)


# By dotted place; NAME stands for a dataset's or a backbone's.
SECTIONS: dict[str, type[Section]] = {
    "": Study,
    "sweep": Sweep,
    "all_way": AllWay,
    "episodic": Episodic,
    "comparison": Comparison,
    "comparison.methods": MethodEntry,
    "tables": Tables,
    "datasets.NAME": DatasetOptions,
    "backbones.NAME": BackboneOptions,
}
