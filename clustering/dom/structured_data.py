"""The types that a page declares in JSON-LD, microdata and OpenGraph."""

from lxml import etree

from clustering.dom.parser import Element
from clustering.runtime.json_ld import get_types, iter_json_ld_nodes, parse_json

_select_microdata_types = etree.XPath("/descendant::*/@itemtype", smart_strings=False)


def get_declared_types(root: Element) -> list[str]:
    """Return the distinct types that `root` declares, without their vocabulary prefix."""
    scripts, open_graph_types = [], []
    for element in root.iter("script", "meta"):  # several times faster than XPath's predicates
        if element.get("type") == "application/ld+json":
            scripts.append(parse_json(element.text or ""))
        elif element.get("property") == "og:type":
            open_graph_types.append(element.get("content", ""))
    types = [name for node in iter_json_ld_nodes(scripts) for name in get_types(node)]
    types += open_graph_types + _select_microdata_types(root)
    return list(dict.fromkeys(filter(None, (name.strip().rpartition("/")[2] for name in types))))
