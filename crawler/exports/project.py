"""Export a spider as a new Scrapy project, or into an existing one."""

import configparser
import json
from collections.abc import Iterator, Mapping, Sequence
from hashlib import sha256
from pathlib import Path
from typing import Any

from clustering.errors import PagekinError
from crawler.exports.codegen import render_template
from crawler.exports.spider import SpiderDefinition, bundle_spider_runtime
from crawler.system.files import open_atomic

_CHECKSUM_PREFIX = "# pagekin checksum: "
_CHECKSUM_LENGTH = 16


def write_project(
    spider: SpiderDefinition, samples: Mapping[str, tuple[str, Any]], directory: Path
) -> list[Path]:
    """Write `spider` and its tests into `directory`. Return the backups of edited files.

    `samples` maps a file stem to a page's HTML and its expected item. The files that belong to the
    user (spider, settings, test code) are written only if they are missing.
    """
    package = _find_package(directory)
    context = {"spider": spider, "package": package or spider.name}
    package_directory = directory.joinpath(*(package or spider.name).split("."))
    spider_path = package_directory / "spiders" / f"{spider.name}.py"
    items_path = package_directory / f"{spider.name}_items.py"
    if package and spider_path.exists() and not items_path.exists():
        raise PagekinError(f"{spider_path} is another spider: rename it, or give another --out")
    initial_files = {
        spider_path: "spider.py",
        directory / "tests" / f"test_{spider.name}.py": "test_spider.py",
    }
    if not package:
        initial_files |= {directory / name: name for name in ("scrapy.cfg", "pyproject.toml")}
        initial_files[package_directory / "settings.py"] = "settings.py"
        initial_files[package_directory / "__init__.py"] = "package.py"
        initial_files[spider_path.with_name("__init__.py")] = "package.py"
    for path, template_name in initial_files.items():
        if not path.exists():
            _write_text(path, render_template(template_name, **context))
    runtime = bundle_spider_runtime()
    generated_files = {
        items_path: render_template("items.py", **context),
        package_directory / f"{spider.name}_model.py": render_template("model.py", **context),
        package_directory / "pagekin_runtime.py": render_template("runtime.py", runtime=runtime),
    }
    backup_paths = list(_write_generated_files(generated_files))
    _write_samples(samples, directory / "tests" / "samples" / spider.name)
    return backup_paths


def _find_package(directory: Path) -> str:
    """Return the package of the Scrapy project in `directory`, or "" if there is none."""
    path = directory / "scrapy.cfg"
    if not path.exists():
        return ""
    parser = configparser.ConfigParser()
    try:
        parser.read(path, encoding="utf-8-sig")
        segments = parser.get("settings", "default").split(".")
    except (configparser.Error, UnicodeError):
        raise PagekinError(f"{path} has no readable [settings] default") from None
    while segments and not directory.joinpath(*segments, "spiders").is_dir():
        segments.pop()
    if not segments or not all(map(str.isidentifier, segments)):
        raise PagekinError(f"the package that {path} names has no spiders directory")
    return ".".join(segments)


def _write_generated_files(texts: Mapping[Path, str]) -> Iterator[Path]:
    """Write each text with a checksum. Back up a file that was edited, and yield the backup."""
    for path, text in texts.items():
        if path.exists():
            old_text = path.read_text(encoding="utf-8", errors="replace")
            body, _, checksum = old_text.rpartition(f"\n\n{_CHECKSUM_PREFIX}")
            if checksum.strip() != _compute_checksum(body):
                backup_names = (f"{path.name}.{number}.orig" for number in range(1, 10_000))
                yield path.rename(
                    next(p for p in map(path.with_name, backup_names) if not p.exists())
                )
        _write_text(path, f"{text}\n\n{_CHECKSUM_PREFIX}{_compute_checksum(text)}\n")


def _compute_checksum(text: str) -> str:
    return sha256(text.strip().encode(errors="replace")).hexdigest()[:_CHECKSUM_LENGTH]


def _write_samples(samples: Mapping[str, tuple[str, Any]], directory: Path) -> None:
    """Replace the samples of an earlier export, which the index lists, with `samples`."""
    index_path = directory / "generated.txt"
    old_stems: Sequence[str] = []
    if index_path.exists():
        old_stems = index_path.read_text(encoding="utf-8").splitlines()
    for path in directory.glob("*.*"):
        if path.suffix in (".html", ".json") and path.stem in old_stems:
            path.unlink()
    for stem, (html, item) in samples.items():
        _write_text(directory / f"{stem}.html", html)
        _write_text(
            directory / f"{stem}.json", json.dumps(item, ensure_ascii=False, indent=2) + "\n"
        )
    _write_text(index_path, "".join(f"{stem}\n" for stem in sorted(samples)))


def _write_text(path: Path, text: str) -> None:
    with open_atomic(path) as stream:
        stream.write(text)
