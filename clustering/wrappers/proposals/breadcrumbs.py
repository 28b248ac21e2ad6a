"""Propose a page's breadcrumbs, and the category that they end at."""

from collections.abc import Collection, Sequence

from clustering.wrappers.proposals.types import FieldProposal
from clustering.wrappers.sample.counting import is_mostly_true
from clustering.wrappers.sample.nodes import Node
from clustering.wrappers.sample.pages import Sample
from clustering.wrappers.sample.steps import Step, build_tag_step
from clustering.wrappers.sample.texts import build_text_key, read_node_text


def propose_breadcrumbs(
    sample: Sample, title_keys: Sequence[Collection[str]]
) -> list[FieldProposal]:
    """Return `breadcrumbs` and `category`. `title_keys` has the text keys of each page's titles."""
    nodes = sample.breadcrumbs
    if not nodes:
        return []
    links = {sample.roots[node.page_index]: node.find_text_links() for node in nodes}
    texts = {root: tuple(map(read_node_text, page_links)) for root, page_links in links.items()}
    # The first link is the home page, and the last may be the page itself: neither is a category.
    offset = int(is_mostly_true(_is_self_link(sample, a[-1], title_keys) for a in links.values()))
    categories = {root: (v[-1 - offset],) for root, v in texts.items() if len(v) > 1 + offset}
    step = Step(f"descendant::a[normalize-space()][position() > 1][last(){' - 1' * offset}]", None)
    return [
        FieldProposal(
            texts, nodes, inner_step=build_tag_step("a"), many=True, declared_name="breadcrumbs"
        ),
        FieldProposal(categories, nodes, inner_step=step, declared_name="category"),
    ]


def _is_self_link(sample: Sample, link: Node, title_keys: Sequence[Collection[str]]) -> bool:
    document = sample.documents[link.page_index]
    has_page_url = document.resolve_url(link.get("href").strip() or "#") in (None, document.url)
    return has_page_url or build_text_key(read_node_text(link)) in title_keys[link.page_index]
