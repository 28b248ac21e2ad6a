"""Score the posts of forum threads against the corpus: `python -m evaluation.posts`."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from clustering.dom.parser import parse_page
from clustering.pages import Page
from clustering.runtime.document import Document
from clustering.runtime.items import extract_standard_item
from clustering.schemas.induction import SAMPLE_SIZE, induce_cluster_mapping
from clustering.schemas.scoring import compute_value_key
from clustering.schemas.types.forum_thread import FORUM_THREAD
from clustering.wrappers.model import to_spec
from evaluation.cleaning.overlap import compute_overlap
from evaluation.corpus import PageSet, list_page_sets
from evaluation.training.items.pages import find_page_set, read_sample, remove_structured_data

_MIN_WORD_F1 = 0.8


def _extract_posts(pages: Sequence[Page]) -> list[list[dict[str, Any]]]:
    """Return the posts of each of `pages`, which are taken as one cluster of threads."""
    sample = pages[:: max(1, len(pages) // SAMPLE_SIZE)]
    mapping = to_spec(induce_cluster_mapping(FORUM_THREAD, sample, None))
    items = (extract_standard_item(mapping, Document(parse_page(p), p.url)) for p in pages)
    return [item["posts"] if item else [] for item in items]


def _has_author(post: Mapping[str, Any], name: str) -> bool:
    return compute_value_key(post.get("author")) == compute_value_key(name)


def _is_same_text(actual: str, expected: str) -> bool:
    return actual == expected or compute_overlap(actual, expected).f1 >= _MIN_WORD_F1


def score_forum(page_set: PageSet, is_visible_only: bool) -> tuple[float, float]:
    """Return the F1 of posts that match by text, and of those that also have the right author."""
    gold, counts = page_set.gold(), Counter[str]()
    pages = [page for page in page_set.pages() if "posts" in gold.get(page.url, {})]
    pages = list(map(remove_structured_data, pages)) if is_visible_only else pages
    for page, posts in zip(pages, _extract_posts(pages), strict=True):
        counts["total"] += len(posts) + len(gold[page.url]["posts"])
        for expected in gold[page.url]["posts"]:
            matches = (
                post for post in posts if _is_same_text(post.get("text", ""), expected["text"])
            )
            if (post := next(matches, None)) is not None:
                posts.remove(post)
                counts.update(text=1, author=_has_author(post, expected["author"]))
    return 2 * counts["text"] / counts["total"], 2 * counts["author"] / counts["total"]


def print_scores() -> None:
    """Print each forum's scores, and how many lone threads have the right opening author."""
    for page_set in list_page_sets("posts"):
        for is_visible_only in (False, True):
            text_f1, author_f1 = score_forum(page_set, is_visible_only)
            variant = "visible" if is_visible_only else "all"
            print(f"{page_set.name:22}{variant:9}text {text_f1:.3f}  author {author_f1:.3f}")
    outcomes = [
        any(_has_author(post, gold["author"]) for post in _extract_posts([page])[0][:1])
        for page, gold in read_sample(find_page_set("training", "wcxb"))
        if gold["page_type"] == "forum" and gold["author"]
    ]
    print(f"wcxb: the opening post's author on {sum(outcomes)} of {len(outcomes)} lone pages")


if __name__ == "__main__":
    print_scores()
