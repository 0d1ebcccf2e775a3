"""Validate a config as a `Study`, and explain the first mistake in one message."""

import re
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from aristotelian.errors import AristotelianError, unknown
from aristotelian.study.config.checks import check_study
from aristotelian.study.config.quick import with_small_pools
from aristotelian.study.config.schema import SECTIONS, MethodEntry, Study
from aristotelian.study.config.yaml_file import as_typed, read_config


def load_study(config: Mapping[str, Any], files: Iterable[str | Path] = ()) -> Study:
    """Validate `config`, which came from the YAML `files`. Paths of methods are relative to the first of them."""
    paths = [Path(file) for file in files]
    try:
        study = Study.model_validate(config)
    except ValidationError as error:
        # A misspelt key explains a missing one, so it goes first.
        raise _explain(min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")) from None
    _refuse_thousands_points(config, study.model_dump())
    study = with_small_pools(study) if study.quick else study
    if paths:
        study._folder = paths[0].absolute().parent
    check_study(study)
    return study


def study_from_snakemake(config: Mapping[str, Any], files: Sequence[Path]) -> Study:
    """Validate Snakemake's `config`. A value from one of its `files` is taken as it was typed there."""
    for file in files:
        config = as_typed(config, read_config(file))
    for key, value in config.items():
        # `007` and `7` are the same number, as are `1.10` and `1.1`, or `5.000` and `5`.
        if (isinstance(value, int | float) and key in ("name", "results")) or (
            isinstance(value, float) and key != "ridge"
        ):
            raise AristotelianError(
                f"Snakemake has read {key} as the number {value}, which may not be what was typed. Give it in a "
                "config file, in quotes."
            )
    return load_study(config, files)


def read_study(file: Path) -> Study:
    return load_study(read_config(file), [file])


def _refuse_thousands_points(typed: Mapping[str, Any], parsed: Mapping[str, Any], prefix: str = "") -> None:
    """A count that is typed as `5.000` means 5000 in much of the world, but would be taken for 5."""
    for key, value in typed.items():
        result = parsed.get(key)
        if isinstance(value, Mapping) and isinstance(result, Mapping):
            _refuse_thousands_points(value, result, f"{prefix}{key}.")
        elif isinstance(result[0] if isinstance(result, list) and result else result, int):
            for item in value if isinstance(value, list) else [value]:
                if isinstance(item, str) and re.fullmatch(r"\d{1,3}\.000", item):
                    raise AristotelianError(f"{prefix}{key} cannot be {item}: write a whole number with no point.")


def _explain(fault: ErrorDetails) -> AristotelianError:
    path = [part for part in fault["loc"] if isinstance(part, str) and part != "[key]"]
    key = ".".join(path)
    if fault["type"] in ("extra_forbidden", "invalid_key"):
        parents, name = [part for part in fault["loc"][:-1] if isinstance(part, str)], str(fault["loc"][-1])
        here = SECTIONS.get(".".join(parents)) or SECTIONS[f"{parents[0]}.NAME"]
        # A near miss in the same section is likelier than the same key in another.
        near = [".".join([*parents, other]) for other in get_close_matches(name.lower(), here.model_fields, n=1)]
        homes = [f"{at}.{name}".lstrip(".") for at, section in SECTIONS.items() if name in section.model_fields]
        if homes:
            typed, meant = ".".join([*parents, name]), " or ".join(map(repr, near + homes))
            return AristotelianError(f"Unknown key {typed!r}. Did you mean {meant}?")
        error = unknown(f"{'.'.join(parents)} key".lstrip(), name, here.model_fields)
        return AristotelianError(f"{error} A method's parameters go under `params`.") if here is MethodEntry else error
    if key in ("datasets", "backbones") and fault["type"] == "dict_type":
        return AristotelianError(
            f"The top-level `{key}` holds options, by name. List those to run in all_way.{key}, episodic.{key} "
            f"or sweep.{key}."
        )
    if key == "comparison.methods.method" and fault["type"] == "missing":
        return AristotelianError("An entry of comparison.methods has no `method`. Write it as `{ method: logistic }`.")
    if fault["type"] == "missing":
        return AristotelianError(f"The study has no {key!r}. Add a line `{key}: ...`.")
    reason = fault["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    if fault["type"] in ("model_type", "dict_type"):
        reason = "it should be a section, with `key: value` lines indented beneath it"
    return AristotelianError(f"{key} cannot be {fault['input']!r}: {reason[0].lower()}{reason[1:]}.")
