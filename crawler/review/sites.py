"""A site's views: the report's own, with controls, and the list of decisions."""

from typing import Any
from urllib.parse import quote

from flask import Blueprint, Response, redirect, request
from werkzeug import Response as AnyResponse

from clustering.cleaning import SITE_TYPES
from crawler.report.preview import FULL_LIMITS
from crawler.report.views import SiteViews
from crawler.review.marks import list_active_marks
from crawler.review.rendering import get_template, render_fragment, render_page
from crawler.review.state import get_state
from crawler.services.decisions.fields import EXAMPLE_WARNINGS
from crawler.services.decisions.history import list_decisions
from crawler.store.history import list_runs

routes = Blueprint("sites", __name__, url_prefix="/site/<name>")


def get_site_path(name: str) -> str:
    return f"{request.script_root}/site/{quote(name, safe='')}/"


@routes.get("/")
def show_overview(name: str) -> Response:
    return render_view(get_state().load_views(name), "overview.html")


@routes.get("/unclustered")
def show_unclustered(name: str) -> Response:
    return render_view(get_state().load_views(name), "unclustered.html")


@routes.get("/cluster/<cluster_id>")
def show_cluster(name: str, cluster_id: str) -> AnyResponse:
    site = get_state().load_views(name)
    entry = site.composition.entries.get(cluster_id)
    if entry is None:  # it was split or merged
        done = request.args.get("done", type=int)
        return redirect(get_site_path(name) + (f"?done={done}" if done else ""))
    index = site.index_of.get(request.args.get("page", ""))
    if index is None or site.result.placements[index].cluster != cluster_id:
        index = site.select_preview_page(entry)
    return render_view(
        site,
        "cluster.html",
        entry=entry,
        preview=site.build_preview(index, FULL_LIMITS),
        corrected_field=request.args.get("field", ""),
        marks=list_active_marks(site.result, cluster_id),
    )


@routes.get("/decisions")
def show_decisions(name: str) -> Response:
    return render_view(get_state().load_views(name), "decisions.html")


@routes.get("/search-index")
def get_search_index(name: str) -> Response:
    return Response(get_state().load_views(name).search_index, mimetype="text/plain")


def render_view(site: SiteViews, template: str, **context: object) -> Response:
    """Return the view `template` of `site`, inside the review page's frame."""
    history = list_decisions(site.result)[::-1]
    done = request.args.get("done", type=int)
    controls = get_template("controls.html").make_module({"site_types": SITE_TYPES})
    shared: dict[str, Any] = {"site": site, "base": get_site_path(site.name), "history": history}
    return render_page(
        "site.html",
        views=[render_fragment(template, controls=controls, **shared, **context)],
        done=next((entry for entry in history if entry.id == done), None),
        warning=EXAMPLE_WARNINGS.get(request.args.get("warning", "")),
        controls=controls,
        has_changes=len(list_runs(site.result.store, site.result.site.id)) > 1,
        **shared,
    )
