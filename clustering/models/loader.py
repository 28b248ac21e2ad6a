"""Load the JSON weight files of this package."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from types import MappingProxyType
from typing import Any

_DIRECTORY = files("clustering.models")


@dataclass(frozen=True)
class LinearModel:
    """A bias plus a weighted sum of named features.

    >>> model = LinearModel({"coverage": 3.0, "is_constant": -2.0}, bias=0.5)
    >>> model.compute_score({"coverage": 0.5, "is_constant": True})
    0.0
    """

    weights: Mapping[str, float]
    bias: float = 0.0

    def compute_score(self, features: Mapping[str, float]) -> float:
        """Return the score of `features`. A missing one is 0; an unknown one raises KeyError."""
        weights = self.weights
        return self.bias + sum([weights[name] * value for name, value in features.items()])


@cache
def load_json(name: str) -> Any:
    """Return the content of `name`.json. It is cached, so callers must not modify it."""
    return json.loads((_DIRECTORY / f"{name}.json").read_bytes())


@cache
def load_model(name: str, key: str | None = None) -> LinearModel:
    """Return the model in `name`.json, or under its `key`: {"bias": ..., "weights": {...}}."""
    data = load_json(name) if key is None else load_json(name)[key]
    return LinearModel(MappingProxyType(data["weights"]), data.get("bias", 0.0))


@cache
def hash_models() -> str:
    """Return a digest of all weight files, so that new weights invalidate stored analyses."""
    digest = hashlib.sha256()
    for path in sorted(_DIRECTORY.iterdir(), key=lambda path: path.name):
        if path.name.endswith(".json"):
            # A checkout's line endings must not change the digest.
            digest.update(path.name.encode() + path.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()[:12]
