"""Learn each cluster's profile from a sample of its pages."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from heapq import nlargest
from itertools import accumulate

from clustering.cleaning.classifier import BlockClassifier
from clustering.cleaning.metadata import read_titles
from clustering.cleaning.network import Network
from clustering.cleaning.page_arrays import RICH_TEXT_SIZE
from clustering.cleaning.profiles import (
    NO_HEADLINE,
    Profile,
    find_constant_runs,
    hash_media,
    hash_run,
)
from clustering.cleaning.selection import Selection, find_main_block
from clustering.cleaning.votes import MIN_VOTING_PAGE_COUNT, count_votes
from clustering.dom.layout import Layout, build_page_layout
from clustering.dom.parser import Element, parse_page, repair_tree
from clustering.errors import PageError
from clustering.pages import Page, PageSource

# More pages give steadier fractions, and each costs as much as cleaning a lone page.
_SAMPLE_SIZE = 16
_MAX_SAMPLE_BYTES = 8 * 2**20
_MIN_SAMPLE_SIZE = 2
# Pages with the same titles and this many same longest runs are copies of one page.
_IDENTIFYING_RUN_COUNT = 3
# A text is the template's if it is on this fraction of the pages. Lower cuts common values too.
_MIN_CONSTANT_FRACTION = 0.5
# A path is stale if less than this fraction of its text is on one page only.
_MAX_STALE_UNIQUE_FRACTION = 0.3
# A page with less rich text than this is made of fields.
_MIN_RICH_TEXT_SIZE = 300
_MIN_HEADLINE_PAGE_COUNT = 3
_MIN_HEADLINE_AGREEMENT = 0.7
# A block with no noise hint is closed only if at most this fraction is unique, unlinked text.
_MAX_CLOSED_UNIQUE_FRACTION = 0.1


@dataclass(frozen=True, slots=True)
class _SampledPage:
    root: Element
    url: str
    layout: Layout
    run_hashes: list[int]


def learn_profiles(
    pages: PageSource, groups: Mapping[str, Sequence[int]]
) -> dict[str | None, Profile]:
    """Return a profile for each of the `groups` of indices, and under None one for all `pages`."""
    if len(pages.urls) < _MIN_SAMPLE_SIZE:
        return {}
    all_indices = sorted(range(len(pages.urls)), key=pages.urls.__getitem__)
    jobs = [(_sample_evenly(group), True) for group in groups.values()]
    site, *learned = pages.run(learn_profile, [(_sample_evenly(all_indices), False), *jobs])
    profiles: dict[str | None, Profile] = {None: site}
    for name, profile in zip(groups, learned, strict=True):
        # A few pages may not show all that the site repeats.
        inherited = site.constant if profile.pages < MIN_VOTING_PAGE_COUNT else frozenset()
        profiles[name] = replace(profile, constant=profile.constant | inherited)
    return profiles


def learn_profile(
    pages: Sequence[Page | str | bytes], one_template: bool = True, network: Network | None = None
) -> Profile:
    """Return what a sample of `pages` has in common. Copies of one page count once.

    Unless they are of `one_template`, only their constant texts and images are learned. `network`
    replaces the shipped classifier.
    """
    indices = _sample_evenly(range(len(pages)))
    sample = _parse_distinct_pages([Page.from_document(pages[index]) for index in indices])
    if len(sample) < _MIN_SAMPLE_SIZE:
        return Profile()
    page_counts = Counter(h for page in sample for h in {*page.run_hashes, *_hash_images(page)})
    stale = _find_stale_paths(sample, page_counts)
    profile = Profile(len(sample), _find_constants(sample, page_counts, stale), stale)
    if not one_template:
        return profile
    rich_count = sum(_has_rich_text(page, profile) for page in sample)
    return _add_votes(
        replace(profile, is_template=True, is_record=2 * rich_count <= len(sample)), sample, network
    )


def _sample_evenly(indices: Sequence[int]) -> list[int]:
    size = min(_SAMPLE_SIZE, len(indices))
    return [indices[n * len(indices) // size] for n in range(size)]


def _parse_distinct_pages(pages: Sequence[Page]) -> list[_SampledPage]:
    sample: dict[tuple[str, ...], _SampledPage] = {}
    remaining_bytes = _MAX_SAMPLE_BYTES
    for page in pages:
        if len(page.body) > remaining_bytes:
            continue
        remaining_bytes -= len(page.body)
        try:
            root = repair_tree(parse_page(page))
        except PageError:
            continue  # counted, with its reason, when it was analyzed
        layout = build_page_layout(root, ())
        if texts := [run.text for run in layout.runs]:
            identity = (*read_titles(root), *nlargest(_IDENTIFYING_RUN_COUNT, texts, key=len))
            hashes = list(map(hash_run, layout.runs))
            sample.setdefault(identity, _SampledPage(root, page.url, layout, hashes))
    return list(sample.values())


def _hash_images(page: _SampledPage) -> Iterator[int]:
    blocks = page.layout.iter_outermost(page.layout.blocks[0], lambda b: b.start == b.end)
    return (hash_media(block) for block in blocks if block.media_count)


def _find_stale_paths(sample: list[_SampledPage], page_counts: Counter[int]) -> frozenset[int]:
    surpluses: defaultdict[int, float] = defaultdict(float)
    for page in sample:
        for run, run_hash in zip(page.layout.runs, page.run_hashes, strict=True):
            is_unique = page_counts[run_hash] == 1
            surpluses[run.block.path] += run.size * (is_unique - _MAX_STALE_UNIQUE_FRACTION)
    return frozenset(path for path, surplus in surpluses.items() if surplus < 0)


def _find_constants(
    sample: list[_SampledPage], page_counts: Counter[int], stale: frozenset[int]
) -> frozenset[int]:
    min_count = max(_MIN_SAMPLE_SIZE, _MIN_CONSTANT_FRACTION * len(sample))
    constants = {text_hash for text_hash, count in page_counts.items() if count >= min_count}
    # A list of latest news changes from day to day, so fewer pages share each of its links.
    constants.update(
        run_hash
        for page in sample
        for run, run_hash in zip(page.layout.runs, page.run_hashes, strict=True)
        if run.link_size and page_counts[run_hash] > 1 and run.block.path in stale
    )
    return frozenset(constants)


def _has_rich_text(page: _SampledPage, profile: Profile) -> bool:
    pairs = zip(page.layout.runs, page.run_hashes, strict=True)
    sizes = (run.size - run.link_size for run, h in pairs if h not in profile.constant)
    return sum(size for size in sizes if size > RICH_TEXT_SIZE) >= _MIN_RICH_TEXT_SIZE


def _add_votes(profile: Profile, sample: list[_SampledPage], network: Network | None) -> Profile:
    """Return `profile` with what the classifier finds on nearly all pages of `sample`."""
    classifier = BlockClassifier(profile, network=network)
    contents, bodies, product_count = [], [], 0
    for page in sample:
        is_constant = find_constant_runs(page.layout, profile)
        description = classifier.describe_page(page.layout, page.root, page.url, is_constant)
        product_count += description.genre == "product"
        is_content, is_body = classifier.classify_runs(description, ["content", "body"])
        contents.append((Selection(page.layout, is_content, description.headline), is_constant))
        bodies.append((Selection(page.layout, is_body), is_constant))
    profile = replace(profile, is_product=2 * product_count > len(sample))
    headlines = (selection.headline for selection, _ in contents)
    path, count = Counter(b.path if b else NO_HEADLINE for b in headlines).most_common(1)[0]
    if count >= max(_MIN_HEADLINE_PAGE_COUNT, _MIN_HEADLINE_AGREEMENT * len(sample)):
        profile = replace(profile, headline=path)
    if len(sample) < MIN_VOTING_PAGE_COUNT:
        return profile
    return replace(
        profile,
        closed_paths=_find_closed_paths(contents, bodies),
        content_votes=count_votes(contents),
        body_votes=count_votes(bodies),
    )


def _find_closed_paths(*results: list[tuple[Selection, list[bool]]]) -> frozenset[int]:
    """Return the paths that are noise on every page, and that no page's content could be in."""
    noise_counts: Counter[int] = Counter()
    open_paths: set[int] = set()
    for (content, is_constant), (body, _) in zip(*results, strict=True):
        layout = content.layout
        is_kept = [a or b for a, b in zip(content.is_kept, body.is_kept, strict=True)]
        main = find_main_block(layout, is_kept)
        pairs = zip(layout.runs, is_constant, strict=True)
        unique_sums = list(
            accumulate((0 if c else r.size - r.link_size for r, c in pairs), initial=0)
        )
        size_sums = list(accumulate((run.size for run in layout.runs), initial=0))
        kept_sums = list(accumulate(is_kept, initial=0))
        noise_paths: set[int] = set()
        for block in layout.blocks:
            size, unique_size, kept_count = (
                sums[block.end] - sums[block.start] for sums in (size_sums, unique_sums, kept_sums)
            )
            # Inside the content, the next page may well have text of its own at any path.
            is_outside = main is not None and not main.contains(block)
            is_repeated = is_outside and unique_size < _MAX_CLOSED_UNIQUE_FRACTION * size
            is_noise = size and not kept_count and (block.markup.hint or is_repeated)
            (noise_paths if is_noise else open_paths).add(block.path)
        noise_counts.update(noise_paths)
    return (
        frozenset(p for p, count in noise_counts.items() if count >= MIN_VOTING_PAGE_COUNT)
        - open_paths
    )
