"""Computing a declaration's SQL expressions, with SQL's rules for empty values.

Users write them, so only arithmetic, comparisons and a few functions of a row's own columns are computed.
Nothing else can be reached.
"""

from collections.abc import Callable, Mapping
from functools import reduce

import numpy as np
import polars as pl
from numpy.typing import ArrayLike
from sqlglot import exp

from rigline.errors import suggest
from rigline.paradigms.trials import operators
from rigline.paradigms.trials.operators import compare
from rigline.paradigms.trials.parsing import ExpressionError, parse
from rigline.paradigms.trials.vectors import Floats, Vector, alike

_ARITHMETIC: dict[type, Callable[[Floats, Floats], Floats]] = {
    exp.Add: np.add,
    exp.Sub: np.subtract,
    exp.Mul: np.multiply,
    exp.Div: np.divide,
    exp.Mod: operators.remainder,
    exp.Pow: operators.power,
}
_COMPARISONS: dict[type, np.ufunc] = {
    exp.EQ: np.equal,
    exp.NEQ: np.not_equal,
    exp.LT: np.less,
    exp.LTE: np.less_equal,
    exp.GT: np.greater,
    exp.GTE: np.greater_equal,
}
_LOGIC = {exp.And: operators.both, exp.Or: operators.either}
_FUNCTIONS: dict[type, np.ufunc] = {
    exp.Neg: np.negative,
    exp.Abs: np.abs,
    exp.Sqrt: np.sqrt,
    exp.Ln: np.log,
    exp.Exp: np.exp,
    exp.Floor: np.floor,
    exp.Ceil: np.ceil,
    exp.Sign: np.sign,
}
_OFFERED = "abs, ceil, coalesce, exp, floor, greatest, least, ln, log10, nullif, power, round, sign and sqrt"


def evaluate(text: str, columns: Mapping[str, Vector], rows: int) -> Vector:
    """The expression on each row of these columns. Raises `ExpressionError` if it has anything else."""
    with np.errstate(all="ignore"):
        result = _Evaluator(columns).value(parse(text))
    return result if result.data.ndim else result.holding(np.full(rows, result.data))


class _Evaluator:
    def __init__(self, columns: Mapping[str, Vector]) -> None:
        self._columns = columns

    def value(self, node: exp.Expr) -> Vector:
        kind = type(node)
        if kind in _ARITHMETIC:
            return Vector.of_numbers(
                _ARITHMETIC[kind](self._number(node.this), self._number(node.expression))
            )
        if kind in _COMPARISONS:
            return _truths(compare(_COMPARISONS[kind], self.value(node.this), self.value(node.expression)))
        if kind in _LOGIC:
            return _truths(_LOGIC[kind](self.value(node.this).truth, self.value(node.expression).truth))
        if kind in _FUNCTIONS and len(list(node.iter_expressions())) == 1:
            return Vector.of_numbers(_FUNCTIONS[kind](self._number(node.this)))
        if value := self._atom(node) or self._condition(node) or self._choice(node) or self._function(node):
            return value
        if isinstance(node, exp.AggFunc):
            raise ExpressionError(
                f'{node.sql()[:60]} spans trials: make it a measure, as in {{ mean = "..." }}'
            )
        raise ExpressionError(f"{node.sql()[:60]} cannot be used here. The functions are {_OFFERED}.")

    def _number(self, node: exp.Expr) -> Floats:
        return self.value(node).number

    def _atom(self, node: exp.Expr) -> Vector | None:
        match node:
            case exp.Column() if not node.table:
                return self._column(node.name)
            case exp.Paren():
                return self.value(node.this)
            case exp.Literal():
                word = Vector(np.array(0.0), pl.String, (node.name,))
                return word if node.is_string else Vector(word.number)
            case exp.Null():
                return Vector(np.array(np.nan), pl.Null)
            case exp.Boolean():
                return _truths(node.this)
        return None

    def _column(self, name: str) -> Vector:
        if name not in self._columns:
            quoting = "A word takes single quotes, as in 'large'."
            raise ExpressionError(f"there is no {name!r} above it. {suggest(name, self._columns)} {quoting}")
        column = self._columns[name]
        return Vector(column.data) if column.dtype.is_integer() else column

    def _condition(self, node: exp.Expr) -> Vector | None:
        truth: ArrayLike
        match node:
            case exp.Not():
                truth = 1 - self.value(node.this).truth
            case exp.Is(expression=exp.Null()):
                truth = np.isnan(self.value(node.this).data)
            case exp.Is(expression=exp.Boolean()):
                truth = self.value(node.this).truth == node.expression.this
            case exp.NullSafeEQ() | exp.NullSafeNEQ():
                same = operators.is_same(self.value(node.this), self.value(node.expression))
                truth = same == isinstance(node, exp.NullSafeEQ)
            case exp.Between():
                low, value, high = (Vector(self._number(node.args[key])) for key in ("low", "this", "high"))
                truth = operators.both(
                    compare(np.less_equal, low, value), compare(np.less_equal, value, high)
                )
            case exp.In() if node.expressions:
                value = self.value(node.this)
                matches = (compare(np.equal, value, self.value(each)) for each in node.expressions)
                truth = reduce(operators.either, matches)
            case _:
                return None
        return _truths(np.subtract(1, truth) if node.args.get("negate") else truth)

    def _choice(self, node: exp.Expr) -> Vector | None:
        match node:
            case exp.Case() | exp.If():
                return self._case(node)
            case exp.Coalesce():
                values = alike([self.value(each) for each in (node.this, *node.expressions)])
                return reduce(lambda a, b: a.holding(np.where(np.isnan(a.data), b.data, a.data)), values)
            case exp.Nullif():
                value = self.value(node.this)
                same = compare(np.equal, value, self.value(node.expression))
                return value.holding(np.where(same == 1, np.nan, value.data))
        return None

    def _case(self, node: exp.Case | exp.If) -> Vector:
        is_case = isinstance(node, exp.Case)
        branches = node.args["ifs"] if is_case else [node]
        otherwise = node.args.get("default" if is_case else "false") or exp.Null()
        *values, result = alike(
            [self.value(each) for each in (*(b.args["true"] for b in branches), otherwise)]
        )
        subject = self.value(node.this) if is_case and node.this else None
        for branch, value in zip(reversed(branches), reversed(values), strict=True):
            test = self.value(branch.this)
            holds = compare(np.equal, subject, test) if subject else test.truth
            result = result.holding(np.where(holds == 1, value.data, result.data))
        return result

    def _function(self, node: exp.Expr) -> Vector | None:
        match node:
            case exp.Greatest() | exp.Least():
                pick = np.fmax if isinstance(node, exp.Greatest) else np.fmin
                numbers = reduce(pick, map(self._number, (node.this, *node.expressions)))
            case exp.Log() if node.expression:
                numbers = np.log10(self._number(node.expression)) / np.log10(self._number(node.this))
            case exp.Round():
                digits = node.args.get("decimals") or exp.Literal.number(0)
                numbers = operators.rounded(self._number(node.this), self._number(digits))
            case exp.Cast() if node.to.is_type(*exp.DataType.REAL_TYPES):
                numbers = self._number(node.this)
            case exp.Cast() if node.to.is_type(*exp.DataType.INTEGER_TYPES):
                numbers = np.trunc(self._number(node.this))
            case _:
                return None
        return Vector.of_numbers(numbers)


def _truths(truth: ArrayLike) -> Vector:
    return Vector(np.asarray(truth, np.float64), pl.Boolean)
