"""The profiles of one analysis: which session gets which, and with what settings."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from rigline.analysis.files import PathLike
from rigline.errors import RiglineError
from rigline.events.header import Header
from rigline.paradigms import FALLBACK, Paradigm
from rigline.profiles import Profile, load_profile, match_profile, task_settings
from rigline.profiles.profile import CHOOSING_KEYS
from rigline.study import SettingsT
from rigline.text.wording import some_of

ProfileLike = Profile | PathLike | Sequence[Profile | PathLike] | None


class ProfileSet:
    """Profiles given one by one must each match a session. Of those in a folder, any may."""

    def __init__(self, given: ProfileLike, paradigm: str = FALLBACK) -> None:
        self._named: list[Profile] = []
        self.all: list[Profile] = []
        items = [given] if isinstance(given, Profile | str | os.PathLike) else given or ()
        for item in items:
            if not isinstance(item, Profile) and Path(item).is_dir():
                files = sorted(Path(item).glob("[!.]*.toml"))
                if not files:
                    raise RiglineError(f"There is no profile (a .toml file) in {item}.")
                loaded = [load_profile(file) for file in files]
            else:
                loaded = [item if isinstance(item, Profile) else load_profile(Path(item))]
                self._named += loaded
            self.all += [profile for profile in loaded if profile not in self.all]
        self.paradigm = paradigm
        self._blank = Profile()
        self._matched: set[int] = set()
        self._seen: dict[str, None] = {}

    def match(self, header: Header) -> Profile | None:
        if not self.all:
            return self._blank
        profile = match_profile(self.all, header)
        if profile is not None:
            self._matched.add(self.all.index(profile))
        if len(self._seen) < 50:
            day = header.start.date().isoformat() if header.start else "none"
            self._seen[f"program {header.program or 'none'!r} (rig {header.rig or 'none'}, date {day})"] = (
                None
            )
        return profile

    def event_names(self) -> set[str]:
        """The names that any of the profiles can give."""
        return {name for profile in self.all for name in profile.event_names}

    def corrected_labels(self) -> set[str]:
        """The recordings that the `[corrections]` of the profiles in use name."""
        return {label for place in self._matched for label in self.all[place].corrections}

    def is_for_another_task(self, profile: Profile) -> bool:
        """A profile of another paradigm still names events, unless some are for this one or it is unasked."""
        if self.paradigm == FALLBACK or profile.paradigm in (None, self.paradigm):
            return False
        return profile not in self._named or any(each.paradigm == self.paradigm for each in self.all)

    def check_matches(self) -> None:
        """Call when every session has been seen."""
        unused = [each for each in self._named if self.all.index(each) not in self._matched]
        unused = unused or ([] if self._matched else self.all)
        if self._seen and unused:
            raise RiglineError(
                f"No session matches the profile {some_of(map(_scope, unused), separator='; ')}. "
                f"The sessions have {some_of(self._seen, 4, '; ')}. Correct the profile or leave it out."
            )

    def for_tables(self) -> list[Profile]:
        """A table has no header to match, so it takes its settings from every profile of its paradigm."""
        own = [profile for profile in self.all if profile.paradigm == self.paradigm]
        return own or self._named or [self._blank]


def settings_of(paradigm: Paradigm[SettingsT], profile: Profile, overrides: Mapping[str, Any]) -> SettingsT:
    """The profile's `[task]`, if it is for this paradigm, with the caller's settings on top."""
    task = profile.task if profile.paradigm in (None, paradigm.name) else {}
    name = " with ".join(
        filter(None, (profile.name if task else "", "the given settings" if overrides else ""))
    )
    changed = {"task": {**task, **overrides}, "name": name or profile.name, "paradigm": paradigm.name}
    return task_settings(paradigm.settings, profile.model_copy(update=changed))


def one_of(settings: Iterable[SettingsT]) -> SettingsT:
    """The settings that all profiles share. It is an error if they differ."""
    first, *others = settings
    if any(other != first for other in others):
        raise RiglineError(
            "The profiles differ in their [task], so a table's settings are unclear. Give one."
        )
    return first


def _scope(profile: Profile) -> str:
    limits = profile.model_dump(mode="json", include=CHOOSING_KEYS, exclude_defaults=True)
    return f"{profile.name} ({', '.join(f'{key} = {value!r}' for key, value in limits.items())})"
