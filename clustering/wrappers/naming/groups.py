"""Name a record group after the kind of its rows."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import islice

from clustering.wrappers.model import choose_unique_name, slugify_label
from clustering.wrappers.proposals.name_hints import (
    RECORD_WORDS,
    find_link_section,
    find_shared_names,
)
from clustering.wrappers.proposals.types import FieldProposal, GroupProposal
from clustering.wrappers.sample.counting import CLEAR_MAJORITY, find_majority_value, take_sample
from clustering.wrappers.sample.labels import Label, find_label
from clustering.wrappers.sample.nodes import Node
from clustering.wrappers.sample.tables import has_header_row
from clustering.wrappers.sample.vocabulary import (
    RELATED_WORDS,
    build_word_set,
    get_semantic_words,
    split_words,
)

_CONTAINER_WORDS = build_word_set("content card views media index tile thumb thumbnail")
_MAX_CLASS_WORDS = 2


def name_group(
    group: GroupProposal, columns: Mapping[str, FieldProposal], taken: Collection[str]
) -> str:
    """Return a name for `group`, whose `columns` are named, that is not in `taken`."""
    if group.declared_name:
        name = slugify_label(" ".join(split_words(group.declared_name))) or "items"
        return choose_unique_name(["items" if name == "item_list_element" else name], (), taken)
    candidates = list(filter(None, _iter_candidates(group, columns)))
    if is_related_group(group):
        kinds = (name for name in candidates if name.removesuffix("s") in RECORD_WORDS)
        candidates = [f"related_{next(kinds, 'items')}"]
    return choose_unique_name(candidates, (), taken)


def is_related_group(group: GroupProposal) -> bool:
    """Return whether the heading or container of `group` calls it related or recommended."""
    if group.json_path:
        return not RELATED_WORDS.isdisjoint(split_words(group.declared_name))
    ancestors = group.rows[0].get_ancestors_or_self(4)
    words = [word for node in ancestors for word in node.name_words]
    previous = next((node.previous for node in ancestors if node.previous), None)
    heading = previous.first_string if previous and previous.text_count == 1 else ""
    return not RELATED_WORDS.isdisjoint((*words, *split_words(heading[:40])))


def find_group_heading(group: GroupProposal) -> str:
    """Return the constant heading above `group` as a name, or ""."""
    first_rows = {row.page_index: row for row in reversed(group.rows)}
    nodes = list(first_rows.values())
    label = find_label(nodes, is_collection=True)
    if not label.text and has_header_row(nodes[0]):
        tables = [row.find_closest("table", 3) or row for row in nodes]
        captions = (
            c.first_string for table in tables for c in table.children[:1] if c.tag == "caption"
        )
        caption = find_majority_value(captions)
        label = Label(caption) if caption else find_label(tables, is_collection=True)
    name = slugify_label(label.text)
    is_sentence = (label.is_explicit and name.count("_") > 1) or name.split("_")[-1] in (
        "by",
        "in",
        "on",
    )
    return "" if is_sentence else name


def _iter_candidates(group: GroupProposal, columns: Mapping[str, FieldProposal]) -> Iterator[str]:
    row = group.rows[0]
    types = {column.type for column in columns.values()}
    inner = [child for child in row.children if child.size > CLEAR_MAJORITY * row.size]
    yield _find_record_kind([row, *inner, *row.iter_ancestors()][:4])
    yield find_group_heading(group)
    if "salary" in columns or ("company" in columns and "title" in columns):
        yield "jobs"
    if "price" in types and row.tag != "tr":
        yield "products"
    if "url" in columns and columns["url"].nodes:
        yield _pluralize_record_word(find_link_section(columns["url"].nodes))
    words = (
        w for node in islice(row.iter_subtree(), 60) for w in split_words(node.get("itemprop"))
    )
    yield next(filter(None, map(_pluralize_record_word, words)), "")
    title = next((column for column in columns.values() if column.is_title), None)
    label = slugify_label(title.label) if title and title.has_explicit_label else ""
    if label not in ("title", "name", "subject"):
        yield _pluralize_record_word(label) or label
    # A one-word class names the record ("quote") more reliably than a longer one ("speaker-card").
    classes = [
        name for name in find_shared_names(take_sample(group.rows)) if len(_list_nouns(name)) == 1
    ][:1]
    yield from (
        _pluralize_word(c.lower()) for c in classes if len(split_words(c)) == 1 and c.isalpha()
    )
    is_teaser = ("date" in types or "date" in columns) and "title" in columns and row.tag != "tr"
    if is_teaser or ("author" in columns and "rich_text" in types):
        yield "posts"
    yield from (_pluralize_word(_list_nouns(name)[0]) for name in classes)
    yield "rows" if row.tag == "tr" else "items"


def _list_nouns(class_name: str) -> list[str]:
    words = [word for word in get_semantic_words(class_name) if word not in _CONTAINER_WORDS]
    return words if len(split_words(class_name)) <= _MAX_CLASS_WORDS else []


def _pluralize_word(word: str) -> str:
    return re.sub(r"(?<![aeou])y$", "ie", word).removesuffix("s") + "s"


def _find_record_kind(nodes: Sequence[Node]) -> str:
    """Return the plural of the first record word in the markup of `nodes`, or ""."""
    for node in nodes:
        names = (node.get("itemtype").rpartition("/")[2], node.get("itemprop"), node.get("id"))
        words = (word for name in (*node.classes, *names) for word in get_semantic_words(name))
        if kind := next(filter(None, map(_pluralize_record_word, words)), ""):
            return kind
    return ""


def _pluralize_record_word(word: str) -> str:
    """Return the plural of `word` if it is one of `RECORD_WORDS`, or else ""."""
    return word.removesuffix("s") + "s" if word.removesuffix("s") in RECORD_WORDS else ""
