import pytest


@pytest.fixture
def configure(home):
    """Writes the site's settings."""

    def write(text, encoding="utf-8"):
        home.mkdir(exist_ok=True)
        (home / "settings.toml").write_text(text, encoding)

    return write
