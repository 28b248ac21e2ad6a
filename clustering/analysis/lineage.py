"""Carry each cluster's published fields and decisions to the clusters that have its pages now."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from msgspec.structs import replace as replace_attributes

from clustering.analysis.result import SiteAnalysis
from clustering.analysis.state import (
    ClusterState,
    InheritedDecision,
    LearnedExample,
    RetiredCluster,
)
from clustering.decisions import AddField, Decision, DropField, PageDecision, RenameField
from clustering.results import Placement
from clustering.wrappers.model import choose_unique_name, get_source_key
from clustering.wrappers.repair.snapshots import WrapperSnapshot

# Retired clusters that no decision names are forgotten beyond this count, the oldest first.
_MAX_RETIRED_COUNT = 100


@dataclass(frozen=True)
class Lineage:
    """How the clusters of a new analysis descend from those of the `previous` one."""

    previous: SiteAnalysis
    decisions: Sequence[PageDecision]
    # For each new cluster, the previous ones that gave it a large part of its or of their pages.
    parents: Mapping[str, Sequence[str]]

    @classmethod
    def from_placements(
        cls,
        previous: SiteAnalysis,
        decisions: Sequence[Decision],
        old_placements: Sequence[Placement | None],
        groups: Mapping[str, Sequence[int]],
    ) -> "Lineage":
        """Return the lineage of `groups`, the new clusters' indices into `old_placements`."""
        old_ids = {n: p.cluster for n, p in enumerate(old_placements) if p and p.cluster}
        old_sizes = Counter(old_ids.values())
        parents = {}
        for cluster_id, indices in groups.items():
            counts = Counter(old_ids[index] for index in indices if index in old_ids)
            parents[cluster_id] = [
                old_id
                for old_id, page_count in counts.most_common()
                if old_id != cluster_id and 2 * page_count >= min(old_sizes[old_id], counts.total())
            ]
        return cls(previous, [d for d in decisions if isinstance(d, PageDecision)], parents)

    def find_optional_names(
        self, cluster_id: str, state: ClusterState, urls: Collection[str]
    ) -> frozenset[str]:
        """Return the names in `state` that the cluster's pages, at `urls`, may never have had.

        These are the parts with no observed value there, after a merge or a split.
        """
        has_lost_pages = any(cluster_id in parents for parents in self.parents.values())
        if not (has_lost_pages or self.parents[cluster_id]):
            return frozenset()
        own_names = _resolve_names(self.previous.get_state(cluster_id).snapshot, ())
        observed = [(old.field.name, old) for old in state.snapshot.fields]
        observed += [(old.group.name, c) for old in state.snapshot.groups for c in old.columns]
        names = {name for name, _ in observed if has_lost_pages or name not in own_names}
        return frozenset(
            names - {name for name, old in observed if any(u in urls for u in old.present)}
        )

    def build_state(self, cluster_id: str) -> ClusterState:
        """Return the cluster's previous state, extended by the states of its parents."""
        state = self._get_own_state(cluster_id)
        retired = self.previous.retired.get(cluster_id)
        for parent_id in self.parents[cluster_id]:
            parent = self.previous.get_state(parent_id)
            entries = self._list_decisions(parent_id, parent)
            known = {entry.original for entry in self._list_decisions(cluster_id, state)}
            known.update(retired.known_decisions if retired else ())
            # A cluster that returns has its own fields, and lacks only the later decisions.
            names = {} if retired else self._map_names(cluster_id, state, parent_id, parent)
            inherited = [
                e for e in _translate(entries, cluster_id, names) if e.original not in known
            ]
            state = _inherit_state(state, parent, parent_id, names, entries, inherited)
        return state

    def retire_clusters(self) -> dict[str, RetiredCluster]:
        """Return the previous and the earlier retired clusters that have no pages now."""
        successors = {old: new for new, parents in self.parents.items() for old in parents}
        retired = {
            cluster.id: RetiredCluster(
                cluster,
                replace(self.previous.wrappers[cluster.id], fields=(), records=(), example_rows=()),
                successors.get(cluster.id),
                tuple(self.decisions),
            )
            for cluster in self.previous.clusters
        } | self.previous.retired
        ids = [cluster_id for cluster_id in retired if cluster_id not in self.parents]
        kept_ids = {*islice(ids, _MAX_RETIRED_COUNT), *(d.cluster for d in self.decisions)}
        return {cluster_id: retired[cluster_id] for cluster_id in ids if cluster_id in kept_ids}

    def _get_own_state(self, cluster_id: str) -> ClusterState:
        """Return the state less what it inherited from clusters that have returned."""
        state = self.previous.get_state(cluster_id)
        returned_ids = self.previous.retired.keys() & self.parents.keys()
        origins = {name: old for name, old in state.origins.items() if old not in returned_ids}
        snapshot = state.snapshot.remove_parts(state.origins.keys() - origins.keys())
        inherited = tuple(e for e in state.inherited if e.original.cluster not in returned_ids)
        return ClusterState(snapshot, state.examples, inherited, origins)

    def _list_decisions(self, cluster_id: str, state: ClusterState) -> list[InheritedDecision]:
        """Return the active decisions that apply to the cluster, oldest first."""
        copies = {entry.original: entry.translated for entry in state.inherited}
        return [
            InheritedDecision(decision, copies.get(decision, decision))
            for decision in self.decisions
            if decision.cluster == cluster_id or decision in copies
        ]

    def _map_names(
        self, cluster_id: str, state: ClusterState, parent_id: str, parent: ClusterState
    ) -> dict[str, str]:
        """Return the name in `state` of each field and record group of `parent`.

        Two fields that the user sees under one name become one field, and others stay apart.
        """
        own = _resolve_names(state.snapshot, self._list_decisions(cluster_id, state))
        other = _resolve_names(parent.snapshot, self._list_decisions(parent_id, parent))
        own_rows = {old.group.name: get_source_key(old.group) for old in state.snapshot.groups}
        other_rows = {old.group.name: get_source_key(old.group) for old in parent.snapshot.groups}
        names: dict[str, str] = {}
        for name, final_name in other.items():
            namesakes = (
                own_name
                for own_name, own_final_name in own.items()
                if own_final_name == final_name
                and (final_name or own_name == name)
                and own_rows.get(own_name) == other_rows.get(name)
            )
            used_names = {*own, *own.values(), *names.values(), *other.keys() - {name}}
            names[name] = next(namesakes, "") or choose_unique_name([name], (), used_names)
        return names


def _resolve_names(
    snapshot: WrapperSnapshot, entries: Iterable[InheritedDecision]
) -> dict[str, str]:
    """Return the name that each field and group has after the decisions; "" if it is dropped."""
    names = {old.field.name: old.field.name for old in snapshot.fields}
    names |= {old.group.name: old.group.name for old in snapshot.groups}
    for entry in entries:
        if isinstance(decision := entry.translated, RenameField | DropField):
            new_name = decision.name if isinstance(decision, RenameField) else ""
            names = {old: new_name if now == decision.field else now for old, now in names.items()}
    return names


def _translate(
    entries: Iterable[InheritedDecision], cluster_id: str, names: Mapping[str, str]
) -> list[InheritedDecision]:
    """Return `entries` for the cluster `cluster_id`, in which fields have the new `names`."""
    names, translated = dict(names), []
    for entry in entries:
        decision = replace_attributes(entry.translated, cluster=cluster_id)
        if isinstance(decision, AddField):
            decision = replace_attributes(decision, name=_translate_name(decision.name, names))
        elif isinstance(decision, RenameField | DropField):
            old_name = decision.field
            decision = replace_attributes(decision, field=_translate_name(old_name, names))
            # Later decisions use the names that the user chose.
            names.pop(old_name, None)
        translated.append(InheritedDecision(entry.original, decision))
    return translated


def _translate_name(name: str, names: Mapping[str, str]) -> str:
    owner, dot, column = name.partition(".")
    return names.get(owner, owner) + dot + column


def _inherit_state(
    state: ClusterState,
    parent: ClusterState,
    parent_id: str,
    names: Mapping[str, str],
    entries: Sequence[InheritedDecision],
    inherited: Sequence[InheritedDecision],
) -> ClusterState:
    """Return `state` with the parts of `parent` in `names`, and its `inherited` decisions."""
    snapshot = state.snapshot
    own_names = _resolve_names(snapshot, ())
    fields = (
        replace(old, field=replace(old.field, name=names[old.field.name]))
        for old in parent.snapshot.fields
        if old.field.name in names
    )
    groups = (
        replace(old, group=replace(old.group, name=names[old.group.name]))
        for old in parent.snapshot.groups
        if old.group.name in names and names[old.group.name] not in own_names
    )
    originals = {entry.translated: entry.original for entry in entries}
    copies = {entry.original: entry.translated for entry in inherited}
    examples = [*state.examples]
    for old in parent.examples:
        if isinstance(copy := copies.get(originals.get(old.decision, old.decision)), AddField):
            examples.append(LearnedExample(copy, old.snapshot, old.priority))
    if own_names and names:
        # An example that replaced one cluster's field must leave the other's values in place.
        examples = [replace(e, priority="first") if e.priority == "only" else e for e in examples]
    return ClusterState(
        WrapperSnapshot(
            (*snapshot.fields, *fields),
            (*snapshot.groups, *groups),
            snapshot.next_page or parent.snapshot.next_page,
            parent.snapshot.page_texts | snapshot.page_texts,
        ),
        tuple(examples),
        (*state.inherited, *inherited),
        state.origins | {name: parent_id for name in names.values() if name not in own_names},
    )
