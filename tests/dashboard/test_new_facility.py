"""The dashboard of a facility with one rig and no history: access, the keyboard, and a lost connection."""

import re
from datetime import date, timedelta

import httpx
import pytest
from playwright.sync_api import expect

from rigline.paradigms import PARADIGMS
from rigline_services.reporting.dashboard.routes import STATIC
from tests.dashboard.tab import expect_refusal, opened, token_for
from tests.services.sources import PROFILE, medpc_file, medpc_session, trials
from tests.system.processes import TOKEN, embedded

UNLABELLED = """[...document.querySelectorAll("input:not([hidden]), select, textarea")]
    .filter((control) => !control.labels.length && !control.ariaLabel).map((control) => control.outerHTML)"""
CUT_SHORT = """[...document.querySelectorAll("main .scroll, .sheet input")]
    .filter((each) => each.scrollWidth > each.clientWidth + 1).map((each) => each.ariaLabel ?? "table")"""


@pytest.fixture(scope="module")
def facility():
    facility = embedded()
    settings = facility.processes["gateway"].data / "rigline.toml"
    settings.write_text(
        "[[gateway.rigs]]\ndriver = 'push'\nname = 'Box 1'\ntoken = 'the-token-of-the-first-box'\n"
    )
    with facility:
        yield facility


@pytest.fixture
def tab(browser, facility):
    with opened(browser, facility) as tab:
        yield tab


@pytest.fixture
def admin(tab):
    tab.sign_in(TOKEN)
    return tab


def test_no_script_names_a_paradigm():
    paradigms = set(PARADIGMS.names()) - {"trials"}  # Also the name of a table that every paradigm can have.
    names = re.compile(rf"""["'`]({"|".join(map(re.escape, paradigms))})["'`]""")
    assert [path.name for path in STATIC.rglob("*.js") if names.search(path.read_text("utf-8"))] == []


def test_files_are_served_without_a_token_and_only_the_dashboards_own(tab):
    script = httpx.get(f"{tab.url}/dashboard/main.js")
    assert script.headers["content-type"].startswith("text/javascript")
    assert httpx.get(script.url, headers={"If-None-Match": script.headers["etag"]}).status_code == 304
    assert httpx.get(f"{tab.url}/dashboard/routes.py").status_code == 404


def test_the_browser_refuses_to_turn_text_into_markup(admin):
    attempt = "() => { try { document.body.innerHTML = '<b>' } catch (error) { return error.name } }"
    assert admin.page.evaluate(attempt) == "TypeError"
    admin.expected = "TrustedHTML"


def test_every_page_is_reached_by_keyboard_and_has_labelled_fields(admin):
    links = admin.page.locator(".side nav a")
    for at in reversed(range(links.count())):
        links.nth(at).press("Enter")
        expect(links.nth(at)).to_have_attribute("aria-current", "page")
        admin.settle()
        expect(admin.page.get_by_role("heading", level=1)).to_be_focused()
        expect(admin.main.get_by_role("alert")).to_have_count(0)
        assert admin.page.evaluate(UNLABELLED) == []


def test_a_pasted_token_signs_in_until_signing_out(tab):
    tab.page.goto(f"{tab.url}/#/weights")
    tab.field("Token or sign-in link").fill("mistyped")
    tab.page.keyboard.press("Enter")
    expect(tab.main.get_by_role("alert")).to_contain_text("not valid")
    expect_refusal(tab, 401)
    tab.field("Token or sign-in link").fill(TOKEN)
    tab.page.keyboard.press("Enter")
    tab.arrive("Weights")
    tab.page.reload()
    tab.arrive("Weights")
    tab.page.get_by_role("button", name="Sign out").click()
    tab.arrive("Sign in")


def test_an_admin_invites_a_user_and_revokes_the_browser(admin, browser, facility):
    admin.menu("Access")
    admin.button("Add a user").click()
    admin.answer("Save", {"Name": "late shift", "Role": "technician"})
    admin.button("New token: late shift").click()
    admin.answer("Make it")
    link = admin.dialog.get_by_role("textbox").input_value()
    admin.page.keyboard.press("Escape")
    with opened(browser, facility) as invited:
        invited.page.goto(link)
        invited.arrive("Board")
        assert invited.page.url == f"{invited.url}/#/"
        admin.page.reload()
        admin.row("late shift").filter(has_text="Signed-in browser").get_by_role("button").click()
        admin.answer("Revoke")
        invited.arrive("Sign in")
        expect_refusal(invited, 401)


def test_a_member_is_added_and_blinds_a_project_which_an_admin_unblinds(admin, browser, facility):
    facility.request(
        "PUT", "storage/subjects", [{"project": "drugs", "name": "D1", "factors": {"drug": "ketamine"}}]
    )
    admin.menu("Access")
    admin.button("Add a user").click()
    admin.dialog.get_by_role("button", name="Add a project").click()
    admin.answer("Save", {"Name": "ben", "Project": "drugs", "As": "researcher"})
    expect(admin.row("researcher in drugs")).to_contain_text("ben")
    expect(admin.row("researcher in drugs")).not_to_contain_text("viewer")
    with opened(browser, facility) as ben:
        ben.sign_in(facility.request("POST", "storage/tokens", {"owner": "ben"}).json()["token"])
        for page in ("Run sheet", "Alerts", "Weights", "Morning digest", "Training", "Files", "Projects"):
            ben.menu(page)
            ben.settle()
        ben.follow("drugs")
        ben.button("Blind a factor").click()
        ben.answer("Blind", {"Factors, with commas between them": "drug"})
        expect(ben.card("Blinding")).to_contain_text("codes")
        expect(ben.button("Unblind")).to_have_count(0)
        admin.visit("/projects/drugs", "drugs")
        admin.button("Unblind").click()
        admin.answer("Unblind")
        expect(admin.card("Key")).to_contain_text("ketamine")


def test_a_sheet_is_copied_from_yesterday_and_its_first_session_aborted(tab, facility):
    yesterday = date.today() - timedelta(days=1)
    lines = [{"rig": "Box 1", "subject": name, "time_limit": 1800} for name in ("<b>", "=1+1")]
    facility.request("PUT", f"storage/run-sheets/{yesterday}", {"lines": lines})
    tab.sign_in(token_for(facility, "early shift", "technician"))
    tab.menu("Run sheet")
    tab.button(f"Copy {yesterday}").click()
    expect(tab.field("Minutes, line 2")).to_have_value("30")
    tab.button("Save").click()
    expect(tab.main).to_contain_text("has it")
    tab.menu("Board")
    box = tab.box("Box 1")
    expect(box).to_contain_text("Next <b>")
    expect(tab.button("Start: Box 1")).to_have_count(0)
    licks = {"session": "a", "number": 0, "times": [0.5], "events": ["lick"], "until": 1}
    facility.request("POST", "gateway/push/Box 1", licks)
    expect(box).to_contain_text(re.compile(r"<b>.*left(30:00|29:\d\d).*Next =1\+1"))
    tab.button("End: Box 1").click()
    tab.dialog.get_by_role("checkbox").check()
    tab.answer("End session")
    expect(box).to_contain_text("No session")
    assert [each["status"] for each in facility.items("storage/sessions", subject="<b>")] == ["aborted"]


def test_a_rig_that_only_reports_its_inputs_can_be_asked_to_start(tab, facility):
    """There is no such hardware here, so the board is told that the rig is a tap with one stray event."""
    [rig] = [each for each in facility.items("measures/live") if each["rig"] == "Box 1"]
    stray = {"elapsed": 5, "trials": 0, "measures": {}, "counts": {"lick": 1}, "recent": {}, "held": {}}
    tap = {**rig, "driver": "ttl", "state": "idle", "session_id": 1} | stray
    tab.page.route("**/measures/live*", lambda r: r.fulfill(json={"items": [tap], "next_offset": None}))
    tab.sign_in(TOKEN)
    tab.button("Start: Box 1").click()
    tab.said("Asked Box 1 to open its session.")
    assert [each["detail"]["rig"] for each in facility.items("storage/audit", action="ask to open")] == [
        "Box 1"
    ]


@pytest.mark.parametrize("fault", ["hangs", "fails"])
def test_the_board_says_when_it_is_stale_and_recovers(tab, fault):
    tab.page.clock.install()
    tab.sign_in(TOKEN)
    expect(tab.main.get_by_text("Live", exact=True)).to_be_visible()
    held = []
    with tab.page.expect_request("**/measures/live*"):
        tab.page.route("**/measures/live*", lambda r: held.append(r) if fault == "hangs" else r.abort())
    tab.page.clock.fast_forward(7000)
    expect(tab.main.get_by_role("alert")).to_contain_text("This is how things stood at")
    expect(tab.main.get_by_text("Not live")).to_be_visible()
    for request in held:
        request.continue_()
    tab.page.unroute("**/measures/live*")
    expect(tab.main.get_by_text("Live", exact=True)).to_be_visible()
    tab.expected = "ERR_FAILED"


def test_sessions_are_swapped_reassigned_and_described_anew(admin, facility):
    facility.request("PUT", "storage/profiles/pavca", {"text": PROFILE})
    boxes = [medpc_session(f"R{box}", trials(pressed=box), box=box) for box in (1, 2)]
    admin.menu("Files")
    admin.upload("Upload files", "day.txt", medpc_file(*boxes))
    admin.arrive("day.txt")

    def in_box_1():
        [session] = facility.items("storage/sessions", rig="1")
        return session

    admin.menu("Corrections")
    admin.button("Swap animals").click()
    swap = {"One animal": "R1", "The other": "R2", "From": "2026-03-01", "Reason": "cages mixed up"}
    admin.answer("Swap animals", swap)
    assert in_box_1()["subject"] == "R2"
    admin.visit(f"/sessions/{in_box_1()['id']}", "R2, day 1")
    measured = admin.card("Measures").get_by_role("img")
    expect(measured).to_be_visible()
    admin.button("Reassign").click()
    admin.answer("Reassign", {"The right animal": "R3", "Reason": "ear mark"})
    admin.arrive("R3, day 1")
    expect(measured).to_be_visible()
    admin.button("Correct details").click()
    start = "Start, by the facility's clock, if it is wrong"
    admin.answer("Correct details", {"Factors": "dose=high", start: "2026-03-02T23:30", "Reason": "notes"})
    # The next correction must not overtake this page's requests.
    expect(admin.main.get_by_role("definition").filter(has_text="high")).to_be_visible()
    expect(measured).to_be_visible()
    assert (in_box_1()["factors"], in_box_1()["start"][:16]) == ({"dose": "high"}, "2026-03-02T23:30")

    admin.follow("R3")
    admin.button("Edit").click()
    admin.answer("Save", {"Cohorts": "spring; pilot", "Factors": "sex=F"})
    expect(admin.main.get_by_role("link", name="pilot")).to_be_visible()
    admin.button("Exclude animal").click()
    admin.answer("Exclude animal", {"Reason": "ill"})
    expect(admin.card("Sessions")).to_contain_text("excluded")


def test_a_sessions_page_outlasts_measures_that_are_withdrawn_as_it_loads(admin, facility):
    facility.request("PUT", "storage/profiles/pavca", {"text": PROFILE})
    admin.menu("Files")
    admin.upload("Upload files", "late.txt", medpc_file(medpc_session("R9", trials(pressed=9), box=9)))
    [session] = facility.when("measures/sessions", 1, subject="R9")
    admin.page.route("**/tables/trials*", lambda r: r.fulfill(status=404, json={}), times=1)
    admin.visit(f"/sessions/{session['session_id']}", "R9, day 1")
    expect(admin.card("Measures").get_by_role("img")).to_be_visible()
    expect_refusal(admin, 404)


def test_a_cohort_is_randomised_blind_and_a_tab_stops_when_another_user_signs_in(admin, facility):
    animals = [
        {"name": f"A{n}", "project": "drugs", "cohorts": ["new"], "factors": {"sex": "FM"[n % 2], "box": "5"}}
        for n in range(4)
    ]
    facility.request("PUT", "storage/subjects", animals)
    admin.visit("/cohorts/drugs/new", "new")
    admin.button("Randomise").click()
    admin.dialog.get_by_label("Keyholders, if blind").fill("pharmacy")
    admin.dialog.get_by_role("button", name="Draw").click()
    expect(admin.dialog).to_contain_text("Keyholders are only for a blind draw.")
    admin.dialog.get_by_label("Keyholders, if blind").fill("")
    admin.dialog.get_by_label("Blind from the start").check()
    design = {
        "Its groups, with commas between": "saline, ketamine",
        "Doses for a Latin square (optional)": "none, some",
        "Run sheets to fill: a date for each dose": "2099-01-05, 2099-01-07",
    }
    admin.answer("Draw", design)
    admin.said("Allocated 4 animals.")
    expect(admin.card("Allocation")).to_contain_text("The seed is withheld while blind.")
    expect(admin.card("Allocation")).to_contain_text("dose, 2099-01-07")
    expect(admin.main).not_to_contain_text("ketamine")

    # A spreadsheet of the day's boxes keeps its doses, and the rest day that is copied from it has none.
    admin.page.set_viewport_size({"width": 1280, "height": 800})
    admin.visit("/run-sheet?date=2099-01-05", "Run sheet")
    assert admin.page.evaluate(CUT_SHORT) == []
    admin.upload("Load a spreadsheet", "boxes.csv", b"Box,Animal,Protocol\n5,A0,test\n")
    expect(admin.field("Protocol, line 1")).to_have_value("test")
    expect(admin.field("Factors, line 1")).to_have_value(re.compile("dose"))
    admin.button("Discard changes").click()
    admin.visit("/run-sheet?date=2099-01-06", "Run sheet")
    admin.button("Copy 2099-01-05").click()
    expect(admin.field("Animal, line 1")).to_have_value("A0")
    expect(admin.field("Factors, line 1")).to_have_value("")
    admin.button("Discard changes").click()
    expect(admin.field("Animal, line 1")).to_have_count(0)

    admin.visit("/cohorts/drugs/new", "new")
    admin.card("Allocation").get_by_text("drawn by").click()
    admin.card("Allocation").get_by_role("button", name="Undo").click()
    expect(admin.dialog).to_contain_text("Today's stay")
    admin.answer("Undo")
    expect(admin.card("Allocation")).to_contain_text("(undone)")

    facility.request("PUT", "storage/users/colleague", {"role": "viewer"})
    link = facility.request("POST", "storage/tokens", {"owner": "colleague", "kind": "link"}).json()["link"]
    admin.expected, beside = "401", admin.page.context.new_page()
    beside.goto(admin.url + link)
    expect(beside.get_by_role("heading", level=1)).to_have_text("Board")
    admin.page.evaluate("location.hash = '#/cohorts'")
    expect(admin.page.get_by_text("colleague has signed in to this browser")).to_be_visible()


def test_a_member_who_uploads_two_labs_file_is_taken_to_her_own_sessions(tab, facility):
    for project, box in (("east", "Box 21"), ("west", "Box 22")):
        facility.request("PUT", f"storage/projects/{project}", {"rigs": [box]})
        profile = {"text": f'project = "{project}"\n{PROFILE}'}
        facility.request("PUT", f"storage/profiles/{project}", profile)
    facility.request("PUT", "storage/users/erin", {"roles": {"east": "technician"}})
    tab.sign_in(facility.request("POST", "storage/tokens", {"owner": "erin", "kind": "link"}).json()["token"])
    both = medpc_session("E1", trials(), box=21), medpc_session("W1", trials(count=3), box=22)
    tab.expected = "status of 404"
    tab.menu("Files")
    tab.upload("Upload files", "both.txt", medpc_file(*both))
    tab.said("It gave you 1 session.")
    tab.arrive("Sessions")
    expect(tab.row("E1")).to_have_count(1)
    expect(tab.main).not_to_contain_text("W1")
