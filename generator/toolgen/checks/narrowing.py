"""What a condition shows about the values that it tests."""

import ast
from collections.abc import Callable
from dataclasses import replace
from typing import TypeAlias

from toolgen.checks.kinds import present, union
from toolgen.schema.shapes import Shape

#: The shapes that are known beyond the schema, by the source text of the expression.
Facts: TypeAlias = dict[str, Shape]
_ShapeOf: TypeAlias = Callable[[ast.expr], Shape]


def facts_from(test: ast.expr, outcome: bool, shape_of: _ShapeOf) -> Facts:
    """What holds once `test`, already type-checked, has come out as `outcome`."""
    match test:
        case ast.UnaryOp(ast.Not(), operand):
            return facts_from(operand, not outcome, shape_of)
        case ast.BoolOp(operator, operands):
            each = [facts_from(operand, outcome, shape_of) for operand in operands]
            if isinstance(operator, ast.And) == outcome:
                return {text: shape for facts in each for text, shape in facts.items()}
            common = (text for text in each[0] if all(text in facts for facts in each))
            return {text: union(facts[text] for facts in each) for text in common}
        case ast.Compare(left, [operator], [right]):
            positive = outcome != isinstance(
                operator, ast.IsNot | ast.NotEq | ast.NotIn
            )
            return _compared(left, operator, right, positive, shape_of)
    return {ast.unparse(test): present(shape_of(test))} if outcome else {}


def _compared(
    left: ast.expr,
    operator: ast.cmpop,
    right: ast.expr,
    positive: bool,
    shape_of: _ShapeOf,
) -> Facts:
    if isinstance(left, ast.Constant) and isinstance(operator, ast.Eq | ast.NotEq):
        left, right = right, left
    if isinstance(operator, ast.Is | ast.IsNot | ast.Eq | ast.NotEq):
        options = [right]
    elif isinstance(operator, ast.In | ast.NotIn) and isinstance(
        right, ast.Tuple | ast.List | ast.Set
    ):
        options = right.elts
    else:
        return {}
    values = [option.value for option in options if isinstance(option, ast.Constant)]
    if len(values) < len(options):
        return {}
    shape = shape_of(left)
    # mypy learns nothing of None from a list that holds it.
    rules_out_none = positive != (None in values) and (positive or options == [right])
    possible = (
        tuple(v for v in shape.literals if (v in values) == positive) or shape.literals
    )
    facts = {
        ast.unparse(left): replace(
            present(shape) if rules_out_none else shape, literals=possible
        )
    }
    if (
        isinstance(left, ast.Attribute)
        and len((owner := shape_of(left.value)).records) > 1
    ):
        # Testing a tag rules out the classes that cannot have that outcome.
        kept = tuple(
            record
            for record in owner.records
            for field in record.fields
            if field.name == left.attr
            and (
                field.shape.scalars or not {*possible}.isdisjoint(field.shape.literals)
            )
        )
        facts[ast.unparse(left.value)] = replace(owner, records=kept or owner.records)
    return facts
