"""A package imports only from those below it, and no module is part of a circle of imports."""

import ast
from graphlib import TopologicalSorter

from support.standins import ROOT

PACKAGE = ROOT / "src/aristotelian"
# From the top down, as docs/reference/code.md draws them.
LAYERS = [
    "cli",
    "commands",
    "study.hooks",
    "study.run",
    "study.dvc",
    "study.feature_table",
    "study.verify",
    "study.forecast",
    "study.jobs",
    "study.dag.targets",
    "study.dag.status",
    "study.dag.pieces",
    "study.dag.result_nodes",
    "report",
    "classifier",
    "study.committed",
    "study.dag",
    "study.methods.columns",
    "study.config",
    "protocols",
    "study.methods",
    "method",
    "features",
    "protocols.sampling",
    "backbones",
    "datasets",
    "images",
    "pages",
    "plots",
    "digests",
    "storage",
    "locks",
    "overlap",
    "overrides",
    "startup",
    "termination",
    "progress",
    "units",
    "errors",
]
MODULES = {".".join(path.relative_to(PACKAGE).with_suffix("").parts): path for path in PACKAGE.rglob("*.py")}
del MODULES["__init__"]  # It offers names from every layer, and imports them on first use.


def imported(module):
    """Every name that a module imports, at its top or within a function."""
    names = set()
    for node in ast.walk(ast.parse(MODULES[module].read_text())):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{module} has a relative import"
            names |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
    return names


IMPORTS = {module: imported(module) for module in MODULES}
OURS = {
    module: {name.removeprefix("aristotelian.") for name in names if name.startswith("aristotelian.")} & set(MODULES)
    for module, names in IMPORTS.items()
}


def layer(module):
    return LAYERS.index(max((name for name in LAYERS if f"{module}.".startswith(f"{name}.")), key=len))


def importers(library):
    return {
        module.partition(".")[0] for module, names in IMPORTS.items() if library in {n.split(".")[0] for n in names}
    }


def test_imports_point_only_downward():
    assert "storage" in OURS["features.shards"]
    assert not [(module, other) for module in OURS for other in OURS[module] if layer(other) < layer(module)]


def test_there_is_no_circle():
    assert len(list(TopologicalSorter(OURS).static_order())) == len(MODULES)


def test_the_heavy_libraries_stay_in_their_layers():
    assert importers("snakemake") == {"commands"}
    assert importers("torch") == {"backbones", "features", "method", "classifier"}
    assert importers("matplotlib") == {"plots", "report", "classifier"}
