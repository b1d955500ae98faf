"""The progressive-ratio schedule and its break point. See docs/methods/battery.md."""

from collections.abc import Collection

import polars as pl

from rigline.events import Events
from rigline.paradigms.battery.paradigm import BatteryTest, summary_rows
from rigline.paradigms.progressive_ratio.schedule import ProgressiveRatioSettings, schedule
from rigline.paradigms.progressive_ratio.scoring import needed_events, score_events
from rigline.paradigms.progressive_ratio.simulation import simulate_session
from rigline.study import Tables
from rigline.tables.forms import Column, TableForm


def _count(name: str, *aliases: str, required: bool = False, high: int | None = None) -> Column:
    return Column(name, "count", aliases, required=required, may_be_empty=True, low=0, high=high)


_MOST_REWARDS = 10_000
_REWARDS = ("rewards", "reinforcers", "pellets", "rewards_earned", "ratios_completed")
_PRESSES = (
    _count("active_presses", "active", "active_lever_presses", "presses"),
    _count("inactive_presses", "inactive", "inactive_lever_presses"),
)
_BREAK_POINT = _count("break_point", "breaking_point", "bp", "final_ratio", "last_ratio", required=True)


class ProgressiveRatio(BatteryTest[ProgressiveRatioSettings]):
    """A test of motivation, in which each reward takes more presses than the last."""

    name = "progressive-ratio"
    title = "Progressive ratio"
    question = "How hard will the animals work for a reward?"
    version = 1
    settings = ProgressiveRatioSettings
    headline = "break_point"
    table_forms = (
        TableForm("break points", (_BREAK_POINT, _count(*_REWARDS), *_PRESSES)),
        TableForm("rewards", (_count(*_REWARDS, required=True, high=_MOST_REWARDS), *_PRESSES)),
    )
    measures = {  # noqa: RUF012
        "break_point": "Break point",
        "active_presses": "Active presses",
        "inactive_presses": "Inactive presses",
    }

    def score(self, events: Events, settings: ProgressiveRatioSettings) -> Tables:
        return score_events(events, settings)

    def trial_end_events(self, settings: ProgressiveRatioSettings) -> tuple[str, ...]:
        return ("reward",)

    def still_needed(
        self, events: Events, trials: pl.DataFrame, settings: ProgressiveRatioSettings
    ) -> Events:
        return needed_events(events)

    def from_table(self, form: str, table: pl.DataFrame, settings: ProgressiveRatioSettings) -> Tables:
        return {"sessions": summary_rows(table)}

    def measure(self, tables: Tables, settings: ProgressiveRatioSettings) -> Tables:
        """The break point is the last ratio completed: 0 for an animal that would not make one press."""
        sessions = tables["sessions"]
        if "rewards" in sessions.columns:
            most = sessions.select(pl.col("rewards").max().fill_null(0)).item()
            last_ratio = pl.Series([0, *schedule(most, settings).tolist()]).gather(sessions["rewards"])
            stated = sessions.get_column("break_point", default=last_ratio)
            sessions = sessions.with_columns(break_point=stated.fill_null(last_ratio))
        return super().measure({**tables, "sessions": sessions}, settings)

    def describe(self, settings: ProgressiveRatioSettings, measured: Collection[str]) -> str:
        if "rewards" not in measured:
            return "The break point on a progressive-ratio schedule was taken as the table stated it."
        steps = ", ".join(map(str, schedule(10, settings)))
        return (
            f"On the progressive-ratio schedule, successive rewards took {steps} ... presses of the active "
            "lever. The break point was the last ratio completed."
        )

    def simulate(self, animal: int, session: int, settings: ProgressiveRatioSettings) -> Events:
        return simulate_session(animal, session, settings)


PARADIGM = ProgressiveRatio()
