"""Classification, fits and reports as durable jobs."""

import asyncio
import csv
import io

import pytest

from rigline.analysis import analyze
from rigline.errors import RiglineError
from rigline.paradigms import PARADIGMS
from rigline_services.jobs import runner
from rigline_services.reporting import composing
from tests.services.facility import PATIENCE, eventually, running
from tests.services.sources import PROFILE, live_records, medpc_file, medpc_session, trials

# Animals 0-3 only press, 4-7 only enter, and 8-11 do both on every trial.
COHORT = medpc_file(
    *(
        medpc_session(
            f"R{rat:02}", trials(*[(4, 0), (0, 4), (4, 4)][rat // 4], offset=rat + day / 10), day, box=rat
        )
        for rat in range(12)
        for day in (1, 2)
    )
)
CLASSES = ["ST"] * 4 + ["GT"] * 4 + ["IN"] * 4


async def with_cohort(facility, profile=PROFILE):
    await facility.save_profile("pavca", profile)
    await facility.upload("cohort", COHORT)


async def test_labels_are_stored_and_carry_into_another_paradigm(any_facility):
    await with_cohort(any_facility)
    run = await any_facility.job("classification/runs", paradigm="autoshaping")
    label = PARADIGMS.get("autoshaping").labels[0]
    assert [
        row[label] for row in await any_facility.items(f"classification/runs/{run['id']}/tables/subjects")
    ] == CLASSES
    assert [row["value"] for row in await any_facility.items("classification/labels", name=label)] == CLASSES

    task = PARADIGMS.get("progressive-ratio")
    for rat in range(12):
        events = task.simulate(rat, 1, task.settings())
        start = "2026-04-01T09:00:00+00:00"
        await any_facility.send(live_records(events, subject=f"R{rat:02}", paradigm=task.name, start=start))
    await any_facility.measured(12, paradigm=task.name, status="complete")
    report = await any_facility.job("reporting/reports", paradigm=task.name, between=[label])
    subjects = await any_facility.client.get(f"reporting/reports/{report['id']}/files/subjects.csv")
    assert [row[label] for row in csv.DictReader(io.StringIO(subjects.text))] == CLASSES


async def test_the_service_and_the_command_make_the_same_report(facility, tmp_path, monkeypatch):
    monkeypatch.setattr(composing, "FEW_SESSIONS", 20)
    await with_cohort(facility)
    await facility.job("fitting/jobs", paradigm="autoshaping")
    request = {"paradigm": "autoshaping"}
    early = await facility.call("POST", "reporting/reports", request, wait=PATIENCE, early=True)
    report = await facility.job("reporting/reports", **request)
    assert report["provenance"]["opening"] == early["provenance"]["opening"]
    assert not [name for name in report["outputs"] if name.startswith("opening/")]
    (tmp_path / "cohort").write_bytes(COHORT)
    (tmp_path / "pavca.toml").write_text(PROFILE)
    analyze("autoshaping", tmp_path / "cohort", profile=tmp_path / "pavca.toml").write(tmp_path / "out")

    for name in ("report.html", "trials.csv", "sessions.csv", "subjects.csv", "fits.csv"):
        served = await facility.client.get(f"reporting/reports/{report['id']}/files/{name}")
        assert served.text.splitlines() == (tmp_path / "out" / name).read_text().splitlines(), name
    listed = await facility.client.get(
        "measures/sessions", params={"paradigm": "autoshaping", "format": "csv"}
    )
    columns = (tmp_path / "out" / "sessions.csv").read_text().splitlines()[0]
    assert listed.text.startswith(columns + ",")


async def test_a_reports_opening_comes_first_and_is_taken_back_if_the_rest_fails(facility, monkeypatch):
    async def fail_at_the_whole_report(self, runtime, job, data, worker, compute):
        if compute is composing.whole_report:
            await going_on.wait()
            raise RiglineError("The rest failed.")
        return await original(self, runtime, job, data, worker, compute)

    original, going_on = runner._Runner._compute, asyncio.Event()
    monkeypatch.setattr(runner._Runner, "_compute", fail_at_the_whole_report)
    monkeypatch.setattr(composing, "FEW_SESSIONS", 20)
    await with_cohort(facility)
    job = await facility.call(
        "POST", "reporting/reports", {"paradigm": "autoshaping"}, wait=PATIENCE, early=True
    )
    opening, route = job["provenance"]["opening"], f"reporting/reports/{job['id']}"
    assert job["state"] == "running"
    assert "4 sign-trackers, 4 intermediates and 4 goal-trackers" in opening["answer"][0]
    assert job["outputs"] == sorted(f"opening/{stem}.svg" for stem in opening["figures"])
    assert "<svg" in (await facility.client.get(f"{route}/files/opening/pavca_index.svg")).text
    assert (await facility.client.get(f"{route}/archive")).status_code == 404

    going_on.set()
    job = await facility.call("GET", route, wait=PATIENCE)
    assert (job["state"], job["provenance"], job["outputs"]) == ("failed", None, [])


async def test_a_report_of_one_animal_gives_its_score_but_no_class(facility):
    await with_cohort(facility)
    job = await facility.job("reporting/reports", paradigm="autoshaping", subjects=["R00"])
    served = await facility.client.get(f"reporting/reports/{job['id']}/files/subjects.csv")
    [animal] = csv.DictReader(served.text.splitlines())
    assert float(animal["pavca_index"]) == pytest.approx((1 + 1 + (8 - 2) / 8) / 3)
    assert {animal[label] for label in PARADIGMS.get("autoshaping").labels} == {""}
    assert "score was 0.92. Its class rests on" in job["provenance"]["opening"]["answer"][0]
    assert job["provenance"]["opening"]["figures"]


async def test_a_requests_own_settings_rescore_but_change_no_label(facility):
    await with_cohort(facility)
    run = await facility.job("classification/runs", paradigm="autoshaping", settings={"cue_duration": 4})
    rows = await facility.items(f"classification/runs/{run['id']}/tables/subjects")
    assert rows[0]["pavca_index"] == pytest.approx((1 + 1 + (4 - 2) / 4) / 3)
    assert await facility.items("classification/labels") == []


async def test_a_small_cohort_takes_its_cutoffs_from_the_pooled_reference(facility):
    await with_cohort(facility)
    earlier = await facility.job("classification/runs", paradigm="autoshaping")
    await facility.call(
        "POST", "classification/references", {"paradigm": "autoshaping", "runs": [earlier["id"]]}
    )
    run = await facility.job("classification/runs", paradigm="autoshaping", subjects=["R00", "R04"])

    assert run["provenance"]["reference"] == "version 1"
    cutoffs = await facility.items(f"classification/runs/{run['id']}/tables/cutoffs")
    assert {row["source"] for row in cutoffs if row["method"] == "kmeans"} == {"reference"}

    twice = {"paradigm": "autoshaping", "runs": [earlier["id"], run["id"]]}
    refusal = await facility.client.post("classification/references", json=twice)
    assert refusal.status_code == 422
    assert f"R00 is in both run {earlier['id']} and run {run['id']}" in refusal.json()["detail"]


async def test_a_job_that_was_running_is_taken_up_after_a_restart(tmp_path, database):
    async with running(tmp_path, database) as facility:
        await with_cohort(facility)
        job = await facility.call("POST", "fitting/jobs", {"paradigm": "autoshaping"})
        await facility.when("fitting/jobs", 1, state="running")
    async with running(tmp_path, database) as facility:
        assert (await facility.call("GET", f"fitting/jobs/{job['id']}", wait=PATIENCE))["state"] == "done"
        assert len(await facility.items(f"fitting/jobs/{job['id']}/tables/fits")) == 12 * 2


async def test_a_long_job_shows_progress_holds_up_no_file_and_can_be_cancelled(facility):
    await with_cohort(facility)
    job = await facility.call("POST", "fitting/jobs", {"paradigm": "autoshaping", "extras": ["hurdle"]})

    async def under_way():
        now = await facility.call("GET", f"fitting/jobs/{job['id']}")
        return now["state"] == "running" and now["progress"]

    await eventually(under_way)
    await facility.upload("late", medpc_file(medpc_session("R99", trials(pressed=1))))
    await facility.measured(1, subject="R99")
    cancelled = await facility.call("POST", f"fitting/jobs/{job['id']}/cancel", wait=PATIENCE)
    assert (cancelled["state"], cancelled["outputs"]) == ("cancelled", [])


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        ({"paradigm": "autoshapng"}, "Did you mean 'autoshaping'"),
        ({"paradigm": "operant"}, "has no classifier"),
        ({"paradigm": "autoshaping", "settings": {"cue_duraton": 4}}, "Did you mean 'cue_duration'"),
    ],
)
async def test_a_wrong_request_is_refused_with_its_cause(facility, request_, message):
    response = await facility.client.post("classification/runs", json=request_)
    assert response.status_code == 422
    assert message in response.json()["detail"]


async def test_a_job_with_no_data_fails_and_says_so(facility):
    job = await facility.call("POST", "classification/runs", {"paradigm": "autoshaping"}, wait=PATIENCE)
    assert (job["state"], job["error"]) == ("failed", "No stored session of autoshaping matches the request.")
