from hypothesis import given
from hypothesis import strategies as st

from clustering.dom.parser import parse_page, repair_tree
from clustering.features.matrices import build_site_matrices
from clustering.pages import Page
from tests.clustering.small_sites import extract_records


def build_matrices(*documents):
    return build_site_matrices(
        extract_records([Page.from_document(document) for document in documents]), ()
    )


def get_row_by_path(matrices, matrix):
    row = matrix[[0]].tocoo()
    trie = matrices.paths.trie
    return {
        " ".join(trie.get_steps(node)[2:]): n for node, n in zip(row.col, row.data, strict=True)
    }


def test_a_step_is_named_by_its_most_widespread_class():
    matrices = build_matrices(
        *(f'<section class="post-{n} post"><b><i class="x{n}">a</i></b>' for n in range(3))
    )
    assert get_row_by_path(matrices, matrices.text_lengths) == {"div.post": 1}


def test_text_that_most_pages_repeat_is_not_data():
    matrices = build_matrices(*(f"<dl><dt>Price</dt><dd>{n}.00</dd></dl>" for n in range(4)))
    assert get_row_by_path(matrices, matrices.text_lengths) == {"dl dt": 5, "dl dd": 4}
    assert get_row_by_path(matrices, matrices.data_lengths) == {"dl dd": 4}


def test_scripts_styles_and_comments_are_not_structure():
    matrices = build_matrices("<div><script>a</script><!-- b --><svg><g>c</g></svg>kept</div>")
    assert get_row_by_path(matrices, matrices.text_lengths) == {"div": 4}


def test_markup_beside_rich_text_is_folded_but_a_form_is_not():
    matrices = build_matrices(
        *(
            f"<div><p>{n:0200}</p><ul><li>{n}</li></ul><b class=buy><form>Buy</form></b></div>"
            for n in range(4)
        )
    )
    assert get_row_by_path(matrices, matrices.text_lengths) == {
        "div p": 200,
        "div": 1,
        "div b.buy form": 3,
    }


def test_highlighted_syntax_is_not_structure():
    matrices = build_matrices(
        *['<pre><b><span class="k">def</span></b></pre><span class="k">a</span>'] * 3
    )
    assert get_row_by_path(matrices, matrices.text_lengths) == {"pre": 3, "span.k": 1}


def test_labels_are_the_texts_that_several_pages_have_outside_links():
    matrices = build_matrices(
        *["<b>Price</b><a>Next page</a><i>All</i>"] * 3, "<i>All</i><b>Mine</b>"
    )
    assert matrices.labels.toarray().tolist() == [[1], [1], [1], [0]]


@given(
    st.lists(st.sampled_from(["<div>", "</div>", "<ul>", "<b>", "</b>", "<br>", "x"]), max_size=30)
)
def test_every_character_is_counted_once(fragments):
    html = "".join(fragments)
    assert build_matrices(html).text_lengths.sum() == "".join(
        repair_tree(parse_page(Page.from_document(html))).itertext()
    ).count("x")
