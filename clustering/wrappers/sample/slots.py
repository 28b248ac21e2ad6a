"""The slot: one position in a template, with its nodes on all pages of a sample."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from clustering.wrappers.sample.nodes import Node


@dataclass(eq=False)
class Slot:
    """A node of the aligned tree. `align_trees` builds it; later steps only read."""

    nodes: list[Node]
    is_repeated: bool = False  # several nodes in one parent: record rows or list items
    is_positional: bool = False  # only its position distinguishes it from its siblings
    is_key_value: bool = False  # rows of a name and a value; frequent names also have own slots
    is_rich_text: bool = False
    children: "list[Slot]" = field(default_factory=list)

    @property
    def tag(self) -> str:
        return self.nodes[0].tag

    def iter_subtree(self) -> Iterator["Slot"]:
        yield self
        for child in self.children:
            yield from child.iter_subtree()

    def index_nodes(self) -> dict[Node, "Slot"]:
        """Return the slot of each node in the subtree."""
        slots = (slot for slot in self.iter_subtree() if not slot.is_key_value)
        return {node: slot for slot in slots for node in slot.nodes}
