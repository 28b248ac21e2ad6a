"""The analysis of a whole site: the method of the post-crawl job, as a few named steps."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from clustering.analysis.fields import FieldTask, publish_fields
from clustering.analysis.lineage import Lineage
from clustering.analysis.result import SiteAnalysis, assign_cluster_names, group_pages_by_cluster
from clustering.cleaning import detect_site_type, learn_profiles, sample_site_signals
from clustering.decisions import Decision, SetItemType
from clustering.dom.blocks import Counts
from clustering.pages import PageSource
from clustering.results import Placement
from clustering.schemas.cluster_types import ClusterTypeDetector
from clustering.schemas.induction import add_item_mappings
from clustering.settings import Settings
from clustering.templates.ids import ClusterHistory
from clustering.templates.pipeline import find_templates
from clustering.wrappers.coverage import classify_pages
from clustering.wrappers.edits import select_field_decisions
from clustering.wrappers.validation import WrapperValidator


@dataclass(frozen=True)
class PreviousAnalysis:
    """What a site's last analysis left, so that ids, names and fields stay stable."""

    placements: Sequence[Placement | None] = ()  # aligned with the pages; None for a new one
    names: Mapping[str, str] = field(default_factory=dict)  # of every id that was ever given
    analysis: SiteAnalysis | None = None


def analyze_site(
    pages: PageSource,
    features: Sequence[bytes],
    counts: Sequence[Counts],
    settings: Settings,
    decisions: Sequence[Decision],
    previous: PreviousAnalysis,
    start_step: Callable[[str], None],
) -> tuple[SiteAnalysis, Sequence[Placement]]:
    """Return the analysis of `pages`, and each page's placement.

    `features` and `counts` are aligned with the pages. `start_step` gets each step's description.
    """
    validator, detect_types = WrapperValidator(pages), ClusterTypeDetector(pages)

    def validate_groups(groups: Sequence[Sequence[int]]) -> list[list[int]]:
        start_step("Checking wrappers")
        return validator(groups)

    start_step("Finding templates")
    history = _build_history(pages, previous)
    templates = find_templates(
        pages,
        features,
        settings,
        check=validate_groups,
        detect_types=detect_types,
        decisions=decisions,
        history=history,
    )
    clusters = assign_cluster_names(templates.clusters, previous.names)
    groups = group_pages_by_cluster(pages.urls, clusters, templates.placements)
    wrappers = validator.build_wrappers(groups)
    start_step("Mapping standard items")
    content_groups = {c.id: groups[c.id] for c in clusters if c.kind == "content"}
    type_names = detect_types(list(content_groups.values()))
    detected_types = dict(zip(content_groups, type_names, strict=True))
    item_types = {d.cluster: d.item_type for d in decisions if isinstance(d, SetItemType)}
    wrappers |= add_item_mappings(pages, content_groups, wrappers, detected_types, item_types)
    start_step("Telling content from noise")
    analysis = SiteAnalysis(
        clusters,
        templates.outline,
        wrappers,
        learn_profiles(pages, groups),
        detect_site_type(counts, sample_site_signals(pages)),
        unapplied=tuple(decisions[index] for index in templates.unapplied_decisions),
    )
    start_step("Tracking fields")
    analysis = _carry_fields(analysis, pages, groups, decisions, previous)
    return analysis, templates.placements


def _build_history(pages: PageSource, previous: PreviousAnalysis) -> ClusterHistory:
    if (old := previous.analysis) is None:
        return ClusterHistory(previous.placements, previous.names.keys())
    retired = old.retired.values()
    wrappers = {
        cluster_id: replace(wrapper, fields=(), records=())
        for cluster_id, wrapper in old.wrappers.items()
    } | {entry.cluster.id: entry.wrapper for entry in retired}

    def recognize_pages(indices: Sequence[int], ids: Collection[str]) -> list[str | None]:
        return classify_pages(pages, indices, {i: wrappers[i] for i in ids})[0]

    return ClusterHistory(
        previous.placements,
        previous.names.keys(),
        [*old.clusters, *(entry.cluster for entry in retired)],
        {entry.cluster.id: entry.successor for entry in retired},
        recognize_pages,
    )


def _carry_fields(
    analysis: SiteAnalysis,
    pages: PageSource,
    groups: Mapping[str, Sequence[int]],
    decisions: Sequence[Decision],
    previous: PreviousAnalysis,
) -> SiteAnalysis:
    """Return the new `analysis` with the published fields and decisions of the `previous` one."""
    old = previous.analysis or replace(analysis, clusters=(), wrappers={})
    lineage = Lineage.from_placements(old, decisions, previous.placements, groups)
    retired = lineage.retire_clusters()
    states = {cluster_id: old.get_state(cluster_id) for cluster_id in retired}
    states |= {cluster_id: lineage.build_state(cluster_id) for cluster_id in groups}
    routed = replace(analysis, states=states).route_decisions(decisions)
    tasks = {}
    for cluster_id in (cluster.id for cluster in analysis.clusters if cluster.kind == "content"):
        urls = {pages.urls[index] for index in groups[cluster_id]}
        tasks[cluster_id] = FieldTask(
            groups[cluster_id],
            analysis.wrappers[cluster_id],
            states[cluster_id],
            select_field_decisions(routed, cluster_id),
            optional_names=lineage.find_optional_names(cluster_id, states[cluster_id], urls),
        )
    published = publish_fields(pages, tasks)
    return replace(
        analysis,
        wrappers=analysis.wrappers | {i: result.wrapper for i, result in published.items()},
        examples=tuple(item for result in published.values() for item in result.examples.items()),
        states=states | {i: result.state for i, result in published.items()},
        retired=retired,
    )
