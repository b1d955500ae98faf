"""Reading a declaration's SQL expressions with sqlglot, within limits, and finding what they name."""

from collections.abc import Sequence
from functools import lru_cache

import sqlglot
from sqlglot import exp

MAX_CHARACTERS = 2000
MAX_DEPTH = 60


class ExpressionError(ValueError):
    """An expression that cannot be used, with the cause in its author's terms."""


@lru_cache(maxsize=1024)
def parse(text: str) -> exp.Expr:
    """The expression's tree, which callers must not change."""
    if len(text) > MAX_CHARACTERS:
        raise ExpressionError(f"an expression has at most {MAX_CHARACTERS:,} characters")
    try:
        trees = sqlglot.Dialect().parse_into(exp.Condition, text)
    except (sqlglot.errors.SqlglotError, RecursionError) as error:
        places = error.errors if isinstance(error, sqlglot.errors.ParseError) else []
        hints = [f": look at {place['highlight']!r}" for place in places if place.get("highlight")]
        raise ExpressionError(f"{text[:80]!r} is not an expression{''.join(hints[:1])}") from None
    if len(trees) != 1 or (tree := trees[0]) is None:
        raise ExpressionError("give one expression")
    if max(node.depth for node in tree.walk()) > MAX_DEPTH:
        raise ExpressionError(f"an expression has at most {MAX_DEPTH} levels; give a part of it its own name")
    return tree


@lru_cache(maxsize=1024)
def names_in(text: str) -> frozenset[str]:
    """The columns that an expression uses."""
    return frozenset(column.name for column in parse(text).find_all(exp.Column))


@lru_cache(maxsize=1024)
def words_compared(text: str) -> Sequence[tuple[str, str]]:
    """Each column that the expression compares with a word, and that word."""
    return [
        (column.name, word.name)
        for node in parse(text).find_all(exp.EQ, exp.NEQ, exp.In)
        for column in node.iter_expressions()
        for word in node.iter_expressions()
        if isinstance(column, exp.Column) and word.is_string
    ]
