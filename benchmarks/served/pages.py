"""The dashboard's pages, each from a new address until it has loaded."""

from benchmarks.growth import Stopwatch
from benchmarks.served.entering import COHORT
from tests.dashboard.tab import Tab
from tests.system.processes import Facility

COHORT_PAGE = "page: a cohort, until its answer and figures show"
_COHORT_PATH = "cohorts/default/autoshaping"
_LISTS = (
    *("", "run-sheet", "alerts", "questions", "weights", "digest", "animals", "cohorts", "sessions"),
    *(
        "training",
        "runs",
        "fits",
        "exports",
        "files",
        "profiles",
        "corrections",
        "audit",
        "projects",
        "access",
    ),
)

_VISIT = """async (address) => {
  const main = document.querySelector("main");
  const shown = new Promise((resolve) => main.addEventListener("shown", resolve, { once: true }));
  location.assign(address);
  await shown;
}"""
_LOADED = """async () => {
  do await new Promise(requestAnimationFrame);
  while (document.querySelector("[aria-busy=true], progress"));
}"""
_FIGURES_SHOWN = """async () => {
  const images = () => [...document.querySelectorAll(".figure-list.first img")];
  const isShown = (image) => image.complete && image.naturalWidth;
  while (!images().length || !images().every(isShown)) {
    if (!images().length && !document.querySelector("progress")) throw new Error("No figure came.");
    await new Promise(requestAnimationFrame);
  }
}"""


def visit(tab: Tab, path: str, until: str = _LOADED) -> None:
    tab.page.evaluate(_VISIT, f"#/{path}")
    tab.page.evaluate(until)
    assert not tab.main.get_by_text("This page cannot be shown").count()


def time_cohort_page(facility: Facility, tab: Tab, timed: Stopwatch) -> None:
    """Neither visit finds a report or a fit, as a session is excluded between them."""
    with timed("page: the first cohort, with the start of its worker"):
        visit(tab, _COHORT_PATH, _FIGURES_SHOWN)
    tab.page.evaluate(_LOADED)
    visit(tab, "cohorts")
    session = facility.items("storage/sessions", **COHORT)[0]["id"]
    correction = {"kind": "session", "session_id": session, "changes": {"counts": False}, "reason": "A jam."}
    facility.request("POST", "storage/corrections", correction)
    with timed("page: the same cohort, until its whole report is ready"):
        with timed(COHORT_PAGE):
            visit(tab, _COHORT_PATH, _FIGURES_SHOWN)
        tab.page.evaluate(_LOADED)
    visit(tab, "cohorts")


def time_pages(facility: Facility, tab: Tab, run: int, timed: Stopwatch) -> None:
    [session, *_] = facility.items("measures/sessions", **COHORT)
    declared = facility.items("storage/sessions", paradigm="trials")[0]["id"]
    pages = {f"`/{name}`": name for name in _LISTS} | {
        "a session": f"sessions/{session['session_id']}",
        "an animal": f"animals/{session['subject_id']}",
        "the cohort of a declared task": "cohorts/default/trials",
        "a task's editor": f"sessions/{declared}/task",
        "a project": "projects/default",
        "a run": f"runs/{run}",
        "a file": f"files/{facility.items('storage/files')[0]['id']}",
    }
    for name, path in pages.items():
        with timed(f"page: {name}"):
            visit(tab, path)
