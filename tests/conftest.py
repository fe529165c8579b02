import pytest
from hypothesis import HealthCheck, settings

from tests.commands import run

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Each test has a site folder of its own, which does not exist until the test makes it."""
    folder = tmp_path / "home"
    monkeypatch.setenv("TELLWHY_HOME", str(folder))
    return folder


@pytest.fixture
def tellwhy():
    """The command, for tests that read as a line of the shell."""
    return run
