import base64
import gzip
import re

from crawler.services.outputs import write_outputs
from crawler.system.console import Progress
from crawler.system.workers import Workers
from tests.clustering.wrappers.shop import build_page, make_text

COOKIE, API_KEY, CSRF_TOKEN = "c7d1" * 40, "k3y5q8w2z6", "f9e2" * 8


def build_leaking_page(number):
    main = f"""<h1>{make_text(number)}</h1><p class="price">${number + 5}.50</p>
        <p class="owner">{COOKIE}/{make_text(-number)}</p><dl><dt>Login:</dt><dd>{COOKIE}</dd></dl>
        <input type="hidden" name="csrf_token" value="{CSRF_TOKEN}">
        <a class="more" href="/p/{number + 1}?api_key={API_KEY}">Next</a>"""
    title = f"{make_text(number)} {COOKIE}"
    return build_page(f"/p/{number}?api_key={API_KEY}", main, title=title)


def test_shared_files_contain_no_secret(open_export, tmp_path):
    export = open_export(map(build_leaking_page, range(6)), echoed_secrets=(COOKIE,))
    directory, result = tmp_path / "out", export.result
    write_outputs(result.store, [result.site], directory, Workers(), Progress())
    export.write_project(directory / "project", 1)
    export.write_samples(directory / "samples", 1)
    paths = [path for path in directory.rglob("*") if path.is_file()]
    texts = {path.name: path.read_text(encoding="utf-8") for path in paths}
    texts |= {name: export.render_text(name) for name in ("spider", "web-poet", "candidates")}
    compressed_index = re.search(r"H4sI[\w+/=]+", texts["report.html"])[0]
    texts["search index"] = gzip.decompress(base64.b64decode(compressed_index)).decode()
    secret_pattern = re.compile(rf"{COOKIE[:8]}|{CSRF_TOKEN[:8]}|k(3|0|\\+d\+)y")
    assert [name for name, text in texts.items() if secret_pattern.search(text)] == []
    assert "/p/3?api_key=REDACTED" in texts["pages.csv"]
    assert "8.50" in texts["candidates.json"] or "5.50" in texts["candidates.json"]
