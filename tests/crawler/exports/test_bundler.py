import ast
from collections import Counter
from datetime import time

from crawler.exports.bundler import bundle_definitions
from crawler.exports.spider import bundle_spider_runtime


def test_bundle_has_only_the_dependencies_of_its_symbols():
    namespace = {}
    exec(bundle_definitions([("clustering.runtime.urls", "get_hostname")]), namespace)
    assert namespace["get_hostname"]("http://A.example:81/x") == "a.example"
    assert "normalize_url" not in namespace


def test_colliding_names_are_renamed():
    symbols = [("datetime", "time"), ("crawler.middlewares.robots", "parse_robots_txt")]
    namespace = {}
    exec(bundle_definitions(symbols), namespace)
    assert namespace["time"] is time
    assert namespace["parse_robots_txt"](b"", "agent").fetched_at > 0


def test_spider_runtime_defines_each_name_once_and_imports_nothing_from_the_project():
    tree = ast.parse(bundle_spider_runtime())
    targets = [target for node in tree.body for target in getattr(node, "targets", ())]
    names = Counter(node.name for node in tree.body if hasattr(node, "name"))
    names.update(target.id for target in targets if isinstance(target, ast.Name))
    assert names.most_common(1)[0][1] == 1
    modules = {node.module for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)}
    assert not [name for name in modules if name.startswith(("crawler", "clustering"))]
