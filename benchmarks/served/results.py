"""Jobs, models and exports."""

from pathlib import Path

from benchmarks.growth import Size, Stopwatch
from benchmarks.served.entering import COHORT, TASKS, dates_of
from tests.system.processes import Facility


def time_results(facility: Facility, folder: Path, size: Size, timed: Stopwatch) -> int:
    """Gives a run's id, and saves its bundle."""
    with timed("API: a classification run"):
        run = facility.job("classification/runs", **COHORT)["id"]
    with timed("API: freezing it, and fetching its bundle"):
        facility.request("POST", f"classification/runs/{run}/freeze", {})
        (folder / "bundle.zip").write_bytes(
            facility.request("GET", f"classification/runs/{run}/bundle").content
        )
    for task in ("autoshaping", "gonogo", "reversal"):
        with timed(f"API: fitting {task}"):
            facility.job("fitting/jobs", paradigm=task, cohort=task)
    for task in TASKS:
        with timed(f"API: a report of {task}"):
            facility.job("reporting/reports", paradigm=task, cohort=task, between=["sex"])
    with timed("API: a mixed model of its trials"):
        facility.request(
            "GET", "fitting/model", **COHORT, formula="presses ~ sex + trial + (1 | subject)", rows="trials"
        )
    for form in ("csv", "parquet", "xlsx", "prism"):
        with timed(f"API: an export as {form}"):
            facility.request("GET", f"reporting/exports/{form}", **COHORT)
    with timed("API: an export of its last day as nwb"):
        facility.request("GET", "reporting/exports/nwb", **COHORT, since=dates_of(size)[-1])
    with timed("API: all sessions' measures as CSV"):
        facility.request("GET", "measures/sessions", format="csv")
    with timed("API: a HeiDI simulation of 10 trials for each session"):
        trials = 5 * size.animals * size.days
        facility.request("POST", "fitting/simulations", {"design": f"{trials} A+ | {trials} AB+ | A?, B?"})
    return run
