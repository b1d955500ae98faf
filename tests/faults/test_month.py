"""Short simulated months, and the proof that the checker notices a fault that is planted."""

import pytest

from faults.month.run import simulate
from rigline.sessions import days, statuses, versions
from rigline.sessions.local import LocalFiles
from rigline.sessions.scopes import Scope
from rigline.tables.calendar import Numbering
from rigline_services.storage.catalogue import corrections, deriving


async def test_ten_untidy_days_on_sqlite():
    outcome = await simulate(2, days=10, compare_every=5)
    assert outcome.fault is None
    assert outcome.accidents.total() > 80
    assert len(outcome.accidents) > 15


async def test_an_untidy_week_on_postgresql(postgres_server_url):
    assert (await simulate(4, server=postgres_server_url, days=6)).fault is None


async def test_a_tidy_week_raises_no_question():
    outcome = await simulate(1, days=6, tidy=True)
    assert (outcome.fault, outcome.accidents, outcome.sessions) == (None, {}, 50)


def give_no_question(scope, result):
    scope.results += [] if hasattr(result, "answers") else [result]


def count_own_sessions(slots, *_):
    return Numbering(list(range(1, len(slots) + 1)))


async def never_take_back(runtime, connection, now, add=(), remove=()):
    return await deriving.derive(runtime, connection, now, add)


async def never_close(connection, asked, _gone, write=deriving.write_questions):
    return await write(connection, asked, ())


def count_own_days_in_analyze(files, _days, statements, account=LocalFiles.account):
    return account(files, "own", statements)


PLANTED = {
    "no question is asked": ((Scope, "give", give_no_question), "counts"),
    "a missed day moves the rest": ((days, "place_on_calendar", count_own_sessions), "is day"),
    "a corrected file is a new session": ((versions, "compare_versions", lambda *_: None), "counts"),
    "a false start counts": ((statuses, "_was_restarted", lambda *_: False), "is no session"),
    "undo does nothing": ((corrections, "derive", never_take_back), "Taking back"),
    "settled questions stay": ((deriving, "write_questions", never_close), "left a trace"),
    "analyze counts days otherwise": ((LocalFiles, "account", count_own_days_in_analyze), "analyze differ"),
}


SEEDS = {"a corrected file is a new session": 2, "a false start counts": 2, "undo does nothing": 1}
"""For these faults, the first days of the usual seed lack the accident that would show them."""


@pytest.mark.parametrize("name", PLANTED)
async def test_the_checker_notices_a_planted_fault(monkeypatch, name):
    patch, finding = PLANTED[name]
    monkeypatch.setattr(*patch)
    assert finding in (await simulate(SEEDS.get(name, 3), days=4)).fault
