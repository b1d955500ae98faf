"""Questions, corrections, a task's editor, allocation and blinding."""

from datetime import date, timedelta

import polars as pl

from benchmarks.growth import Size, Stopwatch
from benchmarks.served.entering import dates_of, profile_of
from benchmarks.simulated_files import session_rows
from tests.system.processes import Facility, wait_until


def time_corrections(facility: Facility, size: Size, timed: Stopwatch) -> None:
    """Half of the magazine cohort also ran on the day before the first, under other names."""
    day, mistyped = date.today() - timedelta(size.days + 1), size.animals // 2
    about = {"program": pl.lit("magazine"), "date": pl.lit(str(day))}
    rows = pl.concat(
        session_rows("magazine", n, size.days + 1).with_columns(subject=pl.lit(f"A-magazine {n}"), **about)
        for n in range(1, mistyped + 1)
    )
    url = f"{facility.processes['storage'].url}/api/v1/storage/files"
    with timed("API: a file with mistyped names, until its questions are listed"):
        facility.client.post(url, files={"file": ("late.csv", rows.write_csv())}).raise_for_status()
        wait_until(lambda: facility.total("storage/questions", kind="near_name") >= mistyped)
    ids = {animal["name"]: animal["id"] for animal in facility.items("storage/subjects")}
    first, *_, last = dates_of(size) * 2
    for what, correction in {
        "a merge": {"kind": "merge animals", "subject_id": ids["A-magazine 1"], "into_id": ids["magazine 1"]},
        "a swap": {"kind": "swap", "subject_ids": [ids["operant 1"], ids["operant 2"]]}
        | {"since": first, "until": last},
        "excluding an animal": {"kind": "exclude animal", "subject_id": ids["operant 0"]},
    }.items():
        correction["reason"] = "The notebook says so."
        with timed(f"API: the preview of {what}"):
            facility.request("POST", "storage/corrections/preview", correction)
        with timed(f"API: {what}"):
            made = facility.request("POST", "storage/corrections", correction).json()
    with timed("API: undoing that"):
        facility.request("POST", f"storage/corrections/{made['id']}/undo")
    question, *_ = facility.items("storage/questions", kind="near_name")
    with timed("API: answering a question"):
        answer = {"answer": question["answers"][0]["key"]}
        facility.request("POST", f"storage/questions/{question['id']}/answer", answer)


def time_editor(facility: Facility, timed: Stopwatch) -> None:
    session = facility.items("storage/sessions", paradigm="trials")[0]["id"]
    draft = {"text": profile_of("trials") + 'omissions = { count = "choice is null" }\n'}
    with timed("API: trying a declared task on a session"):
        assert not facility.request("POST", f"storage/sessions/{session}/tryout", draft).json()["problem"]
    with timed("API: the preview of saving that task"):
        facility.request("POST", "storage/profiles/trials/preview", draft)
    with timed("API: a session's peri-event histogram"):
        facility.request("GET", f"measures/sessions/{session}/peri", event="lever_press", anchor="cue_on")


def time_blinding(facility: Facility, timed: Stopwatch) -> None:
    days = [str(date.today() + timedelta(ahead)) for ahead in (1, 2, 3)]
    design = {"factors": {"group": ["control", "stress"]}, "latin_square": {"dose": ["none", "low", "high"]}}
    with timed("API: a balanced allocation of a cohort, with three run sheets"):
        request = {"cohort": "operant", "balance": ["sex", "box", "weight"], "dates": days, "seed": 1}
        facility.request("POST", "storage/allocations", request | design)
    with timed("API: blinding the project"):
        facility.request("PUT", "storage/projects/default", {"blind": ["group"], "keyholders": []})
    with timed("API: all sessions' measures as CSV, blind"):
        facility.request("GET", "measures/sessions", format="csv")
