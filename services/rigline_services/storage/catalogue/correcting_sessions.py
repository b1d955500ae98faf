"""Putting a request about sessions into the library's statements, which name recordings."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise

import msgspec
from fastapi import HTTPException
from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncConnection

from rigline.errors import RiglineError
from rigline.events.statuses import COMPLETE
from rigline.sessions.facts import Recording
from rigline.sessions.names import same_name
from rigline.sessions.placements import Move
from rigline.sessions.results import Session
from rigline.sessions.runs import SAME_SITTING
from rigline.sessions.statements import Amend, Change
from rigline.tables.names import factor_name
from rigline_services.platform.database import rows_among
from rigline_services.platform.paging import get_or_404
from rigline_services.read_models.filters import started_between
from rigline_services.read_models.sessions import session_by_id
from rigline_services.schema.storage.catalogue import recordings
from rigline_services.schema.storage.derived import sessions
from rigline_services.schema.storage.people import amendments, corrections
from rigline_services.storage.catalogue.correcting_animals import find_animal
from rigline_services.storage.catalogue.corrections import Amended, Correction, StatedProgram
from rigline_services.storage.catalogue.effects import Effects
from rigline_services.storage.catalogue.moves import plan_moves
from rigline_services.storage.catalogue.requests import (
    AboutSessions,
    AmendSession,
    JoinSessions,
    SplitSession,
    SwapAnimals,
)
from rigline_services.storage.catalogue.roster import AnimalEntry, refuse_former_names
from rigline_services.storage.catalogue.sessions import derived_sessions
from rigline_services.storage.catalogue.statements import IN_FORCE


@dataclass
class _Target:
    """A session that is to be corrected, with its recordings by key."""

    id: int
    session: Session
    recordings: dict[str, Recording]

    def key_of(self, name: str) -> str:
        """Return the key of the recording with this key or id. Of copies, it is the one that counts."""
        for key in (*self.session.parts, *self.recordings):
            if name in (key, self.recordings[key].id):
                return key
        raise HTTPException(404, "There is no such recording in that session.")


async def correction_of_sessions(connection: AsyncConnection, request: AboutSessions) -> Correction:
    """Return the correction that a request asks for, or refuse it with the reason."""
    match request:
        case AmendSession():
            [target] = await _targets(connection, [request.session_id])
            present = target.session.project
            project, moves = request.changes.project or present, {}
            if project != present:
                moves = await plan_moves(connection, target.recordings.values(), present, project)
            if name := request.changes.subject:
                await refuse_former_names(connection, [AnimalEntry(project=project, name=name)])
            return _amend(target, moves, request=request)
        case SplitSession():
            return _split(*await _targets(connection, [request.session_id]), request=request)
        case JoinSessions():
            return _join(connection, await _targets(connection, set(request.session_ids)), request)
        case SwapAnimals():
            return await _swap(connection, request)


async def _targets(connection: AsyncConnection, ids: Collection[int]) -> list[_Target]:
    derived = await derived_sessions(connection, ids)
    for missing in set(ids) - derived.keys():
        await get_or_404(connection, session_by_id(missing), "session")
    rows = await rows_among(connection, select(recordings.c.summary), recordings.c.session_id, ids)
    held = {each.key: each for each in (msgspec.convert(row[0], Recording) for row in rows)}
    return [_Target(n, s, {key: held[key] for key in s.recordings}) for n, s in sorted(derived.items())]


def _amend(target: _Target, moves: Mapping[str, Move], *, request: AmendSession) -> Correction:
    """Every recording is told, so that a box's file and its live recording stay one session."""
    asked, session = request.changes, target.session
    spelt = {factor_name(name): name for name in session.factors}
    factors = {spelt.get(factor_name(name), name): level for name, level in asked.factors.items()}
    chosen = target.key_of(asked.recording) if asked.recording else None
    changes = {
        key: Change(
            subject=asked.subject,
            start=asked.start and _moved(recording, target.recordings[session.parts[0]], asked.start),
            day=asked.day,
            phase=asked.phase,
            factors=factors,
            counts=asked.counts,
            chosen=key == chosen or None,
            move=moves.get(key),
        )
        for key, recording in target.recordings.items()
    }
    programs = [
        StatedProgram(key, recording.lineage if recording.timed else None, asked.program)
        for key, recording in target.recordings.items()
        if asked.program and asked.program != session.program
    ]

    async def check(effects: Effects) -> None:
        if not (effects or programs or moves):
            state = f"The session is {session.status}" + "".join(f" ({note})" for note in session.notes[:1])
            raise RiglineError(f"The correction changes nothing. {state}, and already as you ask.")

    said = asked.model_dump(mode="json", exclude_unset=True, exclude=None if moves else {"project"})
    amended = Amended(target.id, None, session.subject, said)
    return Correction(request.kind, request.reason, [Amend(changes=changes)], [amended], programs, check)


def _moved(recording: Recording, first: Recording, start: datetime) -> datetime:
    """Return a recording's start when its session's is corrected. A later part keeps its distance."""
    if recording.start and first.start and abs(recording.start - first.start) < SAME_SITTING:
        return start + (recording.start - first.start)
    return start


def _split(target: _Target, *, request: SplitSession) -> Correction:
    parts, others = target.session.parts, target.recordings.keys() - target.session.parts
    named = target.key_of(request.recording) if request.recording else None
    if len(parts) > 1 and named not in others:
        changes = {key: Change(continues=False) for key in parts[1:] if named in (None, parts[0], key)}
    elif named or len(others) == 1:
        # The library asks this of the later of two recordings, which may be the one that counts.
        apart = [named] if len(others) > 1 and named else target.recordings
        changes = dict.fromkeys(apart, Change(separate=True))
    elif others:
        raise RiglineError("The session has several copies or versions. Say which `recording` to split off.")
    else:
        raise RiglineError("The session has only one recording, so it cannot be split.")

    async def check(effects: Effects) -> None:
        if not any(change.before is None for change in effects.sessions):
            raise RiglineError("The correction changes nothing: those recordings stay one session.")

    amended = Amended(target.id, None, target.session.subject, {"split": True})
    return Correction(request.kind, request.reason, [Amend(changes=changes)], [amended], check=check)


def _join(connection: AsyncConnection, targets: Sequence[_Target], request: JoinSessions) -> Correction:
    series = {(each.session.animal, each.session.paradigm, each.session.task) for each in targets}
    if len(targets) < 2 or len(series) > 1 or not targets[0].session.animal:
        raise RiglineError("Only different sessions of one animal and one paradigm can be joined.")
    in_order = sorted(
        targets, key=lambda t: (t.session.start.timestamp() if t.session.start else 0, t.session.number or 0)
    )
    parts = tuple(key for each in in_order for key in each.session.parts)

    async def check(_: Effects) -> None:
        joined = await derived_sessions(connection, [each.id for each in targets])
        if [set(session.parts) for session in joined.values()] != [set(parts)]:
            raise RiglineError("Those sessions cannot be joined. Each must directly follow the one before.")
        starts = [each.session.start for each in in_order if each.session.status == COMPLETE]
        if not request.far_apart and any(a and b and b - a >= SAME_SITTING for a, b in pairwise(starts)):
            raise HTTPException(
                409,
                "Those sessions are complete and began over 12 hours apart, so joining them would score two "
                "days as one. If they are one run, confirm that they are far apart.",
            )

    amended = [Amended(t.id, None, t.session.subject, {"joined_as": targets[0].id}) for t in targets]
    statement = Amend(changes={parts[0]: Change()} | dict.fromkeys(parts[1:], Change(continues=True)))
    return Correction(request.kind, request.reason, [statement], amended, check=check)


async def _swap(connection: AsyncConnection, swap: SwapAnimals) -> Correction:
    one, other = [await find_animal(connection, subject_id) for subject_id in swap.subject_ids]
    if one.id == other.id or one.project != other.project:
        raise RiglineError("A swap needs two different animals of one project.")
    if swap.since > swap.until:
        raise RiglineError(f"The first day, {swap.since}, is after the last, {swap.until}.")
    query = select(sessions.c.id).where(*started_between(sessions.c.start, swap.since, swap.until))
    ids = [row[0] for row in await rows_among(connection, query, sessions.c.subject_id, swap.subject_ids)]
    if not ids:
        raise RiglineError(f"Neither {one.name} nor {other.name} has a session on those days.")
    targets = await _targets(connection, ids)
    taker = {each.id: other.name if each.session.animal == one.key else one.name for each in targets}

    earlier = select(*amendments.c["correction_id", "session_id", "subject"]).join(corrections)
    earlier = earlier.where(IN_FORCE, corrections.c.kind == "swap")
    for correction_id, session_id, giver in await rows_among(
        connection, earlier, amendments.c.session_id, ids
    ):
        # A swap can change which of an animal's spellings is the commonest, and so its name.
        if (giver is None or same_name(giver, taker[session_id])) and not swap.again:
            raise HTTPException(
                409,
                f"Correction {correction_id} has already swapped {one.name} and {other.name} on those days, "
                "so this would swap them back. If that is what you want, undo that correction.",
            )
    if len(set(taker.values())) == 1 and not swap.one_way:
        absent = taker[ids[0]]
        raise HTTPException(
            409,
            f"{absent} has no session on those days, so it would only take the other's. If that is right, "
            "confirm the swap as one-way.",
        )
    changes = {key: Change(subject=taker[each.id]) for each in targets for key in each.recordings}
    amended = [Amended(each.id, None, each.session.subject, {"subject": taker[each.id]}) for each in targets]
    return Correction(swap.kind, swap.reason, [Amend(changes=changes)], amended)
