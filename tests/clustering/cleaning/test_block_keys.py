"""Stores keep users' marks under block keys, so the keys of version 0.1.0 must not change."""

from lxml import etree

from clustering.cleaning import Cleaner
from clustering.dom.parser import parse_page, repair_tree
from clustering.pages import Page

PAGE = """
<div id=page>
  <header class="top is-open"><div class=w><button aria-expanded=false>Menu</button></div>
    <ul class=menu><li><a href=/>Home</a><li><a href=/shop>Shop</a></ul></header>
  <div class="row odd"><div class=toggle><button aria-controls=x>Open</button></div>
    <div class=text>Ink</div></div>
  <div class="row even"><h3>Tides 2</h3><div hidden></div><p><img src=a.png></div>
  <form><table><tr><td id=post-12>First<td>Second</table></form>
</div>
"""
RELEASED_KEYS = [
    ("div#page", "0003a8a6"),
    ("header.top", "d1f98d41"),
    ("ul.menu", "9230fcb6"),
    ("li", "899b6cfe-6a0a"),
    ("li", "899b6cfe-887c"),
    ("div.row", "55ee539d-98d6"),
    ("div.text", "90f30745"),
    ("div.row", "55ee539d-256f"),
    ("h3", "f1b398e8"),
    ("p", "957884fb"),
    ("form", "8e032407"),
    ("table", "efbe03ff"),
    ("tr", "57727fa3"),
    ("td#post-12", "b0cca236"),
    ("td", "c59a981f"),
]


def test_block_keys_equal_the_released_values():
    root = repair_tree(parse_page(Page.from_document(PAGE)))
    labels = Cleaner().clean_tree(root).get_block_labels(root.iter(etree.Element))
    assert set(RELEASED_KEYS) <= {(label.name, label.key) for label in labels}
