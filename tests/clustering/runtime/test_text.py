import pytest
from lxml import etree

from clustering.runtime.text import get_visible_text


def test_blocks_become_spaces_or_lines():
    root = etree.HTML("<div>a<b>b</b><script>x</script><!--y--> c<p>d</p><pre>e\n  f</pre></div>")
    assert get_visible_text(root) == "ab c d e f"
    assert get_visible_text(root, lines=True) == "ab c\nd\ne\n  f"


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ('<span style="color: red; DISPLAY : none">007</span>42', "42"),
        ("<span hidden>007</span>42", "42"),
        ('<span class="sr-only">Price</span>42', "42"),
        ('<span class="d-none d-md-inline">No. </span>42', "No. 42"),
        ('<span class="overflow-hidden">No. </span>42', "No. 42"),
        ('<i class="tick"></i><span class="sr-only">Yes</span>', "Yes"),
        ("<ruby>東<rp>(</rp><rt>ひがし</rt><rp>)</rp></ruby>口", "東口"),
        ("$19<sup>95</sup>", "$19⁹⁵"),
        ('<b>19</b><span class="price-cents">95</span> €', "19⁹⁵ €"),
        ('498<sup><a href="#note">2</a></sup>', "498²"),
        ("19.<sup>95</sup>", "19.95"),
        ("<b>20</b><b>24</b>", "2024"),
    ],
)
def test_text_matches_rendered_value(html, expected):
    assert get_visible_text(etree.HTML(f"<p>{html}</p>")) == expected


def test_rich_text_keeps_collapsed_content():
    collapsed = "The second tab has a whole paragraph, which a click reveals to the reader."
    root = etree.HTML(f"<p>First</p><p hidden>Loading</p><div hidden>{collapsed}</div>")
    assert get_visible_text(root, lines=True) == f"First\n{collapsed}"
