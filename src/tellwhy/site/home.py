"""The site's folder. Without one, everything works on what ships."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec

from tellwhy.core.errors import TellwhyError
from tellwhy.core.knowledge import Knowledge, Settings
from tellwhy.core.lists import FileChecker
from tellwhy.detect import DETECTORS
from tellwhy.learn import model_file
from tellwhy.learn.model import Model
from tellwhy.rules.rule import Rule
from tellwhy.rules.rulebook import read_folder

if TYPE_CHECKING:
    from tellwhy.detect.mail.history import History
    from tellwhy.site.feeds.stored import Feeds
    from tellwhy.site.store.database import Store

Shape = TypeVar("Shape")

SHIPPED = Path(__file__).parent.parent / "models"

_READ_BY_A_SCAN = ("baselines", "feeds", "hashes", "history", "models", "rules", "yara")
# Notepad adds an ending of its own, which Windows then hides.
_SETTINGS = re.compile(r"(?i)settings\.toml(?:\.txt)?")


class Home:
    """`TELLWHY_HOME`, or else the platform's usual place."""

    def __init__(self, folder: str | os.PathLike[str] | None = None) -> None:
        folder = folder or os.environ.get("TELLWHY_HOME")
        if not folder:
            import platformdirs

            folder = platformdirs.user_data_dir("tellwhy", appauthor=False)
        self.folder = Path(folder).expanduser()
        saved = (path for path in self.folder.glob("*.*") if _SETTINGS.fullmatch(path.name))
        self.settings_path = min(saved, default=self.folder / "settings.toml")
        self.history_path = self.folder / "history" / "senders.json"
        self.feeds_folder = self.folder / "feeds"

    @contextmanager
    def writing(self) -> Iterator[None]:
        """For a block that changes the folder, which is made private if it is new."""
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            yield
        except OSError as error:
            raise TellwhyError(f"Cannot write in {self.folder}: {error.strerror}.") from error

    def settings(self) -> Settings:
        if not self.settings_path.exists():
            return Settings()
        from tellwhy.site.settings import read_settings

        return read_settings(self.settings_path)

    def section(self, name: str, shape: type[Shape]) -> Shape:
        """One of the server's tables in the settings, such as `policy`."""
        if not self.settings_path.exists():
            return shape()
        from tellwhy.site.settings import read_table

        return read_table(self.settings_path, name, shape)

    def store(self) -> "Store":
        """The site's database, made if there is none. The caller closes it."""
        from tellwhy.site.store.database import Store

        return Store.open(self.folder, self.settings().database)

    def rules(self) -> list[Rule]:
        return read_folder(self.folder / "rules")

    def own_model_path(self, name: str) -> Path:
        return self.folder / "models" / f"{name}{model_file.SUFFIX}"

    def model_path(self, name: str) -> Path:
        """The site's own model of that name, or else the shipped one."""
        own = self.own_model_path(name)
        return own if own.exists() else SHIPPED / own.name

    def shipped(self, name: str) -> Any:
        """The shipped model of that name, whatever the site has."""
        return model_file.load(SHIPPED / self.own_model_path(name).name)

    def baseline_path(self, name: str) -> Path:
        return self.folder / "baselines" / f"{name}{model_file.SUFFIX}"

    def files_that_decide(self) -> list[Path]:
        """Every file on which a verdict may depend, less drafts and what editors hide."""
        inner = (path for name in _READ_BY_A_SCAN for path in (self.folder / name).rglob("[!.]*"))
        return [path for path in (self.settings_path, *sorted(inner)) if path.is_file()]

    def knowledge(self, models: Iterable[Model | str | os.PathLike[str]] = ()) -> Knowledge:
        """What the detectors are told. Each of `models` replaces the model of its kind."""
        given = {model.kind: model for model in map(_scanning_model, models)}

        @cache
        def model(name: str) -> Any:
            if name in given:
                return given[name]
            path = self.model_path(name)
            # Traffic has a model only where the site has trained one.
            if name == "traffic" and not path.exists():
                return None
            return _scanning_model(path, name) if name in DETECTORS else model_file.load(path)

        @cache
        def baseline(name: str) -> Any:
            path = self.baseline_path(name)
            return model_file.load(path) if path.exists() else None

        feeds, file_lists = self._feeds(), self._file_lists()
        if feeds:
            file_lists = feeds.joined_to(file_lists)
        return Knowledge(self.settings(), model, baseline, file_lists, feeds, cache(self._history))

    def _feeds(self) -> "Feeds | None":
        if not self.feeds_folder.exists():
            return None
        from tellwhy.site.feeds.stored import Feeds, load_feeds

        feeds = load_feeds(self.feeds_folder)
        return Feeds(feeds) if feeds else None

    def _history(self) -> "History | None":
        if not self.history_path.exists():
            return None
        from tellwhy.detect.mail.history import History

        try:
            return msgspec.json.decode(self.history_path.read_bytes(), type=History)
        except (OSError, msgspec.DecodeError) as error:
            raise TellwhyError(
                f"Cannot read {self.history_path} ({error}). "
                "Delete it: `adapt`, `retrain` or `serve` writes it again from the database."
            ) from error

    def _file_lists(self) -> FileChecker | None:
        if not any((self.folder / name).exists() for name in ("yara", "hashes")):
            return None
        from tellwhy.site.file_lists import load_file_lists

        return load_file_lists(self.folder)


def _scanning_model(given: Model | str | os.PathLike[str], kind: str | None = None) -> Model:
    model = given if isinstance(given, Model) else model_file.load(Path(given))
    name = "The model" if model is given else given
    if not isinstance(model, Model) or model.kind not in DETECTORS:
        raise TellwhyError(f"{name} was not trained on anything that `scan` reads.")
    if kind and model.kind != kind:
        raise TellwhyError(f"{name} was trained on {model.kind}, so it cannot judge {kind}.")
    return model
