"""From a check's text to the Python that goes into the validator module."""

import ast
import warnings
from typing import NamedTuple

from toolgen.checks.checker import Checker
from toolgen.checks.kinds import CheckError, kinds
from toolgen.schema.shapes import Shape

MAX_LENGTH = 2000
MAX_NESTING = 50


class CompiledCheck(NamedTuple):
    #: An expression of type bool, written anew from the checked syntax tree.
    source: str
    #: The global names that it uses.
    names: frozenset[str]
    #: The attributes of `args` that it reads.
    arguments: frozenset[str]


def compile_check(text: str, variables: dict[str, Shape]) -> CompiledCheck:
    """Raises `CheckError` if the text is outside the subset or does not fit the schema."""
    checker = Checker()
    tree = _parse(text)
    level: list[ast.AST] = [tree]
    for _ in range(MAX_NESTING):
        level = [inner for node in level for inner in ast.iter_child_nodes(node)]
    if level:
        raise CheckError("the check nests too deeply", "Split it, or use a `guard`.")
    shape = checker.check(tree, variables)
    if isinstance(tree, ast.Constant | ast.Tuple | ast.GeneratorExp):
        raise CheckError(
            "the check would always come out the same", "Write a condition on `args`."
        )
    if kinds(shape) != {"bool"} or any(s.anything for s in checker.shapes.values()):
        tree = ast.Call(ast.Name("bool"), [tree], [])
    tree = _AbsentAsNone(checker.shapes).visit(tree)
    nodes = [*ast.walk(tree)]
    return CompiledCheck(
        _source(tree),
        frozenset(node.id for node in nodes if isinstance(node, ast.Name)),
        frozenset(
            node.attr
            for node in nodes
            if isinstance(node, ast.Attribute) and ast.unparse(node.value) == "args"
        ),
    )


def _source(tree: ast.expr) -> str:
    """`ast.unparse` writes `sum((x for x in y))`, with one pair of brackets too many."""
    source = ast.unparse(tree).encode()
    spare = {
        offset
        for call in ast.walk(ast.parse(source))
        if isinstance(call, ast.Call) and not call.keywords and len(call.args) == 1
        for argument in call.args
        if isinstance(argument, ast.GeneratorExp)
        for offset in (argument.col_offset, (argument.end_col_offset or 0) - 1)
    }
    return bytes(
        byte for offset, byte in enumerate(source) if offset not in spare
    ).decode()


def _parse(text: str) -> ast.expr:
    if len(text) > MAX_LENGTH:
        raise CheckError(
            f"the check is longer than {MAX_LENGTH} characters", "Use a `guard`."
        )
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            # The brackets let a check run over several lines.
            return ast.parse(f"(\n{text}\n)", mode="eval").body
    except (SyntaxError, ValueError, MemoryError, RecursionError) as error:
        message = (
            f"the check is not a Python expression: {getattr(error, 'msg', error)}"
        )
        raise CheckError(message, "Write it as you would after `if`.") from error


class _AbsentAsNone(ast.NodeTransformer):
    """To a check an absent field is None, although its class may tell the two apart."""

    def __init__(self, shapes: dict[ast.expr, Shape]) -> None:
        self._shapes = shapes

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        self.generic_visit(node)
        match node:
            case ast.Compare(
                left,
                [ast.Is() | ast.IsNot() | ast.Eq() | ast.NotEq() as operator],
                [ast.Constant(None)],
            ):
                positive = isinstance(operator, ast.Is | ast.Eq)
                node.ops = [ast.Is() if positive else ast.IsNot()]
                if "absent" in self._shapes.get(left, Shape()).scalars:
                    unset = ast.Compare(left, node.ops, [ast.Name("UNSET")])
                    return ast.BoolOp(
                        ast.Or() if positive else ast.And(), [node, unset]
                    )
        return node
