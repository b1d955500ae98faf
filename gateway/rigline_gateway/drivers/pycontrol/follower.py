"""Follows one setup's data files, a session to a file, in the order in which they began."""

import asyncio
import logging
import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec
from pydantic import Field

from rigline.errors import InputError
from rigline.events.wire import Assignment
from rigline.fingerprint import fingerprint
from rigline.readers import Header
from rigline_gateway.clock import local_time
from rigline_gateway.drivers.contract import Driver
from rigline_gateway.drivers.pycontrol.tail import NewLines, ReadPosition, read_header, read_new_lines
from rigline_gateway.folders import is_ignored
from rigline_gateway.rig import Rig, RigSettings, events_from
from rigline_gateway.threads import in_own_thread

_POLL_INTERVAL = 0.05
_SEARCH_INTERVAL = 0.5

log = logging.getLogger(__name__)


class PyControlSettings(RigSettings):
    """A pyControl setup's entry in rigline.toml. `folder` is where its data files are written."""

    folder: Path
    setup: str | None = None
    """The setup's name in pyControl, where several setups write to the folder."""
    quiet: float = Field(900.0, gt=0)
    """Seconds without a line after which a session that wrote no end is over."""


class _Progress(msgspec.Struct, frozen=True):
    since: float
    """Seconds since 1970. Files last written before this are old, and are left to the inbox."""
    place: ReadPosition | None = None
    setup: str | None = None
    start: float = 0.0


class _NextFile(NamedTuple):
    start: float
    name: str
    setup: str | None


class PyControlRig(Driver[PyControlSettings]):
    """Records a pyControl setup live, by reading its data file as lines are added."""

    settings_model = PyControlSettings
    resumes = True

    def __init__(self, settings: PyControlSettings, rig: Rig) -> None:
        super().__init__(settings, rig)
        self._folder = settings.folder.expanduser()
        self._spool, self._clock = rig.site.spool, rig.site.clock
        self._progress = _Progress(self._clock.wall() - settings.quiet)
        self._ignored_or_read: set[str] = set()

    async def run(self) -> None:
        await self._spool.synced()
        self._save(await self._spool.recall(self._key(), _Progress) or self._progress)
        if self._progress.place and not self.rig.recording:
            self.rig.anchor(0, self._progress.start)
        last_growth, searched = self._clock.steady(), float("-inf")
        while True:
            waiting = None
            if self._clock.steady() - searched >= _SEARCH_INTERVAL:
                waiting, searched = await self._next_file(), self._clock.steady()
                self.rig.connected()
            if await self._read_more():
                last_growth = self._clock.steady()
                continue
            # A setup runs one session at a time, so its next file shows that the last is over.
            same_setup = waiting and waiting.setup and waiting.setup == self._progress.setup
            replaced = waiting and same_setup and waiting.start >= self._progress.start
            silent = self._clock.steady() - last_growth > self.settings.quiet
            if replaced or (silent and (waiting or self.settings.ends_on_silence("quiet"))):
                self._close_unended()
            if waiting and not self.rig.in_session:
                self._begin(waiting)
                last_growth, searched = self._clock.steady(), float("-inf")
                continue
            await asyncio.sleep(_POLL_INTERVAL if self.rig.recording else _SEARCH_INTERVAL)

    async def _next_file(self) -> _NextFile | None:
        names = await in_own_thread(self._new_names)
        followed = await self._spool.notes([self._key(name) for name in names], bool) if names else {}
        self._ignored_or_read.update(name for name in names if self._key(name) in followed)
        if not (names := [name for name in names if name not in self._ignored_or_read]):
            return None
        return min(
            await in_own_thread(lambda: list(filter(None, map(self._as_next_file, names)))), default=None
        )

    def _new_names(self) -> list[str]:
        """The files in the folder and in its subfolders, of which pyControl makes one for each experiment."""
        names = []
        for entry in _entries(self._folder):
            if not entry.is_dir():
                names.append(entry.name)
                continue
            with suppress(OSError):
                names += [f"{entry.name}/{inner.name}" for inner in _entries(entry.path)]
        return [
            name
            for name in names
            if name.lower().endswith((".tsv", ".txt")) and name not in self._ignored_or_read
        ]

    def _as_next_file(self, name: str) -> _NextFile | None:
        try:
            status = (self._folder / name).stat()
            header = read_header(self._folder / name) if status.st_mtime >= self._progress.since else None
        except OSError:
            return None
        if header and self.settings.setup in (None, header.rig):
            return _NextFile(header.start.timestamp() if header.start else status.st_mtime, name, header.rig)
        if (header and header.rig) or (
            status.st_size and status.st_mtime < self._clock.wall() - self.settings.quiet
        ):
            self._ignored_or_read.add(name)
        return None

    def _begin(self, file: _NextFile) -> None:
        self.rig.close("finished")
        self._ignored_or_read.add(file.name)
        self._spool.note(self._key(file.name), True)
        self._save(_Progress(self._progress.since, ReadPosition(file.name), file.setup, file.start))

    async def _read_more(self) -> bool:
        if (place := self._progress.place) is None:
            return False
        if self._spool.failure:
            await self._spool.synced()
        try:
            new = await in_own_thread(read_new_lines, self._folder / place.name, place)
        except (InputError, FileNotFoundError) as error:
            if not await in_own_thread(self._folder.is_dir):
                raise
            log.warning("%s is no longer followed: %s", place.name, error)
            self.rig.cut_off(str(error))
            self._save(_Progress(self._progress.since))
            return False
        if new:
            self._feed(new, first=place.header_end is None and bool(new.events))
        return new is not None

    def _feed(self, new: NewLines, *, first: bool) -> None:
        if first:
            self._open(new.header)
        if new.damage and self.rig.recording:
            time = self.rig.recording.state.origin + self.rig.recording.state.until
            self.rig.gap(time, time, new.damage)
        self.rig.feed(events_from(new.events, new.until, new.values))
        if new.ending:
            self.rig.close(new.ending)
        self._save(msgspec.structs.replace(self._progress, place=None if new.ending else new.place))

    def _open(self, header: Header) -> None:
        claims = Assignment(rig=self.settings.name, subject=header.subject, protocol=header.program)
        self.rig.open(start=local_time(self._progress.start), claims=claims)

    def _close_unended(self) -> None:
        """Close a session that wrote no end. If its file grows after all, those events go unassigned."""
        if (place := self._progress.place) is None or not self.rig.in_session:
            return
        if place.failed:
            self.rig.close("aborted")
        elif place.name.lower().endswith(".txt"):
            self.rig.close("finished")
        else:
            self.rig.cut_off(f"{place.name} stops without an end")

    def _save(self, progress: _Progress) -> None:
        self._progress = progress
        self._spool.note(self._key(), progress)

    def _key(self, name: str = "") -> str:
        """A file's name holds its animal and start, so one that was moved or copied keeps its key."""
        return f"pycontrol/{fingerprint(self.settings.name, name.rpartition('/')[2])}"


def _entries(folder: Path | str) -> list[os.DirEntry[str]]:
    with os.scandir(folder) as entries:
        return [entry for entry in entries if entry.name.isprintable() and not is_ignored(entry.name)]
