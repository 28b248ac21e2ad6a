"""The algorithms of pagekin: pages in, results out. No Scrapy, SQL, files or network."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from clustering.cleaning import clean
    from clustering.errors import PagekinError
    from clustering.estimators import PathVectorizer, TemplateClusterer
    from clustering.pages import Page
    from clustering.settings import Basis
    from clustering.wrappers import Candidates

__all__ = [
    "Basis",
    "Candidates",
    "Page",
    "PagekinError",
    "PathVectorizer",
    "TemplateClusterer",
    "clean",
]

# Imported lazily, because importing scikit-learn takes longer than a small run.
_MODULES = {
    "Basis": "settings",
    "Candidates": "wrappers",
    "Page": "pages",
    "PagekinError": "errors",
    "PathVectorizer": "estimators",
    "TemplateClusterer": "estimators",
    "clean": "cleaning",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
