"""Replacing the site's own mail model, and going back to the one before."""

from pathlib import Path

from tellwhy.core.drafts import save_file
from tellwhy.core.errors import TellwhyError
from tellwhy.learn import model_file
from tellwhy.learn.model import Model
from tellwhy.site.home import Home

_MOST_KEPT = 10


def install(home: Home, model: Model) -> None:
    """Put a model to use. The one that it replaces is kept."""
    own, earlier = home.own_model_path("mail"), _earlier(home)
    number = int(earlier[-1].stem.removeprefix("mail-")) + 1 if earlier else 1
    with home.writing():
        if own.exists():
            # Copied, so that a running server never finds the site without its model.
            _keep(home, f"mail-{number:06}")
        model_file.save(model, own, private=True)  # its weights tell which words the mail has
        for oldest in _earlier(home)[:-_MOST_KEPT]:
            oldest.unlink()


def can_roll_back(home: Home) -> bool:
    """Whether the site has a mail model of its own."""
    return home.own_model_path("mail").exists()


def roll_back(home: Home) -> str:
    """Go back one model, and say so. Behind the oldest that is kept lies the shipped one."""
    if not can_roll_back(home):
        raise TellwhyError("The shipped mail model is in use, so there is nothing to roll back.")
    own, earlier = home.own_model_path("mail"), _earlier(home)
    with home.writing():
        _keep(home, "rolled-back")
        if earlier:
            earlier[-1].replace(own)
        else:
            own.unlink()
    return f"The {'previous' if earlier else 'shipped'} mail model is in use again."


def _keep(home: Home, name: str) -> None:
    own = home.own_model_path("mail")
    save_file(_attic(home) / f"{name}{own.suffix}", own.read_bytes(), private=True)


def _attic(home: Home) -> Path:
    return home.own_model_path("mail").with_name("earlier")


def _earlier(home: Home) -> list[Path]:
    return sorted(_attic(home).glob(f"mail-{'[0-9]' * 6}{model_file.SUFFIX}"))
