"""What new block marks would do to a template's pages, and the marks that are stored."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain

from clustering.cleaning import Cleaner, Mark
from clustering.decisions import MarkBlock
from clustering.dom.parser import parse_page, repair_tree
from clustering.errors import PageError
from clustering.pages import Page
from crawler.job import SiteResult
from crawler.report.sampling import shuffle_pages
from crawler.services.decisions.history import DecisionEntry, list_decisions

_SAMPLE_SIZE = 30  # each page is cleaned twice while the user waits
_EXAMPLE_COUNT = 3
# A page counts as emptied if at most this fraction of its text is left, besides its title.
_MAX_EMPTIED_FRACTION = 0.1


@dataclass(frozen=True)
class PageEffect:
    url: str
    removed_text: str
    added_text: str
    old_length: int
    new_length: int
    is_emptied: bool

    @property
    def is_changed(self) -> bool:
        return bool(self.removed_text or self.added_text)


@dataclass(frozen=True)
class MarkEffect:
    page: PageEffect  # on the page where the marks were made
    others: Sequence[PageEffect]  # on a sample of the other pages
    other_page_count: int

    @property
    def changed_count(self) -> int:
        return sum(effect.is_changed for effect in self.others)

    @property
    def emptied_count(self) -> int:
        return sum(effect.is_emptied for effect in self.others)

    @property
    def empties_pages(self) -> bool:
        return self.page.is_emptied or bool(self.emptied_count)

    @property
    def examples(self) -> list[PageEffect]:
        """A few of the changed pages, those that lose the most first."""
        changed = (effect for effect in self.others if effect.is_changed)
        return sorted(changed, key=lambda e: e.new_length / (e.old_length or 1))[:_EXAMPLE_COUNT]


def measure_marks(
    marks: Mapping[str, Mark], page: Page, result: SiteResult | None, cluster_id: str | None
) -> MarkEffect:
    """Return the effect of `marks` on `page` and on the cluster's pages; for None, the site's."""
    if result is None:
        return MarkEffect(_compare_page(page, Cleaner(), marks), (), 0)
    members = result.get_page_indices(cluster_id) if cluster_id else range(len(result.rows))
    indices = shuffle_pages(result, [i for i in members if result.rows[i].url != page.url])
    jobs = [
        ([index], (result.build_cleaner(result.placements[index].cluster), marks))
        for index in indices[:_SAMPLE_SIZE]
    ]
    others = list(chain.from_iterable(result.open_pages().run(_compare_pages, jobs)))
    return MarkEffect(
        _compare_page(page, result.build_cleaner(cluster_id), marks), others, len(indices)
    )


def list_active_marks(result: SiteResult, cluster_id: str | None) -> list[DecisionEntry]:
    """Return the marks that apply to the pages of `cluster_id`, the latest first."""

    def is_applied(decision: object) -> bool:
        copies = (
            result.stored_analysis.route_decisions([decision])
            if isinstance(decision, MarkBlock)
            else []
        )
        return any(isinstance(c, MarkBlock) and c.cluster in (None, cluster_id) for c in copies)

    return [e for e in list_decisions(result)[::-1] if not e.undone and is_applied(e.decision)]


def _compare_pages(
    pages: list[Page], arguments: tuple[Cleaner, Mapping[str, Mark]]
) -> list[PageEffect]:
    with suppress(PageError):
        return [_compare_page(page, *arguments) for page in pages]
    return []


def _compare_page(page: Page, cleaner: Cleaner, marks: Mapping[str, Mark]) -> PageEffect:
    root = repair_tree(parse_page(page))
    old = cleaner.clean_tree(root, page.url)
    new = replace(cleaner, marks={**cleaner.marks, **marks}).clean_tree(root, page.url)
    old_lines, new_lines = Counter(old.text.splitlines()), Counter(new.text.splitlines())
    old_body, new_body = (text.replace(old.title, "", 1).strip() for text in (old.text, new.text))
    removed_text = " ".join(old_lines - new_lines).strip()
    return PageEffect(
        page.url,
        removed_text,
        " ".join(new_lines - old_lines).strip(),
        len(old.text),
        len(new.text),
        bool(removed_text) and len(new_body) <= _MAX_EMPTIED_FRACTION * len(old_body),
    )
