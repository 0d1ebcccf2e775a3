"""A study run with real keys, stamps and stored formats, in which each job's arithmetic is replaced by a hash.

A job stores a trace: the hash of its settings, of the traces in its input files, and of the raw files, images or method
that it would have read. A fresh folder's trace is worked out from the user's inputs alone, with no key or stored file.
"""

from pathlib import Path

import numpy as np
import pyarrow as pa

from aristotelian.datasets.download.fetch import download, verified_checksum
from aristotelian.features.origin import record_origin
from aristotelian.features.parts import manifest_of
from aristotelian.features.shards import MANIFEST
from aristotelian.method.spec import Task
from aristotelian.storage import Format, content_digest, file_digest, write_text
from aristotelian.study.config.load import read_study
from aristotelian.study.dag import raw_data
from aristotelian.study.dag.graph import Graph
from aristotelian.study.dag.node import paths_of
from aristotelian.study.dag.result_nodes import result_files, result_nodes, write_stamp
from aristotelian.study.dag.status import Status
from aristotelian.study.methods.loading import MethodModule
from support import standins
from support.edits import RAW, RESULTS

FORMAT = Format("trace", 1)
# Settings that say where or in how many jobs something is done, or that repeat a key's own view of the content.
_NO_BEARING = {"own", "folder", "part", "parts", "title", "source", "study", "pairs"}


def run():
    """Do what Snakemake would, and give each result's trace with the trace that a fresh folder would have."""
    graph = Graph(read_study(Path("study.yaml")), standins.ROOT)
    nodes, kept, fresh, known = result_nodes(graph), {}, {}, {}
    raw_data.check_raw_data(graph, "study.yaml")
    status = Status(graph)
    pending = set(status.pending(nodes[name].path for name in RESULTS))
    for name in RESULTS:
        node, files = nodes[name], [Path(path) for path in result_files(graph, name)]
        if node in pending:
            traces = [_make(status, pending, path)["trace"] for path in node.inputs["scores"]]
            for file in files:
                write_text(file, content_digest({"scores": traces}))
            write_stamp(Path(node.path), node.key, files, list(map(Path, node.inputs["scores"])))
        kept[name] = {file.read_text() for file in files}
        fresh[name] = {content_digest({"scores": [_fresh(graph, path, known) for path in node.inputs["scores"]]})}
    return kept, fresh


def _make(status, pending, path):
    file, node = Path(path), status.graph.nodes.get(path)
    to_make = node in pending
    pending.discard(node)
    if path.startswith("data/raw/"):
        if to_make:
            download(file, name=RAW)
        checksum = verified_checksum(RAW, file)
        return {"trace": checksum, "data": {RAW: checksum}}
    if to_make:
        inputs = [_make(status, pending, each) for each in paths_of(status.inputs(node))]
        data = {name: checksum for each in inputs for name, checksum in each["data"].items()}
        _save(file, {"trace": _trace(node, [each["trace"] for each in inputs]), "data": data})
    if file.name.startswith("part"):
        return MANIFEST.load_json(manifest_of(file))
    if file.suffix == ".json":
        return FORMAT.load_json(file)
    return (FORMAT.load_table if file.suffix == ".parquet" else FORMAT.load_arrays)(file)[1]


def _save(file, details):
    if file.name.startswith("part"):
        record_origin(file.parent, {"data": details["data"]})
        MANIFEST.save_json(manifest_of(file), details | {"shards": {}, "origin": {"data": details["data"]}})
    elif file.suffix == ".json":
        FORMAT.save_json(file, details)
    elif file.suffix == ".parquet":
        FORMAT.save_table(file, pa.table({"x": [0]}), details)
        if file.name == "index.parquet":
            file.with_name("pixels.bin").touch()
    else:
        FORMAT.save_arrays(file, {"x": np.zeros(1)}, details)


def _fresh(graph, path, known):
    if path.startswith("data/raw/"):
        return file_digest(Path("mirror", RAW))
    if path not in known:
        node = graph.nodes[path]
        known[path] = _trace(node, [_fresh(graph, each, known) for each in paths_of(node.inputs)])
    return known[path]


def _trace(node, inputs):
    settings = {name: repr(value) for name, value in node.settings.items() if name not in _NO_BEARING}
    if node.rule == "weights":
        del settings["image_size"]  # It is only the size of a trial image, which shows a backbone's layers.
    if own := node.settings.get("own"):
        settings["photos"] = {str(path): file_digest(path) for path in Path("photos").glob("*/*")}
        settings["seed"] = own["listing"]["seed"]
    if source := node.settings.get("source"):
        with MethodModule(source) as module:
            specs = module.specs(Task([], [], {}, 1, False))
            settings["method"] = [(spec.columns, spec.classifier.get_params()) for spec in specs]
    # The parts of a feature set share a trace.
    return content_digest({"step": node.rule, "settings": settings, "inputs": list(dict.fromkeys(inputs))})
