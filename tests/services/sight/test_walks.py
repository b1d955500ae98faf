"""Every route in OpenAPI, as someone from another lab and as someone who is blind."""

import re
from datetime import timedelta

import polars as pl
import pytest
import pytest_asyncio
from polars.testing import assert_frame_equal

from rigline_services.read_models.visibility import is_declared
from rigline_services.schema.columns import METADATA
from rigline_services.schema.views.everything import DEFINITIONS
from tests.services.sight.labs import (
    ANIMALS,
    LEVELS,
    NOW,
    OURS,
    STUDY,
    TELLING,
    THEIRS,
    level_of,
    signed_in,
    two_labs,
)
from tests.services.sight.walking import IN_FULL, known_values, text_of, walk
from tests.services.sight.writes import every_write, send

pytestmark = pytest.mark.asyncio(loop_scope="module")


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def labs(tmp_path_factory):
    async with two_labs(tmp_path_factory.mktemp("labs")) as facility:
        yield facility


def found(pattern, text):
    match = re.search(pattern, text.lower())
    return match and text[max(0, match.start() - 60) : match.end() + 60]


async def test_every_table_says_whose_its_rows_are():
    tables = [*METADATA.tables.values(), *(view.table for view in DEFINITIONS)]
    assert [table.name for table in tables if not is_declared(table)] == [], "see read_models/visibility.py"


async def leaks(user, values, pattern):
    return {address: told async for address, _, text in walk(user, values) if (told := found(pattern, text))}


async def test_an_outsider_reads_no_name_of_another_project(labs):
    values = await known_values(labs)
    async with signed_in(labs, "outsider", roles={OURS: "researcher"}) as outsider:
        assert await leaks(outsider, values, "|".join(["zebra", *LEVELS])) == {}
        assert [s["subject"] for s in await outsider.items("measures/sessions")] == ["R9", "R9"]
        assert [file["name"] for file in await outsider.items("storage/files")] == ["ours.txt"]
        assert (await outsider.call("GET", "storage/sessions", limit=1))["total"] == 2
        assert await outsider.call("GET", "storage/me") == {
            "name": "outsider",
            "role": "researcher",
            "rig": None,
        }


async def test_a_member_does_read_them_so_the_walk_can_find_them(labs):
    values = {name: list(each)[:1] for name, each in (await known_values(labs)).items()}
    async with signed_in(labs, "member", roles={THEIRS: "viewer"}) as member:
        told = await leaks(member, values, "zebra")
    lists = (
        "subjects",
        "sessions",
        "files",
        "profiles",
        "corrections",
        "audit",
        "weights",
        "questions",
        "stages",
    )
    others = "measures/alerts", "measures/live", "classification/labels", "classification/runs/1/bundle"
    assert {*(f"storage/{name}" for name in lists), *others, "reporting/reports/1/archive"} <= told.keys()


async def test_an_outsider_changes_nothing_of_another_project_and_learns_nothing_by_trying(labs):
    writes, before = await every_write(labs), len(await labs.items("storage/audit"))
    async with (
        signed_in(labs, "outsider", roles={OURS: "researcher"}) as outsider,
        signed_in(labs, "guest", roles={OURS: "researcher", THEIRS: "viewer"}) as guest,
    ):
        wrong = {}
        for method, address, write in writes:
            answer = await send(outsider, method, address, write)
            told = answer.text
            for asked in re.findall(r"zebra\w+", f"{address} {write}"):
                told = told.replace(asked, "")
            # A line of another project is answered as a line that does not exist.
            is_refused = answer.status_code in (403, 404) or "has no line" in answer.text
            if is_refused == write.harmless or found("|".join(["zebra", *LEVELS]), told):
                wrong[address] = answer.status_code, answer.text
        assert not wrong, str(wrong)
        for method, address, write in writes:
            # Viewers may ask for a report, and nothing else here changes anything.
            if not write.harmless and not address.startswith("reporting/"):
                assert not (await send(guest, method, address, write)).is_success, address
    done = (await labs.items("storage/audit"))[:-before]
    assert not [entry for entry in done if entry["actor"] != "admin" and found("zebra", str(entry))]


async def test_a_study_is_run_blind_and_then_unblinded(labs):
    project = f"storage/projects/{THEIRS}"
    async with (
        signed_in(labs, "keeper", roles={THEIRS: "viewer"}) as keeper,
        signed_in(labs, "blind", role="researcher") as blind,
    ):
        await blind.call("PUT", project, {"blind": ["Group"], "keyholders": ["keeper"]})
        codes = {entry["level"]: entry["code"] for entry in (await keeper.call("GET", project))["key"]}
        animals = {a["name"]: a for a in await blind.items("storage/subjects", project=THEIRS)}
        [alias] = [name for name in animals if name.startswith("hidden-")]
        shown = [animals[name]["factors"]["group"] for name in (alias, *ANIMALS[1:])]
        assert shown == [codes[level_of(each)] for each in ANIMALS]

        for change in ({"keyholders": ["blind"]}, {"blind": []}):
            assert (await blind.client.put(project, json=change)).status_code == 403
        stray = {"name": "Mzebra1", "project": THEIRS}
        by_name = await blind.client.put(
            "storage/subjects", json=[{**stray, "factors": {"group": LEVELS[1]}}]
        )
        assert by_name.status_code == 403
        await blind.call("PUT", "storage/subjects", [{**stray, "factors": {"group": codes[LEVELS[1]]}}])
        assert (await keeper.items("storage/subjects", name="Mzebra"))[0]["factors"] == {"group": LEVELS[1]}

        exclusion = {"kind": "exclude animal", "subject_id": animals["zebra8"]["id"], "reason": "ill"}
        done = await blind.call("POST", "storage/corrections", exclusion)
        assert not found("|".join(LEVELS), str(done))
        run = await blind.job("classification/runs", **STUDY)
        frozen = await blind.call("POST", f"classification/runs/{run['id']}/freeze", {})
        assert not frozen["frozen"]["outdated"]
        coded = await blind.job("reporting/reports", **STUDY)
        await _check_models_and_nwb(blind, alias, codes)
        assert await leaks(blind, await known_values(keeper) | await _files(labs), "|".join(LEVELS)) == {}

        labs.runtime.now = lambda: NOW + timedelta(minutes=1)
        await keeper.call("PUT", project, {"blind": []})
        named = await blind.job("reporting/reports", **STUDY)
        for table in ("sessions.csv", "anova.csv"):
            before, after = [await _file(blind, report, table) for report in (coded, named)]
            for level, code in (*codes.items(), (TELLING, alias)):
                before = before.replace(code, level)
            frames = (pl.read_csv(t.encode()).drop("source", "note", strict=False) for t in (before, after))
            assert_frame_equal(*frames, check_row_order=False)
        assert not (await blind.call("GET", f"classification/runs/{run['id']}"))["frozen"]["outdated"]

        labs.runtime.now = lambda: NOW + timedelta(minutes=2)
        await blind.call("POST", f"storage/corrections/{done['id']}/undo")
        methods = await _file(blind, await blind.job("reporting/reports", **STUDY), "report.html")
        assert (
            "blinded by blind on 2026-03-03 at 12:00, and unblinded by keeper on 2026-03-03 at 12:01"
            in methods
        )
        assert "zebra8 excluded (ill) was undone by blind on 2026-03-03 at 12:02" in methods
        assert [entry["actor"] for entry in await blind.items("storage/audit", action="unblind")] == [
            "keeper"
        ]


async def _check_models_and_nwb(blind, alias, codes):
    """What is made of a study has the codes, so the search for levels does reach into it."""
    extras = {"extras": ["hierarchical"]} if IN_FULL else {}
    fit = await blind.job("fitting/jobs", **STUDY, **extras)
    addresses = [f"fitting/jobs/{fit['id']}/tables/{name.partition('/')[2]}" for name in fit["outputs"]]
    models = " ".join([(await blind.client.get(address)).text for address in addresses])
    nwb = await blind.client.get("reporting/exports/nwb", params={"subjects": alias, "until": "2026-03-01"})
    made = [models, text_of(nwb.content)]
    if IN_FULL:
        report = await blind.job("reporting/reports", **STUDY, **extras)
        assert any("hierarchical" in name for name in report["outputs"])
        pdfs = (
            f"reporting/reports/{report['id']}/files/{n}" for n in report["outputs"] if n.endswith(".pdf")
        )
        made.append(" ".join([text_of((await blind.client.get(address)).content) for address in pdfs]))
    for text in made:
        assert codes[LEVELS[0]] in text
        assert not found("|".join(LEVELS), text)


async def test_no_write_tells_a_level_to_someone_who_is_blind(labs):
    await labs.call("PUT", f"storage/projects/{THEIRS}", {"blind": ["group"], "keyholders": ["admin"]})
    async with signed_in(labs, "blind", role="researcher") as blind:
        answers = {each[1]: await send(blind, *each) for each in await every_write(labs)}
    told = {address: found("|".join(LEVELS), text_of(each.content)) for address, each in answers.items()}
    assert {address: text for address, text in told.items() if text} == {}
    assert sum(each.is_success for each in answers.values()) > 20


async def _files(labs):
    """Those that no one project has, too."""
    values = await known_values(labs)
    return {name: values[name] for name in ("file_id", "session_id", "key")}


async def _file(user, report, name):
    answer = await user.client.get(f"reporting/reports/{report['id']}/files/{name}")
    assert answer.is_success, report["outputs"]
    return answer.text
