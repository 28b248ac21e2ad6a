"""What an analysis keeps for the next one, so that ids, fields and decisions stay stable."""

from dataclasses import dataclass, field

from clustering.decisions import AddField, PageDecision
from clustering.results import Cluster
from clustering.wrappers.model import Wrapper
from clustering.wrappers.repair.snapshots import FieldSnapshot, Priority, WrapperSnapshot


@dataclass(frozen=True)
class LearnedExample:
    """The selector that one of the user's examples gave. It outlives the example's page."""

    decision: AddField
    snapshot: FieldSnapshot
    priority: Priority


@dataclass(frozen=True)
class InheritedDecision:
    """A decision about another cluster, some of whose pages are in this one now."""

    original: PageDecision
    translated: PageDecision  # with this cluster's id and field names


@dataclass(frozen=True)
class ClusterState:
    snapshot: WrapperSnapshot = field(default_factory=WrapperSnapshot)
    examples: tuple[LearnedExample, ...] = ()
    inherited: tuple[InheritedDecision, ...] = ()
    # The id of the cluster that each inherited field or record group came from, by name.
    origins: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class RetiredCluster:
    """A cluster that has no pages now. It gets its id and its state back if they return."""

    cluster: Cluster
    wrapper: Wrapper  # only what recognizes its pages
    successor: str | None  # the cluster that has its pages, as after a merge
    known_decisions: tuple[PageDecision, ...]  # those that were active when it retired
