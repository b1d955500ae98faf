"""Fitting a task's declared curves to each animal, apart in each phase and treatment."""

import numpy as np
import polars as pl

from rigline.errors import RiglineError
from rigline.paradigms.trials.levels import by_column
from rigline.paradigms.trials.settings import Curve, TrialsSettings
from rigline.paradigms.trials.shapes import SHAPES, Points
from rigline.progress import Progress
from rigline.study import SESSION_KEYS, Study, Tables
from rigline.study.conditions import varying_factors


def fit_curves(study: Study[TrialsSettings], progress: Progress) -> Tables:
    """For each curve, `curve_NAME` with a row of estimates for each animal, and `curve_NAME_points`."""
    tables: Tables = {}
    for name, curve in study.settings.curves.items():
        points, shape = _points(study, name, curve), SHAPES[curve.fit]
        keys = points.drop("x", "y", "n").columns
        animals, rows = points.partition_by(keys), []
        highest = float(points["y"].to_numpy().max(initial=0))
        for done, own in enumerate(animals, 1):
            x, y, n = own["x", "y", "n"].to_numpy().astype(np.float64).T
            estimates = shape.fit(Points(x, y, n, highest)) if len(own) >= shape.fewest_points else {}
            rows.append({**dict.fromkeys(shape.parameters), **estimates})
            progress(f"Fitting {name}", done, len(animals))
        estimated = pl.DataFrame(rows, None if rows else list(shape.parameters), infer_schema_length=None)
        tables[f"curve_{name}"] = (
            points.select(keys).unique(maintain_order=True).hstack(estimated.cast(pl.Float64))
        )
        tables[f"curve_{name}_points"] = points
    return tables


def levels_of(task: TrialsSettings, curve: Curve) -> str:
    """The column or factor along whose levels the curve runs."""
    return curve.over or str(by_column(task, curve.measure))


def _points(study: Study[TrialsSettings], name: str, curve: Curve) -> pl.DataFrame:
    """Each animal's mean `y` at each level `x`. A mean over trials is weighted by `n`, their number."""
    level = levels_of(study.settings, curve)
    if curve.over and curve.over not in study.sessions:
        raise RiglineError(f"The curve {name} runs over {curve.over!r}, and there is no such factor.")
    factors = [factor for factor in varying_factors(study) if factor != level]
    rows = study.sessions
    if not curve.over:
        rows = study.tables[f"by_{level}"].join(rows.select(*SESSION_KEYS, *factors), SESSION_KEYS)
    counted = f"{curve.measure}_trials"
    rows = rows.drop_nulls([level, curve.measure]).select(
        "subject",
        *factors,
        x=pl.col(level).cast(pl.Float64, strict=False),
        y=pl.col(curve.measure).cast(pl.Float64),
        n=pl.col(counted) if counted in rows else pl.lit(1),
    )
    _check(rows, name, curve, level)
    mean = (pl.col("y") * pl.col("n")).sum() / pl.col("n").sum()
    return rows.group_by("subject", *factors, "x").agg(mean, pl.col("n").sum()).sort("subject", *factors, "x")


def _check(rows: pl.DataFrame, name: str, curve: Curve, level: str) -> None:
    if not rows["x"].is_finite().fill_null(False).all():
        raise RiglineError(f"The curve {name} needs numbers as the levels of {level}, and some are words.")
    if curve.fit == "psychometric" and not rows["y"].is_between(0, 100).all():
        raise RiglineError(f"The curve {name} needs a share or a percentage, and {curve.measure} is neither.")
    if curve.fit != "psychometric" and ((rows["x"] < 0) | (rows["y"] < 0)).any():
        raise RiglineError(f"The curve {name} cannot fit negative values of {level} or {curve.measure}.")
