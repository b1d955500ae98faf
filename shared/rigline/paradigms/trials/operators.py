"""The operators of SQL that differ from NumPy's. True is 1, false is 0, and NaN is empty."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rigline.paradigms.trials.vectors import Floats, Vector, alike


def both(left: Floats, right: Floats) -> Floats:
    """`and`, which is false if either side is, even if the other is empty."""
    return np.where(np.fmin(left, right) == 0, 0, left * right)


def either(left: Floats, right: Floats) -> Floats:
    """`or`, which is true if either side is, even if the other is empty."""
    return np.where(np.fmax(left, right) == 1, 1, left + right)


def remainder(left: Floats, right: Floats) -> Floats:
    """`%`, with the sign of the left side."""
    return np.asarray(left - right * np.trunc(left / right))


def power(base: Floats, exponent: Floats) -> Floats:
    """Empty if either side is, where NumPy gives 1 for anything to the power of 0."""
    # `np.power` takes shortcuts for a lone row, which would let a session's last bit depend on its batch.
    return np.where(np.isnan(base + exponent), np.nan, np.float_power(base, exponent))


def rounded(number: Floats, digits: Floats) -> Floats:
    """To this many decimals, with halves away from zero."""
    scale = np.float_power(10, digits)
    fraction, whole = np.modf(number * scale)
    return np.asarray((whole + np.trunc(2 * fraction)) / scale)


def compare(comparison: np.ufunc, left: Vector, right: Vector) -> Floats:
    """Words are compared as text and numbers as numbers, so the label `1` equals 1.

    A word differs from every number, and is neither more nor less than one.
    """
    if pl.String not in (left.dtype, right.dtype):
        return _compare(comparison, left.data, right.data)
    are_words, is_ordering = left.dtype is right.dtype, comparison not in (np.equal, np.not_equal)
    if are_words:
        left, right = alike([left, right])
        as_text = _compare(comparison, left.data, right.data)
        if not is_ordering:
            return as_text
        # One word makes a whole column text, and its 10 must still be more than its 9.
        first, second = left.number, right.number
        return np.where(np.isnan(first) & np.isnan(second), as_text, _compare(comparison, first, second))
    if is_ordering:
        return _compare(comparison, left.number, right.number)
    return np.where(np.isnan(left.data + right.data), np.nan, comparison(left.number, right.number))


def is_same(left: Vector, right: Vector) -> NDArray[np.bool_]:
    """`is not distinct from`, which takes two empty values as equal."""
    return np.asarray((compare(np.equal, left, right) == 1) | (np.isnan(left.data) & np.isnan(right.data)))


def _compare(comparison: np.ufunc, left: Floats, right: Floats) -> Floats:
    return np.where(np.isnan(left) | np.isnan(right), np.nan, comparison(left, right))
