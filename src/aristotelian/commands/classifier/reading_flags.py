"""The flags of every command that reads labelled images."""

import argparse


def add_reading_flags(parser: argparse.ArgumentParser) -> None:
    """Each flag is a field of `ReadOptions`, so a command's `main` takes `**reading` and passes them on."""
    flags = parser.add_argument_group("which images to read")
    glob = "whose name, or path below IMAGES, matches; repeatable"
    flags.add_argument("--include", metavar="GLOB", action="append", default=[], help=f"read only the images {glob}")
    flags.add_argument("--exclude", metavar="GLOB", action="append", default=[], help=f"leave out the images {glob}")
    flags.add_argument("--per-class", metavar="N", type=int, help="read at most N images a class, by a seeded draw")
    add_column_flags(flags)
    flags.add_argument("--skip-conflicts", action="store_true", help="leave out pictures filed under two labels")
    add_skip_unreadable(flags)


def add_group_flags(parser: argparse.ArgumentParser) -> None:
    """These are fields of `ReadOptions` too."""
    flags = parser.add_argument_group("images of one patient, lesion or part, which are held out together")
    flags.add_argument("--group-column", metavar="C", help="the table's column of groups")
    flags.add_argument("--group-pattern", metavar="REGEX", help="searched in each path; its first (...) is the group")


def add_column_flags(flags: argparse._ActionsContainer) -> None:
    flags.add_argument("--path-column", metavar="C", help="the table's column of paths, file names or ids")
    flags.add_argument("--label-column", metavar="C", help="the table's column of labels")


def add_skip_unreadable(parser: argparse._ActionsContainer) -> None:
    parser.add_argument("--skip-unreadable", action="store_true", help="name unreadable images, and go on without them")
