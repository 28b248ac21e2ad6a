import subprocess
import sys

import pytest

from clustering.errors import PagekinError
from tests.clustering.wrappers.shop import build_product_page

PRODUCT_PAGES = [build_product_page(number) for number in range(6)]


def read_files(directory):
    paths = (path for path in directory.rglob("*") if path.is_file())
    return {str(path.relative_to(directory)): path.read_text(encoding="utf-8") for path in paths}


def test_project_passes_its_tests_and_ruff(demo_store, open_export, tmp_path):
    directory = tmp_path / "project"
    open_export().write_project(directory, sample_count=1)
    for command in ("ruff check", "ruff format --check", "pytest -q -p no:cacheprovider"):
        arguments = [sys.executable, "-m", *command.split()]
        process = subprocess.run(arguments, cwd=directory, capture_output=True, text=True)
        assert process.returncode == 0, process.stdout
    assert "passed" in process.stdout


def test_second_export_keeps_user_files_and_backs_up_edited_selectors(open_export, tmp_path):
    directory, export = tmp_path / "project", open_export(PRODUCT_PAGES)
    export.write_project(directory, sample_count=2)
    first_files = read_files(directory)
    assert export.write_project(directory, sample_count=2) == []
    assert read_files(directory) == first_files

    package = directory / export.spider.name
    spider_path = package / "spiders" / f"{export.spider.name}.py"
    items_path = package / f"{export.spider.name}_items.py"
    for path in (spider_path, items_path):
        path.write_text("# Edited\n" + path.read_text(encoding="utf-8"), encoding="utf-8")
    (backup_path,) = export.write_project(directory, sample_count=1)
    starts = [path.read_text("utf-8")[:8] for path in (spider_path, backup_path, items_path)]
    assert [start == "# Edited" for start in starts] == [True, True, False]
    assert len(list(directory.rglob("*.html"))) == 1


def test_export_into_a_project_adds_files_and_changes_none(open_export, tmp_path):
    directory, export = tmp_path / "project", open_export(PRODUCT_PAGES)
    (directory / "bot" / "spiders").mkdir(parents=True)
    (directory / "scrapy.cfg").write_text("[settings]\ndefault = bot.settings\n")
    spider_path = directory / "bot" / "spiders" / f"{export.spider.name}.py"
    spider_path.write_text("# Another spider")
    with pytest.raises(PagekinError, match="is another spider"):
        export.write_project(directory, sample_count=1)
    spider_path.rename(spider_path.with_name("other.py"))
    old_files = read_files(directory)
    export.write_project(directory, sample_count=1)
    assert old_files.items() < read_files(directory).items()
    assert spider_path.exists() and not (directory / "pyproject.toml").exists()
