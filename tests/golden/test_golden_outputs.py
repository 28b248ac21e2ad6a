"""Compare the command line's output on the demo site with the files in `recorded/`.

After an intended change of behavior, record the files again and review their diff:

    PAGEKIN_RECORD_GOLDEN=1 pytest tests/golden
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

from crawler.cli import pagekin as root_command
from crawler.demo import demo_pages

RECORDED_DIRECTORY = Path(__file__).parent / "recorded"
BASE_URL = "https://seeds.example"
PAGES_PER_TEMPLATE = 6
HELP_WIDTH = 100


def assert_matches_recording(file_name, actual_text):
    path = RECORDED_DIRECTORY / file_name
    if os.environ.get("PAGEKIN_RECORD_GOLDEN"):
        path.parent.mkdir(exist_ok=True)
        path.write_text(actual_text, encoding="utf-8")
    assert actual_text.strip()
    assert actual_text.splitlines() == path.read_text(encoding="utf-8").splitlines()


def run_command(directory, *arguments):
    """Run `python -m crawler` with `arguments` in `directory`, and return its standard output."""
    process = subprocess.run(
        [sys.executable, "-m", "crawler", *arguments],
        cwd=directory,
        env=os.environ | {"COLUMNS": str(HELP_WIDTH)},
        capture_output=True,
        encoding="utf-8",
    )
    assert process.returncode == 0, process.stderr
    return process.stdout


def format_json(text):
    """Return the JSON `text` with one value on each line, so that diffs are readable."""
    return json.dumps(json.loads(text), indent=1, ensure_ascii=False) + "\n"


def build_har_entry(page):
    content = {"mimeType": page.content_type, "text": page.body.decode()}
    return {
        "startedDateTime": "2025-06-01T12:00:00Z",
        "request": {"method": "GET", "url": page.url, "headers": []},
        "response": {"status": 200, "headers": [], "content": content},
    }


def iter_help_texts(command, arguments=()):
    """Yield the `--help` output of `command` and of each of its subcommands."""
    result = CliRunner().invoke(
        root_command, [*arguments, "--help"], prog_name="pagekin", terminal_width=HELP_WIDTH
    )
    assert result.exit_code == 0, result.output
    # click caches the help option, so its names depend on which test used a command first.
    yield "".join(line for line in result.output.splitlines(True) if "--help  " not in line)
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from iter_help_texts(command.get_command(context, name), (*arguments, name))


@pytest.fixture(scope="module")
def pages_by_template():
    pages = {}
    for item in demo_pages(BASE_URL):
        pages.setdefault(item.template, []).append(item.page)
    return {template: group[:PAGES_PER_TEMPLATE] for template, group in pages.items()}


@pytest.fixture(scope="module")
def site_directory(tmp_path_factory, pages_by_template):
    """A directory with the clustered store and the output files of `pagekin report`."""
    directory = tmp_path_factory.mktemp("golden")
    entries = [build_har_entry(page) for pages in pages_by_template.values() for page in pages]
    (directory / "demo.har").write_text(json.dumps({"log": {"version": "1.2", "entries": entries}}))
    run_command(directory, "import", "demo.har")
    run_command(directory, "report", "--out", "output")
    return directory


def read_output_file(site_directory, file_name):
    (path,) = (site_directory / "output").rglob(file_name)
    return path.read_text(encoding="utf-8")


def test_help_matches_recording():
    assert_matches_recording("help.txt", "\n".join(iter_help_texts(root_command)))


def test_pages_csv_matches_recording(site_directory):
    assert_matches_recording("pages.csv", read_output_file(site_directory, "pages.csv"))


def test_candidates_json_matches_recording(site_directory):
    candidates_text = read_output_file(site_directory, "candidates.json")
    assert_matches_recording("candidates.json", format_json(candidates_text))


def test_extract_matches_recording(site_directory):
    assert_matches_recording("extract.jsonl", run_command(site_directory, "extract"))


def test_explain_matches_recording(site_directory):
    assert_matches_recording("explain.txt", run_command(site_directory, "explain"))


@pytest.mark.parametrize(
    ("output_format", "file_name"), [("text", "clean.txt"), ("markdown", "clean.md")]
)
def test_clean_matches_recording(site_directory, output_format, file_name):
    output = run_command(site_directory, "clean", "--format", output_format)
    assert_matches_recording(file_name, output)


def test_blocks_matches_recording(site_directory, pages_by_template):
    url = pages_by_template["product"][0].url
    assert_matches_recording("blocks.txt", run_command(site_directory, "blocks", url))
