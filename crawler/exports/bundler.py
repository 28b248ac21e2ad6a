"""Copy definitions from this project, and all that they depend on, into one standalone module."""

import ast
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import count

_Symbol = tuple[str, str]  # a module, and a name in it or "" for the module itself

_PROJECT_PACKAGES = ("clustering", "crawler")
_MAX_LINE_LENGTH = 88
_FUNCTION_NODES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_DEFINITION_NODES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


@dataclass(frozen=True)
class _Module:
    lines: list[bytes]
    statements: list[ast.stmt]
    definitions: dict[str, list[ast.stmt]]
    imports: dict[str, _Symbol]


def bundle_definitions(symbols: Sequence[_Symbol]) -> str:
    """Return the code of `symbols` and their dependencies. The modules are read, not imported.

    `symbols` keep their names. Any other name that two modules use gets a numeric suffix.
    """
    names: dict[_Symbol, str] = {}
    pending = [_resolve_symbol(symbol) for symbol in symbols]
    for symbol in pending:
        if symbol not in names:
            base_name, used_names = symbol[1] or symbol[0], set(names.values())
            options = (f"{base_name}_{n}" if n > 1 else base_name for n in count(1))
            names[symbol] = next(name for name in options if name not in used_names)
            pending += _list_dependencies(symbol)
    module_names: list[str] = []
    for module_name, _ in symbols:
        _sort_modules(module_name, module_names)
    sections = (_render_module(module_name, names) for module_name in module_names)
    imports = {symbol: name for symbol, name in names.items() if not _is_project_module(symbol[0])}
    return f"{_render_imports(imports)}\n\n" + "\n\n\n".join(filter(None, sections)) + "\n"


def _is_project_module(module_name: str) -> bool:
    return module_name.partition(".")[0] in _PROJECT_PACKAGES


@cache
def _read_module(module_name: str) -> _Module:
    package, *segments = module_name.split(".")
    path = files(package).joinpath("/".join(segments) + ".py")
    source = path.read_text(encoding="utf-8").encode()
    module = _Module(source.split(b"\n"), ast.parse(source).body, {}, {})
    for statement in module.statements:
        if isinstance(statement, ast.Import):
            module.imports.update({a.asname or a.name: (a.name, "") for a in statement.names})
        elif isinstance(statement, ast.ImportFrom):
            origin = statement.module or ""
            module.imports.update({a.asname or a.name: (origin, a.name) for a in statement.names})
        elif isinstance(statement, _DEFINITION_NODES):
            module.definitions.setdefault(statement.name, []).append(statement)
        else:
            for name in _find_assigned_names(statement):
                module.definitions.setdefault(name, []).append(statement)
    return module


def _find_assigned_names(statement: ast.stmt) -> list[str]:
    targets = getattr(statement, "targets", None) or [getattr(statement, "target", ast.Pass())]
    return [
        node.id for target in targets for node in ast.walk(target) if isinstance(node, ast.Name)
    ]


def _resolve_symbol(symbol: _Symbol) -> _Symbol:
    """Return where `symbol` is defined, following imports between the project's modules."""
    module_name, name = symbol
    if _is_project_module(module_name) and (origin := _read_module(module_name).imports.get(name)):
        return _resolve_symbol(origin)
    return symbol


def _find_global_names(node: ast.AST, names: frozenset[str]) -> Iterator[ast.Name]:
    """Yield the references under `node` to the module-level `names`."""
    if isinstance(node, ast.Name) and node.id in names:
        yield node
    body: Sequence[ast.AST] = ()
    body_names = names
    if isinstance(node, _FUNCTION_NODES):
        body = node.body if isinstance(node.body, list) else [node.body]
        for child in ast.walk(node):
            if isinstance(child, ast.arg):
                body_names -= {child.arg}
            elif isinstance(child, ast.Name) and isinstance(child.ctx, ast.Store):
                body_names -= {child.id}
    for child in ast.iter_child_nodes(node):
        yield from _find_global_names(child, body_names if child in body else names)


def _list_dependencies(symbol: _Symbol) -> list[_Symbol]:
    module_name, name = symbol
    if not _is_project_module(module_name):
        return []
    module = _read_module(module_name)
    global_names = frozenset((*module.definitions, *module.imports))
    return [
        _resolve_symbol((module_name, node.id))
        for statement in module.definitions[name]
        for node in _find_global_names(statement, global_names)
    ]


def _sort_modules(module_name: str, ordered_names: list[str]) -> None:
    """Append `module_name` to `ordered_names`, after the project's modules that it imports."""
    if _is_project_module(module_name) and module_name not in ordered_names:
        for dependency, _ in _read_module(module_name).imports.values():
            _sort_modules(dependency, ordered_names)
        ordered_names.append(module_name)


def _render_module(module_name: str, names: Mapping[_Symbol, str]) -> str:
    """Return the statements of a module that define any of `names`, with their comments."""
    module = _read_module(module_name)
    selected = {
        statement
        for name, statements in module.definitions.items()
        if (module_name, name) in names
        for statement in statements
    }
    new_names = {
        name: new_name
        for name in (*module.definitions, *module.imports)
        if (new_name := names.get(_resolve_symbol((module_name, name)), name)) != name
    }
    code, start, follows_definition = "", 0, False
    for statement in module.statements:
        if statement in selected:
            is_definition = isinstance(statement, _DEFINITION_NODES)
            code += "\n\n\n" if is_definition or follows_definition else "\n"
            code += _render_statement(module, statement, start, new_names)
            follows_definition = is_definition
        start = statement.end_lineno or start
    return f"# From {module_name}\n{code}".replace("\n\n\n\n", "\n\n\n", 1) if code else ""


def _render_statement(
    module: _Module, statement: ast.stmt, start: int, new_names: Mapping[str, str]
) -> str:
    """Return the source from line index `start` to the end of `statement`, with `new_names`."""
    lines = module.lines[start : statement.end_lineno]
    references = _find_global_names(statement, frozenset(new_names))
    edits = [(node.lineno - 1 - start, node.col_offset, node.id) for node in references]
    if isinstance(statement, _DEFINITION_NODES) and statement.name in new_names:
        index = statement.lineno - 1 - start
        edits.append((index, lines[index].index(f" {statement.name}".encode()) + 1, statement.name))
    for index, column, name in sorted(edits, reverse=True):
        line = lines[index]
        lines[index] = line[:column] + new_names[name].encode() + line[column + len(name) :]
    return b"\n".join(lines).decode().strip("\n")


def _render_imports(imports: Mapping[_Symbol, str]) -> str:
    """Return the import statements in isort's order: the standard library, then the rest."""
    # By section, then `import` before `from`, then module; an alias has a statement of its own.
    statements: dict[tuple[bool, bool, str, str], list[str]] = {}
    for (module_name, name), new_name in imports.items():
        is_third_party = module_name.partition(".")[0] not in sys.stdlib_module_names
        alias = f" as {new_name}" if new_name != (name or module_name) else ""
        key = is_third_party, bool(name), module_name, alias
        statements.setdefault(key, []).append((name or module_name) + alias)
    sections: dict[bool, list[str]] = {}
    for (is_third_party, is_from, module_name, _), items in sorted(statements.items()):
        items.sort(key=lambda item: (not item.isupper(), not item[0].isupper(), item.lower()))
        prefix = f"from {module_name} import " if is_from else "import "
        line = prefix + ", ".join(items)
        if len(line) > _MAX_LINE_LENGTH:
            line = prefix + "(\n" + "".join(f"    {item},\n" for item in items) + ")"
        sections.setdefault(is_third_party, []).append(line)
    return "\n\n".join("\n".join(lines) for lines in sections.values())
