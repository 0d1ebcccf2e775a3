"""Tables 1 and 2: the protocols, as the study's config sets them."""

from collections.abc import Iterable

import pandas as pd

from aristotelian.datasets.catalog import CROSS_DOMAIN
from aristotelian.report import captions
from aristotelian.report.inputs import ReportInputs, as_csv
from aristotelian.report.tables.markup import as_markup
from aristotelian.study.config import scope
from aristotelian.study.config.schema import AllWay, Episodic, Study


def render(inputs: ReportInputs) -> dict[str, bytes]:
    study = inputs.study
    if inputs.name == "table1":
        title, columns = "The settings of the layer-wise sweep.", {"Sweep": _sweep(inputs)}
    else:
        title, columns = "The settings of the evaluations.", {}
        if study.all_way.datasets:
            columns["All-way"] = _protocol(inputs, study.all_way, _all_way(study.all_way))
        if study.episodic.datasets:
            columns["Episodic"] = _protocol(inputs, study.episodic, _episodic(study))
    frame = pd.DataFrame(columns).rename_axis("Setting").reset_index()
    note = f"Study {study.name}. Counts are upper limits. The CSV files of scores give the numbers that were used."
    note = " ".join([note, *captions.versions(study, scope.datasets(study))])
    tidy = frame.rename(columns=lambda name: name.lower().replace("-", "_")).assign(study=study.name)
    return {"csv": as_csv(tidy)} | as_markup(title, list(frame), frame.to_numpy().tolist(), note)


def _sweep(inputs: ReportInputs) -> dict[str, str]:
    study, sweep = inputs.study, inputs.study.sweep
    datasets, backbones = (dict.fromkeys(names) for names in zip(*scope.pairs(study, "sweep"), strict=True))
    return {
        "Datasets": captions.dataset_list(inputs, datasets),
        "Backbones": _listed(backbones),
        "Input": _input(study),
        "Unlabelled images": f"{sweep.unlabelled:,}",
        "Labelled images": f"{sweep.labelled_per_class:,} a class",
        "Scored on": f"{sweep.evaluated:,} {study.selection} images",
        "Classifier": _classifier(sweep.lda, sweep.n_neighbors, [sweep.metric]),
        "Stage 1": "every layer",
        "Stage 2": f"every layer; A = {_listed(sweep.n_components)}",
        "Stage 3": f"every layer; A = {study.stage3_components}; V = {_listed(sweep.n_words)}; words alone",
    }


def _protocol(inputs: ReportInputs, protocol: AllWay | Episodic, own: dict[str, str]) -> dict[str, str]:
    study = inputs.study
    fixed = f"fixed: {protocol.layer}, A = {protocol.n_components}, V = {protocol.n_words}"
    return {
        "Datasets": captions.dataset_list(inputs, protocol.datasets),
        "Backbones": _listed(protocol.backbones),
        "Input": _input(study),
        "Layer and sizes": fixed if protocol.layer else f"the sweep's best on {study.selection} data",
        **own,
        "Classifier": _classifier(protocol.lda, protocol.n_neighbors, protocol.metrics),
        "Stage 3": f"A = {study.stage3_components}; components and words",
    }


def _all_way(protocol: AllWay) -> dict[str, str]:
    scored = f"{protocol.evaluated:,} {protocol.split} images" if protocol.evaluated else f"the {protocol.split} split"
    return {
        "Classes": "all at once",
        "Unlabelled images": f"{protocol.unlabelled_per_class:,} a class",
        "Labelled images": f"{protocol.labelled_per_class:,} a class",
        "Views": "1",
        "Repeats": f"{protocol.trials} trials",
        "Scored on": scored,
    }


def _episodic(study: Study) -> dict[str, str]:
    protocol = study.episodic
    shared = any(name in CROSS_DOMAIN and scope.is_built_in(study, name) for name in protocol.datasets)
    pool = f", from {protocol.images_per_class:,} images" if protocol.images_per_class else ""
    return {
        "Classes": f"{protocol.ways} an episode",
        "Unlabelled images": f"{protocol.unlabelled:,} of the {'train split' if shared else 'base classes'}",
        "Labelled images": f"{' or '.join(map(str, protocol.shots))} a class",
        "Views": f"{protocol.views}, dihedral",
        "Repeats": f"{protocol.episodes:,} episodes",
        "Scored on": f"{protocol.queries} queries a {protocol.split} class{pool}",
    }


def _input(study: Study) -> str:
    draws = f"; draws with the seeds {_listed(study.seeds)}" if study.seeds else ""
    return f"{study.image_size} px; {study.pooling} pooling; seed {study.seed}{draws}"


def _classifier(lda: bool, k: int, metrics: Iterable[str]) -> str:
    return f"{'LDA' if lda else 'no LDA'}; k = {k}; {_listed(metric.capitalize() for metric in metrics)}"


def _listed(items: Iterable[object]) -> str:
    return ", ".join(map(str, items))
