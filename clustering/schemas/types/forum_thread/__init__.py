"""A page of a forum thread, with its posts."""

import re
from collections import Counter
from collections.abc import Iterator

from clustering.schemas.definitions import DerivedAttribute, ItemSample, ItemType
from clustering.schemas.page import HEADING_TAGS, IndexedPage, Node
from clustering.schemas.selectors import generalize_nodes
from clustering.schemas.types.article.headlines import find_title_segment_nodes
from clustering.schemas.types.forum_thread.detection import compute_thread_features
from clustering.schemas.types.forum_thread.posts import propose_post_sources
from clustering.wrappers.item_mapping import Source

SCHEMA_TYPES = ("DiscussionForumPosting", "QAPage", "Question", "SocialMediaPosting")

_MIN_HEADING_SIMILARITY = 0.5
# How forum software writes a thread's number in its URL. A mirror may have escaped the query.
_THREAD_ID_PATTERNS = (
    r"(?:[?&;]|%3F)(?:t|tid|topic|topic_?id|thread|thread_?id|showtopic)=(\d+)",
    r"/(?:threads?|topics?|t|d|questions|discussions?|node|showthread\.php)[/-](\d+)(?:[-/.?]|$)",
    r"/(?:threads?|topics?|t)/[^/?]+[./](\d+)(?:[/?]|$)",
    r"[-/]t(\d+)(?:[-/.]|$)",
)


def _find_topic(page: IndexedPage, constant_texts: set[str]) -> Node | None:
    """Return the heading that repeats `<title>`, or else any element that shows a part of it."""
    nodes = [page.title, *find_title_segment_nodes(page)]
    similarity = page.compute_title_similarity(page.get_text(page.title))
    if page.title.tag not in HEADING_TAGS or similarity < _MIN_HEADING_SIMILARITY:
        nodes.append(nodes.pop(0))
    return next((n for n in nodes if n.parent and page.get_text(n) not in constant_texts), None)


def _propose_topic_sources(sample: ItemSample) -> Iterator[Source]:
    pages = sample.pages
    title_count = len({page.document.root.findtext(".//title") for page in pages})
    counts = Counter(text for page in pages for text in {run.text for run in page.runs})
    constant_texts = {text for text, count in counts.items() if count == len(pages)}
    # The pages of one thread share its topic, and differ only in a page number.
    nodes = [
        (_find_topic(page, constant_texts) if title_count > 1 else None) or _find_topic(page, set())
        for page in pages
    ]
    yield from (Source(xpath=xpath) for xpath in generalize_nodes(pages, nodes))
    yield Source(xpath="//title")


def _propose_thread_id_sources(_: ItemSample) -> Iterator[Source]:
    yield from (Source("url", pattern=pattern) for pattern in _THREAD_ID_PATTERNS)


FORUM_THREAD = ItemType(
    name="forum_thread",
    schema_types=SCHEMA_TYPES,
    name_pattern=re.compile(
        r" (?:threads?|topic|viewtopic|showthread|forums?|discussion|questions?|postbit|"
        r"reply|message|signature) "
    ),
    label_pattern=re.compile(
        r"re: |quote|reply|posts:|joined|member|#\d+$|zitat|beiträge|antworten|messages:|"
        r"inscrit|mensajes|registrado|сообщени|цитата|ответить|回复|返信"
    ),
    compute_features=compute_thread_features,
    attributes=(
        DerivedAttribute("topic.name", "text", _propose_topic_sources, is_core=True),
        DerivedAttribute("threadId", "identifier", _propose_thread_id_sources),
        DerivedAttribute("posts", "posts", propose_post_sources, is_core=True, required=True),
    ),
)
