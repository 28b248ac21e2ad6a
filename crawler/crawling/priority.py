"""The order of a crawl: next is a URL whose template probably has too few sample pages.

A URL belongs to several *groups*: one for each of its features, and two for each context that links
to it. A group's score has two terms. Exploration favors groups that could hold a template and have
had few requests. Follow-up favors the small groups of a page that has no similar pages yet.
"""

import heapq
import random
from collections import Counter, deque
from collections.abc import Hashable
from dataclasses import dataclass, field
from itertools import count

from crawler.crawling.entries import FrontierEntry
from crawler.crawling.url_features import compute_url_features

# How well a difference in each kind of group predicts a different template.
_GROUP_WEIGHTS = {
    "shape": 1.4,
    "depth": 1.6,
    "name": 2.5,
    "first_word": 0.3,
    "last_word": 0.1,
    "form": 1.0,
    "word_count": 0.15,
    "section": 0.3,
    "subsection": 0.3,
    "parameter": 1.7,
    "context": 1.5,
    "context_and_shape": 0.4,
}
# A kind's weight decays whenever the number of its groups that held a known template doubles, so
# that hundreds of sibling directories do not use up the page limit.
_WEIGHT_DECAY, _FIRST_DECAY_MISS_COUNT = 0.4, 4
_MAX_GROUPS_PER_URL = 20
# A smaller group is unlikely to hold a whole template, and one below the minimum is not ranked.
_FULL_GROUP_SIZE = 10
_MIN_GROUP_SIZE = 3
# Above that size, a larger group is only slightly more likely to hide another template.
_SIZE_EXPONENT = 0.1
# Both terms fall with this power of a group's requests. Lower stays longer with one group.
_REQUEST_EXPONENT = 1.4
# A dead URL uses none of the page limit, but it does use the site's time.
_DEAD_URL_COST = 0.3
# A cluster needs this many pages. A full group that has fewer gets this factor for each.
_MIN_SAMPLE_SIZE = 3
_INCOMPLETE_SAMPLE_FACTOR = 1.4
# The weight of follow-up, and the group size at which it starts to fall.
_FOLLOW_UP_WEIGHT = 2.5
_FOLLOW_UP_GROUP_SIZE = 30
# The best of this many members of the top group is taken.
_CANDIDATE_COUNT = 4
_FOLLOW_UP_CANDIDATE_COUNT = 12
# One page in so many is drawn from all URLs. That reaches templates that no group sets apart and,
# once the rare templates have been searched for, gives large templates large samples.
_EARLY_DRAW_INTERVAL, _FIRST_DRAW_PAGE_COUNT = 6, 20
_LATE_DRAW_INTERVAL, _LATE_PAGE_COUNT = 2, 200

# Two pages with this Jaccard similarity of structure count as samples of one template. Higher takes
# optional blocks for templates; lower misses templates that share most of their markup.
_MIN_SAMPLE_SIMILARITY = 0.82
# For `--until-stable`, only a page below this similarity shows a new template.
_MIN_STABLE_SIMILARITY = 0.7
# Each new page is compared with this many earlier ones, as bit sets of this length.
_MAX_REFERENCE_PAGES = 400
_MAX_STRUCTURE_BITS = 2**14


@dataclass(slots=True, eq=False)
class _ReferencePage:
    bits: int
    similar_count: int

    @property
    def needs_samples(self) -> bool:
        return self.similar_count + 1 < _MIN_SAMPLE_SIZE


class TemplateSketch:
    """An approximate running clustering, which is enough to order a crawl and to end it."""

    def __init__(self) -> None:
        self.stable_page_count = 0  # since the last page that showed a new template
        self._bit_indices: dict[int, int] = {}
        self._pages: deque[_ReferencePage] = deque(maxlen=_MAX_REFERENCE_PAGES)

    def add_page(self, structure: frozenset[int]) -> tuple[_ReferencePage, list[_ReferencePage]]:
        """Return the page of `structure`, and the earlier pages that are similar to it."""
        bits, indices = 0, self._bit_indices
        for step in structure:
            bits |= 1 << indices.setdefault(step, len(indices) % _MAX_STRUCTURE_BITS)
        similarities = {
            page: (bits & page.bits).bit_count() / ((bits | page.bits).bit_count() or 1)
            for page in self._pages
        }
        match_count = sum(value >= _MIN_STABLE_SIMILARITY for value in similarities.values())
        is_known = match_count + 1 >= _MIN_SAMPLE_SIZE
        self.stable_page_count = self.stable_page_count + 1 if is_known else 0
        similar_pages = [p for p, value in similarities.items() if value >= _MIN_SAMPLE_SIMILARITY]
        for similar_page in similar_pages:
            similar_page.similar_count += 1
        page = _ReferencePage(bits, len(similar_pages))
        if len(similar_pages) < _MIN_SAMPLE_SIZE:
            self._pages.append(page)
        return page, similar_pages


@dataclass(slots=True, eq=False)
class _Group:
    kind: str
    entries: list[FrontierEntry] = field(default_factory=list)  # some may have been dequeued
    size: int = 0
    listed_count: int = 0  # of the members that a sitemap lists
    page_count: int = 0  # including requests in flight
    dead_count: int = 0
    novel_count: int = 0  # of the pages that need more samples
    score: float = 0.0
    heap_version: int = -1  # identifies its current item in the heap

    def compute_score(self, weight: float, live_fraction: float) -> float:
        """Return the score, given its kind's `weight` and the `live_fraction` of unlisted URLs."""
        size = self.listed_count + (self.size - self.listed_count) * live_fraction
        exploration = weight * min(size / _FULL_GROUP_SIZE, 1) * (1 + size) ** _SIZE_EXPONENT
        if 0 < self.page_count < _MIN_SAMPLE_SIZE and size >= _FULL_GROUP_SIZE:
            exploration *= _INCOMPLETE_SAMPLE_FACTOR**self.page_count
        follow_up = 0.0
        if self.novel_count and size > self.page_count:
            missing_count = _MIN_SAMPLE_SIZE - 1
            follow_up = _FOLLOW_UP_WEIGHT * min(self.novel_count, missing_count)
            follow_up *= min((size - self.page_count) / missing_count, 1)
            follow_up /= (1 + size / _FOLLOW_UP_GROUP_SIZE) ** 0.5
        cost = 1 + self.page_count + _DEAD_URL_COST * self.dead_count
        return float((exploration + follow_up) / cost**_REQUEST_EXPONENT)


@dataclass(slots=True)
class _Membership:
    shape: str
    is_listed: bool
    groups: list[_Group] = field(default_factory=list)
    is_counted: bool = False  # in its groups' `page_count`
    is_dead: bool = False
    explored_kind: str = ""  # of the unsampled group that it was drawn from
    page: _ReferencePage | None = None


class LinkQueue:
    """The links that a crawl has yet to request. `pop` may return one that is dequeued already."""

    def __init__(self, seed: int = 0) -> None:
        self.is_prioritized = True
        self.sketch = TemplateSketch()
        self._entries: list[FrontierEntry] = []
        self._fifo: deque[FrontierEntry] = deque()
        self._groups: dict[Hashable, _Group] = {}
        self._memberships: dict[FrontierEntry, _Membership] = {}
        self._novel_pages: dict[_ReferencePage, _Membership] = {}
        self._changed_groups: dict[_Group, None] = {}
        self._heap: list[tuple[float, int, _Group]] = []
        self._heap_versions = count()
        self._weights = dict(_GROUP_WEIGHTS)
        self._miss_counts = Counter[str]()  # by kind
        self._random = random.Random(seed)
        self._page_count = self._page_count_at_draw = 0
        self._unlisted_result_count = self._unlisted_page_count = 1

    def add(self, entry: FrontierEntry, link_context: int) -> None:
        """Queue `entry`. A `link_context` of 0 means that a sitemap lists it."""
        if not self.is_prioritized:
            self._fifo.append(entry)
            return
        self._entries.append(entry)
        if membership := self._memberships.get(entry):
            for group in membership.groups:
                group.entries.append(entry)
                self._changed_groups[group] = None
        else:
            self._add_membership(entry, is_listed=not link_context)
        self.add_context(entry, link_context)

    def add_context(self, entry: FrontierEntry, link_context: int) -> None:
        """Record a link to `entry`, which may have been requested already."""
        membership = self._memberships.get(entry)
        if link_context and membership and len(membership.groups) < _MAX_GROUPS_PER_URL:
            self._join_group(entry, membership, "context", link_context)
            value = link_context, membership.shape
            self._join_group(entry, membership, "context_and_shape", value)

    def disable_priority(self) -> None:
        """Switch to the order of discovery, which costs nothing to maintain."""
        if self.is_prioritized:
            self.is_prioritized, self._fifo = False, deque(self._entries)
            self._entries, self._heap, self._changed_groups = [], [], {}
            self._groups, self._memberships, self._novel_pages = {}, {}, {}
            self.sketch.stable_page_count = 0

    def pop(self) -> FrontierEntry | None:
        if not self.is_prioritized:
            return self._fifo.popleft() if self._fifo else None
        entry = (
            self._draw_from_all() if self._is_uniform_draw_due() else self._draw_from_top_group()
        )
        if entry := entry or self._draw_entry(self._entries):
            self._count_request(self._memberships[entry])
        return entry

    def record_result(self, entry: FrontierEntry, structure: frozenset[int] | None) -> None:
        """Record the `structure` of the page of `entry`, or None if it gave no page."""
        if not self.is_prioritized or (structure is None and entry not in self._memberships):
            return
        membership = self._memberships.get(entry) or self._add_membership(entry, is_listed=True)
        if membership.is_dead or membership.page:
            return
        self._count_request(membership)
        if not membership.is_listed:
            self._record_unlisted_result(is_page=structure is not None)
        if structure is None:
            membership.is_dead = True
            for group in self._mark_changed(membership):
                group.page_count -= 1
                group.dead_count += 1
        else:
            self._record_page(membership, structure)

    def _record_page(self, membership: _Membership, structure: frozenset[int]) -> None:
        self._page_count += 1
        membership.page, similar_pages = self.sketch.add_page(structure)
        if membership.page.needs_samples:
            self._novel_pages[membership.page] = membership
            for group in self._mark_changed(membership):
                group.novel_count += 1
        elif membership.explored_kind:
            self._record_miss(membership.explored_kind)
        for page in similar_pages:
            if not page.needs_samples and page in self._novel_pages:
                for group in self._mark_changed(self._novel_pages.pop(page)):
                    group.novel_count -= 1

    def _record_miss(self, kind: str) -> None:
        """Record that a new group of `kind` held a known template, as its siblings may too."""
        self._miss_counts[kind] += 1
        miss_count = self._miss_counts[kind]
        if miss_count >= _FIRST_DECAY_MISS_COUNT and miss_count.bit_count() == 1:
            self._weights[kind] *= _WEIGHT_DECAY
            self._changed_groups = dict.fromkeys(self._groups.values())

    def _record_unlisted_result(self, is_page: bool) -> None:
        self._unlisted_result_count += 1
        self._unlisted_page_count += is_page
        # The live fraction affects every score, so all are refreshed whenever the evidence doubles.
        if self._unlisted_result_count.bit_count() == 1:
            self._changed_groups = dict.fromkeys(self._groups.values())

    def _add_membership(self, entry: FrontierEntry, is_listed: bool) -> _Membership:
        features = compute_url_features(entry.url)
        membership = self._memberships[entry] = _Membership(features[0][1], is_listed)
        for kind, value in features:
            self._join_group(entry, membership, kind, value)
        return membership

    def _join_group(
        self, entry: FrontierEntry, membership: _Membership, kind: str, value: Hashable
    ) -> None:
        group = self._groups.get((kind, value))
        if group is None:
            group = self._groups[kind, value] = _Group(kind)
        elif group in membership.groups:
            return
        membership.groups.append(group)
        group.size += 1
        group.listed_count += membership.is_listed
        if not membership.is_counted:
            group.entries.append(entry)
        elif membership.is_dead:
            group.dead_count += 1
        else:
            group.page_count += 1
            group.novel_count += membership.page in self._novel_pages
        if group.size >= _MIN_GROUP_SIZE:
            self._changed_groups[group] = None

    def _mark_changed(self, membership: _Membership) -> list[_Group]:
        self._changed_groups.update(dict.fromkeys(membership.groups))
        return membership.groups

    def _count_request(self, membership: _Membership) -> None:
        if not membership.is_counted:
            membership.is_counted = True
            for group in self._mark_changed(membership):
                group.page_count += 1

    def _is_uniform_draw_due(self) -> bool:
        is_late = self._page_count >= _LATE_PAGE_COUNT
        interval = _LATE_DRAW_INTERVAL if is_late else _EARLY_DRAW_INTERVAL
        if self._page_count < max(_FIRST_DRAW_PAGE_COUNT, self._page_count_at_draw + interval):
            return False
        self._page_count_at_draw = self._page_count
        return True

    def _draw_from_all(self) -> FrontierEntry | None:
        """Return a random entry: early in a crawl, one that few groups could lead to."""

        def get_sort_key(entry: FrontierEntry) -> tuple[bool, int]:
            membership = self._memberships[entry]
            return not membership.is_listed, len(membership.groups)

        draw_count = 1 if self._page_count >= _LATE_PAGE_COUNT else _CANDIDATE_COUNT
        candidates = (self._draw_entry(self._entries) for _ in range(draw_count))
        return min(filter(None, candidates), key=get_sort_key, default=None)

    def _draw_from_top_group(self) -> FrontierEntry | None:
        live_fraction = self._unlisted_page_count / self._unlisted_result_count
        for group in self._changed_groups:
            if group.entries and group.size >= _MIN_GROUP_SIZE:
                group.score = group.compute_score(self._weights[group.kind], live_fraction)
                group.heap_version = next(self._heap_versions)
                heapq.heappush(self._heap, (-group.score, group.heap_version, group))
        self._changed_groups.clear()

        def compute_entry_score(entry: FrontierEntry) -> float:
            membership = self._memberships[entry]
            # A URL in few groups has few other chances to be drawn.
            score = sum(group.score for group in membership.groups) / len(membership.groups) ** 2
            return score if membership.is_listed else score * live_fraction

        while self._heap:
            _, version, group = heapq.heappop(self._heap)
            if version == group.heap_version and self._draw_entry(group.entries):
                self._changed_groups[group] = None
                draw_count = _FOLLOW_UP_CANDIDATE_COUNT if group.novel_count else _CANDIDATE_COUNT
                candidates = (self._draw_entry(group.entries) for _ in range(draw_count))
                entry = max(filter(None, candidates), key=compute_entry_score)
                self._memberships[entry].explored_kind = "" if group.page_count else group.kind
                return entry
        return None

    def _draw_entry(self, entries: list[FrontierEntry]) -> FrontierEntry | None:
        """Return a random queued one of `entries`, removing the dequeued ones that it meets."""
        while entries:
            index = self._random.randrange(len(entries))
            if not entries[index].is_dequeued:
                return entries[index]
            entries[index] = entries[-1]
            entries.pop()
        return None
