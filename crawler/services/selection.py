"""The clusters and fields that `--cluster` and `--fields` select."""

import difflib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from clustering.errors import PagekinError
from clustering.wrappers import Candidate
from clustering.wrappers.edits import index_parts
from crawler.job import SiteResult

_SUGGESTION_COUNT = 5


@dataclass
class FieldSelection:
    """The selected names, and which of them the sites seen so far have. None selects all."""

    clusters: Sequence[str] = ()
    fields: Sequence[str] = ()
    _seen_clusters: set[str] = field(default_factory=set)
    _seen_fields: set[str] = field(default_factory=set)

    def select_candidates(self, result: SiteResult, is_only_site: bool = True) -> list[Candidate]:
        """Return the selected candidates of `result`, each with only the selected fields."""
        candidates = {c.cluster: c for c in result.build_candidates().candidates}
        selected = {} if self.clusters else candidates
        for name in self.clusters:
            try:
                cluster = result.find_cluster(name)
            except PagekinError:
                if is_only_site:
                    raise
                continue
            if cluster.id not in candidates:
                raise PagekinError(f"{cluster.name} holds {cluster.kind} pages, which have no data")
            self._seen_clusters.add(name)
            selected[cluster.id] = candidates[cluster.id]
        if not self.fields:
            return list(selected.values())
        for candidate in selected.values():
            self._seen_fields.update(list_field_names(candidate))
        narrowed = map(self._select_fields, selected.values())
        return [c for c in narrowed if c.fields or c.records or c.next_page]

    def validate_names(self) -> None:
        """Raise PagekinError for a selected name that no site had."""
        for name in self.clusters:
            if name not in self._seen_clusters:
                raise PagekinError(
                    f"no site has a cluster {name}: see `pagekin cluster --site HOST`"
                )
        for name in self.fields:
            if name not in self._seen_fields:
                raise PagekinError(describe_unknown_field(name, self._seen_fields))

    def _select_fields(self, candidate: Candidate) -> Candidate:
        fields = {part.name: part for part in candidate.fields}
        groups = []
        for group in candidate.records:
            by_name = {f"{group.name}.{column.name}": column for column in group.columns}
            columns = tuple(by_name[name] for name in self.fields if name in by_name)
            if group.name in self.fields:
                groups.append(group)
            elif columns:
                groups.append(replace(group, columns=columns))
        return replace(
            candidate,
            fields=tuple(fields[name] for name in self.fields if name in fields),
            records=tuple(groups),
            next_page=candidate.next_page if "next_page" in self.fields else None,
        )


def list_field_names(candidate: Candidate) -> list[str]:
    """Return the names of the fields, record groups and columns of `candidate`."""
    fields = [*candidate.fields, *filter(None, [candidate.next_page])]
    return list(index_parts(fields, candidate.records))


def describe_unknown_field(name: str, known_names: Iterable[str]) -> str:
    """Return the error message for the field `name`, with the nearest of `known_names`."""
    nearest = difflib.get_close_matches(name.lower(), sorted(known_names), _SUGGESTION_COUNT, 0)
    return f"there is no field {name}" + (f". Nearest: {', '.join(nearest)}" if nearest else "")
