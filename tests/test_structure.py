"""The shape of the code: no import cycle, no foreign private name, and tests that mirror it."""

import ast
import graphlib
from functools import cache
from importlib.util import resolve_name

import pytest

from tests.support.running import ROOT

PACKAGE = ROOT / "clevr_change"
NAMED_TUPLE_NAMES = {"_asdict", "_field_defaults", "_fields", "_make", "_replace"}
STANDARD_NAMES = {"_exit", *NAMED_TUPLE_NAMES}


@cache
def modules():
    """Returns the syntax tree of each module of the package and the benchmarks, by name."""
    paths = [*PACKAGE.rglob("*.py"), *(ROOT / "benchmarks").glob("*.py")]
    return {
        ".".join(path.relative_to(ROOT).with_suffix("").parts): ast.parse(path.read_bytes())
        for path in paths
    }


def imports(module, tree):
    """Yields each dotted name that a module imports, also in functions and for type checkers."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), module.rpartition(".")[0])
            yield from (f"{source}.{alias.name}" for alias in node.names)


def import_cycle(trees):
    """Returns the modules on one import cycle, or an empty list if there is none."""

    def module_of(name):
        candidates = (name, name.rpartition(".")[0])
        return next((m for c in candidates for m in (c, f"{c}.__init__") if m in trees), None)

    graph = {
        module: {module_of(name) for name in imports(module, tree)} - {None, module}
        for module, tree in trees.items()
    }
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        return error.args[1]
    return []


def is_private(name):
    return name.startswith("_") and not name.endswith("__") and name not in STANDARD_NAMES


def foreign_private_names(module, tree):
    """Returns the private names that a module imports, or uses without defining them."""
    defined, used = set(), set()
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            defined.add(node.name)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            defined.add(node.id)
        elif isinstance(node, ast.Attribute):
            on_self = isinstance(node.value, ast.Name) and node.value.id in ("self", "cls")
            (defined if on_self and isinstance(node.ctx, ast.Store) else used).add(node.attr)
    imported = {name.rpartition(".")[2] for name in imports(module, tree) if "." in name}
    return sorted(filter(is_private, imported | (used - defined)))


def test_no_modules_import_each_other():
    assert import_cycle(modules()) == []


@pytest.mark.parametrize(
    "code",
    [
        "import p.a",
        "from . import a",
        "if TYPE_CHECKING:\n    from p.a import A",
        "def later():\n    from p import a",
    ],
)
def test_a_cycle_would_be_found(code):
    trees = {"p.a": ast.parse("from p.b import B"), "p.b": ast.parse(code)}
    assert set(import_cycle(trees)) == {"p.a", "p.b"}


def test_no_module_uses_anothers_private_name():
    found = {module: foreign_private_names(module, tree) for module, tree in modules().items()}
    assert {module: names for module, names in found.items() if names} == {}


@pytest.mark.parametrize(
    ("code", "found"),
    [
        ("from p.a import _x", ["_x"]),
        ("a._x()", ["_x"]),
        ("a._x = 1", ["_x"]),
        ("class A:\n    _x: int\nA()._x", []),
    ],
)
def test_a_foreign_private_name_would_be_found(code, found):
    assert foreign_private_names("p.b", ast.parse(code)) == found


def test_the_tests_mirror_the_package():
    packages = {path.parent.name for path in PACKAGE.glob("*/__init__.py")}
    tested = {path.parent.name for path in (ROOT / "tests").glob("*/test_*.py")}
    assert tested - packages == set()
    assert packages - tested <= {"schemas"}  # each schema is tested with the files that it is for
