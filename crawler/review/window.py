"""The popup window to which a bookmarklet sends the open page."""

from flask import Blueprint, Response, abort, jsonify, request
from msgspec import ValidationError, convert, to_builtins

from clustering.decisions import MarkBlock
from clustering.errors import PagekinError
from clustering.runtime.urls import get_site_name
from crawler.report.rendering import format_block_name
from crawler.review.confirmation import ConfirmationRequiredError
from crawler.review.marks import list_active_marks
from crawler.review.open_page import OpenPage, PagePayload
from crawler.review.rendering import render_fragment, render_page
from crawler.review.sites import get_site_path
from crawler.review.state import get_state
from crawler.store.decisions import add_decision
from crawler.store.saved import save_result
from crawler.store.sites import find_site

routes = Blueprint("window", __name__, url_prefix="/window")


@routes.after_request
def allow_opener(response: Response) -> Response:
    """Let the window exchange messages with the page that opened it."""
    response.headers["Cross-Origin-Opener-Policy"] = "unsafe-none"
    return response


@routes.get("/<any(clean, measure):tool>")
def show_window(tool: str) -> Response:
    key = get_state().bookmarklet_key
    return render_page(
        "window.html", scripts=("marking.js", "window.js"), images=True, tool=tool, key=key
    )


@routes.post("/clean")
def clean_page() -> Response:
    return jsonify(to_builtins(_read_open_page().build_cleaning()))


@routes.post("/measure")
def measure_page() -> Response:
    return jsonify(to_builtins(_read_open_page().build_measurement()))


@routes.post("/effect")
def describe_mark_effect() -> Response:
    effect = _read_open_page().mark_effect
    return jsonify(html=render_fragment("mark_effect.html", effect=effect, question=""))


@routes.post("/marks")
def list_stored_marks() -> Response:
    """List the stored marks that apply to the page, with the URL that undoes one."""
    open_page = _read_open_page()
    if open_page.site is None:
        return jsonify(marks=[])
    entries = list_active_marks(open_page.site.result, open_page.cluster_id)
    return jsonify(
        marks=[{"id": entry.id, "description": entry.description} for entry in entries],
        undo_url=f"{get_site_path(open_page.site.name)}undo",
    )


@routes.post("/remember")
def save_marks() -> Response:
    _store_marks(_read_open_page())
    return jsonify({})


@routes.post("/save")
def save_page() -> Response:
    """Clean the page again, so that only HTML that pagekin serialized is saved."""
    open_page = _read_open_page()
    cleaned = open_page.cleaned
    _store_marks(open_page)
    result_id = save_result(
        get_state().store, open_page.payload.url, cleaned.title, cleaned.text, cleaned.html
    )
    return jsonify(url=f"{request.script_root}/saved/{result_id}")


def _store_marks(open_page: OpenPage) -> None:
    """Store the marks of `open_page`. If they empty pages, the user must have confirmed that."""
    payload = open_page.payload
    if not payload.marks:
        return
    if not payload.confirmed and (effect := open_page.mark_effect).empties_pages:
        raise ConfirmationRequiredError(
            "mark_effect.html", question="Save marks that empty pages?", effect=effect
        )
    labels = {label.key: label for label in reversed(open_page.labels)}
    if unknown_keys := payload.marks.keys() - labels.keys():
        raise PagekinError(f"the page has no block with the key {min(unknown_keys)}")
    for key, mark in payload.marks.items():
        name = format_block_name(labels[key].name, labels[key].excerpt)
        decision = MarkBlock(open_page.cluster_id, key, mark, name)
        add_decision(get_state().store, get_site_name(payload.url), decision)


def _read_open_page() -> OpenPage:
    try:
        payload = convert(request.get_json(), PagePayload)
    except ValidationError as error:
        abort(400, f"That is not a page from a bookmarklet: {error}")
    site = find_site(get_state().store, get_site_name(payload.url))
    return OpenPage(payload, get_state().store, get_state().load_views(site.name) if site else None)
