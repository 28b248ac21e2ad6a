"""The values that the Jinja templates show for a site, each computed on first use."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, groupby

from clustering.cleaning import PAPER_NORMS, Norm
from clustering.pages import PageSource
from clustering.results import Placement
from crawler.items import SkippedUrl
from crawler.job import SiteResult
from crawler.report.composition import ClusterEntry, Composition, build_composition
from crawler.report.coverage import Coverage, estimate_crawl_coverage
from crawler.report.dendrogram import Dendrogram, build_dendrogram
from crawler.report.differences import Difference, find_difference, read_block_names
from crawler.report.gauges import Gauge, build_gauges
from crawler.report.item_summary import ItemSummary, summarize_items
from crawler.report.link_graph import Link, LinkMap, aggregate_links, build_link_map
from crawler.report.preview import SUMMARY_LIMITS, Preview, PreviewLimits
from crawler.report.sample_tables import SampleTable, build_sample_table, order_columns
from crawler.report.sampling import ClusterSample, build_previews, read_samples
from crawler.report.search import build_search_index
from crawler.store.keys import compute_lookup_key
from crawler.store.reading import PageRow, read_skipped_urls
from crawler.system.console import Progress
from crawler.system.workers import Workers

# Clusters whose pages are read. The views of more would not fit in a report.
MAX_SAMPLED_CLUSTER_COUNT = 200
_MAX_UNCLUSTERED_COUNT = 300
_MAX_COMPARED_PAGE_COUNT = 60  # of those in no cluster, as each costs a parse


@dataclass(frozen=True)
class SiteViews:
    result: SiteResult
    workers: Workers | None = None
    progress: Progress | None = None
    # From earlier views of the same pages and clusters. Each is valid until its wrapper changes.
    known_samples: Mapping[str, ClusterSample] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.result.site.name

    @cached_property
    def composition(self) -> Composition:
        analysis = self.result.analysis
        return build_composition(len(self.result.rows), analysis.clusters, analysis.wrappers)

    @cached_property
    def capture_dates(self) -> tuple[str, ...]:
        """The first and the last day of the captures, or the one day, or none."""
        days = {row.captured_at[:10] for row in self.result.rows} - {""}
        return tuple(sorted({min(days), max(days)})) if days else ()

    @cached_property
    def crawl(self) -> Coverage | None:
        return estimate_crawl_coverage(self.result)

    @cached_property
    def dendrogram(self) -> Dendrogram:
        return build_dendrogram(self.result.analysis.outline)

    @cached_property
    def samples(self) -> dict[str, ClusterSample]:
        entries = list(self.composition.entries.values())[:MAX_SAMPLED_CLUSTER_COUNT]
        known = {
            entry.cluster.id: sample
            for entry in entries
            if (sample := self.known_samples.get(entry.cluster.id))
            and sample.wrapper == entry.wrapper
        }
        unread = [entry for entry in entries if entry.cluster.id not in known]
        return known | read_samples(self.result, unread, self._pages)

    @cached_property
    def item_summaries(self) -> list[ItemSummary]:
        return summarize_items(self.composition.entries.values(), self.samples)

    def build_sample_tables(self, entry: ClusterEntry) -> dict[str, SampleTable]:
        """Return rows of each record group of `entry` by name, and of its fields under ""."""
        if not entry.wrapper:
            return {}
        if (sample := self.samples.get(entry.cluster.id)) and sample.details:
            pages = [(url, page.fields, page.records) for url, page in sample.details.items()]
        else:
            pages = [(r["url"], r["fields"], r["records"]) for r in entry.wrapper.example_rows]
        tables = {
            group.name: build_sample_table(
                (column.name for column in order_columns(group.columns)),
                ((url, row) for url, _, records in pages for row in records.get(group.name, ())),
            )
            for group in entry.wrapper.records
        }
        names = (page_field.name for page_field in order_columns(entry.wrapper.fields))
        fields = {"": build_sample_table(names, ((url, values) for url, values, _ in pages))}
        tables = tables | fields if entry.is_listing else fields | tables
        return {name: table for name, table in tables.items() if table.columns}

    @cached_property
    def links(self) -> list[Link]:
        cluster_of = {
            compute_lookup_key(row.url): placement.cluster
            for row, placement in zip(self.result.rows, self.result.placements, strict=True)
            if placement.cluster
        }
        return [
            link
            for cluster_id in self.composition.entries
            if (sample := self.samples.get(cluster_id))
            for link in aggregate_links(
                cluster_id,
                {compute_lookup_key(page.url): page.link_keys for page in sample.pages},
                cluster_of,
            )
        ]

    @cached_property
    def link_map(self) -> LinkMap:
        hierarchy_order = [row.cluster for row in self.dendrogram.rows]
        return build_link_map(self.links, list(self.composition.entries), hierarchy_order)

    def get_outgoing_links(self, entry: ClusterEntry) -> list[Link]:
        return [link for link in self.links if link.source == entry.cluster.id]

    def get_incoming_links(self, entry: ClusterEntry) -> list[Link]:
        return [link for link in self.links if link.target == entry.cluster.id]

    @cached_property
    def norm(self) -> Norm:
        return (
            self.result.build_cleaner(None).norm or PAPER_NORMS[self.result.analysis.site_type.name]
        )

    def build_gauges(self, cluster_id: str | None) -> list[Gauge]:
        return build_gauges(
            [self.result.rows[i] for i in self.result.get_page_indices(cluster_id)], self.norm
        )

    @cached_property
    def index_of(self) -> dict[str, int]:
        return {row.url: index for index, row in enumerate(self.result.rows)}

    def select_preview_page(self, entry: ClusterEntry) -> int:
        """Return the index of a typical page of `entry` that has as many fields as possible."""
        sample = self.samples.get(entry.cluster.id, ClusterSample(None))
        urls = [sample.select_preview_url(), *entry.cluster.samples]
        stored = (self.index_of[url] for url in urls if url in self.index_of)
        return next(chain(stored, self.result.get_page_indices(entry.cluster.id)), 0)

    def build_previews(self, entries: Sequence[ClusterEntry]) -> dict[str, Preview]:
        """Return a preview of each of `entries`, by cluster id."""
        selected = [(self.select_preview_page(entry), entry.wrapper) for entry in entries]
        matches = zip(
            entries, build_previews(self.result, selected, SUMMARY_LIMITS, self._pages), strict=True
        )
        return {entry.cluster.id: preview for entry, preview in matches if preview}

    def build_preview(self, index: int, limits: PreviewLimits = SUMMARY_LIMITS) -> Preview | None:
        entry = self.composition.entries.get(self.result.placements[index].cluster or "")
        selected = [(index, entry.wrapper if entry else None)]
        return next(build_previews(self.result, selected, limits, self._pages))

    @cached_property
    def unclustered_pages(self) -> list[tuple[PageRow, Placement]]:
        """The first pages in no cluster, by URL. Search finds the others."""
        rows, placements = self.result.rows, self.result.placements
        members = sorted(self.result.get_page_indices(None), key=lambda index: rows[index].url)
        return [(rows[index], placements[index]) for index in members[:_MAX_UNCLUSTERED_COUNT]]

    @cached_property
    def unclustered_differences(self) -> dict[str, Difference | None]:
        """How the first pages in no cluster differ from a template, by URL."""
        pages = self.unclustered_pages[:_MAX_COMPARED_PAGE_COUNT]
        nearest_ids = {row.url: placement.nearest for row, placement in pages}
        batches = self._pages.split_batches(self.index_of[url] for url in nearest_ids)
        counts = {key: sample.count_block_names() for key, sample in self.samples.items()}
        return {
            url: find_difference(names, counts, nearest_ids[url])
            for batch in self._pages.run(read_block_names, [(batch, None) for batch in batches])
            for url, names in batch.items()
        }

    @cached_property
    def unclustered_reasons(self) -> list[tuple[str, int]]:
        placements = self.result.placements
        return Counter(
            placements[i].reason for i in self.result.get_page_indices(None)
        ).most_common()

    @cached_property
    def skipped(self) -> list[SkippedUrl]:
        return read_skipped_urls(self.result.store, self.result.site.id)

    @cached_property
    def skipped_by_reason(self) -> list[tuple[str, list[str]]]:
        groups = groupby(self.skipped, lambda item: item.reason)
        matches = [(reason, [item.url for item in items]) for reason, items in groups]
        return sorted(matches, key=lambda group: -len(group[1]))

    @cached_property
    def search_index(self) -> str:
        return build_search_index(self.result, self.composition, self.skipped)

    @cached_property
    def _pages(self) -> PageSource:
        return self.result.open_pages(self.workers, self.progress)
