"""Labels that hold for a whole template, so that most of its pages need no classifier."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import accumulate, compress

from clustering.cleaning.metadata import read_titles
from clustering.cleaning.page_arrays import MAX_LABEL_SIZE
from clustering.cleaning.profiles import NO_HEADLINE, Profile, Votes, compute_vote_key, is_link_run
from clustering.cleaning.selection import Selection
from clustering.dom.layout import Block, Layout, Run

# Fewer sampled pages than this show too little of how a template varies.
MIN_VOTING_PAGE_COUNT = 8
_MIN_AGREEMENT = 0.9
_MIN_CONTENT_PAGE_COUNT = 2
# A block is content throughout if it has at most this many cut unique runs for each kept one.
_MAX_CUT_FRACTION = 0.03
# A majority decides on short runs. Longer ones need `_MIN_AGREEMENT`, and are never voted out.
_MAX_FIELD_SIZE = 200


def count_votes(pages: Sequence[tuple[Selection, Sequence[bool]]]) -> Votes:
    """Return the labels on which `pages` agree. Each is a selection, with its constant flags."""
    run_counts: Counter[int] = Counter()
    kept_counts: Counter[int] = Counter()
    long_keys: set[int] = set()
    for selection, is_constant in pages:
        runs = selection.layout.runs
        keys = list(map(compute_vote_key, runs, is_constant))
        run_counts.update(keys)
        kept_counts.update(compress(keys, selection.is_kept))
        long_keys.update(compress(keys, map(_is_long, runs)))
    labels = {
        key: 2 * kept_counts[key] >= count
        for key, count in run_counts.items()
        if key not in long_keys
        or max(kept_counts[key], count - kept_counts[key]) >= _MIN_AGREEMENT * count
    }
    return Votes(labels, _find_content_paths(pages))


def _find_content_paths(pages: Sequence[tuple[Selection, Sequence[bool]]]) -> frozenset[int]:
    page_counts: Counter[int] = Counter()
    surpluses: defaultdict[int, float] = defaultdict(float)
    for selection, is_constant in pages:
        gains = (
            _MAX_CUT_FRACTION if kept else 0 if constant else -1
            for kept, constant in zip(selection.is_kept, is_constant, strict=True)
        )
        gain_sums = list(accumulate(gains, initial=0))
        kept_sums = list(accumulate(selection.is_kept, initial=0))
        blocks = selection.layout.blocks
        for block in blocks:
            surpluses[block.path] += gain_sums[block.end] - gain_sums[block.start]
        page_counts.update({b.path for b in blocks if kept_sums[b.end] > kept_sums[b.start] + 1})
    return frozenset(
        path
        for path, count in page_counts.items()
        if count >= _MIN_CONTENT_PAGE_COUNT and surpluses[path] > 0
    )


def look_up_votes(layout: Layout, is_constant: Sequence[bool], votes: Votes) -> list[bool | None]:
    """Return the label that `votes` has for each run of `layout`, or None where it has none."""
    if not votes.labels:
        return [None]
    labels = list(map(votes.labels.get, map(compute_vote_key, layout.runs, is_constant)))
    for index, label in enumerate(labels):
        if label is None:
            labels[index] = _infer_label(
                layout.runs[index], is_constant[index], votes, index > 0 and labels[index - 1]
            )
        elif not label and not is_constant[index] and _is_long(layout.runs[index]):
            labels[index] = None
    return labels


def _is_long(run: Run) -> bool:
    return run.size - run.link_size > _MAX_FIELD_SIZE


def _infer_label(
    run: Run, is_constant: bool, votes: Votes, previous_label: bool | None
) -> bool | None:
    """Return the label of a `run` whose key has no vote, or None if the votes cannot tell."""
    if is_constant:
        return votes.labels.get(compute_vote_key(run, False), False) and not _is_long(run)
    if _is_inside_content(run, votes):
        return True
    is_amid_noise = previous_label is False and (is_link_run(run) or run.size <= MAX_LABEL_SIZE)
    return False if is_amid_noise else None


def _is_inside_content(run: Run, votes: Votes) -> bool:
    for block in run.block.iter_ancestors_or_self():
        if block.path in votes.content_paths:
            return True
        if block.markup.hint or block.markup.is_hidden or block.control_count:
            break
    return False


def find_voted_headline(layout: Layout, profile: Profile) -> Block | None:
    """Return the block at the headline path of `profile`; of several, the one in the page's title.

    The result is the root block if the template has no headline.
    """
    if profile.headline is None or profile.headline == NO_HEADLINE:
        return None if profile.headline is None else layout.blocks[0]
    blocks = {run.block for run in layout.runs if run.block.path == profile.headline}
    if len(blocks) > 1:
        titles = " ".join(read_titles(layout.blocks[0].element.getroottree().getroot()))
        blocks = {block for block in blocks if layout.runs[block.start].text in titles}
    return blocks.pop() if len(blocks) == 1 else None
