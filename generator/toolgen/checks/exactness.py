"""Rewriting a check so that it computes exactly. See `runtime/validation/exact.py`.

What Python already gets right is left as written: all that is done with integers but
`/`, and comparing a float, as it was sent, with a literal.
"""

import ast
import math
from collections.abc import Iterator, Mapping
from datetime import date
from decimal import Decimal

from toolgen.checks.kinds import FRACTIONAL, NUMBERS, kinds
from toolgen.runtime.core.wording import unique
from toolgen.runtime.schema.jsontypes import EXACT_FLOAT_LIMIT
from toolgen.schema.shapes import Record, Shape

_MODULE = "exact"
_ORDERING = ("min", "max", "sorted", "set")
#: The function of that module which reads each type of constant.
_READERS = {"date": "day", "datetime": "moment", "Decimal": "literal"}


def made_exact(
    tree: ast.expr,
    shapes: dict[ast.expr, Shape],
    constants: Mapping[ast.expr, date | Decimal],
) -> ast.expr:
    rewritten: ast.expr = _Rewriter(shapes, constants).visit(tree)
    return rewritten


def call_of_exact(function: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(ast.Attribute(ast.Name(_MODULE), function), [*arguments], [])


def free_the_module_name(tree: ast.expr) -> None:
    """A check may have a loop variable of that name."""
    names = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
    spare = unique(_MODULE, {node.id for node in names}.__contains__)
    for node in names:
        node.id = spare if node.id == _MODULE else node.id


class _Rewriter(ast.NodeTransformer):
    def __init__(
        self,
        shapes: dict[ast.expr, Shape],
        constants: Mapping[ast.expr, date | Decimal],
    ) -> None:
        self._shapes, self._constants = shapes, constants
        #: The nodes that give an integer or a fraction, and those that hold no float.
        self._computed: set[ast.expr] = set()
        self._comparable: set[ast.expr] = set()
        #: The names through which an expression can get a number that is not as sent.
        self._converted = {_MODULE}

    def visit_Constant(self, node: ast.expr) -> ast.expr:
        if (value := self._constants.get(node)) is None:
            return node
        text = value.isoformat() if isinstance(value, date) else str(value)
        call = call_of_exact(_READERS[type(value).__name__], ast.Constant(text))
        self._shapes[call] = self._shape(node)
        return call

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        self.generic_visit(node)
        operands = [node.left, node.right]
        spans = [o for o in operands if "timedelta" in kinds(self._shape(o))]
        fractional = any(map(self._is_fractional, operands))
        if isinstance(node.op, ast.Div) and (fractional or spans != [node.left]):
            return self._call("divide", node, *operands)
        if isinstance(node.op, ast.Mult) and spans and fractional:
            operands.remove(spans[0])
            return self._call("scale", node, spans[0], *operands)
        if not self._shape(node).items:  # or else it joins lists or subtracts sets
            node.left, node.right = map(self._operand, operands)
            self._computed |= set() if self._shape(node).anything else {node}
        return node

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.expr:
        self.generic_visit(node)
        if not isinstance(node.op, ast.Not):
            node.operand = self._signed(node.operand, node)
        return node

    def visit_Call(self, node: ast.Call) -> ast.expr:
        if node in self._constants:
            return self.visit_Constant(node)
        self.generic_visit(node)
        if isinstance(node.func, ast.Attribute):
            if node.func.attr == "total_seconds":
                return self._call("seconds", node, node.func.value)
            return node
        function = ast.unparse(node.func)
        if not any(
            map(self._is_fractional, [*node.args, *(k.value for k in node.keywords)])
        ):
            return node
        if function == "sum":
            return self._call("total", node, *node.args)
        if function == "timedelta":
            node.func = ast.Attribute(ast.Name(_MODULE), function)
        elif function == "abs":
            node.args = [self._signed(node.args[0], node)]
        elif function in _ORDERING:
            node.args = [*map(self._compared, node.args)]
            self._comparable |= set() if node.keywords else {node}
        return node

    def visit_Set(self, node: ast.Set) -> ast.expr:
        self.generic_visit(node)
        node.elts = [*map(self._compared, node.elts)]
        self._comparable.add(node)
        return node

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        self.generic_visit(node)
        operands = [node.left, *node.comparators]
        is_identity = isinstance(node.ops[0], ast.Is | ast.IsNot)
        if not (is_identity or all(map(self._compare_rightly, operands, operands[1:]))):
            node.left, *node.comparators = map(self._compared, operands)
        return node

    def _visit_loop(self, node: ast.GeneratorExp | ast.ListComp) -> ast.expr:
        for clause in node.generators:
            clause.iter = self.visit(clause.iter)
            if not self._is_as_sent(clause.iter):
                self._converted.add(ast.unparse(clause.target))
            clause.ifs = [*map(self.visit, clause.ifs)]
        node.elt = self.visit(node.elt)
        return node

    visit_GeneratorExp = visit_ListComp = _visit_loop

    def _compare_rightly(self, one: ast.expr, other: ast.expr) -> bool:
        """Floats are in the order of their shortest forms, but large integers are not."""
        return any(
            not _may_hold(self._shape(a), NUMBERS)
            or (
                _is_small_literal(a)
                and (self._is_as_sent(b) or not self._is_fractional(b))
            )
            for a, b in ((one, other), (other, one))
        )

    def _signed(self, operand: ast.expr, result: ast.expr) -> ast.expr:
        """Changing the sign of a float is exact. That of a decimal rounds it."""
        if self._is_as_sent(operand):
            return operand
        self._computed.add(result)
        return self._operand(operand)

    def _operand(self, node: ast.expr) -> ast.expr:
        return self._call("number", node, node) if self._is_inexact(node) else node

    def _compared(self, node: ast.expr) -> ast.expr:
        if node in self._comparable or not self._is_inexact(node):
            return node
        if isinstance(node, ast.GeneratorExp | ast.ListComp):
            node.elt = self._compared(node.elt)
            return node
        call = self._call("comparable", node, node)
        self._computed.remove(call)
        return call

    def _call(
        self, function: str, replaced: ast.expr, *arguments: ast.expr
    ) -> ast.Call:
        call = call_of_exact(function, *arguments)
        self._shapes[call] = self._shape(replaced)
        self._computed.add(call)
        return call

    def _shape(self, node: ast.expr) -> Shape:
        return self._shapes.get(node, Shape())

    def _is_fractional(self, node: ast.expr) -> bool:
        is_infinite = isinstance(node, ast.Constant) and node.value == math.inf
        return not is_infinite and _may_hold(self._shape(node), FRACTIONAL)

    def _is_inexact(self, node: ast.expr) -> bool:
        return node not in self._computed and self._is_fractional(node)

    def _is_as_sent(self, node: ast.expr) -> bool:
        """Whether each number that it gives is an integer or a float."""
        names = {inner.id for inner in ast.walk(node) if isinstance(inner, ast.Name)}
        return names.isdisjoint(self._converted) and not any(
            shape.anything or "Decimal" in shape.scalars
            for shape in _within(self._shape(node), set())
        )


def _is_small_literal(node: ast.expr) -> bool:
    match node:
        case ast.UnaryOp(operand=ast.Constant() as operand):
            return _is_small_literal(operand)
        case ast.List(items) | ast.Tuple(items):
            return all(map(_is_small_literal, items))
        case ast.Constant(int(value) | float(value)):
            return abs(value) < EXACT_FLOAT_LIMIT
    return isinstance(node, ast.Constant)


def _may_hold(shape: Shape, names: frozenset[str]) -> bool:
    return any(
        inner.anything or kinds(inner) & names for inner in _within(shape, set())
    )


def _within(shape: Shape, seen: set[Record]) -> Iterator[Shape]:
    yield shape
    members = [shape.items, shape.values]
    for record in {*shape.records} - seen:
        seen.add(record)
        members += [record.extras, *(field.shape for field in record.fields)]
    for member in filter(None, members):
        yield from _within(member, seen)
