"""Write a site's views to one file, within a size limit."""

from functools import partial
from pathlib import Path

from markupsafe import Markup

from crawler.job import SiteResult
from crawler.job.secrets import build_redactor
from crawler.report.rendering import load_assets, render_template
from crawler.report.search import build_search_index
from crawler.report.views import MAX_SAMPLED_CLUSTER_COUNT, SiteViews
from crawler.system.console import Progress
from crawler.system.files import open_atomic
from crawler.system.workers import Workers

# The bytes that the views may take, so that a report stays under 5 MB. Above about 15,000 pages
# the limit is per page.
_MAX_VIEW_BYTES = 4_400_000
_MAX_BYTES_PER_PAGE = 300


def write_report(
    result: SiteResult,
    path: Path,
    workers: Workers | None = None,
    progress: Progress | None = None,
    *,
    has_index: bool = False,
) -> None:
    """Write the report on `result` to `path`, without secrets.

    With `has_index`, it links to the `index.html` in the parent of its directory.
    """
    site = SiteViews(result, workers, progress)
    details = (page for sample in site.samples.values() for page in sample.details.values())
    redactor = build_redactor(result, (pair for page in details for pair in page.iter_values()))
    search_index = build_search_index(result, site.composition, site.skipped, redactor)
    render_view = partial(render_template, site=site, base="#/", controls=None, has_index=has_index)
    entries = list(site.composition.entries.values())
    previews = site.build_previews(entries[:MAX_SAMPLED_CLUSTER_COUNT])
    site_views = [render_view("overview.html"), render_view("unclustered.html")]
    clusters = [render_view("cluster_outline.html", entry=entry) for entry in entries]
    free_bytes = max(_MAX_VIEW_BYTES, _MAX_BYTES_PER_PAGE * len(result.rows)) - len(search_index)
    free_bytes -= sum(map(_count_bytes, site_views + clusters))
    # The largest clusters get their full view first.
    for index, entry in enumerate(entries):
        full_view = render_view("cluster.html", entry=entry, preview=previews.get(entry.cluster.id))
        free_bytes -= _count_bytes(full_view) - _count_bytes(clusters[index])
        if free_bytes < 0:
            break
        clusters[index] = full_view
    views = [Markup(redactor.redact_text(str(view))) for view in site_views + clusters]
    with open_atomic(path) as stream:
        stream.write(
            render_view("report.html", views=views, search_index=search_index, assets=load_assets())
        )


def _count_bytes(html: Markup) -> int:
    return len(html.encode(errors="replace"))
