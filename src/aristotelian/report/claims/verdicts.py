"""`claims.csv`: each claim, its rule, our figure, the verdict, and the conditions under which it was reached."""

import pandas as pd

from aristotelian.backbones.catalog import BACKBONES, RANDOM
from aristotelian.report import captions, paper
from aristotelian.report.claims import headlines, layers, stages
from aristotelian.report.claims.evidence import HOLDS, NOT_TESTABLE, Claim, Gap, Untestable, overall
from aristotelian.report.inputs import ReportInputs, as_csv
from aristotelian.study.config import scope
from aristotelian.study.config.schema import Study

_COLUMNS = ["study", "id", "section", "claim", "rule", "ours", "verdict", "scope", "selection", "published"]
_MAX_GAPS_SHOWN = 4


def render(inputs: ReportInputs) -> dict[str, bytes]:
    claims = [*layers.CLAIMS, *stages.CLAIMS, *headlines.claims(inputs.published)]
    cells = inputs.published[inputs.published["method"] == paper.METHOD]
    rows = [
        {"study": inputs.study.name, "id": claim.name, "section": claim.section, "claim": claim.claim}
        | {"rule": claim.rule, **evaluate_claim(claim, inputs.study, inputs.by_experiment.get(claim.experiment))}
        | {"published": claim.published if isinstance(claim.published, str) else claim.published(cells)}
        for claim in claims
    ]
    return {"csv": as_csv(pd.DataFrame(rows, columns=_COLUMNS))}


def evaluate_claim(claim: Claim, study: Study, scores: pd.DataFrame | None) -> dict[str, str]:
    if scores is None or not scores["dataset"].isin(claim.datasets).any():
        reason = (
            f"The study has no {claim.experiment.replace('_', '-')} scores on the datasets that the claim is about."
        )
        return {"ours": "", "verdict": NOT_TESTABLE, "scope": reason}
    scores = scores[scores["dataset"].isin(claim.datasets)]
    scores = scores[scores["backbone"].isin(_backbones(claim, study, scores))]
    try:
        gaps = claim.test(scores)
    except Untestable as missing:
        return {"ours": "", "verdict": NOT_TESTABLE, "scope": f"Here {missing}."}
    limits = _limits(claim, study, scores)
    # A mean over fewer datasets cannot be compared with a published mean.
    comparable = not claim.exact or set(scores["dataset"]) == set(claim.datasets)
    return {
        "ours": _figure(gaps) if comparable else "",
        "verdict": NOT_TESTABLE if claim.exact and limits else overall(gaps),
        "scope": " ".join(limits + _conditions(claim, study, scores)) or "As in the paper.",
        "selection": scores["selection"].iloc[0],
    }


def _backbones(claim: Claim, study: Study, scores: pd.DataFrame) -> list[str]:
    """Choose the backbones to test a claim on: the paper's if the study has any, and otherwise its first."""
    present = [name for name in scope.backbones(study) if name in set(scores["backbone"])]
    if not claim.backbones:
        return present
    own = scope.protocols(study)[scope.protocol_of(study, claim.datasets[0])].backbones
    present.sort(key=lambda name: name not in own)
    # Of two checkpoints of one of the paper's backbones, the protocol's own comes first.
    firsts = {paper.counts_as(name): name for name in reversed(present)}
    return [firsts[name] for name in claim.backbones if name in firsts] or present[:1]


def _limits(claim: Claim, study: Study, scores: pd.DataFrame) -> list[str]:
    """Give a sentence for each way in which the study's backbones, datasets or protocol differ from the paper's."""
    used, limits = list(scores["backbone"].unique()), []
    counted = set(map(paper.counts_as, used))
    if claim.backbones and counted != set(claim.backbones):
        limits.append(f"On {', '.join(used)}, where the paper has {' and '.join(claim.backbones)}.")
    if not claim.backbones and not counted >= set(map(paper.counts_as, BACKBONES)):
        limits.append(f"Among {', '.join(used)} only.")
    if any(scope.backbone_spec(study, name).weights == RANDOM for name in used):
        limits.append("With RANDOM weights, so it means nothing.")
    if (count := scores["dataset"].nunique()) < len(claim.datasets):
        limits.append(f"On {count} of the paper's {len(claim.datasets)} datasets.")
    settings = [
        name for dataset in scores["dataset"].unique() for name in paper.departures(study, claim.experiment, dataset)
    ]
    if settings:
        limits.append(f"The protocol differs in {', '.join(dict.fromkeys(settings))}.")
    return limits


def _conditions(claim: Claim, study: Study, scores: pd.DataFrame) -> list[str]:
    """Give a sentence for each condition that is worth stating but leaves a published number testable."""
    cap = study.episodic.images_per_class if claim.experiment == "episodic" else None
    pools = [f"Episodes were drawn from {captions.pool(cap)} a class.", *captions.quick(study, scores)] if cap else []
    return pools + captions.seeds(study, scores) + captions.copies(scores)


def _figure(gaps: list[Gap]) -> str:
    """Format all the gaps, or if there are many, only the weakest."""
    if len(gaps) <= _MAX_GAPS_SHOWN:
        return "; ".join(map(str, gaps))
    met = sum(gap.verdict == HOLDS for gap in gaps)
    weakest = min(gaps, key=lambda gap: gap.points + gap.margin - gap.needed)
    return f"{met} of {len(gaps)} comparisons hold; the weakest is {weakest}"
