"""JavaScript and TypeScript as a tree. The file is parsed and never run."""

import re
from collections.abc import Iterator

import tree_sitter_typescript
from tree_sitter import Language, Node, Parser


def parse_javascript(file: str, text: str) -> Node:
    # The TSX grammar reads JavaScript too, but takes TypeScript's `<T>value` for a tag.
    if file.endswith((".ts", ".mts", ".cts")):
        grammar = tree_sitter_typescript.language_typescript()
    else:
        grammar = tree_sitter_typescript.language_tsx()
    return Parser(Language(grammar)).parse(text.encode()).root_node


def written(node: Node) -> str:
    return " ".join((node.text or b"").decode(errors="replace").split())


def plain(node: Node) -> str:
    """The text with whatever a formatter may change taken out."""
    pieces = (written(each) for each in descendants(node) if not each.children)
    text = "".join(piece for piece in pieces if not piece.startswith(("//", "/*")))
    return re.sub(r";|,(?=[)\]}])", "", re.sub(r"['`]", '"', text))


def descendants(node: Node) -> Iterator[Node]:
    stack = [node]
    while stack:
        node = stack.pop()
        yield node
        stack.extend(reversed(node.children))


def line_of(node: Node) -> int:
    return node.start_point[0] + 1


def arguments_of(call: Node) -> list[Node]:
    arguments = call.child_by_field_name("arguments")
    return (
        [each for each in arguments.named_children if each.type != "comment"] if arguments else []
    )


def chain(node: Node) -> tuple[str, list[Node]]:
    """`a.b(1).c(2)` gives "a.b.c" and its calls, innermost first."""
    names: list[str] = []
    calls: list[Node] = []
    current: Node | None = node
    while current and current.type in ("call_expression", "member_expression"):
        if current.type == "call_expression":
            calls.insert(0, current)
        elif name := current.child_by_field_name("property"):
            names.insert(0, written(name))
        current = current.child_by_field_name("function") or current.child_by_field_name("object")
    start = written(current) if current and current.type in ("identifier", "this") else ""
    return ".".join([start, *names]), calls
