"""Propose the text alternative of icons in table cells, such as a check mark for "Yes"."""

from collections.abc import Callable, Sequence

from clustering.runtime.document import compile_xpath
from clustering.runtime.text import normalize_whitespace
from clustering.wrappers.proposals.types import FieldProposal
from clustering.wrappers.sample.nodes import Node
from clustering.wrappers.sample.steps import Step

_TEXT_ALTERNATIVE = Step(
    "descendant-or-self::*/@*[name()='alt' or name()='aria-label' or name()='title']", None
)
_SVG_TITLE = Step("descendant::svg/title", None)


def propose_icon_texts(
    cells: Sequence[Node], find_scope: Callable[[Node], Node]
) -> list[FieldProposal]:
    """Return a proposal for each kind of text alternative that the `cells` without text have."""
    pending = [cell for cell in cells if not cell.char_count]
    proposals = []
    for step in (_TEXT_ALTERNATIVE, _SVG_TITLE):
        texts = {cell: text for cell in pending if (text := _read_alternative(cell, step))}
        # Icons recur; the `alt` of a photo does not.
        if texts and len(set(texts.values())) <= len(texts) / 2:
            values = {find_scope(cell): (text,) for cell, text in texts.items()}
            proposals.append(FieldProposal(values, cells, inner_step=step))
            pending = [cell for cell in pending if cell not in texts]
    return proposals


def _read_alternative(cell: Node, step: Step) -> str:
    matches = compile_xpath(step.xpath)(cell.element)
    texts = (normalize_whitespace(m if isinstance(m, str) else m.text) for m in matches)
    return next(filter(None, texts), "")
