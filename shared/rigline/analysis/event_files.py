"""The sessions in an analysis's event files, and what a reader of the report should know about them."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from rigline.analysis.profile_set import ProfileSet
from rigline.errors import InputError, RiglineError
from rigline.events import Events
from rigline.events.statuses import COMPLETE
from rigline.profiles.tasks import HOW_TO_JOIN
from rigline.readers.contract import FileRecording
from rigline.sessions.clashes import FILTERED
from rigline.sessions.local import UNNAMED, FoundRecording, LocalFiles
from rigline.sessions.printing import question_texts
from rigline.sessions.results import Account, Question, Session
from rigline.sessions.statements import Statement
from rigline.study import Exclusion
from rigline.tables.calendar import Days
from rigline.text.wording import counted, some_of

OPEN_QUESTION = "Open question:"
_MOST_QUESTIONS = 12


class OpenQuestionsError(RiglineError):
    """The data speak against a default that decides a session's animal, day or counting."""

    def __init__(self, questions: Sequence[Question]) -> None:
        super().__init__()
        self.questions = questions

    def __str__(self) -> str:
        listing = "\n".join(question_texts(self.questions))
        way_on = "--accept-defaults, or `accept_defaults = true` in a study file, goes on without one."
        return f"The results depend on an answer.\n{listing}\n{way_on}"


class EventFiles:
    """Matches each recording to its profile as files are read, and then derives the sessions."""

    def __init__(self, profiles: ProfileSet, paradigm: str | None = None) -> None:
        self.local = LocalFiles()
        self.account = Account()
        self.problems: list[InputError] = []
        self.exclusions: list[Exclusion] = []
        self._profiles, self._paradigm = profiles, paradigm
        self._repeats: list[str] = []

    def add(
        self, path: Path, source: str, recordings: Sequence[FileRecording]
    ) -> Iterator[tuple[FoundRecording, Events]]:
        """Enter a file's recordings, and give the named events of those that can be read."""
        errors, seen = [], set()
        for position, recording in enumerate(recordings):
            header = recording.header
            if recording.id in seen:
                self._repeats.append(f"{source} (as in {source})")
                continue
            seen.add(recording.id)
            try:
                profile = self._profiles.match(header)
            except RiglineError as error:
                errors.append(error)
                continue
            if profile is None or self._profiles.is_for_another_task(profile):
                why = f"its profile is for {profile.paradigm}" if profile else "no profile matches it"
                self.exclusions.append(
                    Exclusion(header.subject, f"{why} (program {header.program}, {source})")
                )
            elif added := self.local.add(recording, profile, path, source, position, self._paradigm):
                yield added
        self.problems += _problems(source, errors)

    def close(self, days: Days, statements: Iterable[Statement] = ()) -> list[Session]:
        """Compare the recordings, and give the sessions in the order in which they were read."""
        self._profiles.check_matches()
        self._refuse_filtered_twins()
        self.account = self.local.account(days, statements)
        errors: dict[str, list[RiglineError]] = {}
        for session in self.account.sessions.values():
            # A part that cannot be read is no fault if the whole is there too.
            if error := self.local.lead(session).error:
                errors.setdefault(session.source, []).append(error)
        self.problems += [problem for source, own in errors.items() for problem in _problems(source, own)]
        return list(self.account.sessions.values())

    def _refuse_filtered_twins(self) -> None:
        """DeepLabCut saves a smoothed copy beside a track. A folder of both is refused at once."""
        sources = {found.summary.source for found in self.local.found.values()}
        for source in sorted(sources):
            if source.endswith(FILTERED) and (raw := source.removesuffix(FILTERED) + ".csv") in sources:
                raise RiglineError(
                    f"{source} is a filtered copy of {raw}, so the session would count twice. "
                    f"Give only one of each pair, as with *{FILTERED}."
                )

    @property
    def questions(self) -> list[Question]:
        return sorted(
            self.account.questions.values(), key=lambda each: (not each.urgent, each.text, each.key)
        )

    def stop_if_urgent(self) -> None:
        """Raise `OpenQuestionsError` if the data speak against a default that matters."""
        if any(question.urgent for question in self.questions):
            raise OpenQuestionsError(self.questions)

    def require_one_task(self) -> None:
        """Refuse sessions of several declared tasks, whose measures mean different things under one name."""
        profiles: dict[str, list[str]] = {}
        for session in self.account.sessions.values():
            if session.task and session.status == COMPLETE:
                profiles.setdefault(session.task, []).append(self.local.lead(session).profile.name)
        if len(profiles) > 1:
            tasks = (
                f"{task} ({counted(len(names), 'session')}, from {some_of(names)})"
                for task, names in sorted(profiles.items())
            )
            raise RiglineError(
                f"The profiles declare {len(profiles)} different tasks: {some_of(tasks, separator='; ')}. "
                f"Analyse one at a time, by giving only its profiles. {HOW_TO_JOIN}"
            )

    def notices(self) -> Iterator[str]:
        """Open questions, merged names, and recordings that were found twice, replaced or not read."""
        for question in (questions := self.questions)[:_MOST_QUESTIONS]:
            yield f"{OPEN_QUESTION} {question.text} {question.evidence} Meanwhile: {question.default}"
        if len(questions) > _MOST_QUESTIONS:
            yield f"{len(questions) - _MOST_QUESTIONS:,} more questions are open."
        animals = sorted(self.account.animals.values(), key=lambda animal: animal.name)
        if merges := [f"{other} as {animal.name}" for animal in animals for other in animal.spellings]:
            yield f"Other spellings of an animal's name were read as it: {some_of(merges, 50)}."
        repeats, superseded = list(self._repeats), []
        for session in self.account.sessions.values():
            lead = self.local.lead(session).summary
            for other in (
                self.local.found[key].summary for key in session.recordings if key not in session.parts
            ):
                if (other.data, other.events) == (lead.data, lead.events):
                    repeats.append(f"{other.source} (as in {lead.source})")
                else:
                    superseded.append(f"{other.source} (by {lead.source})")
        if repeats:
            yield f"{counted(len(repeats), 'session')} found again and counted once: {some_of(repeats, 4)}."
        if superseded:
            which = some_of(superseded, 4)
            yield f"{counted(len(superseded), 'recording')} superseded by a longer one: {which}."
        labels = {found.summary.label for found in self.local.found.values()}
        if unused := sorted(self._profiles.corrected_labels() - labels):
            yield f"No recording here has the name in [corrections]: {some_of(unused, 4, '; ')}."
        if self.exclusions:
            reasons = some_of((exclusion.reason for exclusion in self.exclusions), 4, "; ")
            yield f"{counted(len(self.exclusions), 'session')} not read: {reasons}."
        if unnamed := [animal.name for animal in animals if animal.name.startswith(UNNAMED)]:
            yield (
                f"{counted(len(unnamed), 'session')} with no subject, each taken as an animal of its own: "
                f"{some_of(unnamed, 4, '; ')}. A profile can take it from the box or the file's name."
            )


def _problems(source: str, errors: Sequence[RiglineError]) -> Iterator[InputError]:
    """One for each distinct cause, as a wrong profile fails on every session of a file alike."""
    places: dict[str, list[str | None]] = {}
    for error in errors:
        if isinstance(error, InputError) and error.source == source:
            places.setdefault(error.cause, []).append(error.place)
        else:
            places.setdefault(str(error), []).append(None)
    for cause, where in places.items():
        yield InputError(source, cause, where[0] if len(where) == 1 else counted(len(where), "session"))
