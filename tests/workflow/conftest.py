import pytest
from support import standins, studies
from support.workflow import STUDY_FILE, Run, checkout, configure


@pytest.fixture(scope="session")
def mirror(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mirror")
    standins.write_files(folder, standins.with_sums(studies.mirror_files()))
    return {"ARISTOTELIAN_MIRROR": str(folder)}


@pytest.fixture(scope="session")
def undisturbed(tmp_path_factory, mirror):
    """A folder in which plain Snakemake has run the small study, and which no test may change."""
    folder = configure(checkout(tmp_path_factory.mktemp("undisturbed") / "the project"))
    Run(folder, "--cores", "2", "--configfile", STUDY_FILE, **mirror).ran()
    return folder


@pytest.fixture
def fresh(tmp_path):
    """A checkout with the small study, in which nothing has run."""
    return configure(checkout(tmp_path / "the project"))
