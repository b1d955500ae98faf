"""The sessions in files on this computer, for `rigline events`, `analyze` and `read_sessions`."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import lru_cache, partial
from pathlib import Path

from rigline.errors import RiglineError
from rigline.events import Events
from rigline.profiles import Profile
from rigline.profiles.claims import Claims
from rigline.readers import FileRecording, read_bytes
from rigline.sessions.derive import derive
from rigline.sessions.facts import Fact, FileVersion, Recording, recording_key
from rigline.sessions.parts import join_parts
from rigline.sessions.results import Account, Session
from rigline.sessions.statements import Amend, Change, Statement
from rigline.sessions.summaries import summarize, summarize_unread
from rigline.tables.calendar import Days
from rigline.text.files import file_bytes

UNNAMED = "unnamed ("
"""How the name of an animal begins when its one session names none."""
_FILES_KEPT = 8


@dataclass(frozen=True, slots=True)
class FoundRecording:
    """A recording's summary, and what is needed to read its events again."""

    summary: Recording
    path: Path
    profile: Profile
    number: int
    """Its place among all that were read, from 0."""
    error: RiglineError | None = None


class LocalFiles:
    """Collects the summaries of recordings as they are read, so that no events have to stay in memory."""

    def __init__(self) -> None:
        self.found: dict[str, FoundRecording] = {}
        self._profiles: dict[int, Profile] = {}
        """Those in use, by identity. A lab's own table and a feeder's days are read again with them."""
        self._read = lru_cache(_FILES_KEPT)(partial(_parse, self._profiles))

    def add(
        self,
        recording: FileRecording,
        profile: Profile,
        path: Path,
        source: str,
        position: int,
        paradigm: str | None = None,
    ) -> tuple[FoundRecording, Events] | None:
        """Enter a recording and give its named events, unless it cannot be read or its file repeats it.

        `paradigm` is the one that it will be scored as, whatever its profile's is.
        """
        key = recording_key("", source, recording.id)
        if key in self.found:
            return None
        self._profiles[id(profile)] = profile
        try:
            raw = recording.decode(profile)
            named = profile.name_events(raw, profile.claims(recording.header, source))
            summary = summarize(
                recording, profile, raw, source=source, position=position, named=named, paradigm=paradigm
            )
        except RiglineError as error:
            summary = summarize_unread(
                recording, profile, str(error), source=source, position=position, paradigm=paradigm
            )
            self.found[key] = FoundRecording(summary, path, profile, len(self.found), error)
            return None
        self.found[key] = FoundRecording(summary, path, profile, len(self.found))
        return self.found[key], named

    def account(self, days: Days = "squad", statements: Iterable[Statement] = ()) -> Account:
        """Who ran when, with the sessions in the order in which they were read.

        With nobody to assign it, a session that names no animal is an animal of its own.
        """
        facts: list[Fact] = [*(each.summary for each in self.found.values()), *self._versions(), *statements]
        now = datetime.now(UTC)
        account = derive(facts, now=now, holds_all=self._holds_all, days=days)
        unnamed = [
            each
            for each in account.sessions.values()
            if not (each.subject or self.lead(each).summary.subject)
        ]
        if unnamed:
            account = derive([*facts, _own_names(unnamed)], now=now, holds_all=self._holds_all, days=days)
        in_order = sorted(account.sessions.values(), key=lambda session: self.lead(session).number)
        return replace(account, sessions={session.key: session for session in in_order})

    def lead(self, session: Session) -> FoundRecording:
        """The recording that counts for a session, or for its first part."""
        return self.found[session.parts[0]]

    def changes_events(self, session: Session) -> bool:
        """Whether a session's events may differ from those that `add` gave for its lead."""
        lead = self.lead(session)
        recorded = lead.summary.subject, lead.summary.phase, lead.summary.factors
        amended = recorded != (session.subject, session.phase, session.factors)
        return len(session.parts) > 1 or bool(
            lead.profile.counterbalance and lead.summary.corrected and amended
        )

    def events(self, session: Session) -> Events:
        """Read a session's events again, with its parts joined, and named for the animal whose it is."""
        parts = []
        for found in (self.found[key] for key in session.parts):
            own = found.summary
            subject = session.subject if own.corrected and own.corrected.subject else own.subject
            claims = Claims(subject=subject, phase=session.phase, factors=own.factors | session.factors)
            parts.append(found.profile.name_events(self._recording(own.key).decode(found.profile), claims))
        return join_parts(parts)

    def _versions(self) -> Iterator[FileVersion]:
        """A file's age matters only where nothing marks its end."""
        files = {
            each.summary.source: each.path
            for each in self.found.values()
            if each.summary.ending == "unmarked"
        }
        for source, path in files.items():
            saved = datetime.fromtimestamp(path.stat().st_mtime, UTC)
            yield FileVersion(path=source, order=0, recordings=(), changed_at=saved)

    def _recording(self, key: str) -> FileRecording:
        found = self.found[key]
        recordings: Sequence[FileRecording] = self._read(found.path, found.summary.source)
        at = found.summary.position or 0
        if at >= len(recordings) or recordings[at].id != found.summary.id:
            raise RiglineError(f"{found.summary.source} changed while it was being read. Try again.")
        return recordings[at]

    def _holds_all(self, later: str, earlier: str) -> bool:
        return self._recording(later).extends(self._recording(earlier))


def _parse(profiles: dict[int, Profile], path: Path, source: str) -> list[FileRecording]:
    return read_bytes(file_bytes(path), source, list(profiles.values()))[1]


def _own_names(sessions: Sequence[Session]) -> Amend:
    """A box is no name for an animal: it runs several, and every room has a Box 1."""
    hints = [
        ", ".join(
            filter(
                None, (each.rig and f"box {each.rig}", f"{each.start:%Y-%m-%d %H:%M}" if each.start else None)
            )
        )
        for each in sessions
    ]
    uses, names = Counter(hints), Counter[str]()
    changes = {}
    for session, hint in zip(sessions, hints, strict=True):
        name = (
            hint if hint and uses[hint] == 1 else f"{hint} {session.parts[0].partition('/')[2][:8]}".strip()
        )
        names[name] += 1
        name += f" {names[name]}" * (names[name] > 1)
        changes[session.parts[0]] = Change(subject=f"{UNNAMED}{name})", settled=("near_name",))
    return Amend(changes=changes)
