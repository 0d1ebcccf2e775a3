"""The arguments of the image classifier's commands."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any

Command = Callable[[str, str], argparse.ArgumentParser]

_LABELLED = "a folder with a folder for each class, a table of paths and labels, or a Parquet or .npz file of images"
_UNLABELLED = "files, or folders to search"
_DEFAULT = "default %(default)s"


class _Once(argparse.Action):
    """Store a flag's value, and refuse a second one, which would otherwise silently replace it."""

    given = False

    def __call__(
        self, parser: argparse.ArgumentParser, namespace: argparse.Namespace, value: Any, flag: str | None = None
    ) -> None:
        if self.given:
            raise argparse.ArgumentError(
                self, f"only one is supported. Choose {getattr(namespace, self.dest)} or {value}"
            )
        self.given = True
        setattr(namespace, self.dest, value)


class _Repeated(argparse.Action):
    """Gather a flag's values in a list. Unlike `append`, it drops the default."""

    def __call__(
        self, parser: argparse.ArgumentParser, namespace: argparse.Namespace, value: Any, flag: str | None = None
    ) -> None:
        earlier = getattr(namespace, self.dest)
        setattr(namespace, self.dest, [*earlier, value] if isinstance(earlier, list) else [value])


def add_classifier_commands(command: Command) -> None:
    def on_model(name: str, summary: str, weights: bool = True) -> argparse.ArgumentParser:
        added = command(name, summary)
        added.add_argument("model", metavar="MODEL", type=Path, help="a file that `fit` wrote")
        if weights:
            moved = "the folder of weights, if it has moved since `fit`; repeat it if there were several"
            added.add_argument("--weights", metavar="DIR", action="append", help=moved)
        return added

    fit = command("fit", "Make a classifier from labelled images, and say how good it is.")
    fit.add_argument("images", metavar="IMAGES", type=Path, help=_LABELLED)
    fit.add_argument("-o", "--output", metavar="MODEL", type=Path, required=True, help="the report is MODEL.html")
    methods = "informed (the default), blend_turns for images with no upright, or another that the manual lists"
    fit.add_argument("--method", metavar="NAME", default="informed", help=methods)
    fit.add_argument(
        "--preset", choices=["accurate"], help="add SigLIP 2 and the classes' names, at four times the cost"
    )
    fit.add_argument("--unlabelled", metavar="IMAGES", type=Path, nargs="+", help=f"more to learn from: {_UNLABELLED}")

    evaluate = on_model("evaluate", "Score a model on labelled images, and show its mistakes.")
    evaluate.add_argument("images", metavar="IMAGES", type=Path, help=_LABELLED)
    files = f"for metrics.json, predictions.csv and report.html ({_DEFAULT})"
    evaluate.add_argument("-o", "--output", metavar="DIR", type=Path, default="evaluation", help=files)
    seen = "leave the images that the model has seen out of predictions.csv too, and not only out of the scores"
    evaluate.add_argument("--skip-seen", action="store_true", help=seen)

    decide = on_model("decide", "Give a model a decision rule, and say what it costs. Earlier goals stay.")
    priors = "the classes' shares in use: `equal`, a table of classes and shares, or unlabelled images to estimate them"
    decide.add_argument("--priors", metavar="SOURCE", nargs="+", help=priors)
    recall = "find at least this share of the class, such as mel=0.9; repeatable"
    decide.add_argument("--recall", metavar="CLASS=SHARE", action="append", default=[], help=recall)
    error = "abstain on as few images as keeps the error on the others below this, such as 0.05"
    decide.add_argument("--max-error", metavar="SHARE", help=error)
    decide.add_argument("--reset", action="store_true", help="drop the earlier goals")

    on_model("info", "Say what a model is, and what it holds of its examples.", False)

    predict = on_model("predict", "Label images with a model or its ONNX file, and write a CSV.")
    predict.add_argument("images", metavar="IMAGES", type=Path, nargs="+", help=_UNLABELLED)
    predict.add_argument("--top", metavar="K", type=int, default=1, help="give the K likeliest labels")
    predict.add_argument("--probabilities", action="store_true", help="give every class's probability")

    explain = on_model("explain", "Draw an image beside the examples behind its label.")
    explain.add_argument("image", metavar="IMAGE", type=Path)

    audit = on_model(
        "audit", "Rank a model's examples by how likely their labels are wrong, in a CSV and a page.", False
    )

    relabel = on_model("relabel", "Correct or remove a model's examples. No image is embedded again.")
    changes = "a table of paths and labels, where an empty label removes the example"
    relabel.add_argument("changes", metavar="CHANGES.csv", type=Path, help=changes)
    _add_label_flags(relabel)

    suggest = on_model("suggest", "Pick the unlabelled images most worth labelling, in a CSV and a page.")
    suggest.add_argument("images", metavar="IMAGES", type=Path, nargs="+", help=_UNLABELLED)
    suggest.add_argument("-n", dest="count", metavar="N", type=int, default=20, help=f"how many ({_DEFAULT})")

    add = on_model("add", "Add examples or classes to a model.")
    add.add_argument("images", metavar="IMAGES", type=Path, help=_LABELLED)
    add.add_argument("--label", help="take IMAGES as one image, or one folder of images, of this class")

    export = on_model("export", "Write the trimmed network and the classifier as one ONNX file.")

    embed = command("embed", "Write the features of any images to one Parquet file, with their paths.")
    embed.add_argument("images", metavar="IMAGES", type=Path, nargs="+", help=_UNLABELLED)
    embed.add_argument("--layers", metavar="LAYER", nargs="+", help="such as block6 norm; by default, all")

    for parser, default in (
        (predict, "predictions.csv"),
        (explain, "why.png"),
        (audit, "suspects.csv"),
        (suggest, "next.csv"),
        (export, "model.onnx"),
        (embed, "features.parquet"),
    ):
        parser.add_argument("-o", "--output", metavar="FILE", type=Path, default=default, help=_DEFAULT)
    for parser in (fit, add):
        names = "a table of labels and what their classes are called, for a backbone with a text tower"
        parser.add_argument("--class-names", metavar="TABLE", type=Path, help=names)
    _add_backbone_flags(fit, several=True)
    _add_backbone_flags(embed, several=False)
    for parser in (fit, evaluate, decide, predict, explain, suggest, add, embed):
        parser.add_argument("--device", default="auto", help=f"cpu, mps, cuda or cuda:N ({_DEFAULT})")
    for parser in (fit, evaluate, add):
        _add_reading_flags(parser)
    for parser in (decide, predict, suggest, embed):
        _add_skip_unreadable(parser)


def _add_backbone_flags(parser: argparse.ArgumentParser, several: bool) -> None:
    action, more = (_Repeated, "; repeatable") if several else (_Once, "")
    name = f"or a Hub repository ({_DEFAULT}){more}"
    parser.add_argument("--backbone", metavar="NAME", action=action, default="dinov2-small", help=name)
    offline = f"a folder of the backbone's files, for use offline{more and '; give one, or hub, for each backbone'}"
    parser.add_argument("--weights", metavar="DIR", action=action, default="hub", help=offline)
    parser.add_argument("--image-size", metavar="PIXELS", type=int, default=224, help=_DEFAULT)
    square = f"how a picture is made square ({_DEFAULT})"
    parser.add_argument("--resize", choices=("crop", "pad", "stretch"), default="stretch", help=square)
    quicker = f"int8 is quicker on most CPUs, and bf16 on a GPU or a CPU that has it ({_DEFAULT})"
    parser.add_argument("--precision", choices=("fp32", "bf16", "int8"), default="fp32", help=quicker)


def _add_reading_flags(parser: argparse.ArgumentParser) -> None:
    """Add the flags that say how to read labelled images. Each is a field of `ReadOptions`."""
    flags = parser.add_argument_group("which images to read")
    glob = "whose name, or path below IMAGES, matches; repeatable"
    flags.add_argument("--include", metavar="GLOB", action="append", default=[], help=f"read only the images {glob}")
    flags.add_argument("--exclude", metavar="GLOB", action="append", default=[], help=f"leave out the images {glob}")
    flags.add_argument("--per-class", metavar="N", type=int, help="read at most N images a class, by a seeded draw")
    _add_label_flags(flags)
    flags.add_argument("--label-pattern", metavar="REGEX", help="searched in each path; its first (...) is the label")
    flags.add_argument("--skip-conflicts", action="store_true", help="leave out pictures filed under two labels")
    _add_skip_unreadable(flags)
    flags = parser.add_argument_group("images of one patient, lesion or part, which are held out together")
    flags.add_argument("--group-column", metavar="C", help="the table's column of groups")
    flags.add_argument("--group-pattern", metavar="REGEX", help="searched in each path; its first (...) is the group")


def _add_label_flags(flags: argparse._ActionsContainer) -> None:
    flags.add_argument("--path-column", metavar="C", help="the table's column of paths, file names or ids")
    flags.add_argument("--label-column", metavar="C", help="the table's column of labels")
    similar = "whether labels such as Rose and rose, or 1 and 1.0, are one class or two"
    flags.add_argument("--similar-labels", choices=("merge", "keep"), help=similar)


def _add_skip_unreadable(flags: argparse._ActionsContainer) -> None:
    flags.add_argument("--skip-unreadable", action="store_true", help="name unreadable images, and go on without them")
