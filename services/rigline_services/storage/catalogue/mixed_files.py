"""Whose each session of a file is, when one project has sent a file that may hold another's sessions too.

A line on the run sheet comes first, then the rig, then the file's uploader or folder. Two labs can use one
number for a box and one name for a program, so where only those speak for another lab, the animal counts too.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncConnection

from rigline.sessions.names import name_key
from rigline.sessions.placements import Placement
from rigline_services.platform.failures import FAILURES
from rigline_services.schema.storage.derived import subjects
from rigline_services.storage.catalogue.interpret import ReadRecording
from rigline_services.storage.catalogue.rules import Rules
from rigline_services.storage.projects.arrivals import Origin


@dataclass
class SentFile:
    """A file that was uploaded for the project `sender`, or that came in its folder."""

    sender: str
    recordings: Sequence[ReadRecording]
    origins: Mapping[str, Origin]
    """Of the recordings that are new."""
    settled: Mapping[str, Placement]
    """Of those that an earlier version of the file held too."""
    rules: Rules

    async def placements(self, connection: AsyncConnection) -> dict[str, Placement]:
        """Return the placement of each new recording, by its key."""
        placed = {}
        animals: dict[str, set[str]] = {}
        for each in self.recordings:
            if (origin := self.origins.get(each.summary.key)) is None:
                continue
            if origin.line or not (rival := self._rival(each, origin)):
                placed[each.summary.key] = Placement(origin.line or self.sender)
                continue
            for project in {self.sender, rival} - animals.keys():
                names = await connection.scalars(select(subjects.c.name).where(subjects.c.project == project))
                animals[project] = set(map(name_key, names))
            is_senders = _animal(each) in animals[self.sender] or _animal(each) in self._senders_animals
            placed[each.summary.key] = self._between(
                origin, rival, is_senders, _animal(each) in animals[rival]
            )
        return placed

    def _between(self, origin: Origin, rival: str, is_senders: bool, is_rivals: bool) -> Placement:
        """Decide between the sender and its rival, given which of them has an animal of that name."""
        if origin.rig:
            # Nobody uploads a file that holds nothing of theirs, so its boxes only share the room's numbers.
            is_elsewhere = (is_senders and not is_rivals) or not self._senders_animals
            return Placement(self.sender if origin.uploader and is_elsewhere else rival)
        if is_senders:
            return Placement(self.sender)
        return Placement(rival) if is_rivals else Placement(disputed=True)

    def _rival(self, recording: ReadRecording, origin: Origin) -> str | None:
        """Return the other project whose rig it ran in, or whose profile alone is for its program."""
        if origin.rig:
            return origin.rig if origin.rig != self.sender else None
        if not self._has_own_profile or self._is_readable(recording):
            return None
        owner = self._profiles.get(recording.profile_id)
        return owner if owner != self.sender else None

    @cached_property
    def _profiles(self) -> dict[int | None, str]:
        """The project of each profile that is for certain programs."""
        return {each.id: each.profile.project for each in self.rules.profiles if each.profile.program}

    @cached_property
    def _own(self) -> list[ReadRecording]:
        """The recordings that are the sender's, unless a profile says otherwise."""

        def project_of(key: str) -> str | None:
            known = self.settled.get(key)
            return known.arrived_for if known else self.origins[key].project

        return [each for each in self.recordings if project_of(each.summary.key) == self.sender]

    @cached_property
    def _has_own_profile(self) -> bool:
        """If not, the sender has yet to write its profile, and another lab's says nothing."""
        return any(map(self._is_readable, self._own))

    @cached_property
    def _senders_animals(self) -> set[str]:
        return {_animal(each) for each in self._own if not self._has_own_profile or self._is_readable(each)}

    def _is_readable(self, recording: ReadRecording) -> bool:
        try:
            return self.rules.match(recording.header, None, Placement(self.sender)) is not None
        except FAILURES:  # Several of the sender's profiles are for it.
            return True


def _animal(recording: ReadRecording) -> str:
    return name_key(recording.as_recorded().subject or "")
