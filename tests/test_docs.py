"""Check the examples, commands and links of the README and the manual."""

import csv
import doctest
import re
import shlex
from pathlib import Path

import click
import pytest

from crawler.cli import pagekin as root_command
from crawler.demo import serve_demo

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
COMMAND_LINE = re.compile(r"^(?:\$ )?pagekin ([a-z].*)", re.MULTILINE)


def read_code_blocks(path):
    return re.findall(r"^```\w*\n(.*?)^```", path.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def list_anchors(path):
    headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def find_unknown_words(command_line):
    """Return the command name or the options in `command_line` that `pagekin` does not have."""
    words = shlex.split(re.split(r" (?:\||&&|>) ", command_line)[0].rstrip("\\"), comments=True)
    command = root_command
    while isinstance(command, click.Group):
        name = words.pop(0)
        command = command.get_command(click.Context(command, resilient_parsing=True), name)
        if command is None:
            return [name]
    known = {name for option in command.params for name in option.opts + option.secondary_opts}
    options = [word.partition("=")[0] for word in words if re.match(r"--?[a-z]", word)]
    return [option for option in options if option not in known | {"--help"}]


@pytest.mark.parametrize(
    "path", [path for path in PAGES if ">>>" in path.read_text("utf-8")], ids=lambda path: path.name
)
def test_python_examples_give_the_documented_output(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    results = doctest.testfile(str(path), module_relative=False, encoding="utf-8")
    assert results.attempted
    assert not results.failed


def test_documented_commands_and_options_exist():
    lines = [
        line
        for path in PAGES
        for block in read_code_blocks(path)
        for line in COMMAND_LINE.findall(block)
    ]
    assert len(lines) > 30
    assert {line: words for line in lines if (words := find_unknown_words(line))} == {}


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_relative_links_resolve(path):
    prose = re.sub(r"```.*?```|`[^`\n]+`", "", path.read_text("utf-8"), flags=re.DOTALL)
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose):
        name, _, anchor = link.partition("#")
        target = path.parent / name if name else path
        if not target.exists() or (anchor and anchor not in list_anchors(target)):
            broken.append(link)
    assert broken == []


def read_csv_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


def test_the_tutorial_leads_from_a_url_to_csv_files(pagekin, tmp_path):
    lines = COMMAND_LINE.findall("".join(read_code_blocks(ROOT / "docs" / "tutorial.md")))
    with serve_demo() as url:
        for line in lines:
            arguments = shlex.split(line.replace("https://shop.example", url.rstrip("/")))
            pagekin(*arguments, *(["--delay=0"] if arguments[0] in ("run", "crawl") else []))
    products = {row["name"]: row for row in read_csv_rows(tmp_path / "products.csv")}
    assert len(products) == 48
    assert products["Chard ‘Fordhook Giant’"]["price"] == "1.55"
    assert "Beta vulgaris" in {row["species"] for row in read_csv_rows(tmp_path / "fields.csv")}
