"""Export web-poet page objects: a class for each cluster, and one that dispatches to them."""

from collections.abc import Sequence

from clustering.wrappers import Candidate, Candidates
from crawler.exports.bundler import bundle_definitions
from crawler.exports.codegen import (
    Expression,
    assign_identifiers,
    build_call,
    choose_class_name,
    render_template,
)
from crawler.exports.specs import build_field_spec, build_recognition_spec, build_row_spec

# A field must not shadow the attributes of `WebPage`, or the names that its class body uses.
_RESERVED_NAMES = """
base_url css field html item_cls jmespath response selector to_item url urljoin validate_input xpath
str list dict
"""
_RUNTIME_SYMBOLS = (
    ("crawler.exports.runtime.page_objects", "TemplatePage"),
    ("web_poet", "field"),
    ("web_poet", "handle_urls"),
)


def render_page_objects(candidates: Candidates, selected: Sequence[Candidate]) -> str:
    """Return a module with a page object for each of the `selected` among `candidates`."""
    bundle = bundle_definitions(_RUNTIME_SYMBOLS)
    used_names = {"SitePage", "TemplatePage", "WebPage"}
    class_names = [choose_class_name(candidate.name, "Page", used_names) for candidate in selected]
    return render_template(
        "page_objects.py",
        runtime=bundle,
        site=candidates.site,
        classes=list(zip(class_names, selected, map(_list_members, selected), strict=True)),
        templates=list(
            map(build_recognition_spec, candidates.candidates + candidates.other_clusters)
        ),
    )


def _list_members(candidate: Candidate) -> list[tuple[str, str, Expression]]:
    """Return the name, return type and body of each method of the page object of `candidate`."""
    fields = [*candidate.fields, *filter(None, [candidate.next_page])]
    types = ["list[str]" if field.many else "str | None" for field in fields]
    calls = [build_call("self._extract_value", **build_field_spec(field)) for field in fields]
    for group in candidate.records:
        columns = [{"name": column.name} | build_field_spec(column) for column in group.columns]
        types.append("list[dict[str, Any]]")
        calls.append(build_call("self._extract_rows", **build_row_spec(group), columns=columns))
    names = [field.name for field in fields] + [group.name for group in candidate.records]
    return list(zip(assign_identifiers(names, _RESERVED_NAMES.split()), types, calls, strict=True))
