"""Decide whether a value that is the same on every sampled page is data or template text."""

from clustering.runtime.json_ld import JSON_LD_XPATH
from clustering.wrappers.proposals.name_hints import get_declared_name
from clustering.wrappers.proposals.types import FieldProposal
from clustering.wrappers.sample.nodes import Node, has_word
from clustering.wrappers.sample.regions import Regions
from clustering.wrappers.sample.vocabulary import is_core_name

_MAX_CHARS = 30
_MIN_BLOCK_TEXTS, _MAX_BLOCK_TEXTS = 4, 79
_MIN_TITLE_PROXIMITY = 0.7


def is_constant_data(proposal: FieldProposal, regions: Regions) -> bool:
    """Return whether the constant `proposal` is a core field, or a labelled one among data."""
    if proposal.many or proposal.type == "image":
        return False
    if not proposal.nodes:
        return proposal.script_xpath == JSON_LD_XPATH and is_core_name(proposal.declared_name)
    node = proposal.nodes[0]
    if node.get("itemprop") and is_core_name(get_declared_name(node)):
        return not regions.is_boilerplate(node)
    if (
        not proposal.is_visible
        or not has_word(proposal.first_values[0])
        or len(proposal.first_values[0]) > _MAX_CHARS
    ):
        return False
    is_byline = proposal.has_explicit_label and proposal.label.lower().split()[-1:] == ["by"]
    # A constant price without a label is a minimum order or a shipping fee.
    is_unlabelled_text = not proposal.label and proposal.type == "text"
    has_core_class = is_unlabelled_text and any(map(is_core_name, node.classes))
    if (is_byline or has_core_class) and regions.compute_title_proximity(
        proposal.nodes
    ) > _MIN_TITLE_PROXIMITY:
        return is_byline or not regions.is_boilerplate(node)
    is_label = node.starts_with_explicit_label and not proposal.prefix
    if not proposal.has_explicit_label or is_label or regions.is_boilerplate(node):
        return False
    return is_core_name(proposal.label) or _is_among_data(node)


def _is_among_data(node: Node) -> bool:
    """Return whether the neighbours of `node` vary, unlike those of a form label or an address."""
    if not node.text_count or node.starts_with_link:
        return False
    block = next((n for n in node.iter_ancestors() if n.text_count >= _MIN_BLOCK_TEXTS), node)
    is_data_block = block.content_chars > 0 and block.text_count <= _MAX_BLOCK_TEXTS
    return is_data_block and not any(n.tag == "input" for n in block.iter_subtree())
