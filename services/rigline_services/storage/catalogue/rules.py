"""The profiles, corrected programs and time zone with which streams are read now."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property

from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncConnection

from rigline.errors import RiglineError
from rigline.events.header import Header
from rigline.fingerprint import fingerprint
from rigline.profiles import Profile, match_profile
from rigline.readers import READERS
from rigline.sessions.incremental import VERSION
from rigline.sessions.placements import NOT_PLACED, Placement
from rigline.version import __version__
from rigline_services.read_models.events import ProfileVersion
from rigline_services.schema.storage.people import corrections, profiles, stated_programs
from rigline_services.sight import sees_everything
from rigline_services.storage.catalogue.statements import IN_FORCE


@dataclass(frozen=True)
class Rules:
    """All that decides how a stream is read, as plain values that can go to a worker."""

    profiles: Sequence[ProfileVersion]
    zone: str
    """The facility's time zone, in which a file's clock is unless its profile says otherwise."""
    broken: Sequence[str] = ()
    """The problems of profiles that could not be loaded, as one of them may be the one that is missed."""
    programs: Mapping[str, str] = field(default_factory=dict)
    """Programs that a person has corrected, by a recording's key or lineage."""
    confined: frozenset[int] = frozenset()
    """The versions whose author has no say in other projects, and so must take none of their recordings."""
    placements: Mapping[str, Placement] = field(default_factory=dict)
    """By a recording's key."""

    @cached_property
    def version(self) -> str:
        """A fingerprint that changes whenever every stream has to be read again."""
        return fingerprint([version.id for version in self.profiles], self.broken, self.zone, _code())

    def match(
        self, header: Header, paradigm: str | None = None, placement: Placement = NOT_PLACED
    ) -> ProfileVersion | None:
        """Return the profile for a recording, of those for `paradigm` if one is given.

        One that arrived for a project is read by that project's profiles, or else by those that name none.
        """
        if placement.disputed:
            raise RiglineError(
                f"The project that sent this file has no profile for the program {header.program!r}, and the "
                "session may be another project's. Save a profile for it, or have staff move the session."
            )
        fitting = [v for v in self.profiles if paradigm in (None, v.profile.paradigm)]
        if project := placement.arrived_for:
            shared = [v for v in fitting if names_no_project(v.profile) and v.id not in self.confined]
            return _narrowest([v for v in fitting if v.profile.project == project], header) or _narrowest(
                shared, header
            )
        if not self.confined:
            return _narrowest(fitting, header)
        fitting = [v for v in fitting if v.id not in self.confined or _may_take(v, placement.read_for)]
        rivals = [v for v in fitting if v.profile.program and v.profile.matches(header)]
        is_disputed = len({v.profile.project for v in rivals}) > 1 and any(
            v.id in self.confined for v in rivals
        )
        if is_disputed and not placement.read_for:
            raise RiglineError(
                f"Several projects have a profile for the program {header.program!r}, and nothing says whose "
                "this is. Upload it for its project, or give the project its rig or its folder."
            )
        return _narrowest(
            [v for v in fitting if not is_disputed or v.profile.project == placement.read_for], header
        )


def names_no_project(profile: Profile) -> bool:
    """Whether a profile is for the whole facility, so that it may read any project's recordings."""
    return "project" not in profile.model_fields_set


def _may_take(confined: ProfileVersion, read_for: str | None) -> bool:
    """Of recordings in no project yet, it can take only those of a program that it spells out."""
    if read_for:
        return confined.profile.project == read_for
    programs = confined.profile.program
    return bool(programs) and not any(mark in name for name in programs for mark in "*?")


def _narrowest(versions: Sequence[ProfileVersion], header: Header) -> ProfileVersion | None:
    matched = match_profile([version.profile for version in versions], header)
    return next((v for v in versions if matched and v.profile.name == matched.name), None)


@sees_everything
async def load_rules(connection: AsyncConnection, zone: str) -> Rules:
    """Return the present rules. A broken edit leaves the profile's last good version in use."""
    in_use: dict[str, ProfileVersion] = {}
    broken: dict[str, str] = {}
    saved = select(*profiles.c["id", "name", "text", "problem"]).order_by(profiles.c.id)
    for profile_id, name, text, problem in await connection.execute(saved):
        broken.pop(name, None)
        if problem:
            broken[name] = f"The profile {name} is broken: {problem}"
        elif text is None:
            in_use.pop(name, None)
        else:
            in_use[name] = ProfileVersion(profile_id, name, text)
    stated = select(*stated_programs.c["recording_key", "lineage", "program"]).join(corrections)
    in_force = stated.where(IN_FORCE).order_by(corrections.c.id)
    programs = {
        name: program
        for key, lineage, program in await connection.execute(in_force)
        for name in (key, lineage)
        if name
    }
    limited = set(await connection.scalars(select(profiles.c.id).where(profiles.c.confined)))
    confined = frozenset(version.id for version in in_use.values() if version.id in limited)
    return Rules(list(in_use.values()), zone, list(broken.values()), programs, confined)


@cache
def _code() -> str:
    readers = {name: READERS.get(name).version for name in READERS.working()}
    return fingerprint(__version__, VERSION, readers)
