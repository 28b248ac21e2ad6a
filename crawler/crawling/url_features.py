"""Describe a URL in several ways. Which description predicts the template differs by site."""

import re

from clustering.runtime.urls import compute_url_shape, split_url

_MAX_PARAMETERS = 3
_MAX_FORM_LENGTH = 6
_MAX_WORD_COUNT = 4

_NUMBER = re.compile(r"\d(?:[a-f]*\d)*(?:[a-f]{1,3}\b)?")  # decimal or hexadecimal
_ESCAPE_RUN = re.compile(r"(?:%[0-9A-F]{2})+")
_LOWERCASE_RUN = re.compile(r"[a-z]+")
_UPPERCASE_RUN = re.compile(r"[A-Z]+")
_WORD = re.compile(r"[^\W\d_]+|#")


def compute_url_features(url: str) -> list[tuple[str, str]]:
    """Return the kind and value of each feature of `url`, its shape first. Numbers become `#`.

    >>> dict(compute_url_features("http://a.example/shop/Saw-2.html"))["form"]
    'a.example/shop/*.html Aa-#.a'
    """
    _, path, query = split_url(url)
    shape = compute_url_shape(url)
    *directories, name = _NUMBER.sub("#", _ESCAPE_RUN.sub("x", path)).strip("/").split("/")
    depth, words = len(directories), _WORD.findall(name.rpartition(".")[0] or name) or [""]
    form = _UPPERCASE_RUN.sub("A", _LOWERCASE_RUN.sub("a", name))
    features = [
        ("shape", shape),
        ("depth", f"{depth} {shape.rpartition('/')[2]}"),
        ("name", name),
        ("first_word", f"{depth} {words[0]}"),
        ("last_word", words[-1]),
        ("form", f"{shape} {form[:_MAX_FORM_LENGTH]}"),
        ("word_count", f"{shape} {min(len(words), _MAX_WORD_COUNT)}"),
    ]
    if directories:
        features.append(("section", directories[0]))
    if directories[1:]:
        features.append(("subsection", f"{depth} {directories[0]}/{directories[1]}"))
    pairs = _NUMBER.sub("#", query).split("&")[:_MAX_PARAMETERS] if query else []
    return features + [("parameter", f"{name} {pair}") for pair in pairs]
