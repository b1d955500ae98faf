"""Sucrose preference, from bottle weights. See docs/methods/battery.md."""

from collections.abc import Collection

import polars as pl
from pydantic import Field

from rigline.paradigms.battery.paradigm import BatteryTest
from rigline.paradigms.refusing import refuse_rows
from rigline.paradigms.sucrose_preference.tables import BOTTLES, FORMS
from rigline.study import SESSION_KEYS, Settings, Tables


class SucroseSettings(Settings):
    """How exactly the bottles are weighed."""

    weighing_error: float = Field(
        default=0.1, ge=0, description="Grams that an untouched bottle may seem to gain."
    )


def measure_intake(form: str, table: pl.DataFrame, settings: SucroseSettings) -> pl.DataFrame:
    """Each session's intakes (g) and preference (%). Its rows, such as two halves, are summed first."""
    if form == "bottles":
        drunk = _drunk(table, "before", "after", settings)
        is_sucrose = pl.col("bottle") == "sucrose"
        refuse_rows(
            table,
            (2 * is_sucrose.sum() != pl.len()).over(SESSION_KEYS),
            "{subject} needs as many rows for water as for sucrose in session {session}.",
        )
        table = table.with_columns(
            pl.when(bottle=bottle).then(drunk).otherwise(0.0).alias(f"{bottle}_intake") for bottle in BOTTLES
        )
    elif form == "weights":
        table = table.with_columns(
            _drunk(table, f"{bottle}_before", f"{bottle}_after", settings).alias(f"{bottle}_intake")
            for bottle in BOTTLES
        )
    sessions = table.group_by(SESSION_KEYS, maintain_order=True).agg(
        pl.when(~pl.col(name).has_nulls()).then(pl.col(name).sum())
        for name in ("sucrose_intake", "water_intake")
    )
    total = pl.col("sucrose_intake") + pl.col("water_intake")
    return sessions.with_columns(
        total_intake=total,
        sucrose_preference=pl.when(total > 0).then(100 * pl.col("sucrose_intake") / total),
        warning=pl.when(total.is_null())
        .then(pl.lit("A weight is missing, so there is no preference."))
        .when(total == 0)
        .then(pl.lit("It drank nothing, so there is no preference.")),
    )


def _drunk(table: pl.DataFrame, before: str, after: str, settings: SucroseSettings) -> pl.Expr:
    loss = (pl.col(before) - pl.col(after)).round(9)
    refuse_rows(
        table,
        loss < -settings.weighing_error,
        f"the bottle gained weight, from {{{before}:g}} ({before}) to {{{after}:g}} ({after}). "
        "Correct the weights, or leave one empty.",
    )
    return loss.clip(lower_bound=0)


class SucrosePreference(BatteryTest[SucroseSettings]):
    """A test of how much an animal likes a sweet taste, from two bottles."""

    name = "sucrose-preference"
    title = "Sucrose preference"
    question = "How strongly do the animals prefer sucrose to water?"
    version = 1
    settings = SucroseSettings
    headline = "sucrose_preference"
    table_forms = FORMS
    measures = {  # noqa: RUF012
        "sucrose_preference": "Sucrose preference (%)",
        "total_intake": "Total intake (g)",
    }

    def from_table(self, form: str, table: pl.DataFrame, settings: SucroseSettings) -> Tables:
        return {"sessions": measure_intake(form, table, settings)}

    def describe(self, settings: SucroseSettings, measured: Collection[str]) -> str:
        return (
            "Sucrose preference was the sucrose solution drunk as a percentage of all fluid drunk, with "
            "each summed over the session."
        )


PARADIGM = SucrosePreference()
