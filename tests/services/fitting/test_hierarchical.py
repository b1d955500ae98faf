"""A hierarchical fit as a facility's job, with one model and short chains that are taken on trust."""

from dataclasses import replace

import pytest

from rigline.hierarchical import comparison, posterior
from rigline.paradigms.reversal import Reversal
from rigline.paradigms.reversal.models import family
from rigline.paradigms.reversal.settings import ReversalSettings
from rigline.paradigms.reversal.simulation import simulate_session
from rigline.sampler import convergence
from rigline.sampler.settings import Sampling
from rigline_services.platform.context import Runtime
from rigline_services.platform.workers import Threads
from tests.services.facility import running
from tests.services.sources import live_records

SETTINGS = ReversalSettings(trials=80)


@pytest.fixture
def quick_fits(monkeypatch):
    """The job runs in a thread, since a worker would not see these changes."""
    basic = replace(family(SETTINGS), models=family(SETTINGS).models[:1])
    monkeypatch.setattr(Runtime, "new_workers", lambda _, count: Threads(count))
    monkeypatch.setattr(Reversal, "model_family", lambda *_: basic)
    monkeypatch.setattr(posterior, "ATTEMPTS", ((0.9, Sampling(chains=2, draws=100, warmup=80)),))
    monkeypatch.setattr(comparison, "_DRAWS", 100)
    monkeypatch.setattr(convergence.Convergence, "reached", True)


async def test_a_hierarchical_job_has_the_tables_and_columns_that_its_page_shows(quick_fits, tmp_path):
    async with running(tmp_path, services=("storage", "measures", "fitting")) as facility:
        groups = ["a", "b"] * 3 + [None]
        animals = [{"name": f"R{n}", "factors": {"group": g} if g else {}} for n, g in enumerate(groups)]
        await facility.call("PUT", "storage/subjects", animals)
        for n in range(len(groups)):
            events = simulate_session(n, 1, SETTINGS)
            await facility.send(live_records(events, subject=f"R{n}", paradigm="reversal", rig=f"Box {n}"))
        await facility.measured(len(groups), status="complete")
        job = await facility.job(
            "fitting/jobs", paradigm="reversal", between=["group"], extras=["hierarchical"]
        )
        names = "hierarchical_models", "hierarchical", "hierarchical_notes"
        assert {f"hierarchical/{name}" for name in names} <= set(job["outputs"])
        [model], terms, notes = [await facility.items(f"fitting/jobs/{job['id']}/tables/{n}") for n in names]

    assert (model["model"], model["converged"], model["chosen"], model["elpd_diff"]) == (
        "basic",
        True,
        True,
        0,
    )
    assert (model["elpd"] < 0, "diff_se" in model) == (True, True)
    effects = [term for term in terms if term["term"] == "group"]
    assert [term["parameter"] for term in effects] == ["alpha", "beta"]
    for term in effects:
        assert term["low"] < term["mean"] < term["high"]
        assert term["own_low"] < term["own_mean"] < term["own_high"]
        assert {"contrast", "empty_cell", "scale"} <= term.keys()
    assert [note["subject"] for note in notes if "no group" in note["note"]] == ["R6"]
