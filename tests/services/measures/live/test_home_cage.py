"""A month in a home cage, from the gateway to each day's measures."""

from collections import Counter
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
from sqlalchemy import select

from rigline.events import SECOND, Events
from rigline_services.schema.storage.catalogue import recordings
from tests.services.rooms import begin, room, stretch

ZONE = ZoneInfo("America/New_York")
START = datetime(2025, 10, 15, 16, tzinfo=ZONE)
DAY = 86_400 * SECOND


async def test_every_event_of_thirty_days_counts_once_on_its_own_day(facility):
    times = np.random.default_rng(0).integers(0, 30 * DAY, 3000)
    times = times[(times < 10 * DAY) | (times > 12 * DAY)]
    events = Events.from_columns(times, np.zeros(len(times)), ["poke"], 30 * DAY)
    cage = {"driver": "push", "name": "Cage", "day_starts": "07:00", "timezone": ZONE.key}
    line = {"rig": "Cage", "subject": "M1", "project": "sleep"}
    await facility.call("PUT", f"storage/run-sheets/{START.date()}", {"lines": [line]})
    async with room(facility, cage) as rigs:
        begin(rigs["Cage"], "M1", "operant", start=START)
        for step in range(9):
            rigs["Cage"].feed(stretch(events, 30 * DAY * step // 9, 30 * DAY * (step + 1) // 9))
        rigs["Cage"].close("finished")
        days = await facility.measured(31, status="complete")

    assert {day["project"] for day in days} == {"sleep"}
    recorded = await facility.runtime.db.rows(select(recordings.c.summary))
    assert [row.summary["by_day"] for row in recorded] == [True] * 31
    moments = (datetime.fromtimestamp(START.timestamp() + time / SECOND, ZONE) for time in times.tolist())
    expected = Counter((moment - timedelta(hours=7)).date().isoformat() for moment in moments)
    assert Counter({day["start"][:10]: day.get("poke_count") or 0 for day in days}) == expected
    assert sorted((day["start"], day["subject"], day["session"]) for day in days) == [
        (day["start"], "M1", number) for number, day in enumerate(sorted(days, key=lambda d: d["start"]), 1)
    ]
    hours = {day["start"][:10]: day["duration"] / 3600 for day in days}
    assert {date: length for date, length in hours.items() if length != 24} == {
        "2025-10-15": 15,
        "2025-11-01": 25,
        "2025-11-14": 8,
    }
