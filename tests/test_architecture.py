"""What `lint-imports` cannot see: single names, and circles between modules."""

import ast
import graphlib
import importlib
import re
from pathlib import Path

import grimp

import anonkit

ROOT = Path(__file__).parents[1]


def documented():
    top, others = (ROOT / "docs/api.md").read_text().split("## Other modules")
    rows = [("anonkit", names) for names in re.findall(r"^\| (`.*?) \|", top, re.MULTILINE)]
    rows += re.findall(r"^\| `(\S+)` \| (.*?) \|", others, re.MULTILINE)
    return {(module, name) for module, names in rows for name in re.findall(r"\w+", names)}


def test_the_api_page_lists_what_exists():
    assert {name for module, name in documented() if module == "anonkit"} == set(anonkit.__all__)
    for module, name in documented():
        assert hasattr(importlib.import_module(module), name), (module, name)


def test_plugins_import_only_documented_names():
    imported = {
        (node.module, alias.name)
        for path in (ROOT / "plugins").rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.ImportFrom) and node.module.partition(".")[0] == "anonkit"
        for alias in node.names
    }
    assert len(imported) > 20
    assert imported - documented() == set()


def test_no_modules_import_each_other():
    packages = [path.name for path in (ROOT / "plugins").glob("anonkit_*")]
    graph = grimp.build_graph("anonkit", *packages, cache_dir=None)
    # The top level only names what it loads on first use.
    modules = graph.modules - {"anonkit"}
    imports = {name: graph.find_modules_directly_imported_by(name) & modules for name in modules}
    assert len(list(graphlib.TopologicalSorter(imports).static_order())) == len(modules)
