"""Type-checking an expression. Whatever is not listed here is refused."""

import ast
from collections.abc import Callable
from datetime import date
from decimal import Decimal

from toolgen.checks import dates, functions
from toolgen.checks.kinds import (
    BOOL,
    NONE,
    NUMBERS,
    STR,
    CheckError,
    as_item,
    as_read,
    in_words,
    kinds,
    may_be_missing,
    may_be_ordered,
    may_equal,
    present,
    scalar,
    union,
)
from toolgen.checks.narrowing import Facts, facts_from
from toolgen.runtime.core.jsontext import compact
from toolgen.runtime.core.wording import names, shortlist, suggestion
from toolgen.runtime.validation.values import EXTRAS
from toolgen.schema.shapes import ANY, Record, Shape

_SUBSET = (
    "A check may use fields, indexing, literals, comparisons, + - * / // %, and, or, "
    f"not, in, is None, conditional and generator expressions, constant dates, and {names(functions.FUNCTIONS)}."
)
_JSON_WORDS = {"null": "None", "true": "True", "false": "False"}
_FOR_A_GUARD = ("ctx", "context", "user")


class Checker:
    """Raises `CheckError` at the first fault. Rewrites wire names to attributes."""

    def __init__(self) -> None:
        self.shapes: dict[ast.expr, Shape] = {}
        #: The wire name of each field that is read, in order.
        self.keys: list[str] = []
        #: The values that Python would not read from their nodes as they stand.
        self.constants: dict[ast.expr, date | Decimal] = {}

    def check(self, node: ast.expr, facts: Facts) -> Shape:
        visit: Callable[[ast.expr, Facts], Shape] | None = getattr(
            self, f"_{type(node).__name__.lower()}", None
        )
        if visit is None:
            raise _outside(node)
        shape = visit(node, facts)
        if isinstance(node, ast.Attribute | ast.Subscript):
            shape = facts.get(ast.unparse(node), shape)
        self.shapes[node] = shape
        return shape

    def _used(self, node: ast.expr, facts: Facts) -> Shape:
        """The shape of an operand, which may not be None."""
        self.check(node, facts)
        return self._present(node)

    def _present(self, node: ast.expr) -> Shape:
        shape = self.shapes[node]
        if may_be_missing(shape):
            text = ast.unparse(node)
            raise CheckError(
                f"`{text}` may be None here", f"Guard it: `{text} is None or ...`."
            )
        return shape

    def _given(self, test: ast.expr, outcome: bool, facts: Facts) -> Facts:
        return facts | facts_from(test, outcome, self.shapes.__getitem__)

    def _constant(self, node: ast.Constant, _: Facts) -> Shape:
        if isinstance(node.value, str | int):
            return Shape(literals=(node.value,))
        if node.value is None or isinstance(node.value, float):
            return NONE if node.value is None else functions.FLOAT
        raise _outside(node)

    def _name(self, node: ast.Name, facts: Facts) -> Shape:
        if node.id in facts:
            return facts[node.id]
        if node.id in dates.CONSTRUCTORS and not _is_an_argument(node.id, facts):
            raise dates.misused(node.id)
        if node.id in _FOR_A_GUARD:
            raise _needs_a_guard(node.id, facts)
        hint = f"Use {names(text for text in facts if text.isidentifier())}, as in `args.{node.id}`."
        if node.id in _JSON_WORDS:
            hint = f"Write `{_JSON_WORDS[node.id]}`."
        raise CheckError(f"`{node.id}` is not defined", hint)

    def _list(self, node: ast.List | ast.Tuple | ast.Set, facts: Facts) -> Shape:
        items = (
            union(as_item(self.check(item, facts)) for item in node.elts)
            if node.elts
            else ANY
        )
        return Shape(
            frozenset({"set"} if isinstance(node, ast.Set) else ()), items=items
        )

    _tuple = _set = _list

    def _attribute(self, node: ast.Attribute, facts: Facts) -> Shape:
        owner = self._used(node.value, facts)
        if kinds(owner) == {"object"}:
            shapes = [_field(node, record, owner) for record in owner.records]
            self.keys += dict.fromkeys(
                f.key for r in owner.records for f in r.fields if f.name == node.attr
            )
            return shapes[0] if len(shapes) == 1 else union(shapes)
        known = [functions.ATTRIBUTES.get(kind, {}) for kind in kinds(owner)]
        if known and all(node.attr in attributes for attributes in known):
            return known[0][node.attr]
        text = ast.unparse(node.value)
        hint = "Only objects with declared properties have fields."
        if owner.anything or owner.values:
            hint = f'Index it: `{text}["{node.attr}"]`.'
        raise CheckError(
            f"`{text}` is {in_words(owner)}, which has no `{node.attr}`", hint
        )

    def _subscript(self, node: ast.Subscript, facts: Facts) -> Shape:
        owner = self._used(node.value, facts)
        sliced = isinstance(node.slice, ast.Slice)
        parts = [*ast.iter_child_nodes(node.slice)] if sliced else [node.slice]
        index = union(
            self._used(part, facts) for part in parts if isinstance(part, ast.expr)
        )
        if owner.anything:
            return ANY
        if kinds(owner) == {"dict"} and kinds(index) <= {"str"} and not sliced:
            return owner.values or ANY
        if kinds(owner) in ({"list"}, {"str"}) and kinds(index) <= {"int"}:
            return STR if owner.items is None else owner if sliced else owner.items
        message = (
            f"`{ast.unparse(node)}` indexes {in_words(owner)} with {in_words(index)}"
        )
        raise CheckError(
            message, "Index lists by number and maps by key; read fields with a dot."
        )

    def _boolop(self, node: ast.BoolOp, facts: Facts) -> Shape:
        is_and = isinstance(node.op, ast.And)
        shapes = []
        for operand in node.values:
            shape = self.check(operand, facts)
            shapes.append(
                shape if is_and or operand is node.values[-1] else present(shape)
            )
            facts = self._given(operand, is_and, facts)
        return union(shapes)

    def _ifexp(self, node: ast.IfExp, facts: Facts) -> Shape:
        self.check(node.test, facts)
        body = self.check(node.body, self._given(node.test, True, facts))
        return union(
            [body, self.check(node.orelse, self._given(node.test, False, facts))]
        )

    def _unaryop(self, node: ast.UnaryOp, facts: Facts) -> Shape:
        if isinstance(node.op, ast.Not):
            self.check(node.operand, facts)
            return BOOL
        operand = self._used(node.operand, facts)
        if isinstance(node.op, ast.Invert) or not kinds(operand) <= NUMBERS | {
            "timedelta"
        }:
            raise _outside(node)
        sign = -1 if isinstance(node.op, ast.USub) else 1
        literals = tuple(sign * int(literal) for literal in operand.literals)
        return Shape(operand.scalars, literals, anything=operand.anything)

    def _binop(self, node: ast.BinOp, facts: Facts) -> Shape:
        if not isinstance(node.op, functions.OPERATORS):
            raise _outside(node)
        left, right = self._used(node.left, facts), self._used(node.right, facts)
        if result := functions.arithmetic(left, node.op, right):
            return result
        message = (
            f"`{ast.unparse(node)}` combines {in_words(left)} with {in_words(right)}"
        )
        raise CheckError(message, "Do arithmetic on numbers, dates and timedeltas.")

    def _compare(self, node: ast.Compare, facts: Facts) -> Shape:
        operands = [node.left, *node.comparators]
        for operand in operands:
            self.check(operand, facts)
        pairs = [*zip(operands, node.ops, node.comparators, strict=False)]
        for left, _, right in pairs:
            self._read_dates(left, beside=right)
            self._read_dates(right, beside=left)
        for left, operator, right in pairs:
            if isinstance(operator, ast.Is | ast.IsNot):
                self._identity(node, left, right)
            elif isinstance(operator, ast.Eq | ast.NotEq):
                _require_overlap(left, self.shapes[left], right, self.shapes[right])
            elif isinstance(operator, ast.In | ast.NotIn):
                self._membership(left, right)
            elif not may_be_ordered(
                one := self._present(left), other := self._present(right)
            ):
                message = f"`{ast.unparse(node)}` orders {in_words(one)} against {in_words(other)}"
                hint = _mismatch_hint(one, other) or "Compare values of one type."
                raise CheckError(message, hint)
            if not isinstance(operator, ast.In | ast.NotIn):
                self._against_listed_items(left, right)
                self._against_listed_items(right, left)
        return BOOL

    def _read_dates(self, node: ast.expr, beside: ast.expr) -> None:
        """Take a string, or those of a list, for the dates that it is compared with."""
        shape = self.shapes[beside]
        held = kinds(shape) | kinds(shape.items or shape)
        wanted = held & {*dates.CONSTRUCTORS}
        if len(wanted) != 1 or "str" in held:
            return
        match node:
            case ast.Constant(str(text)) if node not in self.constants:
                self.shapes[node] = self._date(
                    node, dates.spelt(text, min(wanted), beside)
                )
            case ast.List([_, *_]) | ast.Tuple([_, *_]) | ast.Set():
                for item in node.elts:
                    self._read_dates(item, beside)
                items = union(as_item(self.shapes[item]) for item in node.elts)
                self.shapes[node] = Shape(self.shapes[node].scalars, items=items)

    def _date(self, node: ast.expr, value: date) -> Shape:
        self.constants[node] = value
        return scalar(type(value).__name__)

    def _against_listed_items(self, value: ast.expr, listed: ast.expr) -> None:
        items = self.shapes[value].items
        if items and isinstance(listed, ast.List | ast.Set | ast.Tuple):
            if isinstance(listed, ast.Tuple) and not isinstance(value, ast.Tuple):
                raise CheckError(
                    "a list never compares with a tuple", "Write the items in `[...]`."
                )
            for item in listed.elts if type(value) is not type(listed) else ():
                _require_overlap(value, items, item, self.shapes[item])

    def _identity(self, node: ast.Compare, left: ast.expr, right: ast.expr) -> None:
        shape, constant = self.shapes[left], self.shapes[right]
        is_constant = isinstance(right, ast.Constant) and kinds(constant) <= {
            "None",
            "bool",
        }
        if not is_constant or len(node.ops) > 1:
            raise CheckError("`is` compares only with None, True or False", "Use `==`.")
        if constant != NONE:
            _require_overlap(left, shape, right, constant)

    def _membership(self, member: ast.expr, container: ast.expr) -> None:
        held, shape = self._present(container), self.shapes[member]
        if kinds(held) == {"str"}:
            _require_overlap(member, self._present(member), container, STR)
        elif isinstance(container, ast.List | ast.Tuple | ast.Set):
            for option in container.elts:
                _require_overlap(member, shape, option, self.shapes[option])
        else:
            _require_overlap(container, functions.element_of(held), member, shape)

    def _generatorexp(
        self, node: ast.GeneratorExp | ast.ListComp, facts: Facts
    ) -> Shape:
        for clause in node.generators:
            target = clause.target
            if not isinstance(target, ast.Name) or clause.is_async:
                raise _outside(node)
            if target.id in (*facts, *functions.FUNCTIONS, "UNSET", "bool"):
                raise CheckError(
                    f"`{target.id}` already has a meaning",
                    "Name the variable otherwise.",
                )
            facts = facts | {
                target.id: functions.element_of(self._used(clause.iter, facts))
            }
            for condition in clause.ifs:
                self.check(condition, facts)
                facts = self._given(condition, True, facts)
        return Shape(items=as_item(self.check(node.elt, facts)))

    _listcomp = _generatorexp

    def _call(self, node: ast.Call, facts: Facts) -> Shape:
        function = node.func
        if isinstance(function, ast.Attribute):
            return self._method(node, function, facts)
        if isinstance(function, ast.Name) and function.id in dates.CONSTRUCTORS:
            return self._date(node, dates.constructed(node))
        if isinstance(function, ast.Name) and function.id == "Decimal":
            hint = "Write the number itself, as in `0.1`. It means exactly that."
            raise CheckError("a check has no need of `Decimal`", hint)
        if not (isinstance(function, ast.Name) and function.id in functions.FUNCTIONS):
            raise _outside(node)
        arguments = [self._used(argument, facts) for argument in node.args]
        if function.id == "timedelta":
            arguments += [self._used(keyword.value, facts) for keyword in node.keywords]
            units = {keyword.arg for keyword in node.keywords}
            if (
                not units <= {*functions.TIMEDELTA_UNITS}
                or not kinds(union(arguments)) <= NUMBERS
            ):
                raise CheckError(
                    "`timedelta` takes numbers",
                    f"Name them {names(functions.TIMEDELTA_UNITS)}.",
                )
            return functions.TIMEDELTA
        if (
            function.id in ("min", "max")
            and len(arguments) == 1
            and [k.arg for k in node.keywords] == ["default"]
        ):
            fallback = self.check(node.keywords[0].value, facts)
            return union([functions.call_result(function.id, arguments), fallback])
        if node.keywords or (
            function.id == "len" and ast.GeneratorExp in map(type, node.args)
        ):
            raise _outside(node)
        return functions.call_result(function.id, arguments)

    def _method(self, node: ast.Call, method: ast.Attribute, facts: Facts) -> Shape:
        owner = self._used(method.value, facts)
        if node.keywords:
            raise _outside(node)
        kind, *others = kinds(owner) or {"str"}
        offered = {} if others else functions.METHODS.get(kind, {})
        if method.attr not in offered:
            message = (
                f"{in_words(owner)} has no method `{method.attr}` that a check may call"
            )
            raise CheckError(
                message, suggestion(method.attr, [*offered]) if offered else _SUBSET
            )
        result, least, most = offered[method.attr]
        arguments = [self._used(argument, facts) for argument in node.args]
        texts = arguments
        if method.attr.endswith("swith") and [*map(type, node.args)] == [ast.Tuple]:
            texts = [arguments[0].items or ANY]
        if not least <= len(arguments) <= most or not kinds(union(texts)) <= {"str"}:
            hint = "Pass one string." if most else "Pass nothing."
            raise CheckError(f"`{method.attr}` cannot take these arguments", hint)
        return result


def _field(node: ast.Attribute, record: Record, owner: Shape) -> Shape:
    if node.attr == EXTRAS and record.extras:
        return Shape(values=record.extras)
    by_name = {f.key: f for f in record.fields} | {f.name: f for f in record.fields}
    if node.attr in by_name:
        node.attr = by_name[node.attr].name
        return as_read(by_name[node.attr])
    text = ast.unparse(node.value)
    anywhere = [field.name for other in owner.records for field in other.fields]
    if node.attr in anywhere:
        tag = next(field.name for field in record.fields if field.key in record.tags)
        message = f"only some forms of `{text}` have `{node.attr}`"
        raise CheckError(message, f"Test `{text}.{tag}` first.")
    raise CheckError(
        f"`{text}` has no field `{node.attr}`", suggestion(node.attr, anywhere)
    )


def _require_overlap(left: ast.expr, one: Shape, right: ast.expr, other: Shape) -> None:
    if may_equal(one, other):
        return
    if isinstance(left, ast.Constant):
        left, one, right = right, other, left
    hint = f"It is {in_words(one)}; compare it with a value of that type."
    hint = _mismatch_hint(one, other) or hint
    if one.literals:
        hint = (
            f"Its values are {shortlist([compact(value) for value in one.literals])}."
        )
    raise CheckError(
        f"`{ast.unparse(left)}` can never match `{ast.unparse(right)}`", hint
    )


def _mismatch_hint(one: Shape, other: Shape) -> str | None:
    both = kinds(present(one)) | kinds(present(other))
    if both == {"date", "datetime"}:
        return "One is a date-time. " + dates.time_or_day()
    if both == {"Decimal", "str"}:
        return "A decimal is a number here, even if it is sent as a string: leave the quotes out."
    return None


def _is_an_argument(name: str, facts: Facts) -> bool:
    records = facts.get("args", ANY).records
    return any(field.name == name for record in records for field in record.fields)


def _needs_a_guard(name: str, facts: Facts) -> CheckError:
    hint = (
        "Use a precondition with `guard: NAME`. It calls your method "
        "`<tool>_<name>(args, ctx)`, where `ctx.context` is the conversation's context."
    )
    if _is_an_argument(name, facts):
        hint += f" For the argument, write `args.{name}`."
    return CheckError(f"a check sees only the call, so `{name}` needs a guard", hint)


def _outside(node: ast.expr) -> CheckError:
    return CheckError(f"`{ast.unparse(node)[:80]}` is not allowed in a check", _SUBSET)
