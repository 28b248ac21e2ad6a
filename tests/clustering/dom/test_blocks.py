from hypothesis import given
from hypothesis import strategies as st

from clustering.dom.blocks import Counts, count_tags, find_top_level_blocks, format_css_step
from clustering.dom.parser import parse_page, repair_tree
from clustering.pages import Page


def parse_tree(html):
    return repair_tree(parse_page(Page.from_document(html)))


def list_block_names(html):
    return list(map(format_css_step, find_top_level_blocks(parse_tree(html))))


def test_the_four_counts_are_kept_for_each_block_and_for_the_page():
    root = parse_tree(
        "<div id=menu><ul><li><a href=/a>a</a><li><a href=/b>b</a></ul></div>"
        "<table><tr><td><img src=a.png><ol><li>x</ol></table><a href=/c>loose</a>"
    )
    assert [
        (format_css_step(block), count_tags(block)) for block in find_top_level_blocks(root)
    ] == [
        ("div#menu", Counts(links=2, lists=3)),
        ("table", Counts(images=1, lists=2)),
    ]
    assert count_tags(root) == Counts(images=1, links=3, lists=5)


def test_video_iframe_and_embed_count_as_objects():
    html = "<video></video><iframe></iframe><embed src=a><object></object>"
    assert count_tags(parse_tree(html)).objects == 4


def test_sectioning_elements_are_blocks():
    html = "<header>a</header><nav>b</nav><article>c</article><aside>d</aside><footer>e</footer>"
    assert list_block_names(html) == ["header", "nav", "article", "aside", "footer"]


def test_children_of_a_page_wrapper_are_top_level():
    parts = "".join(f"<div class={name}>{'<p>x</p>' * 9}</div>" for name in ("top", "text", "end"))
    html = f"<div id=app><div class=page>{parts}</div></div><div id=notice>x</div>"
    assert list_block_names(html) == ["div.top", "div.text", "div.end", "div#notice"]


def test_a_block_with_content_of_its_own_is_no_wrapper():
    assert list_block_names(f"<div id=text>{'<p>x</p>' * 30}<div>note</div></div>") == ["div#text"]


@given(st.lists(st.sampled_from(["<div>", "</div>", "<section>", "</section>", "<p>x", "<img>"])))
def test_top_level_blocks_do_not_nest(tags):
    root = parse_tree("".join(tags))
    blocks = find_top_level_blocks(root)
    assert not any(outer in blocks for block in blocks for outer in block.iterancestors())
    assert sum(count_tags(block).images for block in blocks) <= count_tags(root).images
