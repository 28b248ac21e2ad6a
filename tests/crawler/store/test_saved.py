from crawler.store.saved import delete_result, list_results, read_result, save_result


def test_result_round_trips_with_sanitized_text(store):
    result_id = save_result(store, "https://a.example/", "Тест\0", "x" * 999 + "\ud800", "<p>x</p>")
    result = read_result(store, result_id)
    assert (result.url, result.title, result.html) == (
        "https://a.example/",
        "Тест\ufffd",
        "<p>x</p>",
    )
    assert result.text == "x" * 999 + "\ufffd"


def test_results_of_one_url_are_listed_latest_first(store):
    ids = [save_result(store, "https://a.example/", "", "word " * 999, "") for _ in range(4)]
    delete_result(store, ids[2])
    assert read_result(store, ids[2]) is None
    assert [result.id for result in list_results(store, 2)] == [ids[3], ids[1]]
    [oldest] = list_results(store, 2, before=ids[1])
    assert oldest.id == ids[0]
    assert 0 < len(oldest.text) < 300
