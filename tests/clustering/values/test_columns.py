from clustering.values.columns import ItemConverter

WRAPPER = {
    "fields": [
        {"name": "date", "type": "date", "xpath": "//time"},
        {"name": "weight", "type": "number", "xpath": "//meta/@content"},
        {"name": "title", "type": "text", "xpath": "//h1"},
    ],
    "records": [{"name": "rows", "columns": [{"name": "count", "type": "number", "xpath": "td"}]}],
}


def build_item(date, weight, count):
    fields = {"date": date, "weight": weight, "title": "1984"}
    return {"url": "", "cluster": "t1", "fields": fields, "records": {"rows": [{"count": count}]}}


def test_later_page_decides_format_of_earlier_page():
    items = [build_item("03/04/2024", "1.250", "1,250"), build_item("03/25/2024", None, "0.5")]
    converter = ItemConverter({"t1": WRAPPER})
    for item in items:
        converter.add_item(item)
    for item in items:
        converter.convert_item(item, "de")
    assert items == [build_item("2024-03-04", 1.25, 1250), build_item("2024-03-25", None, 0.5)]
