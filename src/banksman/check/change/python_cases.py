"""The tests in a Python file, for pytest and unittest. The file is parsed and never run."""

import ast
import re
import sys
import warnings
from collections.abc import Iterator, Sequence

from banksman.check.change.cases import Case, is_test_file
from banksman.check.change.python_assertions import assertions_in, last_name, never_runs
from banksman.check.findings import Place
from banksman.errors import InputError

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_SKIP = re.compile(
    r"(?:^|\.)(?:skip(?:if|If|Unless|Test)?|xfail|expectedFailure|SkipTest|importorskip)$"
)
_SET_UP = re.compile(r"(?i)(?:async)?set_?up_?(?:class|method|module|function)?")
_ALWAYS_SKIPS = re.compile(r"skip\('|(?:\w+\.)*skip[iI]f\(True\b")
_PATCH = re.compile(r"(?:^|mock(?:er)?\.)patch(?:\.object)?$|\.setattr$")


def parse_python(file: str, text: str) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text)
    except SyntaxError as error:
        message = f"This can't be read as Python: {error.msg}."
        raise InputError(message, file=file, line=error.lineno) from error
    except (RecursionError, MemoryError) as error:
        raise InputError("This file is nested too deeply to read.", file=file) from error


def python_cases(file: str, text: str) -> list[Case]:
    module = parse_python(file, text)
    _inline_named_marks(module)
    try:
        return list(_cases(file, module.body, "", [], is_test_file(file)))
    except RecursionError as error:
        raise InputError("This file is nested too deeply to read.", file=file) from error


def _inline_named_marks(module: ast.Module) -> None:
    """After `flaky = pytest.mark.skip(...)`, `@flaky` is a skip."""
    named = _variables(module.body)
    for node in ast.walk(module):
        if isinstance(node, _Function | ast.ClassDef):
            node.decorator_list = [
                named.get(each.id, each) if isinstance(each, ast.Name) else each
                for each in node.decorator_list
            ]


def _variables(body: Sequence[ast.stmt]) -> dict[str, ast.expr]:
    return {
        node.targets[0].id: node.value
        for node in body
        if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name)
    }


def _cases(
    file: str, body: Sequence[ast.stmt], prefix: str, outer: list[ast.AST], collected: bool
) -> Iterator[Case]:
    functions = {node.name: node for node in body if isinstance(node, _Function)}
    set_up = [
        line for name in filter(_SET_UP.fullmatch, functions) for line in functions[name].body
    ]
    marks = [*outer, *filter(_marks_everything, body), *filter(_calls_skip, set_up)]
    for node in body:
        if isinstance(node, ast.ClassDef):
            inner = [*marks, *node.decorator_list]
            is_suite = node.name.startswith("Test") or node.name.endswith("Mixin") or node.bases
            yield from _cases(file, node.body, f"{prefix}{node.name}.", inner, bool(is_suite))
        elif isinstance(node, _Function) and functions[node.name] is node:  # the last one wins
            is_test = collected and node.name.startswith("test")
            yield _case(file, node, prefix, [*marks, *node.decorator_list], is_test)
        elif isinstance(node, ast.If | ast.Try | ast.With) and not never_runs(node):
            yield from _cases(file, node.body, prefix, marks, collected)


def _marks_everything(node: ast.stmt) -> bool:
    if isinstance(node, ast.Assign):
        return ast.unparse(node.targets[0]) in ("pytestmark", "__test__")
    return isinstance(node, ast.Expr | ast.If) and _calls_skip(node)


def _calls_skip(node: ast.stmt) -> bool:
    return re.search(r"(?:[sS]kipTest|pytest\.(?:importor)?skip)\(", ast.unparse(node)) is not None


def _case(file: str, node: _Function, prefix: str, marks: list[ast.AST], is_test: bool) -> Case:
    statements = node.body[1:] if ast.get_docstring(node) else node.body
    body = "\n".join(map(ast.unparse, statements))
    case = Case(prefix + node.name, Place(file, node.lineno), is_test, body)
    case.assertions = list(assertions_in(statements))
    case.variables = {name: ast.unparse(value) for name, value in _variables(statements).items()}
    for inner in (each for root in [*marks, *statements] for each in ast.walk(root)):
        if isinstance(inner, ast.Constant) and isinstance(inner.value, str | int | float):
            case.literals.add(str(inner.value))
        elif isinstance(inner, ast.Call):
            _note_call(case, inner)
        elif isinstance(inner, ast.Expr):
            _note_statement(case, inner.value)
        elif isinstance(inner, ast.Name | ast.Attribute) and _is_skip(inner, marks):
            case.skips[last_name(inner)] = inner.lineno
        elif isinstance(inner, ast.Assign) and ast.unparse(inner) == "__test__ = False":
            case.skips["__test__ = False"] = inner.lineno
    if "skip" in case.skips:  # whatever the conditions of the others
        case.skips = {"skip": case.skips["skip"]}
    return case


def _is_skip(node: ast.Name | ast.Attribute, marks: list[ast.AST]) -> bool:
    if not _SKIP.search(last_name(node)):
        return False
    if isinstance(node, ast.Name):  # a variable in the body may be called `skip`
        return node.id == "SkipTest" or any(node in ast.walk(mark) for mark in marks)
    return ast.unparse(node.value).endswith(("pytest", "mark", "unittest")) or "Test" in node.attr


def _note_statement(case: Case, value: ast.expr) -> None:
    call = value.value if isinstance(value, ast.Await) else value
    if isinstance(call, ast.Call):
        name, text = ast.unparse(call.func), ast.unparse(call)
        case.note_statement(name.partition("(")[0], text, call.lineno, is_awaited=call is not value)


def _note_call(case: Case, call: ast.Call) -> None:
    name = last_name(call.func)
    case.calls.add(name)
    if name.startswith("skip") and _ALWAYS_SKIPS.match(ast.unparse(call)):
        case.skips["skip"] = call.lineno
    if name == "parametrize" and call.args[1:] and isinstance(call.args[1], ast.List | ast.Tuple):
        case.rows.extend(map(ast.unparse, call.args[1].elts))
    if _PATCH.search(ast.unparse(call.func)) and "wraps" not in [k.arg for k in call.keywords]:
        _note_mock(case, call)


def _note_mock(case: Case, call: ast.Call) -> None:
    for argument in call.args[:2]:
        if isinstance(argument, ast.Constant) and isinstance(argument.value, str):
            module = ast.unparse(call.args[0]).strip("'").partition(".")[0]
            name = argument.value.rpartition(".")[2]
            # Tests often stand in for the standard library or a class, and use the real one too.
            if module not in sys.stdlib_module_names and not name[:1].isupper():
                case.mocks[name] = call.lineno
            return
