"""The study of what some files hold: sessions of events, rows of tables, or both."""

from collections.abc import Sequence

import polars as pl

from rigline.analysis.animals import one_spelling_of_levels
from rigline.analysis.assemble import assemble_study
from rigline.analysis.from_events import Scorer
from rigline.analysis.from_tables import TableSessions
from rigline.paradigms.stacking import stack
from rigline.study import Design, Reference, SettingsT, Study


def study_of_files(
    scorer: Scorer[SettingsT],
    tables: TableSessions,
    register: pl.DataFrame,
    *,
    settings: SettingsT,
    design: Design,
    listed: pl.DataFrame | None,
    sources: Sequence[str] = (),
    notices: Sequence[str] = (),
    reference: Reference | None = None,
) -> Study[SettingsT]:
    """Assemble the measures of `scorer` and `tables`, with one spelling for each level of a factor.

    `register` has a row for each session of either, and `listed` is the user's table of animals, as
    `under_distinct_names` gives it.
    """
    register, listed, respelt = one_spelling_of_levels(register, listed)
    return assemble_study(
        scorer.paradigm,
        settings,
        register,
        stack([*scorer.take_batches(), *tables.measured]),
        design=design,
        subject_factors=listed,
        sources=sources,
        notices=[*notices, *respelt, *tables.notices],
        reference=reference,
    )
