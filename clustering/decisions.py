"""The user's decisions about a site. They form a list, which is applied oldest first.

Decisions outlive any clustering, so they refer to clusters by stable id and to pages by URL.
"""

from collections.abc import Mapping
from typing import ClassVar, Literal

from msgspec import Struct
from msgspec.structs import asdict


class _Decision(Struct, frozen=True, tag=True, tag_field="decision"):
    """Stored as JSON under its class name: names and attributes are part of the store's format."""

    DESCRIPTION: ClassVar[str]

    def describe(self, cluster_names: Mapping[str, str]) -> str:
        """Return the decision as a phrase. `cluster_names` maps cluster ids to names."""
        values = asdict(self)
        ids = values.get("clusters") or [values.get("cluster")]
        subject = " and ".join(cluster_names.get(i, i) if i else "the site" for i in ids)
        name = values.get("name") or values.get("block")
        return self.DESCRIPTION.format_map(values | {"subject": subject, "name": name})


class RenameCluster(_Decision, frozen=True):
    DESCRIPTION = "rename {subject} to {name}"
    cluster: str
    name: str


class MergeClusters(_Decision, frozen=True):
    """Join `clusters` under the first one's id. `anchors` are typical URLs of each."""

    DESCRIPTION = "merge {subject}"
    clusters: tuple[str, ...]
    anchors: tuple[tuple[str, ...], ...]


class SplitCluster(_Decision, frozen=True):
    """Replace `cluster` by its two main layouts. `anchors` are typical URLs of it."""

    DESCRIPTION = "split {subject}"
    cluster: str
    anchors: tuple[str, ...]


class AddField(_Decision, frozen=True):
    """An example of a field: its `value` on the page at `url`, or a selector for it."""

    DESCRIPTION = "add the field {name} to {subject}"
    cluster: str
    name: str
    url: str
    value: str | None = None
    xpath: str | None = None
    css: str | None = None
    rows: str | None = None  # for a `group.column`: the XPath that the group had at the time
    is_single: bool = False  # for a clicked element: only its position in a list of similar ones


class RenameField(_Decision, frozen=True):
    DESCRIPTION = "rename the field {field} of {subject} to {name}"
    cluster: str
    field: str
    name: str


class DropField(_Decision, frozen=True):
    DESCRIPTION = "drop the field {field} of {subject}"
    cluster: str
    field: str


class MarkBlock(_Decision, frozen=True):
    """Keep or cut a block on every page of `cluster`, or of the site if that is None."""

    DESCRIPTION = "{mark} the block {name} on {subject}"
    cluster: str | None
    block: str  # the cleaner's key for the block, which is the same on every page of a template
    mark: Literal["keep", "cut"]
    name: str = ""  # for display: “Contact us” (footer.site-footer)


class SetSiteType(_Decision, frozen=True):
    DESCRIPTION = "set the site type to {site_type}"
    site_type: str


class SetItemType(_Decision, frozen=True):
    """Map a cluster to the standard item type `item_type`, or with "none" to no item."""

    DESCRIPTION = "set the item type of {named} to {item_type}"
    cluster: str
    item_type: str


# The decisions that change which pages form a cluster.
GroupingDecision = MergeClusters | SplitCluster
FieldDecision = AddField | RenameField | DropField
# The decisions about a cluster's pages. They follow those pages through a merge or a split.
PageDecision = FieldDecision | MarkBlock
Decision = RenameCluster | GroupingDecision | PageDecision | SetSiteType | SetItemType
