"""Propose the options of a `select`, such as a product's sizes."""

from collections.abc import Callable

from clustering.runtime.document import compile_xpath
from clustering.runtime.text import get_visible_text
from clustering.wrappers.proposals.types import FieldProposal
from clustering.wrappers.sample.labels import find_label
from clustering.wrappers.sample.nodes import Node
from clustering.wrappers.sample.steps import Step
from clustering.wrappers.sample.vocabulary import build_word_set, split_words

_MAX_OPTIONS = 40  # a longer list has countries or the site's sections
# An option with an empty value is a prompt.
_OPTION_STEP = Step('option[not(@value="")]', 'option:not([value=""])')
_CONTROL_WORDS = build_word_set("sort order orderby limit qty quantity page jump")


def propose_options(selects: list[Node], find_scope: Callable[[Node], Node]) -> list[FieldProposal]:
    """Return a list field for the options of `selects`, if they are labelled data."""
    if not _CONTROL_WORDS.isdisjoint(
        (*selects[0].name_words, *split_words(selects[0].get("name")))
    ):
        return []
    select_options = compile_xpath(f".//{_OPTION_STEP.xpath}")
    values = {
        find_scope(select): texts
        for select in selects
        if len(options := select_options(select.element)) <= _MAX_OPTIONS
        and (texts := tuple(filter(None, map(get_visible_text, options))))
    }
    label = find_label(selects, is_collection=True)
    proposal = FieldProposal(
        values,
        selects,
        inner_step=_OPTION_STEP,
        many=True,
        label=label.text,
        has_explicit_label=True,
    )
    return [proposal] if values and label.is_explicit else []
