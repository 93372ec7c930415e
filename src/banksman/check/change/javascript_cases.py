"""The tests in a JavaScript or TypeScript file: Jest, Vitest, Mocha, Chai and node:test."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePosixPath

from tree_sitter import Node

from banksman.check.change.cases import Assertion, Case, Strength
from banksman.check.change.javascript import (
    arguments_of,
    chain,
    descendants,
    line_of,
    parse_javascript,
    plain,
    written,
)
from banksman.check.findings import Place
from banksman.errors import InputError

_FUNCTIONS = ("arrow_function", "function_expression", "function_declaration")
_SUITE = re.compile(r"(?:test\.)?([xf]?)(?:describe|context|suite)((?:\.\w+)*)")
_TEST = re.compile(
    r"(?:t\.)?([xf]?)(?:it|test|specify)"
    r"((?:\.(?:only|skip|skipIf|runIf|todo|fixme|fails?|failing|each|for|concurrent|serial))*)"
)
_BARE_SKIP = re.compile(rb"test\.(?:skip|fixme)\((?:\)|true\b)")
_NEEDS_NO_AWAIT = re.compile(
    r"expect(?:\.not)?\.to(?:Be|(?:Strict)?Equal|Contain|Match|Throw\w*|HaveBeen\w+|HaveLength"
    r"|Be(?:Null|Defined|Undefined|Truthy|Falsy|InTheDocument))"
)
_SAME_AS = {
    r"(?i)(?:be\.?null|\.not\.toBeInTheDocument)$": "null",
    r"(?i)be\.?undefined$": "undefined",
    r"\.be\.true$": "true",
    r"\.be\.false$": "false",
}
_SKIPS = {"skip", "skipIf", "runIf", "todo", "fixme", "fail", "fails", "failing"}
_VAGUE = r"(?i)defined|instanceof|typeof|\.(?:exist|an?)$|^$|called$|notequal"
_PARTIAL = r"(?i)contain|include|match(?!\w*snapshot)|closeto|property|oneof|within|calledtimes"
_BOUNDS = {"<": r"(?i)lessthan|below|\.most", ">": r"(?i)greaterthan|above|\.least"}


def javascript_cases(file: str, text: str) -> list[Case]:
    root = parse_javascript(file, text)
    try:
        found = list(_cases(file, root, "", {}, None))
    except RecursionError as error:
        raise InputError("This file is nested too deeply to read.", file=file) from error
    only = next((line for _, line in found if line), None)
    mocked = dict(_mocks_of_own_module(file, root))
    for case, focused in found:
        case.mocks.update(mocked)
        case.calls.update(mocked)
        if only and not focused:
            case.skips["only, on another test"] = only
    return [case for case, _ in found]


def _cases(
    file: str, parent: Node, prefix: str, skips: dict[str, int], focused: int | None
) -> Iterator[tuple[Case, int | None]]:
    """Each case, with the line of the `.only` that selects it."""
    for node in parent.named_children:
        # Playwright skips a whole file or suite with a bare `test.skip()`.
        if node.type == "expression_statement" and _BARE_SKIP.match(node.text or b""):
            skips = skips | {"skip": line_of(node)}
            continue
        name, calls = chain(node) if node.type == "call_expression" else ("", [])
        suite, test = _SUITE.fullmatch(name), _TEST.fullmatch(name)
        if (match := suite or test) and (arguments := arguments_of(node)):
            title = prefix + written(arguments[0]).strip("'\"`")
            modifiers = set(match[2].split(".")) | {{"x": "skip", "f": "only"}.get(match[1], "")}
            for options in (each for each in arguments if each.type == "object"):
                modifiers.update(re.findall(r"\b(skip|todo|only):(?!false)", plain(options)))
            own_skips = skips | dict.fromkeys(sorted(modifiers & _SKIPS), line_of(node))
            own_focus = line_of(node) if "only" in modifiers else focused
            if suite:
                yield from _cases(file, node, f"{title} > ", own_skips, own_focus)
            else:
                body = next((each for each in arguments if each.type in _FUNCTIONS), None)
                case = _case(Case(title, Place(file, line_of(node)), True, "", own_skips), body)
                for table in arguments_of(calls[0])[:1] if "each" in modifiers else ():
                    case.rows = [plain(row) for row in table.named_children if plain(row)]
                yield case, own_focus
        elif helper := _helper_name(node):
            yield _case(Case(helper, Place(file, line_of(node)), False, ""), node), None
            yield from _cases(file, node, prefix, skips, focused)
        else:
            yield from _cases(file, node, prefix, skips, focused)


def _helper_name(node: Node) -> str | None:
    value = node.child_by_field_name("value") if node.type == "variable_declarator" else node
    name = node.child_by_field_name("name")
    return written(name) if name and value and value.type in _FUNCTIONS else None


def _case(case: Case, function: Node | None) -> Case:
    if function is None:
        return case
    case.body = plain(function.child_by_field_name("body") or function)
    case.assertions = list(_assertions(function))
    for node in descendants(function):
        if node.type in ("number", "string_fragment"):
            case.literals.add(written(node))
        elif node.type == "variable_declarator":
            variable, _, value = plain(node).partition("=")
            case.variables[variable.partition(":")[0]] = value
        elif node.type in ("expression_statement", "return_statement") and node.named_children:
            _note_statement(case, node)
        elif node.type == "call_expression":
            name, calls = chain(node)
            case.calls.add(name.rpartition(".")[2])
            if re.fullmatch(r"(?:this|t|ctx|context|test)\.(?:skip|todo|fixme)", name):
                case.skips["skip"] = line_of(node)
            elif re.match(r"(?:jest|vi)\.spyOn\.mock|sinon\.stub|t?\.?mock\.method", name):
                for target in arguments_of(calls[0])[1:2]:
                    case.mocks[plain(target).strip('"')] = line_of(node)
    return case


def _note_statement(case: Case, statement: Node) -> None:
    call = statement.named_children[0]
    is_awaited = statement.type == "return_statement" or call.type == "await_expression"
    if call.type == "await_expression" and call.named_children:
        call = call.named_children[-1]
    name = chain(call)[0]
    if not _NEEDS_NO_AWAIT.fullmatch(name):
        case.note_statement(name, plain(call), line_of(call), is_awaited=is_awaited)


def _mocks_of_own_module(file: str, root: Node) -> Iterator[tuple[str, int]]:
    """`jest.mock("./price")` in price.test.js."""
    own = PurePosixPath(file).name.partition(".")[0]
    for node in descendants(root):
        if node.type == "call_expression" and chain(node)[0] in ("jest.mock", "vi.mock"):
            path = "".join(plain(each).strip('"') for each in arguments_of(node)[:1])
            if path.startswith((".", "@/", "~/")) and PurePosixPath(path).stem == own:
                yield path, line_of(node)


def _assertions(parent: Node, conditional: bool = False) -> Iterator[Assertion]:
    """Those that can run and whose failure would be seen."""
    for node in parent.named_children:
        handler = node.child_by_field_name("handler") if node.type == "try_statement" else None
        condition = node.child_by_field_name("condition") if node.type == "if_statement" else None
        if handler and not re.search(r"throw|fail|expect|assert|done\(|reject", plain(handler)):
            continue
        if condition and plain(condition) in ("(false)", "(0)"):
            continue
        one_sided = condition is not None and not node.child_by_field_name("alternative")
        is_chain = node.type in ("call_expression", "member_expression")
        if is_chain and (assertion := _assertion(node)):
            yield replace(
                assertion, conditional=conditional, text=written(node), line=line_of(node)
            )
        else:
            yield from _assertions(node, conditional or one_sided)
        if one_sided and re.search(r"[){](?:return|continue)}?$", plain(node)):
            conditional = True
        if node.type == "return_statement":
            return


def _assertion(node: Node) -> Assertion | None:
    name, calls = chain(node)
    if not calls:
        return None
    if not name.startswith("expect.") and re.search(r"\.(?:expect|should)(?:\.|$)", name):
        # Supertest, Cypress and Chai hang assertions on the subject itself.
        subject, _, claim = re.split(r"\.(expect|should)\b", plain(node), maxsplit=1)
        return Assertion(subject, "should", claim, Strength.EXACT, opaque=True)
    first, last = ([plain(each) for each in arguments_of(call)] for call in (calls[0], calls[-1]))
    if name.startswith("expect.") and first and not name.endswith("ssertions"):
        return _judged(first[0], name.removeprefix("expect"), last if calls[1:] else [])
    if match := re.fullmatch(r"(?:t\.)?assert(?:\.strict)?\.?(\w*)|t\.(is|deepEqual|throws)", name):
        matcher = match[1] or match[2] or ""
        return _judged("".join(first[:1]), matcher, first[1:2] if matcher not in ("", "ok") else [])
    if re.fullmatch(r"(?:assert|expect|verify)[A-Z]\w*", name):
        return Assertion("".join(first[:1]), name, ",".join(first[1:]), Strength.EXACT, opaque=True)
    return None


def _judged(subject: str, matcher: str, arguments: list[str]) -> Assertion:
    expected = ",".join(arguments)
    if matcher.endswith("CalledTimes") and expected == "0":
        matcher, expected = ".not.toHaveBeenCalled", ""
    negated = ".not." in matcher
    if subject == expected or re.fullmatch(r'true|false|\d+|"[^"]*"', subject):
        return Assertion(subject, matcher, expected, Strength.NOTHING)
    for pattern, value in _SAME_AS.items():
        if (same := re.search(pattern, matcher)) and ".not" not in matcher[: same.start()]:
            return Assertion(subject, "==", value, Strength.EXACT)
    if truth := re.search(r"(?i)(truthy|\bok)$|falsy$", matcher):
        return Assertion(
            subject, "true" if bool(truth[1]) != negated else "false", "", Strength.VAGUE
        )
    if re.search(r"(?i)throw|^rejects$", matcher) and not negated:
        return Assertion(
            subject, "raises", expected, Strength.EXACT if expected else Strength.VAGUE
        )
    for relation, pattern in _BOUNDS.items():
        if re.search(pattern, matcher) and not negated:
            bound = _number(expected)
            slack = bound if bound is None or relation == "<" else -bound
            return Assertion(subject, relation, expected, Strength.PARTIAL, slack)
    if matcher.endswith("toBeCloseTo") and arguments:
        digits = _number(arguments[1]) if arguments[1:] else 2
        slack = None if digits is None else 10 ** -max(digits, -9) / 2
        return Assertion(subject, "near", arguments[0], Strength.PARTIAL, slack)
    if re.search(_PARTIAL, matcher) or re.search(r"expect\.\w+Containing|.expect\.any", expected):
        return Assertion(subject, "not in" if negated else "in", expected, Strength.PARTIAL)
    is_vague = re.search(_VAGUE, matcher.replace("Undefined", "")) or expected.startswith(
        "expect.any"
    )
    if negated or is_vague:
        return Assertion(subject, matcher, expected, Strength.VAGUE)
    return Assertion(subject, "==", expected or matcher, Strength.EXACT)


def _number(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None
