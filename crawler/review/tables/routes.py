"""The view of a table, and its downloads."""

import shutil
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from urllib.parse import quote, urlencode

import msgspec
from flask import Blueprint, Response, abort, redirect, request, send_file
from werkzeug import Response as AnyResponse

from clustering.errors import PagekinError
from clustering.runtime.urls import get_site_directory_name
from clustering.wrappers import Candidate
from crawler.exports.tables import open_line_writer, open_table
from crawler.report.views import SiteViews
from crawler.review.sites import get_site_path, render_view
from crawler.review.state import get_state
from crawler.review.tables.sources import TableSource, list_table_sources
from crawler.review.tables.table import DataTable, DisplayRow, Query

routes = Blueprint("tables", __name__, url_prefix="/site/<name>")

_ROWS_PER_PAGE = 50
# A table that takes longer to read is shown in part, and the page then refreshes itself.
_READ_TIMEOUT_SECONDS = 2
_MEDIA_TYPES = {
    "csv": "text/csv",
    "jsonl": "application/jsonl",
    "parquet": "application/vnd.apache.parquet",
}


@dataclass(frozen=True)
class TableView:
    """One page of the rows of `table` that match `query`."""

    site: SiteViews
    table: DataTable
    query: Query
    requested_page: int = 1

    @cached_property
    def row_ids(self) -> list[int]:
        return self.table.select_row_ids(self.query)

    @property
    def page_count(self) -> int:
        return max(-(-len(self.row_ids) // _ROWS_PER_PAGE), 1)

    @property
    def page_number(self) -> int:
        return min(max(self.requested_page, 1), self.page_count)

    @cached_property
    def rows(self) -> list[DisplayRow]:
        start = (self.page_number - 1) * _ROWS_PER_PAGE
        return self.table.read_display_rows(self.row_ids[start : start + _ROWS_PER_PAGE])

    @cached_property
    def columns(self) -> list[str]:
        """The displayed columns. The filtered one is first, so that it is on screen."""
        table, hides_empty = self.table, self.table.source.hides_empty_columns
        names = [name for name, count in table.value_counts.items() if count or not hides_empty]
        return list(dict.fromkeys([*filter(None, [self.filtered_column]), *names]))

    @property
    def filtered_column(self) -> str:
        return self.query.column if self.query.filter else ""

    @cached_property
    def unusual_reasons(self) -> dict[int, str]:
        is_shown = self.filtered_column and self.query.filter == "unusual"
        return self.table.find_unusual_rows(self.query.column) if is_shown else {}

    def build_url(self, suffix: str = "", **changes: object) -> str:
        """Return the URL of this view, or of its file with `suffix`, with other parameters."""
        parameters = {"table": self.table.source.key, **msgspec.to_builtins(self.query), **changes}
        query = urlencode({name: value for name, value in parameters.items() if value})
        return f"{get_site_path(self.site.name)}data{suffix}?{query}"

    def build_preview_url(self, row: DisplayRow, column: str = "") -> str:
        """Return the URL that previews the page of `row`, and asks for the value of `column`.

        Return "" if the page is in no cluster, or if no field corrects `column`.
        """
        index = self.site.index_of.get(row.url)
        cluster_id = None if index is None else self.site.result.placements[index].cluster
        if (candidate := self._candidates.get(cluster_id or "")) is None:
            return ""
        parameters = {"page": row.url}
        if column:
            find_field = self.table.source.find_field
            parameters["field"] = find_field(column, candidate) if find_field else ""
        path = f"{get_site_path(self.site.name)}cluster/{quote(candidate.cluster)}"
        return f"{path}?{urlencode(parameters)}" if all(parameters.values()) else ""

    @cached_property
    def _candidates(self) -> dict[str, Candidate]:
        return {c.cluster: c for c in self.site.result.build_candidates().candidates}


@routes.get("/data")
def show_table(name: str) -> Response:
    site = get_state().load_views(name)
    sources = list_table_sources(site.result)
    view = _load_view(site, sources, _READ_TIMEOUT_SECONDS) if sources else None
    return render_view(site, "data.html", view=view, sources=list(sources.values()))


@routes.get("/data/first-page")
def preview_first_page(name: str) -> AnyResponse:
    """Redirect to the preview of the first row that matches the query."""
    site = get_state().load_views(name)
    view = _load_view(site, list_table_sources(site.result), _READ_TIMEOUT_SECONDS)
    return redirect(next(filter(None, map(view.build_preview_url, view.rows)), view.build_url()))


@routes.get("/data.<any(csv, jsonl, parquet):output_format>")
def download_table(name: str, output_format: str) -> Response:
    """Send every row that matches the query, in its order."""
    site = get_state().load_views(name)
    view = _load_view(site, list_table_sources(site.result), timeout=None)
    stream = TemporaryFile()  # noqa: SIM115 (the response closes it)
    with TemporaryDirectory(prefix="pagekin-") as directory:
        _write_rows(view, path := Path(directory, f"rows.{output_format}"), output_format)
        with path.open("rb") as written:
            shutil.copyfileobj(written, stream)
    stream.seek(0)
    stem = get_site_directory_name(f"{name}-{view.table.source.title}".replace(" › ", "-"))
    return send_file(stream, _MEDIA_TYPES[output_format], True, f"{stem}.{output_format}")


def _write_rows(view: TableView, path: Path, output_format: str) -> None:
    source, documents = view.table.source, view.table.iter_documents(view.row_ids)
    if output_format == "jsonl":
        with open_line_writer(path) as write_line:
            for document in documents:
                write_line(msgspec.json.encode(document))
        return
    with open_table() as table:
        for document in documents:
            table.add_row(source.flatten_row(document))
        columns = source.file_columns or table.infer_column_types()
        table.write_file(path, output_format, columns or dict.fromkeys(source.columns, str))


def _load_view(
    site: SiteViews, sources: dict[str, TableSource], timeout: float | None
) -> TableView:
    """Return the view that the request names, once its table is read or `timeout` has passed."""
    source = sources.get(request.args.get("table") or next(iter(sources), ""))
    if source is None:
        abort(404, "The site has no such table now. A decision may have renamed or removed it.")
    try:
        query = msgspec.convert(request.args.to_dict(), Query, strict=False)
    except msgspec.ValidationError as error:
        abort(400, f"The table's query is not valid: {error}")
    table = get_state().load_table(site, source)
    table.wait_until_complete(timeout)
    if table.error:
        raise PagekinError(f"cannot read the table {source.title}: {table.error}")
    return TableView(site, table, query, request.args.get("number", 1, type=int))
