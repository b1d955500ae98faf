"""What a change of the facts does to sessions, animals and questions, for people to read."""

from collections import Counter
from dataclasses import dataclass, field, replace

from rigline.sessions.results import Question
from rigline.text.wording import counted, some_of
from rigline_services.sight import WITHHELD, Sight, current_sight

MOST_LISTED = 200


@dataclass(frozen=True)
class SessionState:
    """Whose a session is, and whether it counts. `session` is its day number."""

    subject: str | None
    session: int | None
    status: str
    project: str
    paradigm: str
    start: str | None

    def __str__(self) -> str:
        number = "no number" if self.session is None else f"session {self.session}"
        return f"{self.subject or 'no animal'}, {number}, {self.status}"


@dataclass(frozen=True)
class SessionChange:
    """A session that comes, goes or changes. With equal states, its events, profile or factors change."""

    session_id: int
    source: str
    before: SessionState | None
    after: SessionState | None

    def seen_with(self, sight: Sight) -> "SessionChange | None":
        """Return as much of it as a reader may see, or None if it is all in other projects."""

        def seen(state: SessionState | None) -> SessionState | None:
            if not state or not sight.sees(state.project):
                return None
            return replace(state, subject=state.subject and sight.mask_of(state.project).name(state.subject))

        before, after = seen(self.before), seen(self.after)
        is_blind = any(each and sight.blinding_of(each.project) for each in (self.before, self.after))
        source = WITHHELD if is_blind else self.source
        return SessionChange(self.session_id, source, before, after) if before or after else None

    def __str__(self) -> str:
        if self.before is None:
            return f"{self.source} gives a new session: {self.after}."
        if self.after is None:
            return f"{self.source} ({self.before}) is now part of another session."
        if str(self.before) != str(self.after):
            return f"{self.source} was {self.before}, and is now {self.after}."
        return f"{self.source} ({self.after}) changed its {_differences(self.before, self.after)}."


@dataclass(frozen=True)
class AnimalState:
    """An animal's name, stated factors and cohorts. `excluded` is the reason, if it is."""

    name: str
    project: str
    factors: dict[str, str]
    cohorts: list[str]
    excluded: str | None


@dataclass(frozen=True)
class AnimalChange:
    """An animal that comes, goes or changes."""

    subject_id: int
    before: AnimalState | None
    after: AnimalState | None

    def seen_with(self, sight: Sight) -> "AnimalChange | None":
        """Return it with any blinded levels as codes, or None if the animal is in another project."""

        def seen(state: AnimalState | None) -> AnimalState | None:
            if not state or not sight.sees(state.project):
                return None
            mask = sight.mask_of(state.project)
            factors = {name: str(level) for name, level in mask.factors(state.factors).items()}
            cohorts, excluded = (
                sorted(map(mask.name, state.cohorts)),
                state.excluded and mask.text(state.excluded),
            )
            return AnimalState(mask.name(state.name), state.project, factors, cohorts, excluded)

        before, after = seen(self.before), seen(self.after)
        return AnimalChange(self.subject_id, before, after) if before or after else None

    def __str__(self) -> str:
        if self.before and self.after:
            return f"The animal {self.after.name} changed its {_differences(self.before, self.after)}."
        if self.before:
            return f"{self.before.name} is no longer an animal of its own."
        return f"{self.after and self.after.name} is a new animal."


@dataclass(frozen=True)
class Preview:
    """What a change does. `summary` and the counts cover all of it, and each list holds the first 200."""

    summary: list[str]
    sessions_changed: int
    animals_changed: int
    sessions: list[SessionChange]
    animals: list[AnimalChange]
    questions_opened: list[str]
    questions_closed: list[str]


@dataclass
class Effects:
    """Everything that one derivation changed. It is false if that is nothing."""

    sessions: list[SessionChange] = field(default_factory=list)
    animals: list[AnimalChange] = field(default_factory=list)
    questions_opened: list[Question] = field(default_factory=list)
    questions_closed: list[Question] = field(default_factory=list)

    def __bool__(self) -> bool:
        return any(vars(self).values())

    def preview(self, *remarks: str) -> Preview:
        """Return these effects as the caller may see them, with `remarks` at the head of the summary."""
        sight = current_sight()
        seen = Effects(
            list(filter(None, (each.seen_with(sight) for each in self.sessions))),
            list(filter(None, (each.seen_with(sight) for each in self.animals))),
        )
        opened, closed = (
            [sight.mask_of(each.owner).text(each.text) for each in questions if sight.sees(each.owner)]
            for questions in (self.questions_opened, self.questions_closed)
        )
        sentences = [*remarks, *seen._about_sessions(), *seen._about_animals()]
        for verb, texts in (("Raises", opened), ("Settles", closed)):
            sentences += [f"{verb} {counted(len(texts), 'question')}."] if texts else []
        return Preview(
            sentences or ["Changes nothing."],
            len(seen.sessions),
            len(seen.animals),
            seen.sessions[:MOST_LISTED],
            seen.animals[:MOST_LISTED],
            opened[:MOST_LISTED],
            closed[:MOST_LISTED],
        )

    def _about_sessions(self) -> list[str]:
        kinds = Counter(kind for change in self.sessions for kind in _kinds_of(change.before, change.after))
        return [kind.replace("{}", counted(count, "session"), 1) for kind, count in kinds.most_common()]

    def _about_animals(self) -> list[str]:
        names: dict[str, list[str]] = {}
        for change in self.animals:
            before, after = change.before, change.after
            if before and after:
                names.setdefault(f"Changes the {_differences(before, after)} of", []).append(after.name)
                for cohort in sorted(set(before.cohorts) - set(after.cohorts)):
                    names.setdefault(f"Takes out of the cohort {cohort}", []).append(after.name)
            elif state := before or after:
                names.setdefault("Removes" if before else "Adds", []).append(state.name)
        return [f"{verb} {counted(len(own), 'animal')}: {some_of(own)}." for verb, own in names.items()]


def _kinds_of(before: SessionState | None, after: SessionState | None) -> list[str]:
    """Return a sentence for each way in which a session changes, with `{}` for how many do."""
    if before is None or after is None:
        return ["Adds {}." if after else "Makes {} part of another."]
    kinds = {
        f"Takes {{}} from {before.status} to {after.status}.": before.status != after.status,
        f"Moves {{}} from the project {before.project} to {after.project}.": before.project != after.project,
        f"Scores {{}} as {after.paradigm}, not {before.paradigm}.": before.paradigm != after.paradigm,
        "Changes the animal of {}.": before.subject != after.subject,
        "Changes the day number of {}.": before.session != after.session,
    }
    return [sentence for sentence, holds in kinds.items() if holds] or ["Measures {} again."]


def _differences(before: SessionState | AnimalState, after: SessionState | AnimalState) -> str:
    names = (name for name, value in vars(before).items() if value != getattr(after, name))
    return " and ".join(names).replace("excluded", "exclusion") or "events, profile or factors"
