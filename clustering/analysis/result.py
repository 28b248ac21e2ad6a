"""The result of a site's analysis, as plain data, and the decisions that apply to it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from clustering.analysis.state import ClusterState, LearnedExample, RetiredCluster
from clustering.cleaning import Profile, SiteType
from clustering.decisions import AddField, Decision, FieldDecision, RenameCluster, SetSiteType
from clustering.results import Branch, Cluster, Placement
from clustering.wrappers.edits import apply_field_decisions, select_field_decisions
from clustering.wrappers.model import Field, Wrapper
from clustering.wrappers.repair.snapshots import (
    FieldSnapshot,
    Observation,
    WrapperSnapshot,
    abbreviate_value,
)


@dataclass(frozen=True)
class SiteAnalysis:
    """Stored as MessagePack under these attribute names: a new attribute needs a default."""

    clusters: tuple[Cluster, ...]  # the largest first
    outline: tuple[Branch, ...]
    wrappers: dict[str, Wrapper]  # by cluster id
    profiles: dict[str | None, Profile]  # by cluster id; None for the site as a whole
    site_type: SiteType
    examples: tuple[tuple[AddField, Field], ...] = ()  # the field after each of the user's examples
    states: dict[str, ClusterState] = field(default_factory=dict)  # of retired clusters too
    retired: dict[str, RetiredCluster] = field(default_factory=dict)
    unapplied: tuple[Decision, ...] = ()  # the merges and splits that had no effect

    def get_state(self, cluster_id: str) -> ClusterState:
        """Return the state of a cluster; an analysis from version 0.1 has only its wrapper."""
        if cluster_id in self.states:
            return self.states[cluster_id]
        examples = tuple(
            LearnedExample(
                example,
                FieldSnapshot(
                    part,
                    {example.url: Observation(abbreviate_value(example.value))}
                    if example.value
                    else {},
                ),
                "only",
            )
            for example, part in self.examples
            if example.cluster == cluster_id
        )
        wrapper = self.wrappers.get(cluster_id, Wrapper())
        return ClusterState(WrapperSnapshot.from_wrapper(wrapper), examples)

    def route_decisions(self, decisions: Iterable[Decision]) -> list[Decision]:
        """Return `decisions`, each followed by its copies for the clusters that inherited it."""
        copies: dict[Decision, list[Decision]] = defaultdict(list)
        for cluster in self.clusters:
            for entry in self.states.get(cluster.id, ClusterState()).inherited:
                copies[entry.original].append(entry.translated)
        return [copy for decision in decisions for copy in (decision, *copies[decision])]

    def apply_decisions(self, decisions: Sequence[Decision]) -> "SiteAnalysis":
        """Return the analysis after the `decisions` that need no page, and so apply at once."""
        names = {d.cluster: d.name for d in decisions if isinstance(d, RenameCluster)}
        routed, examples = self.route_decisions(decisions), dict(self.examples)
        site_type = self.site_type
        for decision in decisions:
            if isinstance(decision, SetSiteType):
                site_type = replace(site_type, name=decision.site_type, why="you set it")
        wrappers = {
            cluster_id: apply_field_decisions(
                wrapper, select_field_decisions(routed, cluster_id), examples
            )
            for cluster_id, wrapper in self.wrappers.items()
        }
        wrappers |= {
            d.cluster: _correct_item(wrappers[d.cluster])
            for d in routed
            if isinstance(d, FieldDecision) and d.cluster in wrappers
        }
        clusters = assign_cluster_names(self.clusters, names)
        return replace(self, clusters=clusters, wrappers=wrappers, site_type=site_type)


def _correct_item(wrapper: Wrapper) -> Wrapper:
    from clustering.schemas.fields import apply_corrections  # it imports every item type

    return apply_corrections(wrapper)


def assign_cluster_names(
    clusters: Sequence[Cluster], names: Mapping[str, str]
) -> tuple[Cluster, ...]:
    """Return `clusters` with the `names` given by id, and numbered where two would share one."""
    used_names: set[str] = set()
    chosen: dict[str, str] = {}
    for cluster in sorted(clusters, key=lambda cluster: cluster.id not in names):
        stem = name = names.get(cluster.id, cluster.name)
        number = 1
        while name.casefold() in used_names:
            number += 1
            name = f"{stem}-{number}"
        used_names.add(name.casefold())
        chosen[cluster.id] = name
    return tuple(replace(cluster, name=chosen[cluster.id]) for cluster in clusters)


def group_pages_by_cluster(
    urls: Sequence[str], clusters: Iterable[Cluster], placements: Sequence[Placement]
) -> dict[str, list[int]]:
    """Return the page indices of each of `clusters`: its samples first, then the rest by URL."""
    groups: dict[str, list[int]] = {}
    ranks: dict[str, int] = {}
    for cluster in clusters:
        groups[cluster.id] = []
        ranks |= {url: n - len(cluster.samples) for n, url in enumerate(cluster.samples)}
    for index in sorted(range(len(urls)), key=lambda i: (ranks.get(urls[i], 0), urls[i])):
        if (cluster_id := placements[index].cluster) in groups:
            groups[cluster_id].append(index)
    return groups
