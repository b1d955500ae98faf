"""Two labs in one facility, with names planted in all that one of them has."""

import re
from contextlib import asynccontextmanager
from dataclasses import replace
from datetime import UTC, datetime

import httpx

from tests.services.facility import running
from tests.services.sources import PROFILE, live_records, medpc_file, medpc_session, named, trials

NOW = datetime(2026, 3, 3, 12, tzinfo=UTC)
THEIRS, OURS = "zebralab", "ours"
LEVELS = ("quinpirole", "xylazine")
"""The levels of the factor `group` in THEIRS. Every name of that project has one of them or `zebra` in it."""
ANIMALS = [f"zebra{n}" for n in range(1, 9)]
ANIMALS[0] = TELLING = "quinpirole1"
"""An animal that is named after its group, as one cohort is too."""
STUDY = {"paradigm": "autoshaping", "project": THEIRS, "between": ["group"]}


def level_of(animal):
    return LEVELS[ANIMALS.index(animal) % 2]


def profile_of(project, program, more=""):
    return PROFILE.replace('"pavca*"', f'"{program}"\nproject = "{project}"') + more


def session_of(animal, day=1, program="zebratask", **header):
    number = int(re.sub(r"\D", "", animal))
    events = trials(pressed=(number + day) % 5, entered=number % 3, offset=number / 10)
    text = medpc_session(animal, events, day, box=number, program=program, **header)
    return text.replace("Group: ", f"Group: {level_of(animal)}") if animal in ANIMALS else text


@asynccontextmanager
async def signed_in(facility, name, **user):
    """The facility as a new user has it."""
    await facility.call("PUT", f"storage/users/{name}", user)
    token = (await facility.call("POST", "storage/tokens", {"owner": name}))["token"]
    async with httpx.AsyncClient(
        transport=httpx.ASGITransport(facility.app),
        base_url=facility.client.base_url,
        headers={"Authorization": f"Bearer {token}"},
    ) as client:
        yield replace(facility, client=client)


@asynccontextmanager
async def two_labs(folder, database=None):
    async with running(folder, database, now=lambda: NOW, sweep_seconds=3) as facility:
        await _plant(facility)
        yield facility


async def _plant(facility):
    call, (first, second) = facility.call, LEVELS
    # The lever is named by the animal's group, so its presses are lost if a code is taken for the level.
    by_group = "".join(
        f'[[counterbalance]]\nwhen = {{ group = "{level}" }}\nevents = {{ 1 = "lever_press:CS+" }}\n'
        for level in LEVELS
    )
    theirs = profile_of(THEIRS, "zebratask", by_group).replace('1 = "lever_press:CS+"\n3', "3")
    await facility.save_profile("zebraprofile", theirs)
    await facility.save_profile("ours", profile_of(OURS, "pavca"))
    await facility.upload(f"zebra_{first}.txt", medpc_file(*(session_of(each) for each in ANIMALS)))
    mixed = [*(session_of(each, 2) for each in ANIMALS), session_of("R9", 2, "pavca")]
    mixed[6] = mixed[6].replace("zebra7", "zerba7")  # The slip raises a question.
    await facility.upload("day 2.txt", medpc_file(*mixed))
    await facility.upload("ours.txt", medpc_file(session_of("R9", 1, "pavca")))
    await facility.upload(f"zebra_{second}.bin", f"zebra {second}".encode())
    await facility.upload(f"zebra new {first}.txt", medpc_file(session_of(TELLING, 3, "zebranew")))
    running_now = {"subject": "zebra2", "protocol": "zebratask", "factors": {"group": second}}
    await facility.send(live_records(named(trials()), start="2026-03-03T11:58:00+00:00", **running_now)[:-1])
    await facility.when("storage/sessions", 1, status="running")

    described = [
        {"name": each, "project": THEIRS, "factors": {"group": level_of(each)}, "cohorts": ["zebracohort"]}
        for each in ANIMALS
    ]
    described[1]["cohorts"].append(f"{second} rats")
    spare = {"name": "Mzebra1", "project": THEIRS, "factors": {"group": first}}
    ids = (await call("PUT", "storage/subjects", [*described, spare]))["ids"]
    [session] = await facility.items("storage/sessions", subject="zebra3", until="2026-03-01")
    changes = {"counts": False, "factors": {"group": second}}
    reason = f"zebra3 was sick after {second}"
    amend = {"kind": "session", "session_id": session["id"], "changes": changes, "reason": reason}
    await call("POST", "storage/corrections", amend)
    weights = [
        {"subject_id": ids[0], "date": f"2026-03-0{day}", "weight": grams, "note": f"zebra on {first}"}
        for day, grams in ((1, 400), (2, 250))
    ]
    await call("POST", "storage/weights", weights)
    await call("PUT", "storage/stages/plans/zebraplan", {"stages": [{"name": "zebrastage"}]}, project=THEIRS)
    await call("POST", "storage/stages/moves", {"subject_ids": ids[:2], "plan": "zebraplan"})
    line = {"rig": "Box 5", "subject": "zebra5", "protocol": "zebratask", "factors": {"group": first}}
    await call(
        "PUT", "storage/run-sheets/2026-03-03", {"lines": [line, {"rig": "Box 1", "subject": TELLING}]}
    )
    arrived = {"subject_ids": ids[-1:], "event": {"kind": "arrived"}, "note": f"zebra for {first}"}
    await call("POST", "storage/life-events", arrived)
    [alert, *_] = await facility.when("measures/alerts", bool, subject_id=ids[0])
    await call("POST", f"measures/alerts/{alert['key']}/acknowledge", {"note": f"zebra got {first}"})
    await facility.when("measures/alerts", 2, rule="file not read")
    run = await facility.job("classification/runs", paradigm="autoshaping", project=THEIRS)
    await call("POST", f"classification/runs/{run['id']}/freeze", {"note": f"zebra paper on {first}"})
    await call("POST", "classification/references", {"paradigm": "autoshaping", "runs": [run["id"]]})
    await facility.job("fitting/jobs", **STUDY)
    await facility.job("reporting/reports", **STUDY)
