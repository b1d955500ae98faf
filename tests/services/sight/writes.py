"""A request for every route that writes, each aimed at what the project THEIRS has."""

from dataclasses import dataclass, field

from rigline.web import API
from tests.services.sight.labs import STUDY, THEIRS, profile_of, session_of
from tests.services.sources import medpc_file


@dataclass
class Write:
    """`harmless` says that an outsider may do it, as it touches nothing of another project."""

    json: object = None
    query: dict = field(default_factory=dict)
    file: bytes | None = None
    harmless: bool = False


async def every_write(admin):
    """Each as (method, address, the request). A route that has none here fails the test."""

    async def first(path, **filters):
        return (await admin.items(path, **filters))[0]

    session = await first("storage/sessions", subject="zebra4", status="complete")
    live = await first("storage/sessions", status="running")
    animal, theirs, day = session["subject_id"], {"project": THEIRS}, "2026-03-03"
    in_path = {
        "session_id": session["id"],
        "question_id": (await first("storage/questions"))["id"],
        "entry_id": (await first("storage/weights"))["id"],
        "event_id": (await first("storage/life-events"))["id"],
        "correction_id": (await first("storage/corrections"))["id"],
        "token_id": (await admin.call("POST", "storage/tokens", {"owner": "admin"}))["id"],
        "key": next(each["key"] for each in await admin.items("measures/alerts") if each["subject_id"]),
        **{"job_id": 1, "plan": "zebraplan", "date": day, "format_name": "csv"},
    }
    exclusion = {"kind": "session", "session_id": session["id"], "changes": {"counts": False}, "reason": "x"}
    profile = {"text": profile_of(THEIRS, "zebratask")}
    sheet = {"lines": [{"rig": "Box 7", "subject": "X7", **theirs}]}
    pulses = Write(query={"sync": "cue_on"}, file=b"time\n10\n20\n")
    writes = {
        "POST storage/subjects/import": Write(query=theirs, file=b"subject,coat\nX1,white\n"),
        "PUT storage/subjects": Write([{"name": "X2", **theirs}]),
        "POST storage/subjects": Write({"name": "X3", **theirs}),
        "PUT storage/projects/{name}": Write({"keyholders": []}),
        "POST storage/files": Write(query=theirs, file=medpc_file(session_of("X4", 3))),
        "POST storage/questions/{question_id}/answer": Write({"answer": "x"}),
        "POST storage/sessions/{session_id}/tryout": Write(profile),
        "POST storage/sessions/{session_id}/animal": Write({"subject": "zebra6"}),
        "POST storage/corrections/{correction_id}/undo": Write(),
        "POST storage/corrections/preview": Write(exclusion),
        "POST storage/corrections": Write(exclusion),
        "POST storage/profiles/{name}/preview": Write(profile),
        "PUT storage/profiles/{name}": Write(profile),
        "DELETE storage/profiles/{name}": Write(),
        "POST storage/weights": Write([{"subject_id": animal, "weight": 300}]),
        "POST storage/weights/{entry_id}/correct": Write({"reason": "x", "entry": None}),
        "PUT storage/weights/thresholds": Write({}, theirs),
        "POST storage/life-events": Write({"subject_ids": [animal], "event": {"kind": "arrived"}}),
        "POST storage/life-events/{event_id}/withdraw": Write({"reason": "x"}),
        "POST storage/stages/moves": Write({"subject_ids": [animal], "plan": None}),
        "PUT storage/stages/plans/{plan}": Write({"stages": []}, theirs),
        "POST storage/allocations": Write(
            {"cohort": "zebracohort", "factors": {"diet": ["x", "y"]}, **theirs}
        ),
        "POST storage/run-sheets/parse": Write(file=b"rig,subject\nBox 7,X7\n", harmless=True),
        "POST storage/run-sheets/{date}/check": Write(sheet, harmless=True),
        "POST storage/run-sheets/{date}/turns": Write(
            {"action": "skip", "rig": "Box 5", "subject": "zebra5"}
        ),
        "PUT storage/run-sheets/{date}": Write(sheet),
        "POST storage/gateways/{name}/rigs/{rig}/requests": Write({"action": "abort"}),
        "POST storage/gateways/{name}/resend": Write(),
        "DELETE storage/missing": Write(),
        "PUT storage/users/{name}": Write({"roles": {THEIRS: "viewer"}}),
        "POST storage/tokens": Write({"owner": "admin"}),
        "DELETE storage/tokens/{token_id}": Write(),
        "POST storage/tokens/{token_id}/reinstate": Write(),
        "POST measures/alerts/{key}/acknowledge": Write({}),
        "POST classification/references": Write({"paradigm": "autoshaping", "runs": [], **theirs}),
        "POST classification/refresh": Write(harmless=True),
        "POST fitting/refresh": Write(harmless=True),
        "POST fitting/simulations": Write({"design": "1A+"}, harmless=True),
        "POST reporting/sessions/{session_id}/alignment": pulses,
        "POST reporting/sessions/{session_id}/alignment/{format_name}": pulses,
    }
    for jobs in ("classification/runs", "fitting/jobs", "reporting/reports"):
        writes[f"POST {jobs}"] = Write(STUDY)
        writes[f"POST {jobs}/{{job_id}}/cancel"] = Write()
        writes[f"POST {jobs}/{{job_id}}/freeze"] = Write({})
    described = {
        f"{method.upper()} {path.removeprefix(f'{API}/')}"
        for path, methods in admin.app.openapi()["paths"].items()
        for method in methods
        if method != "get" and path.startswith(API)
    }
    described.remove("POST storage/sign-out")  # It names nothing, and would end the walk.
    assert writes.keys() == described, "give each route that writes a request here"
    names = {"projects": THEIRS, "profiles": "zebraprofile", "gateways": live["gateway"]}
    listed = []
    for route, write in writes.items():
        method, path = route.split()
        name = names.get(path.split("/")[1], "someone")
        listed.append((method, path.format(**in_path, name=name, rig=live["rig"]), write))
    return listed


async def send(user, method, address, write):
    files = write.file and {"file": ("sent.csv", write.file)}
    answer = await user.client.request(method, address, json=write.json, params=write.query, files=files)
    assert answer.status_code < 500, (address, answer.text)
    assert answer.status_code != 401, "the walk has ended its own token"
    return answer
