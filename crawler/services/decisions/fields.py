"""`field list`, `field add`, `field rename` and `field drop`."""

from collections.abc import Sequence

from clustering.decisions import AddField, DropField, RenameField
from clustering.errors import PagekinError
from clustering.wrappers import Candidate, Field, RecordGroup
from clustering.wrappers.edits import index_parts
from clustering.wrappers.model import validate_name
from crawler.job import SiteResult
from crawler.services.selection import FieldSelection, describe_unknown_field, list_field_names
from crawler.services.session import find_page_index, open_site
from crawler.store.decisions import add_decision, set_decision_undone
from crawler.store.reading import read_pages
from crawler.system.console import format_count

FIELD_TABLE_HEADER = ("name", "type", "coverage", "example", "selector")
EXAMPLE_WARNINGS = {
    "coverage": "coverage fell, as the example contradicts most of the old values and replaced"
    " their selector. Add an example from a page that lacks a value now.",
    "constant": "every sampled page has the same value.",
}
# A rarer field may be on a single page of the sample, and so have a single example.
_MIN_CONSTANT_COVERAGE = 0.5
_MAX_EXAMPLE_LENGTH = 40


def list_fields(db: str, site: str | None, cluster: str) -> list[tuple[str, ...]]:
    """Return a row under `FIELD_TABLE_HEADER` for each field, group and column of `cluster`."""
    with open_site(db, site) as session:
        candidate = get_candidate(session.load_result(), cluster)
    fields = [*candidate.fields, *filter(None, [candidate.next_page])]
    return [_format_row(*entry) for entry in index_parts(fields, candidate.records).items()]


def add_field(
    db: str,
    site: str | None,
    name: str,
    url: str,
    *,
    value: str | None = None,
    xpath: str | None = None,
    css: str | None = None,
) -> list[str]:
    """Add an example of the field `name` from the page at `url`, and return lines for the user."""
    from clustering.wrappers.examples.fields import validate_example

    with open_site(db, site, url) as session:
        before = session.load_result()
        index = find_page_index(before, url)
        if (cluster_id := before.placements[index].cluster) is None:
            raise PagekinError(f"{url} is in no cluster, so there is nothing to generalize to")
        [page] = read_pages(before.store, [before.rows[index].id])
        old = get_candidate(before, cluster_id)
        example = AddField(cluster_id, name, page.url, value, xpath, css, get_rows_xpath(old, name))
        validate_example(page, example)
        decision_id = add_decision(session.store, session.site.name, example)
        after = session.load_result()
        if example in after.inapplicable_decisions:
            set_decision_undone(session.store, session.site.id, decision_id)
            raise PagekinError(f"no selector finds {name} on the cluster's pages: give --xpath")
    new = get_candidate(after, cluster_id)
    previous, field = (find_field(candidate, name) for candidate in (old, new))
    assert field
    scope = "the rows" if example.rows else format_count(new.size, "page")
    scope += f" (before: {previous.coverage:.0%})" if previous else ""
    warning = EXAMPLE_WARNINGS.get(check_example(before, after, example))
    return [
        f"Added {'an example of ' if previous else ''}{name} to {new.name}: {field.selector}",
        f"It has a value on {field.coverage:.0%} of {scope}, such as:",
        *(f"  {example_value}" for example_value in field.examples),
        *([f"Warning: {warning} `pagekin undo` reverts it."] if warning else []),
    ]


def check_example(before: SiteResult, after: SiteResult, example: AddField) -> str:
    """Return the key in `EXAMPLE_WARNINGS` for what `example` changed, or "" if it needs none."""
    old, new = (get_candidate(result, example.cluster) for result in (before, after))
    previous, field = find_field(old, example.name), find_field(new, example.name)
    if previous and field and field.coverage < previous.coverage:
        return "coverage"
    is_constant = field and len(field.examples) == 1 and field.coverage > _MIN_CONSTANT_COVERAGE
    return "constant" if is_constant else ""


def find_field(candidate: Candidate, name: str) -> Field | None:
    part = index_parts(candidate.fields, candidate.records).get(name)
    return part if isinstance(part, Field) else None


def rename_field(db: str, site: str | None, cluster: str, old_name: str, new_name: str) -> None:
    """Rename the field, record group or `group.column` `old_name` of `cluster`."""
    with open_site(db, site) as session:
        decision = build_field_rename(session.load_result(), cluster, old_name, new_name)
        session.apply_decision(decision)


def drop_fields(db: str, site: str | None, cluster: str, names: Sequence[str]) -> None:
    """Drop the fields, record groups or `group.column`s `names` of `cluster`: all or none."""
    with open_site(db, site) as session:
        result = session.load_result()
        for decision in [build_field_drop(result, cluster, name) for name in dict.fromkeys(names)]:
            add_decision(session.store, session.site.name, decision)


def get_candidate(result: SiteResult, cluster: str) -> Candidate:
    """Return the candidate of `cluster`, or raise PagekinError if it has no data."""
    return FieldSelection([cluster]).select_candidates(result)[0]


def build_field_rename(
    result: SiteResult, cluster: str, old_name: str, new_name: str
) -> RenameField:
    """Return the decision to rename a field, or raise PagekinError if a name is not usable."""
    candidate = _get_candidate_with_field(result, cluster, old_name)
    group_name, dot, _ = old_name.rpartition(".")
    new_name = new_name.removeprefix(group_name + dot)
    validate_name(new_name)
    if group_name + dot + new_name in list_field_names(candidate):
        raise PagekinError(f"{candidate.name} already has {new_name}: rename or drop that first")
    return RenameField(candidate.cluster, old_name, new_name)


def build_field_drop(result: SiteResult, cluster: str, name: str) -> DropField:
    """Return the decision to drop a field, or raise PagekinError if `cluster` lacks it."""
    return DropField(_get_candidate_with_field(result, cluster, name).cluster, name)


def _get_candidate_with_field(result: SiteResult, cluster: str, name: str) -> Candidate:
    candidate = get_candidate(result, cluster)
    names = index_parts(candidate.fields, candidate.records)
    if name not in names:
        raise PagekinError(f"in {candidate.name} {describe_unknown_field(name, names)}")
    return candidate


def get_rows_xpath(candidate: Candidate, name: str) -> str | None:
    """Return the XPath of the rows that `name` is a column of, or None if it is a field."""
    group_name, dot, _ = name.partition(".")
    groups = {group.name: group for group in candidate.records}
    if not dot:
        if name in groups:
            raise PagekinError(f"{name} is a record group: choose another name, or {name}.COLUMN")
        return None
    if group_name not in groups:
        listed = f"It has: {', '.join(groups)}" if groups else "It has none"
        raise PagekinError(f"{candidate.name} has no record group {group_name}. {listed}")
    if groups[group_name].json_path:
        raise PagekinError(f"{group_name} is read from JSON, so it takes no column by example")
    return groups[group_name].xpath


def _format_row(name: str, part: Field | RecordGroup) -> tuple[str, ...]:
    if isinstance(part, RecordGroup):
        type_name, example = "records", format_count(part.rows, "row")
    else:
        type_name = f"list of {part.type}" if part.many else part.type
        example = "".join(part.examples[:1])[:_MAX_EXAMPLE_LENGTH]
    selector = "missing: no page has it now" if part.missing else part.selector
    return name, type_name, f"{part.coverage:.0%}", example, selector
