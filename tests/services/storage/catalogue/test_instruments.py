"""Instruments' files are stored and measured as any other session is."""

from tests.readers.instruments import activity_monitor, fed3
from tests.readers.samples import SAMPLES, bpod
from tests.readers.test_own_tables import OWN, OWN_TABLE, workbook

PROFILES = {
    "activity": 'paradigm = "open-field"\nformat = "activity-monitor"',
    "video": """
        paradigm = "open-field"
        format = "deeplabcut"
        subject = { field = "file" }
        track.fps = 1
        task.cm_per_unit = 2
    """,
    "calibrated": 'paradigm = "open-field"\nformat = "ethovision"\nsubject = { field = "file" }',
    "others": 'format = ["fed3", "davis-rig", "boris"]\nsubject = { field = "file" }',
    "own": OWN,
}


async def test_each_instruments_file_is_measured(lab):
    for name, text in PROFILES.items():
        await lab.save_profile(name, text)
    names = ["activity-monitor", "deeplabcut", "ethovision", "fed3", "davis-rig", "boris"]
    files = {name: await lab.upload(name, SAMPLES[name].data()) for name in names}
    await lab.upload("own.xlsx", workbook(Log=[line.split(";") for line in OWN_TABLE.splitlines()]))
    assert {name: file["reader"] for name, file in files.items()} == {name: name for name in names}
    sessions = await lab.items("storage/sessions")
    assert sorted(each["subject"] for each in sessions) == sorted(["A", "B", "R1", *names[1:]])
    measured = await lab.when("measures/sessions", lambda items: len(items) == len(sessions))
    by_source = {each["source"]: each for each in measured}
    assert [by_source[name]["distance"] for name in names[:3]] == [502.5, 80, 40]
    assert (by_source["fed3"]["left_poke_count"], by_source["davis-rig"]["lick_count"]) == (3, 2)


async def test_two_saves_of_a_mat_file_are_read_and_compared_away_from_the_rigs(lab, monkeypatch):
    parsed_here = []
    monkeypatch.setattr("rigline.readers.bpod.read_variable", lambda *given: parsed_here.append(given))
    await lab.save_profile("bpod", 'format = "bpod"')
    for licks in ([11.0], [11.0, 31.0]):
        await lab.upload("R1_Task_20240304_090001.mat", bpod([(at, "lick") for at in licks], "R1"))
    assert len(await lab.items("storage/sessions")) == 1
    assert await lab.items("storage/questions") == []
    assert not parsed_here


async def test_a_feeders_growing_file_is_a_session_for_each_day(lab):
    async def pokes(count):
        rows = await lab.when("measures/sessions", lambda items: len(items) == count)
        return sorted((each["session"], each["status"], each["left_poke_count"]) for each in rows)

    # The file starts at 09:00, so the second day starts 22 hours in.
    events = [(hours * 3_600, "lick") for hours in (0, 5, 22, 23, 45, 50, 69, 71)]
    whole = 'format = "fed3"\nsubject = { field = "box" }\n'
    await lab.save_profile("feeder", whole)
    await lab.upload("FED001.CSV", fed3(events[:4], "1"))
    assert await pokes(1) == [(1, "complete", 4)]
    await lab.save_profile("feeder", whole + 'day_starts = "07:00"')
    assert await pokes(2) == [(1, "cut_off", 2), (2, "cut_off", 2)]
    await lab.upload("FED001.CSV", fed3(events, "1"))
    await lab.upload("copy/FED001.CSV", fed3(events[:6], "1"))
    assert await pokes(4) == [(1, "cut_off", 2), (2, "complete", 3), (3, "complete", 2), (4, "cut_off", 1)]
    assert await lab.items("storage/questions") == []
    await lab.save_profile("feeder", whole)
    assert await pokes(1) == [(1, "complete", 8)]


async def test_a_zone_summary_is_named_and_never_taken_for_the_session_before_it(lab):
    await lab.save_profile("activity", PROFILES["activity"])
    blocks = [(60 * minute, "") for minute in range(1, 6)]
    zones = activity_monitor(blocks, "B", units="In").replace(b"Activity Summary", b"Zone Summary")
    await lab.upload("both", activity_monitor(blocks, "A") + zones)
    [session] = await lab.when("measures/sessions", 1)
    assert (session["subject"], session["distance"]) == ("A", 502.5)
    assert "zone summary, which is not read" in session["note"]
    assert "zone summary" in (await lab.upload("zones", zones))["reason"]
