"""From nested block labels to the elements that cleaning removes."""

from collections.abc import Sequence
from dataclasses import dataclass

from lxml import etree

from clustering.cleaning import BlockLabel, Category
from clustering.dom.parser import Element
from crawler.report.truncation import collect_ancestors_or_self


@dataclass(frozen=True)
class NoiseElements:
    removed: dict[Element, Category]  # outermost, with no kept descendant, in document order
    containers: list[Element]  # not kept, but with a kept descendant


def find_noise_elements(labels: Sequence[BlockLabel]) -> NoiseElements:
    """Return the elements that `labels` remove, and the ancestors of those that they keep."""
    label_by_element = {label.element: label for label in labels}
    kept_ancestors = collect_ancestors_or_self(label.element for label in labels if label.keep)
    labeled_ancestors = collect_ancestors_or_self(label_by_element)
    noise = NoiseElements({}, [])
    stack: list[tuple[Element, BlockLabel | None]] = [
        (element, None) for element in labeled_ancestors if element.tag == "body"
    ]
    while stack:
        element, outer_label = stack.pop()
        label = label_by_element.get(element, outer_label)
        is_kept = bool(label and label.keep)
        if (
            not is_kept
            and element not in kept_ancestors
            and (label or element not in labeled_ancestors)
        ):
            noise.removed[element] = label.category if label else "chrome"
        elif element in labeled_ancestors:
            if not is_kept and element in kept_ancestors:
                noise.containers.append(element)
            stack += [
                (child, label) for child in element.iterchildren(etree.Element, reversed=True)
            ]
    return noise
