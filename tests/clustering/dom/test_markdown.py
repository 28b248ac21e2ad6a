from html import escape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from clustering.cleaning import to_markdown, to_safe_html, to_text
from clustering.dom.parser import parse_page, repair_tree
from clustering.pages import Page

BASE = "https://a.example/docs/"


def parse_body(html):
    return repair_tree(parse_page(Page.from_document(f"<body>{html}"))).find("body")


@pytest.mark.parametrize(
    ("html", "markdown"),
    [
        ("<h2>Use <code>a`b</code></h2>", "## Use `` a`b ``"),
        ("<p>a <b>bold </b>and <i>fine</i><br>line", "a **bold** and *fine*  \nline"),
        ("<ol start=3><li>a<li>b</ol>", "3. a\n4. b"),
        ("<ul><li>a<ul><li>b</ul></ul>", "- a\n  - b"),
        ("<ul><li>a</li><ol><li>b<li>c</ol><li>d</ul>", "- a\n  1. b\n  2. c\n- d"),
        ("<a href=a>a</a><a href=b>b</a>", f"[a]({BASE}a) [b]({BASE}b)"),
        ("<p>a<hr><p>b", "a\n\n* * *\n\nb"),
        ("<a href=/x><p>a</p><p>b</p></a>", "[a](https://a.example/x)\n\n[b](https://a.example/x)"),
        ("<b><strong>a</strong></b>", "**a**"),
        (
            "<table><tr><td><th>x<th>y<tr><th rowspan=2>r<td>1<td>2<tr><td colspan=2>3</table>",
            "|  | x | y |\n| --- | --- | --- |\n| r | 1 | 2 |\n| r | 3 |  |",
        ),
        ("<img src=data:,><noscript><img src=a.png></noscript>", f"![]({BASE}a.png)"),
        ("<img data-src=a.png><noscript><img src=a.png></noscript>", f"![]({BASE}a.png)"),
        ("<p><noscript><img src=a.png alt=A></noscript>", f"![A]({BASE}a.png)"),
        ("<picture><source srcset='a.png 2x'><img></picture>", f"![]({BASE}a.png)"),
        ("x<sup><a href=#n>1</a></sup>", f"x[¹]({BASE}#n)"),
        (r"<p>$$a_{i} * \beta$$ and \(x_{1}\)", r"$$a_{i} * \beta$$ and \(x_{1}\)"),
        (r"<p>\[ [a]_{i} \] and $b_{j}$", r"\[ [a]_{i} \] and $b_{j}$"),
        ("<p>$5 *or* $6", r"$5 \*or\* $6"),
        ("<blockquote><p>a<p>b</blockquote>", "> a\n>\n> b"),
        ("<pre class=language-py>if a:\n  ```</pre>", "````py\nif a:\n  ```\n````"),
        (
            "<table><tr><th>k<th>v<tr><td>a|b<td>1</table>",
            "| k | v |\n| --- | --- |\n| a\\|b | 1 |",
        ),
        ("<table><tr><td><h2>a</h2><td>b</table>", "## a\n\nb"),
        ("Look!<a href='x y'>here</a> now!", f"Look\\![here]({BASE}x%20y) now!"),
        ("<img src=blank.gif data-src=/a.png alt=A>", "![A](https://a.example/a.png)"),
        ("<a href='javascript:go()'>go</a><img src=t.gif width=1>", "go"),
        ("<h2>Title<a href=#t>¶</a></h2>", "## Title"),
    ],
)
def test_markdown_preserves_structure(html, markdown):
    assert to_markdown(parse_body(html), BASE) == markdown


def test_plain_text_preserves_rows_items_and_code():
    html = "<ul><li>a<li>b</ul><table><tr><td>1<td>2<tr><td>3<td>4</table><pre>x\n  y</pre>"
    assert to_text(parse_body(html)) == "a\nb\n\n1\t2\n3\t4\n\nx\n  y"


def test_plain_text_preserves_columns_and_list_levels():
    table = "<table><tr><td rowspan=2>a<td>b<td>c<tr><td><td>d</table>"
    assert to_text(parse_body(table)) == "a\tb\tc\n\t\td"
    assert to_text(parse_body("<ul><li>a<ul><li>b</ul><li>c</ul>")) == "a\n  b\nc"


FRACTION = "<math><mfrac><mn>3</mn><msup><mi>x</mi><mn>2</mn></msup></mfrac></math>"
ANNOTATED = "<math><mi>q</mi><annotation encoding=application/x-tex>q_1</annotation></math>"


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("10<sup>7</sup> and 10<sup>-3</sup>", "10⁷ and 10⁻³"),
        ("H<sub>2</sub>O, v<sub>max</sub>, e<sup>x</sup>", "H₂O, v_(max), e^x"),
        ("1<sup>st</sup>, 2<sup>e</sup>, Acme<sup>®</sup>", "1st, 2e, Acme®"),
        (FRACTION, r"$\frac{3}{x^{2}}$"),
        (f"<span class=katex><span>{ANNOTATED}</span><span>q1</span></span>", "$q_1$"),
        (f"<span>{ANNOTATED}</span><span aria-hidden=true>q1</span>", "$q_1$"),
        (f"<span style=display:none>{ANNOTATED}</span>", "$q_1$"),
        ("<span class=MathJax>q1</span><script type=math/tex>q_1</script>", "$q_1$"),
        ("<ruby>山<rp>(</rp><rt>やま</rt><rp>)</rp></ruby>へ", "山(やま)へ"),
        ("<pre><span class=lineno>1 </span>a\n<span class=ln>2</span>  b</pre>", "a\n  b"),
        ("<pre><span class=line>a</span><span class=line>b</span></pre>", "a\nb"),
        ("<span class=k>Size</span><span class=v>Large</span>", "Size Large"),
        ("<span class=drop>T</span><span class=rest>he end</span>", "The end"),
        ("<pre class=line-numbers><code class=line-numbers>1 + x</code></pre>", "1 + x"),
        ("<table><tr><td class=gutter><pre>1\n2</pre><td><pre>a\nb</pre></table>", "a\nb"),
        (
            "<table><tr><td><img src=y.png alt=Yes><td><svg><title>No</title></svg></table>",
            "Yes\tNo",
        ),
        ("<button aria-expanded=false>Why?</button><button>Buy</button>", "Why?"),
    ],
)
def test_notation_keeps_its_meaning(html, expected):
    assert to_text(parse_body(html)) == expected
    if "<pre" not in html and "<table" not in html and "_(" not in expected:
        assert to_markdown(parse_body(html)) == expected


TEX_PIECES = [
    "$",
    "$$",
    "\\(",
    "\\)",
    "\\[",
    "\\]",
    "\\",
    "[a]",
    "[",
    "]",
    "(b)",
    "!",
    "<i>",
    " ",
    "`",
]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(TEX_PIECES)).map("".join))
def test_unescaped_tex_cannot_create_tags_links_or_images(text):
    rendered = parse_body(MarkdownIt().render(to_markdown(parse_body(f"<p>{escape(text)}"))))
    assert {element.tag for element in rendered.iter()} <= {"body", "p"}


def test_control_characters_are_removed_from_every_format():
    element = parse_body("<p>a\x1b[2Jb</p><pre>c\x07</pre><img src=x alt='\x1b'>")
    for write in (to_text, to_markdown, to_safe_html):
        assert not {"\x1b", "\x07"} & set(write(element))


@given(
    st.text("ab1 .#*_-+=|<>[]()!`~&;\\:", min_size=1).filter(
        lambda text: "\\(" not in text and "\\[" not in text
    )
)
def test_page_text_renders_as_text_in_markdown(text):
    markdown = to_markdown(parse_body(f"<p>{escape(text)}"))
    rendered = parse_body(MarkdownIt().enable(["table", "strikethrough"]).render(markdown))
    assert {element.tag for element in rendered.iter()} <= {"body", "p"}
    assert "".join(rendered.itertext()).split() == text.split()


RISKY = [
    *("<script>x()</script>", "<style>p{}</style>", "<svg onload=x()>", "</svg>", "<math>"),
    *("<p onclick=x() style=a:b>", "<a href=' java\tscript:x()'>", "<a href=data:text/html,x>"),
    *("<img src=a onerror=x()>", "<iframe src=javascript:x()></iframe>", "<form action=/a>"),
    *("<noscript><p title='</noscript><script>'>", "<base href=//b.example>", "&lt;script&gt;"),
    *("<img src=a alt='\"><script>'>", "<object data=a.swf>", "<meta http-equiv=refresh>", "text"),
]


@given(st.lists(st.sampled_from(RISKY)).map("".join))
def test_safe_html_has_only_allowed_tags_and_urls(html):
    for element in parse_body(to_safe_html(parse_body(html), BASE)).iter():
        assert element.tag in ("body", "div", "p", "a", "img")
        assert set(element.attrib) <= {"href", "rel", "src", "alt"}
        assert element.get("href", element.get("src", BASE)).startswith(BASE)


def test_offline_html_has_no_url():
    html = to_safe_html(parse_body("<a href=/a>a</a><img src=/b alt=B>"), BASE, offline=True)
    assert html == '<div><a>a</a><span class="image">B</span></div>'
