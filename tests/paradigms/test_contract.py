"""What every registered paradigm must do, from simulated events or from a table made for its first form."""

import re
from functools import cache
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from rigline import RiglineError
from rigline.analysis.assemble import assemble_study
from rigline.analysis.stages import run_stages
from rigline.events import Events
from rigline.paradigms import PARADIGMS
from rigline.paradigms.measuring import measure_scored
from rigline.paradigms.stacking import stack
from rigline.report import apa
from rigline.report.bundle import build_report, output_tables
from rigline.report.document import Figure
from rigline.study import SESSION_DETAILS, Design

ANIMALS, SESSIONS = 4, 2
EVERY = PARADIGMS.names()
WITH_EVENTS = [name for name in EVERY if (p := PARADIGMS.get(name)).simulate(0, 1, p.settings()) is not None]


def load(name):
    paradigm = PARADIGMS.get(name)
    return paradigm, paradigm.settings()


@cache
def scored(name):
    """What `score` or `from_table` gives for each animal's sessions, in order."""
    paradigm, settings = load(name)
    keys = [(animal, session) for animal in range(ANIMALS) for session in range(1, SESSIONS + 1)]
    if name in WITH_EVENTS:
        return [paradigm.score(paradigm.simulate(*key, settings), settings) for key in keys]
    return [from_made_up_table(paradigm, settings, np.random.default_rng(key)) for key in keys]


def from_made_up_table(paradigm, settings, rng):
    """One session in the paradigm's last form, which is its simplest, with one row."""
    form = paradigm.table_forms[-1]
    values = {column.name: [rng.uniform(1, 50)] for column in form.columns if column.required}
    table = pl.DataFrame({"row": [2], "subject": [""], "session": [1], **values})
    return {
        name: t.drop("subject", "session")
        for name, t in paradigm.from_table(form.name, table, settings).items()
    }


def study_of(name, count, **design):
    paradigm, settings = load(name)
    key = pl.col("key")
    register = pl.DataFrame({"key": range(count)}).with_columns(
        *(pl.lit("complete" if detail == "status" else None).alias(detail) for detail in SESSION_DETAILS),
        subject=pl.format("rat {}", key // SESSIONS),
        session=key % SESSIONS + 1,
        group=pl.format("group {}", key // SESSIONS % 2),
    )
    measured = measure_scored(paradigm, scored(name)[:count], settings)
    study = assemble_study(paradigm, settings, register, measured, design=Design(**design))
    return run_stages(paradigm, study)


def assert_tidy(tables):
    for name, table in tables.items():
        assert not any(c.is_nan().any() for c in table.iter_columns() if c.dtype.is_float()), f"NaN in {name}"
        assert not [column for column in table.columns if column.endswith("_right") and column[:-6] in table]
        assert table.schema.get("subject", pl.String) == pl.String


@pytest.mark.parametrize("name", EVERY)
def test_a_cohort_goes_through_every_stage_to_a_report(name):
    paradigm, _ = load(name)
    study, findings = study_of(name, ANIMALS * SESSIONS, between=("group",))
    assert paradigm.name == name
    assert (len(study.subjects), len(study.sessions)) == (ANIMALS, ANIMALS * SESSIONS)
    assert study.sessions[paradigm.headline].count() > 0
    assert set(paradigm.watched) <= set(study.sessions.columns)
    assert set(paradigm.labels) <= set(study.subjects.columns)
    if paradigm.models:
        assert set(study.tables["fits"]["model"]) <= set(paradigm.models)
        assert {"subject", "model", "nll", "aic"} <= set(study.tables["fits"].columns)
    assert findings.results
    assert findings.methods
    recorded = {apa.p_value(p) for p in findings.tables.get("reported_tests", {"p": []})["p"]}
    assert set(re.findall(r"\bp [=<>] \.\d+", " ".join(findings.sentences))) <= recorded
    assert_tidy(output_tables(study, findings))
    figures = [
        block for section in findings.sections for block in section.blocks if isinstance(block, Figure)
    ]
    assert figures
    assert build_report(study, findings)["report.html"].count(b"<svg") == len(figures)


@pytest.mark.parametrize("name", EVERY)
def test_one_session_of_one_animal_gives_findings(name):
    study, findings = study_of(name, 1)
    assert findings.sections
    assert_tidy(output_tables(study, findings))


@pytest.mark.parametrize("name", EVERY)
def test_a_batch_measures_as_its_sessions_do_one_at_a_time(name):
    paradigm, settings = load(name)
    together = measure_scored(paradigm, scored(name), settings)
    apart = stack(
        [
            {
                n: t.with_columns(pl.col("session") + key)
                for n, t in measure_scored(paradigm, [one], settings).items()
            }
            for key, one in enumerate(scored(name))
        ]
    )
    apart["sessions"] = paradigm.align(apart["sessions"])
    assert together.keys() == apart.keys()
    for table in together:
        ours, theirs = (each[table].sort("session", maintain_order=True) for each in (together, apart))
        assert_frame_equal(ours, theirs, check_column_order=False, check_exact=True)


@pytest.mark.parametrize("name", WITH_EVENTS)
def test_a_simulated_session_is_the_same_every_time_and_contradicts_no_setting(name):
    paradigm, settings = load(name)
    first, again, other = (paradigm.simulate(animal, 2, settings) for animal in (0, 0, 1))
    assert np.array_equal(first.times, again.times)
    assert not np.array_equal(first.times, other.times)
    for sessions in (tables.get("sessions", pl.DataFrame()) for tables in scored(name)):
        assert "warning" not in sessions or not sessions["warning"].count()


@pytest.mark.parametrize("name", WITH_EVENTS)
def test_live_trials_are_the_first_rows_of_the_finished_session(name):
    paradigm, settings = load(name)
    events = paradigm.simulate(0, 2, settings)
    final = paradigm.score(events, settings)
    moments = sorted(
        [0, *events.times[:: len(events) // 12].tolist(), *range(1, events.until, events.until // 7)]
    )
    lengths = []
    for moment in [*moments, events.until]:
        live = paradigm.score(events.so_far(moment), settings)
        assert len(measure_scored(paradigm, [live], settings)["sessions"]) == 1
        if len(trials := live.get("trials", ())):
            assert_frame_equal(trials, final["trials"].head(len(trials)))
        lengths.append(len(trials))
    assert lengths == sorted(lengths)
    assert lengths[-1] >= len(final.get("trials", ())) - 1


@pytest.mark.parametrize("name", WITH_EVENTS)
def test_an_empty_session_is_refused_clearly_or_disturbs_no_other(name):
    paradigm, settings = load(name)
    try:
        empty = paradigm.score(Events.from_pairs([]), settings)
    except RiglineError:
        empty = paradigm.score(Events.from_pairs([]).so_far(0), settings)
    measured = measure_scored(paradigm, [empty, scored(name)[0]], settings)
    alone = measure_scored(paradigm, scored(name)[:1], settings)["sessions"][paradigm.headline][0]
    assert_tidy(measured)
    assert measured["sessions"][paradigm.headline].to_list() in ([None, alone], [0, alone])


@pytest.mark.parametrize("name", WITH_EVENTS)
def test_a_live_trial_appears_on_an_event_that_the_paradigm_declares(name):
    paradigm, settings = load(name)
    events = paradigm.simulate(0, 2, settings)
    declared = [events.times_of(event) for event in paradigm.trial_end_events(settings)]
    ends = np.unique(np.concatenate([[0], *declared]))[:40].tolist()

    def trials(until):
        return len(paradigm.score(events.so_far(until), settings).get("trials", ()))

    for end, following in pairwise(ends):
        assert trials(following - 1) == trials(end + 1)
    assert bool(trials(ends[-1] + 1)) == bool(trials(events.until))
