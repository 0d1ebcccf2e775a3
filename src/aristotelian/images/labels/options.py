"""Which labelled images to read, as the command line's flags or a study's keys give it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Literal

from aristotelian.errors import AristotelianError


@dataclass(frozen=True)
class ReadOptions:
    """The options for reading labelled images. Each field up to `skip_conflicts` is the flag of that name.

    `seed` seeds the draw of `per_class`. With `in_study`, messages name config keys in place of flags. With
    `groups_optional`, images to which `group_column` or `group_pattern` does not apply have no group, and that is all.
    """

    include: Sequence[str] = ()
    exclude: Sequence[str] = ()
    per_class: int | None = None
    path_column: str | None = None
    label_column: str | None = None
    label_pattern: str | None = None
    similar_labels: Literal["merge", "keep"] | None = None
    group_column: str | None = None
    group_pattern: str | None = None
    skip_unreadable: bool = False
    skip_conflicts: bool = False
    seed: int = 0
    in_study: bool = False
    groups_optional: bool = False

    def __post_init__(self) -> None:
        if self.per_class is not None and self.per_class < 1:
            raise AristotelianError(f"{self.spelled('per_class')} is {self.per_class}. Give it 1 or more.")
        if self.similar_labels not in (None, "merge", "keep"):
            raise AristotelianError(
                f"{self.spelled('similar_labels')} is {self.similar_labels!r}. Give it merge or keep."
            )
        self._check_pattern("label", self.label_pattern, self.label_column)
        self._check_pattern("group", self.group_pattern, self.group_column)

    def _check_pattern(self, role: str, pattern: str | None, column: str | None) -> None:
        if pattern is None:
            return
        flag = self.spelled(f"{role}_pattern")
        if column:
            raise AristotelianError(f"Give either {self.spelled(f'{role}_column')} or {flag}, not both.")
        try:
            groups = re.compile(pattern).groups
        except re.error as error:
            raise AristotelianError(f"{flag} is not a valid regular expression: {error}.") from error
        if not groups:
            raise AristotelianError(f"{flag} needs parentheses around the part of the path that names the {role}.")

    @property
    def as_they_are(self) -> bool:
        """Say whether the user vouches, with `--include '*'`, for images and labels that look like a mistake."""
        return "*" in self.include

    @property
    def columns(self) -> dict[str, str]:
        """Give the headings that a table must have, by role: "path", "label" or "group"."""
        group = None if self.groups_optional else self.group_column
        named = {"path": self.path_column, "label": self.label_column, "group": group}
        return {role: heading for role, heading in named.items() if heading}

    def rejects(self, name: str) -> str | None:
        """Give the option that leaves out the file with this path below the source, if any does."""
        if any(matches(name, glob) for glob in self.exclude):
            return "exclude"
        return "include" if self.include and not any(matches(name, glob) for glob in self.include) else None

    def spelled(self, option: str, value: str | None = None) -> str:
        """Write an option as the user would type it."""
        # A shell and YAML both keep a backslash between single quotes, where `repr` would double it.
        quoted = repr(value) if value is None or "'" in value else f"'{value}'"
        if self.in_study:
            return f"`{option}`" if value is None else f"`{option}: {quoted}`"
        flag = f"--{option.replace('_', '-')}"
        return flag if value is None else f"{flag} {quoted}"


def matches(name: str, glob: str) -> bool:
    """Match a glob against a file's path, or its last part. A `*` also matches slashes."""
    glob = glob.removeprefix("./")
    return any(fnmatchcase(each, glob) for each in (name, f"/{name}", name.rpartition("/")[2]))
