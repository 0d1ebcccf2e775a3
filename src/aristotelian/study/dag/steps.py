"""Where each rule's output lies. The commands find a study's files by this table, without Snakemake."""

from typing import NamedTuple


class Step(NamedTuple):
    """The output of one rule in `rules/`.

    makes
        The name by which other rules take it as an input. It enters the key, so it must never change.
    pattern
        Its path, as the rule has it. A step with a `stage` writes into the study's own folder.
    stage
        The DVC stage that keeps it.
    version
        What stands for its code in the key, where a hash of the source would let a comment cost days of extraction.
        Raise it when the output changes: `tests/study/test_versions.py` fails until you do.
    comparison
        Whether only a study with a comparison has it.
    """

    makes: str
    pattern: str
    stage: str | None = None
    version: int | None = None
    comparison: bool = False

    @property
    def folder(self) -> str:
        return self.pattern.partition("/")[0]


STEPS = {
    "raw_file": Step("raw", "data/raw/{source}/{file}"),
    "weights": Step("weights", "data/weights/{backbone}/{key}.json"),
    "image_store": Step("store", "data/images/{dataset}/{key}/index.parquet", version=1),
    "sampling_plan": Step("plan", "plans/{dataset}/{experiment}-{split}/{key}.safetensors", "features", version=1),
    "extract": Step(
        "features", "features/{dataset}/{backbone}/{experiment}-{split}/{key}/{part}", "features", version=1
    ),
    "given": Step("given", "features/{dataset}/{backbone}/given/{key}.safetensors", "features", version=1),
    "sweep": Step("sweep", "sweeps/{dataset}/{backbone}/{key}.parquet", "scores"),
    "selection": Step("selection", "selections/{dataset}/{backbone}/{key}.json", "scores"),
    "encoders": Step("encoders", "encoders/{dataset}/{backbone}/{key}.safetensors", "scores"),
    "all_way": Step("all_way", "all_way/{dataset}/{backbone}/{key}.parquet", "scores"),
    "episodic": Step("episodic", "episodic/{dataset}/{backbone}/{key}.parquet", "scores"),
    "tied_layers": Step("tied_layers", "episodic/{dataset}/{backbone}/tied_layers/{key}.parquet", "scores"),
    "method": Step("method", "methods/{dataset}/{backbone}/{key}.parquet", "scores", comparison=True),
    "ablations": Step("ablations", "ablations/{dataset}/{backbone}/{key}.parquet", "scores", comparison=True),
    "alignment": Step("alignment", "alignments/{dataset}/{backbone}/{key}.parquet", "scores", comparison=True),
}
