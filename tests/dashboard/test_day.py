"""A day at the demo facility, in Chromium, from signing in to an export."""

import csv
import io
import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.dashboard.tab import TABLET, opened, token_for
from tests.services.sources import NAMES, medpc_file, medpc_session, trials
from tests.system.processes import PATIENCE, TOKEN, embedded, wait_until

HOW_TO = Path(__file__).parents[2] / "docs/how-to/build-a-dashboard.md"
PCA_SESSIONS = 36 * 8


@pytest.fixture(scope="module")
def demo():
    with embedded("--demo") as facility:
        history = {"cohort": "PCA", "status": "complete"}
        wait_until(lambda: facility.total("measures/sessions", **history) >= PCA_SESSIONS, every=0.5)
        yield facility


@pytest.fixture(scope="module")
def tabs(browser, demo):
    with opened(browser, demo) as technician, opened(browser, demo) as researcher:
        technician.sign_in(token_for(demo, "early shift", "technician"))
        researcher.sign_in(token_for(demo, "postdoc", "researcher"))
        yield technician, researcher


@pytest.fixture(scope="module")
def evening(demo, tabs):
    """The same facility with its rigs off, as they take most of a core. Tests of live boxes come first."""
    for cohort, sessions in {"PR": 12 * 10, "REV": 16 * 21}.items():
        demo.when("measures/sessions", sessions, cohort=cohort, status="complete")
    for tab in tabs:
        tab.page.goto("about:blank")
    process = demo.processes["gateway"]
    process.stop()
    (process.data / "DEMO").unlink()
    process.arguments = ("up",)
    process.start()
    for tab in tabs:
        tab.visit("/cohorts", "Cohorts")


def _used(tab):
    yield tab
    tab.menu("Cohorts")  # A page that does not poll.
    assert (tab.errors, tab.elsewhere) == ([], [])


@pytest.fixture
def technician(tabs):
    yield from _used(tabs[0])


@pytest.fixture
def researcher(tabs, evening):
    yield from _used(tabs[1])


def test_the_board_shows_every_box_live(technician):
    technician.menu("Board")
    expect(technician.main.get_by_role("article")).to_have_count(20)
    box = technician.box("Box 11")
    for words in ("REV-0", "reversal", "trials"):
        expect(box).to_contain_text(words)
    expect(box.locator(".raster path").first).to_have_attribute("d", re.compile("^M"))
    elapsed = box.locator(".figures dd").first
    expect(elapsed).not_to_have_text(elapsed.inner_text())


def test_the_guard_questions_a_spreadsheet_and_the_board_says_who_is_next(technician):
    technician.menu("Run sheet")
    squad = b"Box,Animal,Protocol\nBox 3,mag14,magazine\nBox 4,MAG-20,magazine\nBox 2,MAG-20,magazine\n"
    technician.upload("Load a spreadsheet", "squad.csv", squad)
    expect(technician.main.locator(".questioned").last).to_contain_text("MAG-20")
    technician.button("Use MAG-14: line 1").click()
    technician.button("Remove: line 3").click()
    expect(technician.field("Animal, line 1")).to_have_value("MAG-14")
    technician.menu("Board")
    technician.menu("Run sheet")
    expect(technician.main).to_contain_text("not saved")
    technician.button("Save").click()
    expect(technician.main).to_contain_text("local has it")
    expect(technician.main.locator(".questioned")).to_have_count(0)
    technician.menu("Board")
    expect(technician.box("Box 3")).to_contain_text("Next MAG-14")


def test_the_faulty_beam_is_on_the_board_and_in_the_digest_and_is_acknowledged(technician):
    technician.menu("Board")
    expect(technician.box("Box 7")).to_contain_text("alert")
    technician.menu("Morning digest")
    technician.card("Boxes that look wrong").get_by_role("link", name="Box 7").first.click()
    alert = technician.main.get_by_role("article").first
    alert.get_by_text("Evidence").click()
    expect(alert.get_by_role("definition").first).to_be_visible()
    alert.get_by_role("button", name="Acknowledge").click()
    technician.answer("Acknowledge", {"What you found or did (optional)": "a pellet in the beam"})
    technician.follow("Acknowledged")
    expect(technician.main).to_contain_text(re.compile("Acknowledged by early shift.*a pellet in the beam"))


def test_a_mouses_motivation_is_watched_trial_by_trial_and_its_session_ended(technician):
    technician.menu("Board")
    box = technician.box("Head-fixed 1")
    expect(box.locator(".watched")).to_contain_text(re.compile(r"window hit rate\d.*(motivated|unbiased)"))
    box.get_by_role("link", name="GNG-").click()
    live = technician.card("Measures so far")
    expect(live.get_by_role("img")).to_have_accessible_name(re.compile("^window hit rate, window false"))
    line = live.locator(".chart path").first
    expect(line).not_to_have_attribute("d", line.get_attribute("d"))
    technician.button("End: Head-fixed 1").click()
    technician.answer("End session")
    expect(technician.card("Measures")).to_be_visible()
    expect(technician.main.locator(".badge").first).to_have_text("complete")


def test_on_a_tablet_every_page_fits_and_a_viewer_is_offered_no_change(browser, demo):
    reading = {"Previous", "Next", "Download CSV", "Download", "New token", "Revoke"}
    with opened(browser, demo, viewport=TABLET, has_touch=True) as viewer:
        viewer.sign_in(token_for(demo, "visitor", "viewer"))
        links = viewer.page.locator(".side nav a")
        for at in range(links.count()):
            viewer.page.get_by_role("button", name="Menu", exact=True).tap()
            links.nth(at).tap()
            expect(links.nth(at)).to_have_attribute("aria-current", "page")
            viewer.settle()
            assert set(viewer.main.get_by_role("button").all_inner_texts()) <= reading, viewer.page.url
            assert viewer.page.evaluate("document.documentElement.scrollWidth") <= TABLET["width"]
            expect(viewer.main.get_by_role("alert")).to_have_count(0)


def test_the_how_tos_example_prints_the_board_and_then_trials(browser, demo):
    [example] = re.findall(r"```python\n(.*?)```", HOW_TO.read_text("utf-8"), re.S)
    command = [sys.executable, "-c", example, demo.processes["reporting"].url, "2"]
    variables = {**os.environ, "TOKEN": TOKEN}
    done = subprocess.run(
        command, env=variables, capture_output=True, text=True, timeout=PATIENCE, check=True
    )
    lines = done.stdout.splitlines()
    assert any(re.match(r"Box 11 +REV-0\d +\d+ trials, reversals", line) for line in lines)
    assert all(re.match(r".+: \w+-\d+ finished trial \d+$", line) for line in lines[-2:])


def test_weights_are_typed_by_keyboard_corrected_and_printed(evening, technician, demo):
    [animal] = demo.items("storage/subjects", name="PCA-01")
    baseline = {"subject_id": animal["id"], "date": "2020-01-01", "weight": 300, "baseline": True}
    demo.request("POST", "storage/weights", [baseline])
    technician.visit("/weights?cohort=PCA", "Weights")
    expect(technician.row("PCA-01")).to_contain_text("300 100.0%")
    technician.field("Weight (g) of PCA-01").focus()
    technician.page.keyboard.type("234\n310\n")
    technician.button("Save").click()
    technician.button("It is right: weight of PCA-01").click()
    expect(technician.row("PCA-01")).to_contain_text(re.compile(r"78\.0%.*critical"))
    expect(technician.row("PCA-02")).to_contain_text("310")
    technician.row("PCA-01").get_by_role("button", name="Correct").click()
    technician.answer("Correct", {"Weight (g)": "294", "Reason": "misread"})
    expect(technician.row("PCA-01")).to_contain_text("98.0%")
    with technician.page.expect_popup() as record:
        technician.follow("Printable record")
    expect(record.value.locator("body")).to_contain_text("Withdrawn by early shift: misread")
    record.value.close()


def test_a_spreadsheet_of_animals_is_previewed_and_its_names_stay_text(researcher):
    researcher.menu("Animals")
    expect(researcher.row("GNG-02")).to_contain_text("group: knockout, sex: F")
    animals = b"Rat,Cohort,Sex\n<b>,<i>/x?y#z,F\n=1+1,<i>/x?y#z,<img src=x>\n"
    researcher.upload("Import a spreadsheet", "animals.csv", animals)
    expect(researcher.dialog).to_contain_text("2 animals, of which 2 new.")
    researcher.answer("Import")
    researcher.said("Imported 2 animals.")
    researcher.field("Name contains").fill("<b>")
    expect(researcher.main.locator("tbody tr")).to_have_count(1)
    researcher.follow("<b>")
    researcher.arrive("<b>")
    researcher.follow("<i>/x?y#z")
    researcher.arrive("<i>/x?y#z")
    expect(researcher.row("=1+1")).to_contain_text("<img src=x>")
    expect(researcher.main.locator("b, i, img")).to_have_count(0)


def test_a_file_is_uploaded_its_codes_named_and_its_profile_put_back(researcher):
    researcher.menu("Files")
    session = medpc_session("=2+2", trials(pressed=20, entered=5, count=20), end="09:20:10")
    researcher.upload("Upload files", "day 1.txt", medpc_file(session))
    researcher.arrive("day 1.txt")
    expect(researcher.main.locator(".notice").first).to_contain_text("profile")
    researcher.field("Paradigm").select_option("autoshaping")
    for code, name in NAMES.items():
        researcher.field(f"Name for code_{code}").fill(name)
    researcher.field("Seconds in a unit of time").fill("1")
    researcher.button("Save the profile").click()
    researcher.agree("What saving pavca will do", "Save")
    expect(researcher.row("=2+2")).to_contain_text("complete")
    expect(researcher.row("=2+2")).to_be_in_viewport()
    researcher.row("=2+2").get_by_role("link").first.click()
    researcher.arrive("=2+2, day 1")
    # Response bias (20 - 5) / 25, probabilities 1 - 0.25, and latencies (6.5 - 2) / 8 average to 0.6375.
    expect(researcher.card("Measures")).to_contain_text(re.compile(r"pavca index0\.63[78]trials20"))

    researcher.menu("Profiles")
    researcher.follow("pavca")
    text = researcher.field("Profile, in TOML")
    first = text.input_value()
    text.fill(f"# checked\n{first}")
    researcher.button("Save a new version").click()
    researcher.agree("What saving pavca will do", "Save")
    researcher.card("Earlier versions").get_by_text("Version 1,").click()
    researcher.button("Go back to this: version 1").click()
    researcher.agree("What saving pavca will do", "Save")
    researcher.said("Saved version 3.")
    expect(text).to_have_value(first)


def test_a_cohorts_page_has_the_reports_figures(researcher):
    researcher.menu("Cohorts")
    researcher.follow("PR")
    figure = researcher.card("Report").get_by_role("img").first
    expect(figure).not_to_have_js_property("naturalWidth", 0)
    expect(researcher.card("Report").get_by_role("heading", level=3).first).to_contain_text("How hard")
    researcher.field("Compare animals by").select_option("group")
    researcher.button("Update").click()
    expect(researcher.card("Report")).to_contain_text("high-fat")
    researcher.page.reload()
    expect(researcher.card("Report")).to_contain_text("high-fat")


def test_a_cohorts_page_fits_a_mixed_model(researcher):
    researcher.menu("Cohorts")
    researcher.follow("PR")
    model = researcher.card("Mixed model")
    researcher.button("Show the columns").click()
    expect(model).to_contain_text("break_point")
    researcher.field("Formula").fill("break_point ~ group * factor(session) + (1 | subject)")
    researcher.button("Fit").click()
    expect(model).to_contain_text("group, F(1, ")
    expect(model.get_by_role("img")).not_to_have_js_property("naturalWidth", 0)
    model.get_by_text("Type III tests", exact=True).click()
    expect(model.get_by_role("columnheader", name="reported p").first).to_be_visible()
    model.get_by_text("Marginal means", exact=True).click()
    expect(model.get_by_role("cell", name="high-fat", exact=True).first).to_be_visible()


def test_a_published_plan_says_who_is_ready(researcher, technician):
    researcher.menu("Training")
    researcher.follow("New plan")
    researcher.field("Plan's name").fill("Levers")
    researcher.field("Published stages").select_option(label="Autoshaping: sign- and goal-tracking")
    researcher.button("Add these").click()
    researcher.button("Add an empty stage").click()
    researcher.page.keyboard.type("extinction\n")
    expect(researcher.card("Plan: Levers")).to_contain_text("at least 6 sessions")

    technician.menu("Training")
    technician.button("Put a cohort in a stage").click()
    since = "Count sessions from (default: from now on)"
    technician.answer("Move", {"Cohort": "PCA", "Stage": "Levers: conditioning", since: "2020-01-01"})
    technician.button("Move on: PCA-01").click()
    technician.answer("Move on")
    expect(technician.row("PCA-01")).to_contain_text("extinction")


def classify(tab):
    tab.menu("Runs")
    tab.button("New run").click()
    tab.answer("Start", {"Paradigm": "autoshaping", "Cohort": "PCA"})
    expect(tab.card("Results")).to_contain_text("PCA-01")
    return tab.page.url.rpartition("/")[2]


def test_a_frozen_run_says_what_a_correction_would_change_until_it_is_undone(researcher):
    frozen = classify(researcher)
    researcher.button("Freeze").click()
    researcher.answer("Freeze", {"What it is for (optional)": "Figure 2"})
    assert zipfile.is_zipfile(researcher.download("Download the bundle").path())

    researcher.visit("/sessions?subject=PCA-03&status=complete", "Sessions")
    researcher.main.get_by_role("row").last.get_by_role("link", name="#").click()
    researcher.button("Exclude").click()
    researcher.answer("Exclude", {"Reason": "lever <jammed>"})
    expect(researcher.button("Include")).to_be_visible()
    change = "status: complete → excluded"
    researcher.visit(f"/runs/{frozen}", f"Run {frozen}")
    expect(researcher.card("Its inputs have changed since")).to_contain_text(change)

    classify(researcher)
    researcher.button("Compare").click()
    researcher.answer("Compare", {"With": frozen})
    expect(researcher.card("Inputs")).to_contain_text(change)

    researcher.menu("Corrections")
    researcher.button("Undo: lever <jammed>").click()
    researcher.answer("Undo")
    expect(researcher.row("lever <jammed>")).to_contain_text("Undone by postdoc")
    researcher.visit(f"/runs/{frozen}", f"Run {frozen}")
    expect(researcher.main).not_to_contain_text(change)
    researcher.visit("/audit?action=undo+correction", "Audit log")
    expect(researcher.main.locator("tbody")).to_contain_text("postdoc")


def test_a_run_takes_its_own_settings_and_the_pooled_reference(researcher, demo):
    earlier = demo.job("classification/runs", paradigm="autoshaping", cohort="PCA")["id"]
    researcher.menu("Runs")
    researcher.button("Choose its runs").click()
    researcher.dialog.get_by_label(f"Run {earlier}: PCA").check()
    researcher.answer("Save")
    expect(researcher.card("Pooled reference")).to_contain_text(f"Run {earlier}")
    researcher.button("New run").click()
    researcher.dialog.get_by_text("Task settings").click()
    settings = {"score sessions": "3; 4", "st cutoff": "0.25", "bounded density": "true", "resamples": "0"}
    researcher.answer("Start", {"Cohort": "PCA", **settings})
    expect(researcher.row("PCA-01")).to_contain_text("3, 4")
    expect(researcher.main).to_contain_text("pooled referenceversion 1")
    run = demo.request("GET", f"classification/runs/{researcher.page.url.rpartition('/')[2]}").json()
    wanted = {"score_sessions": [3, 4], "st_cutoff": 0.25, "bounded_density": True, "resamples": 0}
    assert run["request"]["settings"] == wanted


def test_a_fit_shows_its_progress_and_is_cancelled(researcher):
    researcher.menu("Fits")
    researcher.button("New fit").click()
    researcher.dialog.get_by_label("Paradigm").select_option("reversal")
    researcher.dialog.get_by_role("checkbox", name="profile-likelihood").check()
    researcher.answer("Start", {"Cohort": "REV"})
    expect(researcher.main.get_by_role("progressbar")).to_be_visible()
    researcher.button("Cancel").click()
    expect(researcher.main.locator(".badge")).to_have_text("cancelled")


def test_an_export_holds_the_chosen_sessions(researcher):
    researcher.menu("Exports")
    researcher.field("Animal").fill("PCA-06")
    researcher.field("Table of events").uncheck()
    expect(researcher.main).to_contain_text("8 sessions chosen.")
    with zipfile.ZipFile(researcher.download("Download").path()) as archive:
        assert not any("events" in name for name in archive.namelist())
        [name] = [name for name in archive.namelist() if name.endswith("sessions.csv")]
        rows = list(csv.DictReader(io.StringIO(archive.read(name).decode("utf-8-sig"))))
    assert [(row["subject"], row["session"]) for row in rows] == [("PCA-06", str(n)) for n in range(1, 9)]


def test_a_long_list_comes_a_page_at_a_time_and_back_returns_to_it(researcher):
    researcher.visit("/sessions?cohort=PCA", "Sessions")
    expect(researcher.main.locator("tbody tr")).to_have_count(50)
    researcher.button("Next").click()
    expect(researcher.main).to_contain_text("51 to 100 of")
    researcher.menu("Exports")
    researcher.page.go_back()
    expect(researcher.main).to_contain_text("51 to 100 of")
    expect(researcher.field("Cohort")).to_have_value("PCA")
