"""Find the run that is a page's headline."""

import re
from collections.abc import Iterator, Sequence

from clustering.cleaning.page_arrays import PageArrays
from clustering.cleaning.pooling import compute_prefix_sums
from clustering.dom.layout import Block
from clustering.dom.tags import HEADING_TAGS

# Chinese and Japanese have no spaces, so there a character stands for a word.
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W\u3040-\u30ff\u3400-\u9fff]+")
_TITLE_SEPARATOR = re.compile(r" [-–—·•»:/]+ |[|_]")
_TITLE_PART_WEIGHT = 0.7  # a part of the title may be the site's name
_EXTRA_WORD_TOLERANCE = 0.2  # the fraction of a title that a headline may lack at no cost
_MIN_SIMILARITY = 0.5
_MAX_LENGTH = 250
_MAX_RUN_COUNT = 3
_AFFIX_LENGTH = 8

# A run scores up to 1 for its similarity to the page's title, plus these.
_TAG_SCORES = dict.fromkeys(HEADING_TAGS, 0.25) | {"h1": 0.75, "li": -0.2}
_AFTER_ALL_TEXT_SCORE = -0.6
_CONSTANT_SCORE = -0.9
_NOISE_SCORE = -0.15
_LINK_SCORE = -0.2
_MIN_SCORE = 0.5
_LAST_RESORT_SCORE = 0.51


def find_headline(page: PageArrays, titles: Sequence[str]) -> Block | None:
    """Return the block of `page` that is most like a headline and like its `titles`, if any."""
    runs = page.layout.runs
    rich_sums = compute_prefix_sums(page.rich_sizes * (1 - page.noise_weights))
    best_block, best_score = None, _MIN_SCORE
    for index, base_score in _iter_candidates(page, titles):
        run = runs[index]
        score = (
            base_score
            + _AFTER_ALL_TEXT_SCORE * rich_sums[index] / (rich_sums[-1] + 1)
            + _NOISE_SCORE * page.noise_weights[index]
            + _LINK_SCORE * run.link_size / run.size
        )
        if page.is_constant[index]:
            # It is the site's name, or the heading that all pages of one listing share.
            precedes_content = not page.is_constant[index : index + _MAX_RUN_COUNT + 1].all()
            is_heading = run.block.tag == "h1" and not run.link_size and precedes_content
            score = min(score, _LAST_RESORT_SCORE) if is_heading else score + _CONSTANT_SCORE
        if score > best_score:
            best_block, best_score = run.block, score
    return best_block


def _iter_candidates(page: PageArrays, titles: Sequence[str]) -> Iterator[tuple[int, float]]:
    """Yield the index of each possible headline, with its score for tag and similarity."""
    lowered = [title[: 2 * _MAX_LENGTH].lower() for title in titles]
    all_titles = " ".join(lowered)
    parts = {part for title in lowered for part in (title, *_TITLE_SEPARATOR.split(title))}
    title_words = [
        (set(_WORD.findall(part)), 1 if part in lowered else _TITLE_PART_WEIGHT) for part in parts
    ]
    for index, run in enumerate(page.layout.runs):
        text, block = run.text, run.block
        if len(text) > _MAX_LENGTH or not block.parent or block.end - block.start > _MAX_RUN_COUNT:
            continue
        score = _TAG_SCORES.get(block.tag) or _TAG_SCORES.get(block.parent.tag, 0)
        # Splitting every run into words would take longer than all the rest.
        if (
            score > 0
            or text[:_AFFIX_LENGTH].lower() in all_titles
            or text[-_AFFIX_LENGTH:].lower() in all_titles
        ):
            score += _compute_similarity(text, title_words)
            if score > _MIN_SCORE:
                yield index, score


def _compute_similarity(text: str, titles: list[tuple[set[str], float]]) -> float:
    """Return the best weighted overlap, from 0 to 1, of `text` with the word sets in `titles`."""
    words = set(_WORD.findall(text.lower()))
    best = 0.0
    for title, weight in titles:
        if shared_count := len(words & title):
            coverage = min(1, _EXTRA_WORD_TOLERANCE + shared_count / len(title))
            best = max(best, weight * coverage * shared_count / len(words))
    return best if best > _MIN_SIMILARITY else 0
