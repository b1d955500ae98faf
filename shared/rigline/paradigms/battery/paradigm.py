"""A test with a few numbers for each session, which are compared between classes of animals."""

from abc import abstractmethod
from collections.abc import Collection, Mapping

import polars as pl

from rigline.paradigms.contract import Paradigm
from rigline.paradigms.refusing import refuse_rows
from rigline.report.document import Findings
from rigline.study import SESSION_KEYS, SettingsT, Study, Tables


class BatteryTest(Paradigm[SettingsT]):
    """The base of the four follow-up tests, which share their report."""

    question: str
    """What the test asks, which opens its report."""
    measures: Mapping[str, str]
    """The columns of `sessions` that are compared, with their titles. The headline comes first."""

    @abstractmethod
    def describe(self, settings: SettingsT, measured: Collection[str]) -> str:
        """How the measures were made, for a paper's methods. `measured` are the columns that have values."""

    def measure(self, tables: Tables, settings: SettingsT) -> Tables:
        """Add an empty column for each measure that the input does not give."""
        sessions = tables["sessions"]
        absent = [pl.lit(None, pl.Float64).alias(name) for name in self.measures if name not in sessions]
        return {**tables, "sessions": sessions.with_columns(absent)}

    def report(self, study: Study[SettingsT]) -> Findings:
        from rigline.paradigms.battery.report import report_battery

        measured = [column.name for column in study.sessions if column.count()]
        measures = {name: title for name, title in self.measures.items() if name in measured}
        methods = [self.describe(study.settings, measured)] if measures else []
        return Findings(methods=methods) + report_battery(study, self.question, measures)


def summary_rows(table: pl.DataFrame) -> pl.DataFrame:
    """Check that a table has one row for each session, and return it as `sessions`."""
    refuse_rows(
        table,
        ~pl.struct(SESSION_KEYS).is_first_distinct(),
        "{subject} has a second row for session {session}. Number each test in a session column.",
    )
    return table.drop("row")
