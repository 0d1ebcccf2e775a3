"""`layer_episodes_plot`: Stage 1's episodic accuracy at every layer."""

from aristotelian.plots import COLOURS, MARKERS, finish, panels
from aristotelian.report import captions, paper
from aristotelian.report.episodes import summarise_episodes
from aristotelian.report.figures.canvas import layer_ticks
from aristotelian.report.inputs import ReportInputs
from aristotelian.report.published_cells import published_figures
from aristotelian.study.config import scope


def render(inputs: ReportInputs) -> dict[str, bytes]:
    study, points = inputs.study, summarise_episodes(inputs.scores)
    points["published"] = published_figures(points, inputs.published)["accuracy"]
    blocks, quoted = points.groupby(["dataset", "backbone"], sort=False), False
    figure, grid = panels(len(study.episodic.shots), len(blocks), (4.3, 3.1))
    for column, ((dataset, backbone), block) in zip(grid.T, blocks, strict=True):
        for axes, (shots, panel) in zip(column, block.groupby("shots"), strict=True):
            for number, (metric, line) in enumerate(panel.groupby("metric", sort=False)):
                depth, accuracy, margin, colour = line["depth"], line["accuracy"], line["ci95_images"], COLOURS[number]
                axes.plot(
                    depth, accuracy, marker=MARKERS[number], markersize=3, color=colour, label=metric.capitalize()
                )
                axes.fill_between(depth, accuracy - margin, accuracy + margin, color=colour, alpha=0.15, linewidth=0)
                if paper.has_cells(study, scope.Pair(dataset, backbone)) and shots in paper.SHOTS:
                    axes.axhline(line["published"].iloc[0], color=colour, linestyle="dashed", linewidth=0.9)
                    quoted = True
            layer_ticks(axes, panel, most=9)
            axes.set(ylabel="Accuracy (%)", ylim=(points["accuracy"].min() - 5, 101))
            axes.set_title(f"{scope.title(dataset)}, {backbone}, {shots}-shot", fontsize=10)
    caption = "Stage 1 in the same episodes at every layer, with 95% intervals over images and episodes."
    if quoted:
        caption += " Dashed lines are the paper's published figures, at a layer that its own sweep chose."
    pool = f"Episodes were drawn from {captions.pool(study.episodic.images_per_class)} a class."
    return finish(figure, f"{caption} {pool} {captions.conditions(inputs)}")
