from pathlib import Path

from aristotelian.pipeline.job import job
from aristotelian.pipeline.results import write_stamp
from aristotelian.report.render import write_result

node = snakemake.params.node
outputs = [Path(path) for path in snakemake.output]

with job(snakemake.log, snakemake.input, node.code) as inputs:
    write_result(outputs, inputs["scores"], inputs["published"], **node.settings)
    write_stamp(Path(node.path), node.key, outputs)
