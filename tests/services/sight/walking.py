"""A walk over every route that reads, with all the text of each answer."""

import io
import itertools
import os
import re
import zipfile

import h5py
import polars as pl

from rigline.exports import FORMATS
from rigline.web import API
from tests.services.sight.labs import THEIRS

IN_FULL = bool(os.environ.get("RIGLINE_TEST_WALK"))
"""Whether models are really fitted and figures drawn, which takes some minutes."""


def text_of(content):
    """All that can be read in a response, also within an archive, a workbook, Parquet, NWB or a PDF."""
    if content.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            return " ".join(f"{name} {text_of(archive.read(name))}" for name in archive.namelist())
    if content.startswith(b"PAR1"):
        return str(pl.read_parquet(content).to_dicts())
    if content.startswith(b"\x89HDF"):
        return _text_of_nwb(content)
    if content.startswith(b"%PDF"):
        from pypdf import PdfReader

        pdf = PdfReader(io.BytesIO(content))
        return " ".join([str(pdf.metadata), *(page.extract_text() for page in pdf.pages)])
    return content.decode(errors="replace")


def _text_of_nwb(content):
    told = []

    def read(name, node):
        if not name.startswith("specifications"):
            told.append(f"{name} {dict(node.attrs)}")
            if isinstance(node, h5py.Dataset) and node.dtype.kind in "OS":
                told.append(str(node[...].tolist()))

    with h5py.File(io.BytesIO(content)) as file:
        file.visititems(read)
    return " ".join(told)


async def known_values(facility):
    """The values to try for each parameter in a path, from an admin's lists."""

    async def each(path, field="id", **filters):
        return [item[field] for item in await facility.items(path, **filters)]

    sessions = await facility.items("storage/sessions")
    kinds = {(s["project"], s["status"]): s["id"] for s in sessions}
    jobs = [await each(path) for path in ("classification/runs", "fitting/jobs", "reporting/reports")]
    return {
        "session_id": list(kinds.values()),
        "subject_id": (await each("storage/subjects"))[1::4],
        "file_id": await each("storage/files"),
        "job_id": sorted(set().union(*jobs)),
        "before": jobs[0][-1:],
        "after": jobs[0][:1],
        "key": await each("measures/alerts", "key"),
        "question_id": await each("storage/questions"),
        "date": ["2026-03-03"],
        "name": [THEIRS, "zebraprofile", "subjects", "trials", "room-1"],
        "plan": ["zebraplan"],
        "path": ["report.html", "sessions.csv"],
        "format_name": [name for name in FORMATS if IN_FULL or name != "nwb"],
    }


_QUERIES = {"paradigm": "autoshaping", "project": THEIRS, "event": "lever_press", "anchor": "cue_on"}
_ENDLESS = "/reporting/stream"


def requests_for(app, values, method="get"):
    """Every route of a method as (path, query), with each known value, and any other parameter as 1 and 2."""
    for path, methods in app.openapi()["paths"].items():
        if method not in methods or not path.startswith(API) or path.endswith(_ENDLESS):
            continue
        names = re.findall(r"\{(.*?)\}", path)
        asked = {p["name"]: p for p in methods[method].get("parameters", ()) if p["in"] == "query"}
        needed = {name: _QUERIES.get(name, "x") for name, p in asked.items() if p.get("required")}
        if "formula" in needed:
            needed["formula"] = "lever_presses ~ group" if IN_FULL else "no_such_measure ~ group"
        for chosen in itertools.product(*(values.get(name, (1, 2)) for name in names)):
            address = path.format(**dict(zip(names, chosen, strict=True))).removeprefix(f"{API}/")
            yield address, needed
            if "project" in asked:
                yield address, needed | {"project": THEIRS}


async def walk(user, values):
    """What a user is told by every route that reads, as (address, status, text without what was asked)."""
    for address, query in requests_for(user.app, values):
        response = await user.client.get(address, params=query)
        assert response.status_code < 500, (address, response.text)
        told = f"{dict(response.headers)} {text_of(response.content)}"
        for asked in () if response.is_success else (address.rpartition("/")[2], *query.values()):
            told = told.replace(asked, "", 1)  # A refusal may repeat what was asked for.
        yield address, response.status_code, told
