"""Tables: every one is extracted, and every cell stays in its column."""

import pytest

from tests.clustering.wrappers.shop import extract_records, make_text


def render_table(header, rows):
    def render_row(cells, tag):
        parts = (c if str(c).startswith("<t") else f"<{tag}>{c}</{tag}>" for c in cells)
        return f"<tr>{''.join(parts)}</tr>"

    body = "".join(render_row(row, "td") for row in rows)
    return f"<table>{render_row(header, 'th') if header else ''}{body}</table>"


def make_rows(seed, row_count, column_count=3):
    return [[make_text((seed, r, c)) for c in range(column_count)] for r in range(row_count)]


def list_values(rows):
    return [list(row.values()) for row in rows]


@pytest.mark.parametrize("layout", ["{table}", "<div>{table}</div>", "<h2>{heading}</h2>{table}"])
def test_each_of_seven_tables_with_equal_markup_is_a_group(layout):
    def render_tables(n):
        tables = (
            layout.format(
                heading=make_text(t, 1),
                table=render_table(make_rows(t, 1)[0], make_rows((n, t), 3 + (n + t) % 2)),
            )
            for t in range(7)
        )
        return "".join(tables)

    groups = extract_records(render_tables)
    expected = [make_rows((20, t), 3 + t % 2) for t in range(7)]
    assert sorted(map(list_values, groups.values())) == sorted(expected)
    if "heading" in layout:
        assert set(groups) == {make_text(t, 1).lower() for t in range(7)}


def test_small_table_beside_large_table_is_kept():
    def render_tables(n):
        small = render_table(["Code", "Count"], [[f"c{n}{r}", n + r] for r in range(2)])
        return render_table(make_rows(0, 1, 8)[0], make_rows(n, 40, 8)) + small

    assert sorted(map(len, extract_records(render_tables, page_count=4).values())) == [2, 40]


def test_table_with_ninety_columns_keeps_all_of_them():
    def render_wide_table(n):
        return render_table(make_rows("header", 1, 90)[0], make_rows(n, 3, 90))

    [rows] = extract_records(render_wide_table, page_count=3).values()
    assert list_values(rows) == make_rows(20, 3, 90)


@pytest.mark.parametrize("column", range(3))
@pytest.mark.parametrize("is_in_sample", [True, False])
def test_rowspan_cell_belongs_to_each_row_that_it_spans(column, is_in_sample):
    def render_spanned_table(n):
        rows = make_rows(n, 5)
        if is_in_sample or n == 20:
            rows[1][column] = f'<td rowspan="2">{rows[1][column]}</td>'
            del rows[2][column]
        return render_table(["Depot", "Cargo", "Crew"], rows)

    expected = make_rows(20, 5)
    expected[2][column] = expected[1][column]
    assert list_values(extract_records(render_spanned_table)["rows"]) == expected


def test_colspan_cell_fills_its_columns_and_section_heading_is_no_row():
    def render_spanned_table(n):
        rows = make_rows(n, 5, 4)
        rows[2][1:3] = ['<td colspan="2">unknown</td>']
        rows.insert(4, [f'<td colspan="4">{make_text(n)}</td>'])
        return render_table(["Site", "Soil", "Cover", "Crew"], rows)

    expected = make_rows(20, 5, 4)
    expected[2][1:3] = ["unknown", "unknown"]
    assert list_values(extract_records(render_spanned_table)["rows"]) == expected


def test_stacked_headers_are_joined_in_column_names():
    def render_stacked_table(n):
        top = [
            '<th rowspan="2">Station</th>',
            *(f'<th colspan="2">{s}</th>' for s in ("Air", "Sea")),
        ]
        second = [f"<th>{label}</th>" for label in ("Min", "Max") * 2]
        return render_table(top, [second, *make_rows(n, 4, 5)])

    row = extract_records(render_stacked_table)["rows"][0]
    names = ["station", "air_min", "air_max", "sea_min", "sea_max"]
    assert row == dict(zip(names, make_rows(20, 1, 5)[0], strict=True))


def test_constant_row_headers_are_a_column_and_not_labels():
    def render_size_table(n):
        sizes = enumerate(["Small", "Medium", "Large"])
        rows = [[f"<th>{size}</th>", f"{n + r} cm", f"{9 * n + r} cm"] for r, size in sizes]
        return render_table(["Size", "Depth", "Width"], rows)

    rows = extract_records(render_size_table)["rows"]
    assert rows[1] == {"size": "Medium", "depth": "21 cm", "width": "181 cm"}


@pytest.mark.parametrize(
    ("yes", "no"),
    [
        ('<img src="/y.svg" alt="Yes">', '<img src="/n.svg" alt="No">'),
        ('<i class="on" title="Yes"></i>', '<span aria-label="No"></span>'),
        ("<svg><title>Yes</title></svg>", "No"),
    ],
)
def test_icon_cell_yields_its_text_alternative(yes, no):
    def render_icon_table(n):
        rows = [[*row, no if r % 2 else yes] for r, row in enumerate(make_rows(n, 4, 2))]
        return render_table(["Hut", "Owner", "Heated"], rows)

    rows = extract_records(render_icon_table)["rows"]
    assert [row["heated"] for row in rows] == ["Yes", "No", "Yes", "No"]


def test_hidden_sort_key_is_not_part_of_the_cell():
    def render_sorted_table(n):
        key = '<span style="display:none">007</span>'
        rows = [[make_text((n, r)), f"{key * (r % 2)}{400 + n + r}"] for r in range(4)]
        return render_table(["Peak", "Height"], rows)

    rows = extract_records(render_sorted_table)["rows"]
    assert [row["height"] for row in rows] == ["420", "421", "422", "423"]
