"""The home page, with the sites and the bookmarklets, and the saved results."""

from flask import Blueprint, Response, abort, jsonify, request

from crawler.review.bookmarklets import build_bookmarklet
from crawler.review.rendering import render_fragment, render_page
from crawler.review.state import get_state
from crawler.store.saved import SavedResult, delete_result, list_results, read_result
from crawler.store.sites import list_sites

routes = Blueprint("home", __name__)

_RESULTS_PER_PAGE = 100
_ID = f"int(max={2**62})"


@routes.get("/")
def show_home() -> Response:
    server, key = request.host_url.rstrip("/"), get_state().bookmarklet_key
    return render_page(
        "home.html",
        store=get_state().store.name,
        sites=[site for site in list_sites(get_state().store) if not site.is_third_party],
        bookmarklets={tool: build_bookmarklet(tool, server, key) for tool in ("clean", "measure")},
    )


@routes.get("/saved")
@routes.get(f"/saved/before/<{_ID}:before>")
def list_saved_results(before: int | None = None) -> Response:
    results = list_results(get_state().store, _RESULTS_PER_PAGE + 1, before)
    has_more = len(results) > _RESULTS_PER_PAGE
    return render_page("saved.html", results=results[:_RESULTS_PER_PAGE], has_more=has_more)


@routes.get(f"/saved/<{_ID}:result_id>")
def show_saved_result(result_id: int) -> Response:
    return render_page("saved_result.html", images=True, result=_read_saved_result(result_id))


@routes.get(f"/saved/<{_ID}:result_id>.<any(txt, html):suffix>")
def download_saved_result(result_id: int, suffix: str) -> Response:
    result = _read_saved_result(result_id)
    body = (
        result.text + "\n" if suffix == "txt" else render_fragment("download.html", result=result)
    )
    return Response(
        body,
        mimetype="text/plain" if suffix == "txt" else "text/html",
        headers={"Content-Disposition": f"attachment; filename=saved-{result_id}.{suffix}"},
    )


@routes.post(f"/saved/<{_ID}:result_id>/delete")
def delete_saved_result(result_id: int) -> Response:
    delete_result(get_state().store, result_id)
    return jsonify(next=f"{request.script_root}/saved")


def _read_saved_result(result_id: int) -> SavedResult:
    return read_result(get_state().store, result_id) or abort(404, "There is no such saved result.")
