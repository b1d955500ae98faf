"""Weighing beside a colleague, and pages that keep the facility's date, the focus, and trying."""

import re
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect

from tests.dashboard.in_process import technician_at
from tests.dashboard.tab import TABLET
from tests.services.watched_room import RoomClock

# These two zones are 25 hours apart, so they never share a date.
FACILITY_ZONE, BROWSER_ZONE = "Pacific/Kiritimati", "Pacific/Pago_Pago"
# No ration is due yet at this hour, so a part of one raises no concern.
MORNING = datetime(2026, 3, 2, 9, tzinfo=ZoneInfo(FACILITY_ZONE))


@pytest.fixture
def room(browser, tmp_path):
    options = {
        "time_zone": ZoneInfo(FACILITY_ZONE),
        "tab_options": {"viewport": TABLET, "timezone_id": BROWSER_ZONE},
    }
    with technician_at(browser, tmp_path, RoomClock(MORNING), "Box 1", **options) as parts:
        tab, facility, _ = parts
        facility.call("PUT", "storage/subjects", [{"name": f"M{n}"} for n in (1, 2, 3, 10)])
        yield tab, facility


def test_a_morning_at_the_balance_beside_a_colleague(room):
    tab, facility = room
    tab.visit("/weights", "Weights")
    expect(tab.field("Day")).to_have_value("2026-03-02")
    tab.button("Life event").click()
    tab.dialog.get_by_label("All of them").check()
    tab.dialog.get_by_label("In a reward (ml or g)").fill("4")
    tab.dialog.get_by_role("button", name="Enter").click()
    expect(tab.dialog.get_by_role("alert")).to_have_text("“In a reward (ml or g)” must be at most 1.")
    tab.expected = "status of 422"
    tab.dialog.get_by_label("Least a day (ml or g)").press_sequentially("1,2")
    tab.answer("Enter", {"In a reward (ml or g)": "0.004"})
    expect(tab.row("M10")).to_contain_text("1.2 owed")

    tab.field("Weight (g) of M1").focus()
    tab.page.keyboard.type("24,5\n+ 25.1 g\n2.5\n24\n24\n")  # The balance sends its last reading twice.
    tab.field("Water (ml) of M1").fill("0.5")
    facility.call("POST", "storage/weights", [{"subject_id": 1, "weight": 24.4}])
    tab.button("Save").click()
    tab.said("Saved 3 weighings. Not saved yet, with a question: M1, M3.")
    expect(tab.button("Save")).to_be_focused()
    expect(tab.main).to_contain_text("2.5 g is unlikely")
    tab.button("Use mine instead: weight of M1").click()
    expect(tab.row("0.7 owed")).to_be_focused()
    tab.field("Weight (g) of M3").fill("25")
    expect(tab.button("It is right: weight of M3")).to_have_count(0)
    tab.field("More water of M1").fill("0,7")
    tab.button("Save").click()
    tab.said("Saved 2 weighings.")
    saved = {e["subject"]: (e["date"], e["weight"], e["water"]) for e in facility.items("storage/weights")}
    day = "2026-03-02"
    assert saved == {
        "M1": (day, 24.5, 1.2),
        "M2": (day, 25.1, None),
        "M3": (day, 25, None),
        "M10": (day, 24, None),
    }

    tab.row("M2").get_by_role("button", name="Correct").click()
    tab.answer("Correct", {"Weight (g)": "25.2", "Reason": "misread"})
    expect(tab.row("M2")).to_contain_text("25.2")
    expect(tab.row("M2").get_by_role("button", name="Correct")).to_be_focused()

    tab.page.clock.set_fixed_time(datetime.now(UTC) + timedelta(days=1))
    expect(tab.field("Day")).to_have_value("2026-03-03")


def test_a_page_and_a_list_that_met_a_restart_come_up_by_themselves(room):
    tab, _ = room
    tab.expected = "ERR_CONNECTION_REFUSED"
    tab.visit("/animals", "Animals")
    down = [re.compile(words) for words in ("/sign-in$", "storage/subjects")]
    for address in down:
        tab.page.route(address, lambda route: route.abort("connectionrefused"))
    tab.page.reload()
    for address, title in zip(down, ["Waiting for Rigline", "Animals"], strict=True):
        tab.arrive(title)
        expect(tab.main).to_contain_text("This page keeps trying.")
        tab.page.unroute(address)
    expect(tab.row("M10")).to_be_visible()
