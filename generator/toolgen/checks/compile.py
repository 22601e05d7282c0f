"""From a check's text to the Python that goes into the validator module."""

import ast
import warnings
from decimal import Decimal
from typing import NamedTuple

from toolgen.checks import dates
from toolgen.checks.checker import Checker
from toolgen.checks.exactness import call_of_exact, free_the_module_name, made_exact
from toolgen.checks.kinds import CheckError, as_item, kinds, may_be_missing
from toolgen.runtime.core.jsontext import UnreadableError, number_as_written
from toolgen.schema.shapes import FORMAT_TYPES, Shape

MAX_LENGTH = 2000
MAX_NESTING = 50


class CompiledCheck(NamedTuple):
    #: The expression, written anew from the checked syntax tree.
    source: str
    #: The global names that it uses.
    names: frozenset[str]
    #: The attributes of `args` that it reads.
    arguments: frozenset[str]
    #: The fields that it reads, and where it meets parsed strings. The same text can
    #: mean something else once either changes.
    reads: tuple[object, ...] = ()


def compile_check(
    text: str, variables: dict[str, Shape], *, by_truth: bool = True
) -> CompiledCheck:
    """Raises `CheckError` if the text is outside the subset or does not fit the schema.

    Without `by_truth`, the value is left as it is, so that None does not become False.
    """
    try:
        return _compile(text, variables, by_truth)
    except CheckError as error:
        if (fix := dates.unquoted_in(text)) is None:
            raise
        raise CheckError(error.message, fix) from None


def _compile(text: str, variables: dict[str, Shape], by_truth: bool) -> CompiledCheck:
    checker = Checker()
    tree = parse_check(text)
    level: list[ast.AST] = [tree]
    for _ in range(MAX_NESTING):
        level = [inner for node in level for inner in ast.iter_child_nodes(node)]
    if level:
        raise CheckError("the check nests too deeply", "Split it, or use a `guard`.")
    shape = checker.check(tree, variables)
    _refuse_constant_outcomes(tree)
    untyped = any(held.anything for held in checker.shapes.values())
    typed = {*FORMAT_TYPES.values()}
    met = [
        (sorted(held.scalars & typed), held.quoted) for held in checker.shapes.values()
    ]
    if any("Decimal" in held.scalars for held in checker.shapes.values()):
        checker.constants |= _long_literals(tree, text)
    free_the_module_name(tree)
    tree = _AsJson(checker.shapes).visit(tree)
    tree = made_exact(tree, checker.shapes, checker.constants)
    if not (by_truth or shape.anything or "bool" in kinds(shape)):
        raise CheckError(
            "the check is never true or false", "Compare the value, as in `... > 0`."
        )
    if by_truth and (kinds(shape) != {"bool"} or untyped or "exact" in _names(tree)):
        tree = ast.Call(ast.Name("bool"), [tree], [])
    return CompiledCheck(
        _source(tree),
        _names(tree),
        frozenset(
            node.attr
            for node in ast.walk(tree)
            if isinstance(node, ast.Attribute) and ast.unparse(node.value) == "args"
        ),
        (checker.keys, met),
    )


def _long_literals(tree: ast.expr, text: str) -> dict[ast.expr, Decimal]:
    """The numbers that Python has rounded while it parsed them."""
    found: dict[ast.expr, Decimal] = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, float):
            literal = ast.get_source_segment(_bracketed(text), node) or ""
            try:
                number = number_as_written(literal)
            except UnreadableError as error:
                raise CheckError(f"{literal[:40]} is too long", error.hint) from None
            if isinstance(number, Decimal) and number != Decimal(repr(node.value)):
                found[node] = number
    return found


def _bracketed(text: str) -> str:
    """The brackets let a check run over several lines."""
    return f"(\n{text}\n)"


def _names(tree: ast.expr) -> frozenset[str]:
    return frozenset(node.id for node in ast.walk(tree) if isinstance(node, ast.Name))


def _refuse_constant_outcomes(test: ast.expr) -> None:
    match test:
        case ast.BoolOp(values=operands):
            for operand in operands:
                _refuse_constant_outcomes(operand)
        case ast.UnaryOp(ast.Not(), operand):
            _refuse_constant_outcomes(operand)
        case ast.GeneratorExp() | ast.ListComp(generators=[ast.comprehension(ifs=[])]):
            raise CheckError(
                "the check does not look at the items",
                "Wrap them in `all(...)` or `any(...)`.",
            )
        case ast.Constant() | ast.Tuple():
            raise CheckError(
                "the check would always come out the same",
                "Write a condition on `args`.",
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


def parse_check(text: str) -> ast.expr:
    if len(text) > MAX_LENGTH:
        raise CheckError(
            f"the check is longer than {MAX_LENGTH} characters", "Use a `guard`."
        )
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse(_bracketed(text), mode="eval").body
    except (SyntaxError, ValueError, MemoryError, RecursionError) as error:
        message = (
            f"the check is not a Python expression: {getattr(error, 'msg', error)}"
        )
        raise CheckError(message, "Write it as you would after `if`.") from error


def _holds_records(shape: Shape | None) -> bool:
    return shape is not None and (
        bool(shape.records)
        or _holds_records(shape.items)
        or _holds_records(shape.values)
    )


def _as_data(node: ast.expr) -> ast.expr:
    listed = (
        ast.ListComp(node.elt, node.generators)
        if isinstance(node, ast.GeneratorExp)
        else node
    )
    return call_of_exact("data", listed)


class _AsJson(ast.NodeTransformer):
    """A check speaks of the call, not of its classes.

    An absent field is None, and objects are equal if their members are.
    """

    def __init__(self, shapes: dict[ast.expr, Shape]) -> None:
        self._shapes = shapes

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        self.generic_visit(node)
        operands = [node.left, *node.comparators]
        tested = [
            o for o in operands if not (isinstance(o, ast.Constant) and o.value is None)
        ]
        if (
            len(operands) == 2
            and len(tested) == 1
            and not isinstance(node.ops[0], ast.In | ast.NotIn)
        ):
            return self._is_none(tested[0], isinstance(node.ops[0], ast.Is | ast.Eq))
        shapes = [self._shapes.get(operand, Shape()) for operand in operands]
        could_be_none = [
            may_be_missing(shape.items or shape) or shape.anything for shape in shapes
        ]
        if sum(map(_holds_records, shapes)) > 1:
            node.left, *node.comparators = (
                self._in_place_of(o, _as_data(self._or_none(o))) for o in operands
            )
        elif sum(could_be_none) > 1:
            node.left, *node.comparators = map(self._or_none, operands)
        return node

    def _visit_items(self, node: ast.List | ast.Tuple | ast.Set) -> ast.expr:
        self.generic_visit(node)
        node.elts = [*map(self._or_none, node.elts)]
        return node

    visit_List = visit_Tuple = visit_Set = _visit_items

    def _visit_loop(self, node: ast.GeneratorExp | ast.ListComp) -> ast.expr:
        self.generic_visit(node)
        node.elt = self._or_none(node.elt)
        return node

    visit_GeneratorExp = visit_ListComp = _visit_loop

    def _may_be_unset(self, node: ast.expr) -> bool:
        return "absent" in self._shapes.get(node, Shape()).scalars

    def _is_none(self, node: ast.expr, positive: bool) -> ast.expr:
        """Written so that mypy narrows the value too."""
        operator = ast.Is() if positive else ast.IsNot()
        test = ast.Compare(node, [operator], [ast.Constant(None)])
        if not self._may_be_unset(node):
            return test
        unset = ast.Compare(node, [operator], [ast.Name("UNSET")])
        return ast.BoolOp(ast.Or() if positive else ast.And(), [test, unset])

    def _or_none(self, node: ast.expr) -> ast.expr:
        if not self._may_be_unset(node):
            return node
        is_unset = ast.Compare(node, [ast.Is()], [ast.Name("UNSET")])
        return self._in_place_of(node, ast.IfExp(is_unset, ast.Constant(None), node))

    def _in_place_of(self, old: ast.expr, new: ast.expr) -> ast.expr:
        self._shapes[new] = as_item(self._shapes.get(old, Shape()))
        return new
