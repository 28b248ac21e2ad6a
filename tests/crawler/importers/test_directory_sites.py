import pytest

from crawler.importers import read_captures
from crawler.ingest.writer import import_captures
from crawler.services.imports import import_paths
from crawler.store.opening import open_store
from crawler.store.sites import list_sites
from crawler.system.console import Progress
from crawler.system.workers import Workers
from tests.crawler.importers.builders import build_zip, write_files


def write_site(path, *names, text=""):
    return write_files(
        path, {f"{name}.html": f"<p>{path} {name} {text}".encode() for name in names}
    )


def run_import(store, *paths):
    return import_paths(store, paths, None, Workers(), Progress(), {})


def get_page_counts(store):
    return {site.name: site.page_count for site in list_sites(store)}


@pytest.mark.parametrize("together", [True, False])
def test_directories_with_same_name_are_separate_sites(store, tmp_path, together):
    directories = [write_site(tmp_path / top / "site", "x", "y") for top in ("a", "b", "c/b")]
    for paths in [directories] if together else zip(directories):
        assert not run_import(store, *paths).replaced
    assert get_page_counts(store) == {"site": 2, "b-site": 2, "site-2": 2}


def test_reimport_of_directory_or_file_updates_its_site(store, tmp_path):
    run_import(store, *(write_site(tmp_path / top / "site", "x") for top in "ab"))
    summary = run_import(store, write_site(tmp_path / "b/site", "x", "y", text="changed"))
    assert (summary.pages, summary.replaced) == ({"b-site": 2}, 1)
    run_import(store, write_site(tmp_path / "b/site", "z") / "z.html")
    assert get_page_counts(store) == {"site": 1, "b-site": 3}


def test_zips_with_same_root_name_are_separate_sites(store, tmp_path):
    write_files(tmp_path, {f"{n}.zip": build_zip({"site/x.html": f"<p>{n}"}) for n in "ab"})
    assert len(run_import(store, tmp_path / "a.zip", tmp_path / "b.zip").pages) == 2


def test_directory_moved_with_store_keeps_its_site(tmp_path):
    write_site(tmp_path / "old/site", "x")
    with open_store(tmp_path / "old/p.db", create=True) as store:
        run_import(store, tmp_path / "old/site")
    (tmp_path / "old").rename(tmp_path / "new")
    with open_store(tmp_path / "new/p.db") as store:
        assert run_import(store, tmp_path / "new/site").pages == {"site": 1}


def test_site_without_source_note_matches_directory_by_paths(store, tmp_path):
    original = write_site(tmp_path / "a/site", "index", "x", "y")
    import_captures(store, read_captures(original))
    assert run_import(store, write_site(tmp_path / "b/site", "index", "p", "q")).pages == {
        "b-site": 3
    }
    assert run_import(store, write_site(original, "z")).pages == {"site": 4}
