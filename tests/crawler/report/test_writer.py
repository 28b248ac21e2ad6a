import subprocess
import sys
from dataclasses import replace

import pytest
from lxml import html

from clustering.results import Cluster, Placement, UrlPattern
from crawler.demo import demo_pages, serve_demo
from crawler.job import load_site_result
from crawler.report import write_report
from crawler.report.rendering import get_environment
from crawler.report.views import SiteViews
from crawler.services.imports import import_paths
from crawler.services.outputs import write_outputs
from crawler.store.opening import open_store
from crawler.store.sites import list_sites, select_site
from crawler.system.console import Progress
from crawler.system.workers import Workers

LAYOUTS = list({item.template: item.page.body for item in demo_pages()}.values())


def read_overview(path):
    return " ".join(html.parse(path).xpath("string(//*[@id='/'])").split())


@pytest.mark.parametrize(
    ("pages", "sentence"),
    [
        (LAYOUTS[:1], "1 page: too few to show a template"),
        (LAYOUTS[:2], "2 pages: too few to show a template"),
        (LAYOUTS[:3], "3 pages, of which no 3 share a template"),
    ],
)
def test_a_site_with_no_cluster_gets_a_plain_answer(write_site_report, pages, sentence):
    text = read_overview(
        write_site_report({f"https://a.example/page-{n}": p for n, p in enumerate(pages)})
    )
    assert sentence in text
    assert "/page-0" in text
    assert "wrapper" not in text.partition("Skipped")[0].replace("no wrapper", "")


def test_identical_pages_are_one_template(write_site_report):
    text = read_overview(
        write_site_report({f"https://a.example/{n}": LAYOUTS[0] for n in range(4)})
    )
    assert "4 pages made from 1 template" in text


def test_three_thousand_pages_in_a_thousand_clusters_stay_under_five_megabytes(demo_store):
    with open_store(demo_store) as store:
        demo = load_site_result(store, select_site(store))
        product, row = demo.analysis.clusters[0], demo.rows[0]
        clusters = [replace(product, id=f"t{n}", name=f"товар-{n}", size=3) for n in range(1000)]
        wrappers = {cluster.id: demo.analysis.wrappers[product.id] for cluster in clusters}
        site = replace(
            demo,
            stored_analysis=replace(demo.analysis, clusters=tuple(clusters), wrappers=wrappers),
            rows=[row._replace(url=f"{row.url}?{n}") for n in range(3000)],
            placements=[Placement(f"t{n // 3}") for n in range(3000)],
        )
        write_report(site, path := demo_store.with_name("report.html"))
    assert path.stat().st_size < 5_000_000
    report = html.parse(path)
    assert len(report.xpath("//section[starts-with(@id, '/cluster/')]")) == 1000
    assert report.xpath("//*[@id='/cluster/t50']//template")


def test_the_command_reports_what_a_crawl_left(pagekin, tmp_path):
    with serve_demo() as url:
        pagekin("crawl", url, "--delay", 0, "--max-pages", 40)
    assert "report.html" in pagekin("report", "--out", "out").stdout
    [directory] = (tmp_path / "out").iterdir()
    assert {p.name for p in directory.iterdir()} == {"report.html", "pages.csv", "candidates.json"}
    text = read_overview(directory / "report.html")
    assert "more URLs unfetched" in text
    assert "Whole site, estimated" in text


def test_writing_a_report_needs_no_heavy_library():
    code = "import sys, crawler.report; print({'flask', 'scrapy', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def read_text(element):
    return " ".join(element.text_content().split())


def build_shop_page(number, extra=""):
    return f"""<title>Kettle {number}</title><nav><a href="/">Home</a></nav>
    <main class=product><h1>Kettle {number}</h1><p class=price>£{number + 10}.50</p>
    <p class=description>Kettle {number} boils {number + 1} cups of water in two minutes.</p>
    {extra}<button>Add to basket</button></main>"""


def test_overview_leads_with_item_counts_and_a_sample(demo_store, tmp_path):
    with open_store(demo_store) as store:
        write_report(load_site_result(store, select_site(store)), tmp_path / "report.html")
    summary = html.parse(tmp_path / "report.html").xpath("//*[@class='item-summary']")[0]
    assert read_text(summary.find(".//h2")).startswith("48 products, 100% with a price")
    assert summary.xpath(".//th/text()")[:2] == ["name", "price"]
    assert len(summary.xpath(".//tbody/tr")) == 5
    assert summary.xpath(".//details[@class='long-text']")


def test_link_that_few_pages_have_is_found_with_its_fraction(tmp_path, write_site_report):
    pages = {
        f"https://a.example/p/{n}": build_shop_page(n, f"<a href=/p/{n + 1}>Next</a>" * (n < 3))
        for n in range(30)
    }
    with open_store(write_site_report(pages).with_suffix(".db")) as store:
        [link] = SiteViews(load_site_result(store, select_site(store))).links
    assert (link.fraction, link.is_menu) == (0.1, False)


def test_preview_prefers_a_page_with_the_fields_and_names_absent_ones(write_site_report):
    extras = ["", "", "<b class=colour>Shade {0}</b>", "<i class=weight>{0} kg</i>"]
    pages = {
        f"https://a.example/p/{n}": build_shop_page(n, extras[n % 4].format(n)) for n in range(12)
    }
    report = html.parse(write_site_report(pages))
    examples = report.xpath("//*[@data-highlights='colour' or @data-highlights='weight']//span[1]")
    values = [e.text for e in examples if "example" in e.get("class", "")]
    assert (len(values), values.count("not on this page")) == (2, 1)


def test_tokens_in_sample_rows_are_redacted(write_site_report):
    tokens = [f"Zx9{n:02}kQ7vB2mT{n * 37:03}pL4wR8nY6cD1fH5jA" for n in range(12)]
    pages = {
        f"https://a.example/p/{n}": build_shop_page(n, f"<p class=api-token>{token}</p>")
        for n, token in enumerate(tokens)
    }
    text = write_site_report(pages).read_text()
    assert "api_token" in text
    assert [token for token in tokens if token in text] == []


def test_pattern_with_low_recall_is_shown_with_it():
    patterns = tuple(UrlPattern("", f"/{name}/", 1, 0.5) for name in "ab")
    macros = get_environment().get_template("macros.html").module
    markup = macros.url_patterns(Cluster("id", "name", "content", 4, url_patterns=patterns), 60)
    assert read_text(html.fromstring(f"<p>{markup}")) == "/a/ 50% of its pages /b/ 50% of its pages"


def test_reports_of_imported_directories_list_skipped_files_and_link_to_the_index(tmp_path):
    with open_store(tmp_path / "store.db", create=True) as store:
        for name in ("first", "second"):
            (tmp_path / name).mkdir()
            (tmp_path / name / "empty.html").touch()
            for number in range(3):
                (tmp_path / name / f"{number}.html").write_text(build_shop_page(number), "utf-8")
            import_paths(store, [tmp_path / name], None, Workers(), Progress(), {})
        write_outputs(store, list_sites(store), tmp_path / "out", Workers(), Progress())
    paths = list(tmp_path.glob("out/*/report.html"))
    assert len(paths) == 2
    for path in paths:
        assert "1 empty empty.html" in read_overview(path)
        [href] = html.parse(path).xpath("//a[.='All sites']/@href")
        assert (path.parent / href).exists()
