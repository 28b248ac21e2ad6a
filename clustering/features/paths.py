"""The rooted paths of one page and the texts at them, from one traversal of its tree.

This is the hot loop of an import, so it only records. Which class names matter and which texts
are data is decided later, from the whole site.
"""

import struct
from array import array
from zlib import crc32

from lxml import etree

from clustering.dom.parser import Element
from clustering.dom.visibility import NON_RENDERED_TAGS
from clustering.features.page_signals import read_page_signals

# A record is this header; each path's parent; each text's path, hash and length (16 bits each);
# and each path's last step, which is a tag and its class names.
HEADER = struct.Struct("<III")  # path count, text count, signals
STEP_SEPARATOR = "\0"
MAX_PATH_COUNT = 2**16 - 1  # per page; further elements are attributed to their parents
_MAX_TEXT_LENGTH = 2**16 - 1

_SKIPPED_TAGS = NON_RENDERED_TAGS | {etree.Comment, etree.PI}

# (parent path, tag, class attribute) to path index
_PathIndex = dict[tuple[int, object, str | None], int]


def extract_paths(root: Element) -> bytes:
    """Return the distinct paths under `root` as (parent, step), and texts as (path, hash, length).

    A parent precedes its children. The text after a `br` is recorded at the path of the `br`.
    """
    signals, metadata_steps = read_page_signals(root)
    paths: _PathIndex = {
        (0, step, None): path for path, step in enumerate(["html", *metadata_steps])
    }
    texts, text_paths = _traverse_tree(root, paths)
    lengths = list(map(len, texts))
    if max(lengths, default=0) > _MAX_TEXT_LENGTH:
        lengths = [min(length, _MAX_TEXT_LENGTH) for length in lengths]
    numbers = array("H", [key[0] for key in paths])
    numbers.extend(text_paths)
    numbers.extend(array("H", array("I", map(crc32, map(str.encode, texts))).tobytes())[::2])
    numbers.extend(lengths)
    steps = [f"{tag} {classes}" if classes else f"{tag}" for _, tag, classes in paths]
    header = HEADER.pack(len(paths), len(texts), signals)
    return header + numbers.tobytes() + STEP_SEPARATOR.join(steps).encode()


def read_distinct_steps(paths: bytes) -> frozenset[bytes]:
    """Return the distinct steps in `paths`, a result of `extract_paths`."""
    path_count, text_count, _ = HEADER.unpack_from(paths)
    steps = paths[HEADER.size + 2 * path_count + 6 * text_count :]
    return frozenset(steps.split(STEP_SEPARATOR.encode()))


def _traverse_tree(root: Element, paths: _PathIndex) -> tuple[list[str], list[int]]:
    """Add the paths under `root` to `paths`, and return the texts and the path of each."""
    texts: list[str] = []
    text_paths: list[int] = []
    queue = [(root, 0)]
    for element, parent in queue:
        for child in element[:]:
            tag = child.tag
            path: int | None = parent
            if tag not in _SKIPPED_TAGS:
                key = (parent, tag, child.get("class"))
                path = paths.get(key)
                if path is None:
                    is_full = len(paths) >= MAX_PATH_COUNT
                    path = parent if is_full else paths.setdefault(key, len(paths))
                text = child.text
                if text and (text := text.strip()):
                    texts.append(text)
                    text_paths.append(path)
                if len(child):
                    queue.append((child, path))
            text = child.tail
            if text and (text := text.strip()):
                texts.append(text)
                text_paths.append(path if path and tag == "br" else parent)
    return texts, text_paths
