"""Takes the manual's pictures from the running product, on simulated data, and saves them in docs/images.

Run `python -m tests.docs.pictures` for all of them, or name some of `SCENES`. It needs Chromium.
"""

import io
import shutil
import subprocess
import sys
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image
from playwright.sync_api import expect

from tests.dashboard.tab import opened
from tests.docs.pages import ROOT, blocks
from tests.servers.browser import chromium
from tests.system.processes import RIGLINE, TOKEN, embedded

WINDOW = {"width": 1280, "height": 800}
DATA = Path("example-data")


def save(name, page, **options):
    """Save a screenshot with 256 colours, which makes its file about a third of the size."""
    picture = Image.open(io.BytesIO(page.screenshot(**options))).convert("RGB")
    picture = picture.quantize(method=Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE)
    picture.save(ROOT / f"docs/images/{name}.png", optimize=True)


def save_tab(name, tab, height=WINDOW["height"]):
    tab.settle()
    tab.page.mouse.move(0, 0)
    tab.page.evaluate("scrollTo(0, 0)")
    save(name, tab.page, clip={"x": 0, "y": 0, **WINDOW, "height": height}, full_page=True)


def run(command):
    subprocess.run([RIGLINE, *command.split()], check=True, stdout=subprocess.DEVNULL)


def files(browser):
    """The tutorial's report, and the figure of an alignment."""
    run(
        f"analyze autoshaping {DATA}/medpc --profile {DATA}/pavca.toml --subjects {DATA}/animals.csv "
        "--between sex --out out"
    )
    run(
        f"align {DATA}/photometry/R01.csv --profile {DATA}/photometry/task.toml --sync sync "
        f"--to {DATA}/photometry/ttl/R01.csv --out aligned"
    )
    with browser.new_context(viewport=WINDOW) as context:
        page = context.new_page()
        page.goto(Path("out/report.html").resolve().as_uri())
        save("report", page)
        page.set_content(Path("aligned/alignment.svg").read_text("utf-8"))
        page.add_style_tag(content="svg { width: 900px; height: auto }")
        save("alignment", page.locator("svg").first)


def demo(browser):
    """The board and the weights, in the simulated facility."""
    with embedded("--demo") as facility, opened(browser, facility, viewport=WINDOW) as tab:
        tab.sign_in(TOKEN)
        for number in range(1, 13):  # On a busy computer, the cards fill in slowly.
            expect(tab.box(f"Box {number}").locator(".raster").first).to_be_visible(timeout=900_000)
        expect(tab.box("Box 7")).to_contain_text("Stuck beam", timeout=900_000)
        expect(tab.main.get_by_text("Live", exact=True)).to_be_visible()
        save_tab("board", tab)
        tab.menu("Weights")
        save_tab("weights", tab, 560)


def week(browser):
    """The tutorial's files in a facility: a question, a run sheet, a session and the task editor."""
    with embedded() as facility, opened(browser, facility, viewport=WINDOW) as tab:
        facility.request("PUT", "storage/profiles/pavca", {"text": (DATA / "pavca.toml").read_text("utf-8")})
        week = Path(shutil.copytree(DATA / "medpc", "week"))
        wednesday = week / "2026-03-04.txt"
        wednesday.write_text(wednesday.read_text("utf-8").replace("Subject: R03", "Subject: R-03"), "utf-8")
        shutil.copytree(week, facility.inbox, dirs_exist_ok=True)
        facility.when("measures/sessions", 72)
        tab.sign_in(TOKEN)
        tab.menu("Questions")
        expect(tab.main).to_contain_text("R-03")
        save_tab("question", tab, 400)

        planned = [("1", "R01"), ("1", "R07"), ("2", "R02"), ("2", "RO8")]
        lines = [{"rig": box, "subject": name, "protocol": "PavCA"} for box, name in planned]
        facility.request("PUT", "storage/run-sheets/2026-03-09", {"lines": lines})
        tab.visit("/run-sheet?date=2026-03-09", "Run sheet")
        expect(tab.field("Animal, line 4")).to_have_value("RO8")
        save_tab("run-sheet", tab, 560)

        first = facility.items("measures/sessions", subject="R01")[0]["session_id"]
        tab.visit(f"/sessions/{first}", "R01, day 1")
        expect(tab.card("Measures").get_by_role("img")).to_be_visible()
        save_tab("session", tab)
        tab.follow("Edit the task")
        [task] = [block.text for block in blocks("docs/how-to/your-own-task.md") if block.mark == "file"]
        tab.field("Profile, in TOML").fill(task)
        expect(tab.card("Measures")).to_contain_text("percent pressed")
        tab.field("To (s)").fill("400")
        tab.field("To (s)").blur()
        save_tab("task-editor", tab)


def blinded(browser):
    """One project as its keyholder and its blind researcher see it."""
    project, people = "ketamine-study", ("pharmacy", "ben")
    with embedded() as facility:
        for name in people:
            facility.request("PUT", f"storage/users/{name}", {"roles": {project: "researcher"}})
        facility.request(
            "PUT", f"storage/projects/{project}", {"blind": ["drug"], "keyholders": ["pharmacy"]}
        )
        tokens = {name: facility.request("POST", "storage/tokens", {"owner": name}).json() for name in people}
        facility.client.headers["Authorization"] = f"Bearer {tokens['pharmacy']['token']}"
        animals = [
            {"project": project, "name": f"K{number}", "factors": {"drug": drug}}
            for number, drug in enumerate(["ketamine", "vehicle", "vehicle", "ketamine"], 1)
        ]
        facility.request("PUT", "storage/subjects", animals)
        with opened(browser, facility, viewport=WINDOW) as tab:
            tab.sign_in(tokens["pharmacy"]["token"])
            tab.visit(f"/projects/{project}", project)
            save_tab("blinding-key", tab, 412)
        with opened(browser, facility, viewport=WINDOW) as tab:
            tab.sign_in(tokens["ben"]["token"])
            tab.menu("Animals")
            expect(tab.row("K4")).to_be_visible()
            save_tab("blinding-codes", tab, 440)


SCENES = {scene.__name__: scene for scene in (files, demo, week, blinded)}

if __name__ == "__main__":
    with TemporaryDirectory() as folder, chdir(folder), chromium() as browser:
        subprocess.run([sys.executable, ROOT / "examples/make_data.py"], check=True)
        for name in sys.argv[1:] or SCENES:
            SCENES[name](browser)
