"""What a command prints after clustering: a site's templates, or a table of sites."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from clustering.results import Cluster
from clustering.wrappers.edits import index_parts
from clustering.wrappers.model import Wrapper
from crawler.failures import SiteFailure
from crawler.job import SiteResult
from crawler.services.items import format_item_counts
from crawler.system.console import format_count, log_message, strip_control_characters
from crawler.system.tables import print_table

_TOP_FIELD_COUNT = 4
_TOP_TEMPLATE_COUNT = 3


@dataclass(frozen=True)
class TemplateSummary:
    name: str
    page_count: int
    url_pattern: str
    sample_url: str
    top_fields: str


@dataclass(frozen=True)
class SiteSummary:
    site: str
    page_count: int
    min_size: int
    templates: tuple[TemplateSummary, ...]
    notices: tuple[str, ...] = ()  # on repaired and missing fields, and on decisions
    item_counts: tuple[tuple[str, int], ...] = ()  # the clustered page count of each item type

    @property
    def clustered_count(self) -> int:
        return sum(template.page_count for template in self.templates)

    def format_headline(self) -> str:
        """Return one sentence with the site's page count and template count."""
        start = f"{self.site}: {format_count(self.page_count, 'page')}"
        if self.page_count < self.min_size:
            return f"{start}. That is too few for a template, which needs {self.min_size}."
        if not self.templates:
            return f"{start}, of which no {self.min_size} share a template."
        unclustered_count = self.page_count - self.clustered_count
        end = f"; {format_count(unclustered_count, 'page')} in none" if unclustered_count else ""
        return f"{start} in {format_count(len(self.templates), 'template')}{end}"


def summarize_site(result: SiteResult, *_: object) -> SiteSummary:
    """Return the summary of `result`. `map_sites` passes further arguments, which are unused."""
    wrappers = result.analysis.wrappers
    templates = tuple(
        TemplateSummary(
            cluster.name,
            cluster.size,
            cluster.url_patterns[0].shape if cluster.url_patterns else "",
            cluster.samples[0] if cluster.samples else "",
            _format_top_fields(cluster, wrappers.get(cluster.id, Wrapper())),
        )
        for cluster in result.analysis.clusters
    )
    site = result.site
    notices = tuple(_iter_notices(result))
    item_counts = Counter[str]()
    for cluster in result.analysis.clusters:
        if mapping := wrappers.get(cluster.id, Wrapper()).item:
            item_counts[" or ".join(mapping.type_names)] += cluster.size
    return SiteSummary(
        site.name,
        len(result.rows),
        site.settings.min_size,
        templates,
        notices,
        tuple(item_counts.most_common()),
    )


def print_summaries(sites: Sequence[SiteSummary | SiteFailure]) -> None:
    """Print the templates of a single site, or else a row for each of `sites`."""
    if len(sites) == 1 and isinstance(site := sites[0], SiteSummary):
        print(strip_control_characters(site.format_headline()))
        rows = [
            (t.name, f"{t.page_count:,}", t.url_pattern, t.sample_url, t.top_fields)
            for t in site.templates
        ]
        print_table(("template", "pages", "URL pattern", "sample", "top fields"), rows)
        if site.item_counts:
            print(f"Standard items (`pagekin items`): {format_item_counts(site.item_counts)}")
    else:
        header = ("site", "pages", "templates", "clustered", "largest", "items")
        print_table(header, map(_format_site_row, sites))
    for summary in sites:
        for notice in summary.notices if isinstance(summary, SiteSummary) else ():
            log_message(f"{summary.site}: {notice}")


def _iter_notices(result: SiteResult) -> Iterator[str]:
    for cluster in result.analysis.clusters:
        wrapper = result.analysis.wrappers.get(cluster.id, Wrapper())
        parts = index_parts(wrapper.fields, wrapper.records)
        if names := [name for name, part in parts.items() if part.repaired_from]:
            yield f"{cluster.name} has new selectors for {', '.join(names)}. See `pagekin drift`."
        if names := [name for name, part in parts.items() if part.missing]:
            yield f"no page of {cluster.name} has {', '.join(names)} now."
        if wrapper.item and wrapper.item.missing:
            yield (
                f"the {wrapper.item.type} items of {cluster.name} have no "
                f"{', '.join(wrapper.item.missing)}. If the pages show it, use `pagekin field add`."
            )
    if count := len(result.inapplicable_decisions):
        yield f"{format_count(count, 'decision')} cannot apply. See `pagekin decisions`."


def _format_top_fields(cluster: Cluster, wrapper: Wrapper) -> str:
    if cluster.kind != "content":
        return f"({cluster.kind})"
    groups = [f"{group.name}[]" for group in wrapper.records if not group.missing][:1]
    fields = [field.name for field in wrapper.fields if not field.missing]
    return ", ".join(fields[: _TOP_FIELD_COUNT - len(groups)] + groups)


def _format_site_row(site: SiteSummary | SiteFailure) -> tuple[str, ...]:
    if isinstance(site, SiteFailure):
        return site.site, "", "", "", f"failed: {site.reason}", ""
    largest = ", ".join(template.name for template in site.templates[:_TOP_TEMPLATE_COUNT])
    fraction = f"{site.clustered_count / (site.page_count or 1):.0%}"
    counts = f"{site.page_count:,}", f"{len(site.templates):,}"
    return site.site, *counts, fraction, largest, format_item_counts(site.item_counts)
