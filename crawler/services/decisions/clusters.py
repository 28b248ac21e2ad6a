"""`rename`, `merge` and `split`."""

import re
import unicodedata
from collections.abc import Sequence

from clustering.decisions import MergeClusters, RenameCluster, SetItemType, SplitCluster
from clustering.errors import PagekinError
from clustering.runtime.text import normalize_whitespace
from crawler.job import SiteResult
from crawler.services.session import open_site
from crawler.system.console import format_count

MAX_NAME_LENGTH = 60
# A name goes into file names and into comma-separated lists.
_FORBIDDEN_IN_NAME = re.compile(r'[\\/:*?"<>|,]|^[-.]')


def rename_cluster(db: str, site: str | None, cluster: str, name: str) -> str:
    """Give `cluster` the `name`, and return a message for the user."""
    with open_site(db, site) as session:
        before = session.load_result()
        old, decision = before.find_cluster(cluster), build_cluster_rename(before, cluster, name)
        if decision.name == old.name:
            return f"The cluster is already named {old.name}."
        after = session.apply_decision(decision)
    return f"Renamed {old.name} to {after.find_cluster(old.id).name}."


def set_item_type(db: str, site: str | None, cluster: str, type_name: str) -> str:
    """Map `cluster` to the item type `type_name`, and return a message for the user."""
    with open_site(db, site) as session:
        target = session.load_result().find_cluster(cluster)
        if target.kind != "content":
            raise PagekinError(f"{target.name} holds {target.kind} pages, which have no items")
        after = session.apply_decision(SetItemType(target.id, type_name))
    wrapper = after.analysis.wrappers.get(target.id)
    if not wrapper or not wrapper.item:
        return f"{target.name} gives no items."
    names = ", ".join(attribute.name for attribute in wrapper.item.attributes if attribute.sources)
    return f"{target.name} gives {type_name} items with {names or 'no attribute'}."


def merge_clusters(db: str, site: str | None, clusters: Sequence[str]) -> str:
    """Merge `clusters`, and return a message for the user."""
    with open_site(db, site) as session:
        before = session.load_result()
        after = session.apply_decision(build_cluster_merge(before, clusters))
    return f"Merged into {_describe_successors(before, after, clusters[0])}"


def split_cluster(db: str, site: str | None, cluster: str) -> str:
    """Split `cluster`, and return a message for the user."""
    with open_site(db, site) as session:
        before = session.load_result()
        after = session.apply_decision(build_cluster_split(before, cluster))
    return f"Split into {_describe_successors(before, after, cluster)}"


def build_cluster_rename(result: SiteResult, cluster: str, name: str) -> RenameCluster:
    """Return the decision to rename `cluster`, or raise PagekinError if `name` is not usable."""
    target = result.find_cluster(cluster)
    name = unicodedata.normalize("NFC", normalize_whitespace(name))
    if not 0 < len(name) <= MAX_NAME_LENGTH or not name.isprintable():
        raise PagekinError(f"a name has 1 to {MAX_NAME_LENGTH} printable characters")
    if _FORBIDDEN_IN_NAME.search(name):
        raise PagekinError('a name has none of \\ / : * ? " < > | , and starts with no - or .')
    for other in result.analysis.clusters:
        if other.id != target.id and name.casefold() in (other.id, other.name.casefold()):
            raise PagekinError(f"{name} already names cluster {other.id}")
    return RenameCluster(target.id, name)


def build_cluster_merge(result: SiteResult, clusters: Sequence[str]) -> MergeClusters:
    """Return the decision to merge `clusters` under the id and the name of the first."""
    targets = list({target.id: target for target in map(result.find_cluster, clusters)}.values())
    if len(targets) <= 1:
        raise PagekinError("a merge needs two or more different clusters")
    return MergeClusters(tuple(c.id for c in targets), tuple(c.samples for c in targets))


def build_cluster_split(result: SiteResult, cluster: str) -> SplitCluster:
    """Return the decision to split `cluster`, whose larger part keeps the id and the name."""
    target = result.find_cluster(cluster)
    if not target.divisible:
        raise PagekinError(
            f"{target.name} cannot be split: its pages do not form two layouts of "
            f"{result.site.settings.min_size} or more pages each"
        )
    return SplitCluster(target.id, target.samples)


def _describe_successors(before: SiteResult, after: SiteResult, cluster: str) -> str:
    """Return a sentence's end that names the clusters with the pages that `cluster` had."""
    indices = before.get_page_indices(before.find_cluster(cluster).id)
    urls = {before.rows[index].url for index in indices}
    pairs = zip(after.rows, after.placements, strict=True)
    ids = {placement.cluster for row, placement in pairs if row.url in urls}
    names = [
        f"{c.name} ({format_count(c.size, 'page')})" for c in after.analysis.clusters if c.id in ids
    ]
    return f"{' and '.join(names) or 'no cluster'}. `pagekin undo` reverts it."
