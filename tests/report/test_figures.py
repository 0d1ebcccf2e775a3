"""What each figure draws, read back from its axes, and whether its text fits."""

import io
from importlib import import_module
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image
from support import made_up

from aristotelian.plots import finish, panels, split_caption
from aristotelian.report.catalog import RESULTS, omitted
from aristotelian.report.tables import few_shot

PAPER = made_up.study()
PAIR = made_up.study(
    "studies/laptop.yaml",
    sweep={},
    all_way=None,
    episodic={"datasets": ["cifar_fs", "fc100"], "backbones": ["dinov2-small"]},
)


@pytest.fixture
def draw(monkeypatch):
    def draw(study, name, accuracy):
        saved = []
        monkeypatch.setattr(Figure, "savefig", lambda figure, *_, **__: saved.append(figure))
        import_module(f"aristotelian.report.{RESULTS[name].module}").render(made_up.inputs(study, name, accuracy))
        return saved[0]

    return draw


def sweep_pattern(frame):
    """FC100 lies 20 below CIFAR-FS. Block 5 adds 8, each stage 1, and the larger of two sizes 4."""
    larger = (frame["n_components"] == 128) | (frame["n_words"] == 128)
    return 70 - 20 * (frame["dataset"] == "fc100") + 8 * (frame["depth"] == 5) + frame["stage"] + 4 * larger


def bars(axes):
    """Each bar's height and the half-length of its error bar."""
    found = []
    for container in axes.containers:
        if getattr(container, "errorbar", None):
            spans = [np.ptp(segment[:, 1]) / 2 for segment in container.errorbar.lines[2][0].get_segments()]
            found += zip(container.datavalues, spans, strict=True)
    return np.array(found)


SPREAD = np.std([0, 20], ddof=1)


def test_figure_1_is_the_mean_and_sd_of_each_datasets_overall_peak(draw):
    assert bars(draw(PAIR, "figure1", sweep_pattern).axes[0]) == pytest.approx(np.array([[75, SPREAD]]))


def test_figure_1_centres_a_lone_bar_on_its_backbone(draw):
    axes = draw(made_up.study("studies/reproduction.yaml"), "figure1", made_up.plausible).axes[0]
    centres = [bar.get_center()[0] for bar in axes.patches if not np.isnan(bar.get_height())]
    assert sorted(centres) == pytest.approx(axes.get_xticks())


def test_figure_2_takes_the_peaks_stage_by_stage(draw):
    expected = np.array([[69, SPREAD], [74, SPREAD], [75, SPREAD]])
    assert bars(draw(PAIR, "figure2", sweep_pattern).axes[0]) == pytest.approx(expected)


def test_figure_3_averages_over_sizes_and_then_datasets(draw):
    line, _, (errors,) = draw(PAIR, "figure3", sweep_pattern).axes[0].containers[1].lines
    assert list(line.get_ydata()) == [64] * 4 + [72] + [64] * 8
    assert np.ptp(errors.get_segments()[0][:, 1]) / 2 == pytest.approx(SPREAD)


def test_figure_5_names_the_best_layers(draw):
    axes = draw(PAIR, "figure5", lambda frame: frame["depth"] == frame["stage"].map({1: 5, 2: 13, 3: 1})).axes[0]
    assert [text.get_text() for text in axes.texts] == ["5", "norm", "1"] * 2


def test_figure_6_has_each_datasets_peaks_and_figure_11_its_means(draw):
    assert [list(line.get_ydata()) for line in draw(PAIR, "figure6", sweep_pattern).axes[0].lines] == [
        [79, 59],
        [84, 64],
        [85, 65],
    ]
    assert [line.get_ydata()[4] for line in draw(PAIR, "figure11", sweep_pattern).axes[2].lines] == [83, 63]


SIDE_BY_SIDE = {
    "sweep": {"backbones": "resnet18"},
    "all_way": {"datasets": ["breastmnist", "retinamnist"], "backbones": "dinov2-large"},
    "episodic": {"datasets": ["cifar_fs", "fc100"], "backbones": "vit-base"},
    "tables": {},
}


@pytest.mark.parametrize("name", ["figure3", "figure6"])
def test_backbones_that_each_ran_on_one_group_stand_side_by_side(draw, name):
    figure = draw(made_up.study(**SIDE_BY_SIDE), name, made_up.plausible)
    assert {axes.get_title(): axes.get_subplotspec().get_geometry() for axes in figure.axes} == {
        "vit-base, few-shot datasets": (1, 2, 0, 0),
        "dinov2-large, all-way datasets": (1, 2, 1, 1),
    }


def test_figure_4_spreads_over_datasets_and_figure_7_over_trials(draw):
    def accuracy(frame):
        return 60 + frame["trial"] + 11 * (frame["dataset"] == "pathmnist") + 5 * (frame["metric"] == "cosine")

    axes = draw(PAPER, "figure4", accuracy).axes[0]
    assert bars(axes)[[0, -1]] == pytest.approx(np.array([[63, 11**0.5], [68, 11**0.5]]))
    assert bars(draw(PAPER, "figure7", accuracy).axes[0])[0] == pytest.approx([73, np.std(range(5), ddof=1)])


@pytest.mark.parametrize(("file", "heights"), [("config.yaml", [81.4, 81.0]), ("studies/laptop.yaml", [])])
def test_figure_4_has_the_published_lines_only_with_all_eleven_datasets(draw, file, heights):
    axes = draw(made_up.study(file), "figure4", made_up.plausible).axes[0]
    assert [line.get_ydata()[0] for line in axes.lines if line.get_label().startswith("Published")] == heights


def test_the_laptop_study_omits_only_the_vgg_and_vit_figures():
    assert omitted(PAPER) == []
    assert omitted(made_up.study("studies/laptop.yaml")) == ["figure8", "figure10", "figure12", "figure14"]


SMALL = made_up.study("studies/demo.yaml")
LAYOUTS = [(study, f"figure{number}") for study in (PAPER, SMALL) for number in (*range(1, 8), 9, 13)]


@pytest.mark.parametrize(("study", "name"), LAYOUTS, ids=[f"{study.name}-{name}" for study, name in LAYOUTS])
def test_no_text_is_clipped_or_overlaps_other_text(draw, study, name):
    figure = draw(study, name, made_up.plausible)
    FigureCanvasAgg(figure).draw()
    texts = [*figure.texts, *figure.legends]
    for axes in figure.axes:
        upright = [label for label in axes.get_xticklabels() if not label.get_rotation()]
        texts += [axes.title, axes.xaxis.label, axes.yaxis.label, *axes.texts, *upright]
    boxes = [(text, box) for text in texts if (box := text.get_window_extent()).width > 1]
    assert not [text for text, box in boxes if not all(figure.bbox.contains(*corner) for corner in box.corners())]
    assert not [(one, other) for (one, a), (other, b) in combinations(boxes, 2) if a.overlaps(b)]


def test_a_page_gets_the_whole_plot_and_the_caption_as_text():
    def parts(caption):
        figure, ((axes,),) = panels(1, 1)
        axes.set_xlabel("Layer", color="red")
        png = finish(figure, caption)["png"]
        split = split_caption(png)
        assert split.caption == caption
        whole, kept = (np.asarray(Image.open(io.BytesIO(each)).convert("RGB")).astype(int) for each in (png, split.png))
        return kept, whole[len(kept) :]

    for caption in ("Short.", "Ünïcode λ <b> $1. " * 40):
        kept, cut = parts(caption)
        lowest_ink = kept[(kept < 255).any(axis=(1, 2))][-1]
        assert np.ptp(lowest_ink, axis=1).any(), "The red label is not the last thing in the picture."
        assert not np.ptp(cut, axis=2).any(), "Some of the red label was cut off."


def test_a_figures_files_are_the_same_each_time():
    render = import_module("aristotelian.report.figures.backbone_bars").render
    first, second = (render(made_up.inputs(PAIR, "figure1", sweep_pattern)) for _ in range(2))
    assert first == second
    assert (first["pdf"][:4], first["png"][:4]) == (b"%PDF", b"\x89PNG")


@pytest.mark.parametrize(("selection", "difference"), [("test", 0.13), ("validation", np.nan)])
def test_table_3_gives_the_difference_only_where_backbone_and_protocol_match(selection, difference):
    inputs = made_up.inputs(made_up.study(selection=selection), "table3", lambda frame: 90)
    for column in set(few_shot._COLUMNS) - {
        "source",
        "method",
        "ci95",
        "ci95_images",
        "difference",
        "episodes",
        *few_shot._COMPARED,
        *inputs.scores,
    }:
        inputs.scores[column] = 5
    files = few_shot.render(inputs)
    first = pd.read_csv(io.BytesIO(files["csv"])).iloc[0]
    assert first[["metric", "stage", "dataset", "shots"]].tolist() == ["mahalanobis", 1, "mini_imagenet", 1]
    assert first["difference"] == pytest.approx(difference, nan_ok=True)
    assert (f"90.00 ± 0.00 [± {first['ci95_images']:.2f}] (+0.13)" in files["md"].decode()) == (selection == "test")
    assert (first["published"], first["verdict"]) == (89.87, "reproduces" if selection == "test" else "not testable")
    assert ("(+0.13) against 89.87: reproduces" in files["md"].decode()) == (selection == "test")
