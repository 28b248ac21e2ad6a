"""The forms that add, undo and redo decisions. Each response names the URL to show next."""

from collections.abc import Callable
from urllib.parse import parse_qsl, urlencode, urlsplit

from flask import Blueprint, Response, abort, jsonify, request

from clustering.cleaning import SITE_TYPES, Mark
from clustering.decisions import AddField, Decision, MarkBlock, SetSiteType
from clustering.errors import PagekinError
from clustering.pages import Page
from clustering.results import Cluster
from clustering.wrappers.examples.fields import validate_example
from crawler.job import SiteResult
from crawler.report.rendering import format_block_name
from crawler.report.views import SiteViews
from crawler.review.clicks import build_clicked_example, find_block_by_key, find_clicked_block
from crawler.review.confirmation import ConfirmationRequiredError
from crawler.review.marks import measure_marks
from crawler.review.sites import get_site_path
from crawler.review.state import get_state
from crawler.services.decisions.clusters import (
    build_cluster_merge,
    build_cluster_rename,
    build_cluster_split,
)
from crawler.services.decisions.fields import (
    build_field_drop,
    build_field_rename,
    check_example,
    find_field,
    get_candidate,
    get_rows_xpath,
)
from crawler.services.decisions.history import set_undone_state
from crawler.store.decisions import add_decision, set_decision_undone
from crawler.store.reading import read_pages

routes = Blueprint("actions", __name__, url_prefix="/site/<name>")

_MARKS: dict[str, Mark] = {"keep": "keep", "cut": "cut"}
_MAX_INTEGER_DIGITS = 17  # fits a signed 64-bit column


@routes.post("/decide/<action>")
def apply_decision(name: str, action: str) -> Response:
    if action not in _ACTIONS:
        abort(404)
    before = get_state().load_views(name)
    decision = _ACTIONS[action](before)
    decision_id = add_decision(get_state().store, name, decision)
    try:
        warning = _check_outcome(decision, before.result, get_state().load_views(name).result)
    except Exception:  # a decision that cannot be applied must not stay active
        set_decision_undone(get_state().store, get_state().get_site(name).id, decision_id)
        raise
    return _build_next_response(name, decision_id, warning)


@routes.post("/<any(undo, redo):direction>")
def toggle_decision(name: str, direction: str) -> Response:
    decision_id = _get_integer("decision")
    set_undone_state(
        get_state().store, get_state().get_site(name).id, decision_id, direction == "undo"
    )
    get_state().load_views(name)  # the job runs now, while the form shows as busy
    return _build_next_response(name, decision_id)


def _check_outcome(decision: Decision, before: SiteResult, after: SiteResult) -> str:
    """Return the key of a warning about `decision`, or raise PagekinError if it cannot apply."""
    if not isinstance(decision, AddField):
        return ""
    if decision in after.inapplicable_decisions:
        raise PagekinError("no selector finds a value for that on the cluster's pages")
    return check_example(before, after, decision)


def _build_next_response(name: str, decision_id: int, warning: str = "") -> Response:
    """Return a response that leads back to the form's view, with a notice for `decision_id`."""
    origin = urlsplit(request.form.get("from", ""))
    path = origin.path if origin.path.startswith(get_site_path(name)) else get_site_path(name)
    query = dict(parse_qsl(origin.query), done=str(decision_id), warning=warning, field="")
    query = {key: value for key, value in query.items() if value}
    return jsonify(next=f"{path}?{urlencode(query)}")


def _build_rename(site: SiteViews) -> Decision:
    decision = build_cluster_rename(site.result, request.form["cluster"], _get_name())
    if decision.name == _get_cluster(site).name:
        raise PagekinError(f"the cluster is already named {decision.name}")
    return decision


def _build_merge(site: SiteViews) -> Decision:
    return build_cluster_merge(site.result, [request.form["cluster"], request.form["other"]])


def _build_split(site: SiteViews) -> Decision:
    return build_cluster_split(site.result, request.form["cluster"])


def _build_field_example(site: SiteViews) -> Decision:
    cluster, page = _get_cluster(site), _read_previewed_page(site)
    if cluster.kind != "content":
        raise PagekinError(f"{cluster.name} has no wrapper, as its pages hold no data")
    candidate, name = get_candidate(site.result, cluster.id), _get_name()
    if "value" in request.form:
        rows = get_rows_xpath(candidate, name)
        example = AddField(cluster.id, name, page.url, value=request.form["value"], rows=rows)
    else:
        shape = request.form.get("shape", "value")
        example = build_clicked_example(page, _get_integer("element"), candidate, name, shape)
    validate_example(page, example)
    existing = find_field(candidate, example.name)
    if existing and not (_is_confirmed() or request.form.get("corrected_field") == example.name):
        raise ConfirmationRequiredError("existing_field.html", name=example.name, field=existing)
    return example


def _build_field_rename(site: SiteViews) -> Decision:
    return build_field_rename(
        site.result, request.form["cluster"], request.form["field"], _get_name()
    )


def _build_field_drop(site: SiteViews) -> Decision:
    return build_field_drop(site.result, request.form["cluster"], request.form["field"])


def _build_block_mark(site: SiteViews) -> Decision:
    cluster, page = _get_cluster(site), _read_previewed_page(site)
    mark, cleaner = (
        _MARKS.get(request.form["mark"]) or abort(400),
        site.result.build_cleaner(cluster.id),
    )
    if "block" in request.form:
        label = find_block_by_key(page, request.form["block"], cleaner)
    else:
        label = find_clicked_block(page, _get_integer("element"), cleaner)
    name = format_block_name(label.name, label.excerpt)
    if not _is_confirmed():
        raise ConfirmationRequiredError(
            "mark_effect.html",
            question=f"{mark.capitalize()} {name} on every page of {cluster.name}?",
            effect=measure_marks({label.key: mark}, page, site.result, cluster.id),
        )
    return MarkBlock(cluster.id, label.key, mark, name)


def _build_site_type(_: SiteViews) -> Decision:
    if request.form["type"] not in SITE_TYPES:
        raise PagekinError(f"a site's type is one of {', '.join(SITE_TYPES)}")
    return SetSiteType(request.form["type"])


_ACTIONS: dict[str, Callable[[SiteViews], Decision]] = {
    "rename": _build_rename,
    "merge": _build_merge,
    "split": _build_split,
    "add-field": _build_field_example,
    "rename-field": _build_field_rename,
    "drop-field": _build_field_drop,
    "mark": _build_block_mark,
    "site-type": _build_site_type,
}


def _get_cluster(site: SiteViews) -> Cluster:
    return site.result.find_cluster(request.form["cluster"])


def _is_confirmed() -> bool:
    return "confirmed" in request.form


def _get_name() -> str:
    return request.form["name"].strip()


def _get_integer(key: str) -> int:
    text = request.form[key]
    return int(text) if text.isdecimal() and len(text) <= _MAX_INTEGER_DIGITS else abort(400)


def _read_previewed_page(site: SiteViews) -> Page:
    index = site.index_of.get(request.form["page"])
    if index is None or str(site.result.rows[index].digest) != request.form["digest"]:
        raise PagekinError("a crawl has changed this page since it was shown: load it again")
    return read_pages(site.result.store, [site.result.rows[index].id])[0]
