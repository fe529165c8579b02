"""The model file: safetensors arrays, with a JSON header that says how they fit together.

Loading builds only the parts listed here, from plain values, so a file cannot run code.
"""

import dataclasses
import importlib
import zlib
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from tellwhy.core.drafts import save_file
from tellwhy.core.errors import TellwhyError

FORMAT_VERSION = 1
SUFFIX = ".tellwhy"

Arrays = dict[str, NDArray[Any]]

_HOMES = {
    "TraceBaseline": "detect.endpoint.sequences",
    "TrafficBaseline": "detect.network.baseline",
    "Popularity": "detect.url.popularity",
    "DisguiseDetector": "language.disguise",
    "Vocabulary": "language.vocabulary",
    "Anchors": "learn.correction",
    "HashedTexts": "learn.correction",
    "ClassScores": "learn.encoders",
    "OneHot": "learn.encoders",
    "Scaled": "learn.encoders",
    "TextScore": "learn.hashed",
    "Model": "learn.model",
    "Number": "learn.model",
    "Thresholds": "learn.model",
    "Ngrams": "learn.ngrams",
    "NormalRows": "learn.normal_rows",
    "WithNormalRows": "learn.normal_rows",
    "BinnedTerms": "learn.predictors.additive",
    "GaussianTerms": "learn.predictors.additive",
    "Linear": "learn.predictors.additive",
    "Convolution": "learn.predictors.networks",
    "Dense": "learn.predictors.networks",
    "Network": "learn.predictors.networks",
    "Ranks": "learn.predictors.networks",
    "Recurrence": "learn.predictors.networks",
    "OrderedRules": "learn.predictors.rule_list",
    "Trees": "learn.predictors.trees",
    "Average": "learn.predictors.vote",
    "SmallTrees": "learn.small_trees",
    "TextNetwork": "learn.text_networks.encoder",
    "WholeText": "learn.whole_text",
    "Words": "learn.words",
    "Feed": "site.feeds.stored",
}
"""Every part that a file may name, and where it lives today. A class may move, but not its name."""


class Part:
    """A dataclass that can be stored. Its class and field names are part of the file format.

    Fields hold numeric arrays, JSON values, other parts, and lists or dictionaries of those.
    Tuples come back as lists.
    """


def save(part: Part, path: Path, *, private: bool = False) -> None:
    """Write a model. An interrupted write leaves the earlier file whole."""
    arrays: Arrays = {}
    layout = msgspec.json.encode(_flatten(part, arrays)).decode()
    # One header entry, since safetensors writes several in no fixed order.
    header = f"{FORMAT_VERSION} {_checksum(layout, arrays)} {layout}"
    save_file(path, safetensors.numpy.save(arrays, {"tellwhy": header}), private=private)


def load(path: Path) -> Any:
    """Read what `save` wrote. A damaged, foreign or newer file is refused."""
    if not path.is_file():
        raise TellwhyError(f"There is no model file at {path}.")
    try:
        with safetensors.safe_open(path, "numpy") as stored:
            version, checksum, layout = stored.metadata()["tellwhy"].split(" ", 2)
            newer = int(version) > FORMAT_VERSION
            arrays = {name: stored.get_tensor(name) for name in stored.keys()}  # noqa: SIM118
        if int(version) == FORMAT_VERSION and checksum == _checksum(layout, arrays):
            return _rebuild(msgspec.json.decode(layout), arrays)
    except (safetensors.SafetensorError, OSError, LookupError, TypeError, ValueError) as error:
        raise TellwhyError(f"{path} is damaged, or is not a tellwhy model.") from error
    if newer:
        raise TellwhyError(f"{path} was written by a newer tellwhy; upgrade to open it.")
    raise TellwhyError(f"{path} is damaged: its checksum does not match its contents.")


def _checksum(layout: str, arrays: Arrays) -> str:
    checksum = zlib.crc32(layout.encode())
    for name in sorted(arrays):
        array = arrays[name]
        checksum = zlib.crc32(f"{array.dtype.str}{array.shape}".encode(), checksum)
        checksum = zlib.crc32(array.reshape(-1).view(np.uint8).data, checksum)
    return f"{checksum:08x}"


def _flatten(value: Any, arrays: Arrays) -> Any:
    if isinstance(value, Part) and dataclasses.is_dataclass(value):
        if type(value).__name__ not in _HOMES:
            raise TypeError(f"{type(value).__name__} could not be loaded again: add it to _HOMES")
        names = [field.name for field in dataclasses.fields(value) if field.init]
        fields = {name: _flatten(getattr(value, name), arrays) for name in names}
        return {"part": type(value).__name__, "fields": fields}
    if isinstance(value, np.ndarray):
        name = str(len(arrays))
        arrays[name] = np.asarray(value, order="C")
        return {"array": name}
    if isinstance(value, dict):
        return {"map": {key: _flatten(item, arrays) for key, item in value.items()}}
    if isinstance(value, list | tuple):
        return [_flatten(item, arrays) for item in value]
    if isinstance(value, float | np.floating) and not np.isfinite(value):
        return {"float": str(float(value))}
    return value.item() if isinstance(value, np.generic) else value


def _rebuild(stored: Any, arrays: Arrays) -> Any:
    match stored:
        case {"part": name, "fields": fields}:
            part = getattr(importlib.import_module(f"tellwhy.{_HOMES[name]}"), name)
            return part(**{key: _rebuild(item, arrays) for key, item in fields.items()})
        case {"array": name}:
            return arrays[name]
        case {"map": items}:
            return {key: _rebuild(item, arrays) for key, item in items.items()}
        case {"float": spelling}:
            return float(spelling)
        case list():
            return [_rebuild(item, arrays) for item in stored]
    return stored
