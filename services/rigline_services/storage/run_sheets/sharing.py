"""One sheet serves every project, so an edit by someone who sees only part of it must keep the rest."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from fastapi import HTTPException
from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncConnection

from rigline.errors import RiglineError
from rigline.tables.names import factor_name
from rigline_services.platform.audit import audit_projects
from rigline_services.platform.database import rows_among
from rigline_services.read_models.projects import present_settings
from rigline_services.read_models.run_sheets import Rigs, SavedLine, SheetLine, load_lines, visible_places
from rigline_services.read_models.sheet_days import SheetDay
from rigline_services.schema.storage.derived import subjects
from rigline_services.sight import EVERYTHING, HIDDEN, Sight, current_sight, only_project, seeing
from rigline_services.storage.projects.levels import note_levels
from rigline_services.storage.projects.names import refuse_lookalikes
from rigline_services.storage.projects.telling_names import note_names
from rigline_services.storage.run_sheets.merging import places_by_box


async def whole_sheet(
    connection: AsyncConnection, before: SheetDay, edited: Sequence[SavedLine], rigs: Rigs
) -> list[SavedLine]:
    """Return the lines to store, given the part of the sheet that the caller saw and what they made of it."""
    sight = current_sight()
    with seeing(sight.readable):
        places = await visible_places(connection, before.date)
        owners = await _projects_by_animal(connection, [each.line for each in (*before.saved, *edited)])
    with seeing(EVERYTHING):
        stored = await load_lines(connection, before.date, rigs)

    def owner(line: SheetLine) -> str | None:
        return line.project or only_project(owners.get(line.subject) or sight.projects or ())

    def beyond_role(lines: Sequence[SavedLine]) -> list[SavedLine]:
        return [each for each in lines if not sight.sees(owner(each.line))]

    for each in beyond_role(edited):
        if owner(each.line) is None and each not in before.saved:
            raise RiglineError(f"Say which project the line of {each.line.subject} is for.")
    if beyond_role(edited) != beyond_role(before.saved):
        raise HTTPException(403, "That would change the lines of a project in which you are no technician.")
    stated_before = {each.line.project for each in stored}
    await refuse_lookalikes(connection, {each.line.project for each in edited} - stated_before)
    # An animal can have two lines that differ only in a hidden level, so each is taken once, in order.
    real = defaultdict[object, list[SheetLine]](list)
    for at in places:
        real[_identity(stored[at].line)].append(stored[at].line)
    blind = {name: row.blind for name, row in (await present_settings(connection)).items()}
    lines = []
    for each in edited:
        project, subject = owner(each.line), sight.with_real_names(each.line.subject)
        alike = real[_identity(each.line.model_copy(update={"subject": subject}))]
        was = alike.pop(0) if len(alike) > 1 else next(iter(alike), None)
        factors = _real_factors(each.line, was, project, sight)
        # A line with a blinded level must go on being masked, whichever animals come to share its name.
        is_bound = sight.projects is not None or any(
            factor_name(n) in blind.get(project or "", ()) for n in factors
        )
        stated = {
            "subject": subject,
            "factors": factors,
            "project": project if is_bound else each.line.project,
        }
        retyped_from = sight.with_real_names(each.retyped_from)
        lines.append(replace(each, line=each.line.model_copy(update=stated), retyped_from=retyped_from))
    audit_projects(*(owner(each.line) for each in (*before.saved, *edited)))
    await note_levels(connection, ((each.line.project or "", each.line.factors) for each in lines))
    await note_names(connection, ((each.line.project, each.line.subject) for each in lines))
    return _among_others(lines, stored, set(places))


async def _projects_by_animal(
    connection: AsyncConnection, lines: Sequence[SheetLine]
) -> Mapping[str, list[str]]:
    query, found = select(*subjects.c["name", "project"]), defaultdict(list)
    for name, project in await rows_among(
        connection, query, subjects.c.name, {line.subject for line in lines}
    ):
        found[name].append(project)
    return found


def _identity(line: SheetLine) -> tuple[object, ...]:
    return line.project, line.gateway, line.rig, line.subject, line.protocol, line.phase


def _real_factors(
    line: SheetLine, was: SheetLine | None, project: str | None, sight: Sight
) -> dict[str, str]:
    """A level that is sent back as it was shown stays as it is stored."""
    shown = sight.mask_of(project).factors(was.factors) if was else {}
    kept = {
        name: was.factors[name] for name in shown if was and line.factors.get(name) in (shown[name], HIDDEN)
    }
    typed = sight.uncoded(project, {name: level for name, level in line.factors.items() if name not in kept})
    if HIDDEN in typed.values():
        raise RiglineError(
            f"A blinded level of {line.subject} is not known here. Give its project and its code."
        )
    return {name: (typed | kept)[name] for name in line.factors}


def _among_others(own: list[SavedLine], stored: Sequence[SavedLine], seen: set[int]) -> list[SavedLine]:
    """Put a caller's lines where their earlier ones stood in each box's queue. Further ones go at its end."""
    if len(seen) == len(stored):
        return own
    both = [*stored, *own]
    placed = {at: at for at in range(len(stored)) if at not in seen}
    for places in places_by_box([each.line for each in both]).values():
        slots, new = [at for at in places if at in seen], [at for at in places if at >= len(stored)]
        placed |= dict(zip([*slots, *new[len(slots) :]], new, strict=False))
    return [both[placed[slot]] for slot in sorted(placed)]
