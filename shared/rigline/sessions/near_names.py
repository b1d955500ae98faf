"""Asking whether two names are one animal's."""

from collections.abc import Sequence
from itertools import combinations

from msgspec import field

from rigline.fingerprint import fingerprint
from rigline.sessions.animals import History
from rigline.sessions.asking import toml
from rigline.sessions.factors import level_key
from rigline.sessions.names import name_parts, same_name, shortened
from rigline.sessions.results import Animal, Answer, Question
from rigline.sessions.runs import Run
from rigline.sessions.scopes import Scope, Step
from rigline.sessions.statements import Amend, Change, Describe, KeepApart, Record, Rename, Statement
from rigline.text.wording import counted, some_of


class Stay(Record, frozen=True, kw_only=True):
    """An animal's time in a squad: the scope of that squad's calendar, and its own first and last dates."""

    squad: str
    first: str
    last: str


class Outline(Record, frozen=True, kw_only=True):
    """As much of an animal as is needed to compare it with another."""

    key: str
    project: str
    name: str
    shares_name: bool = False
    dates: dict[str, list[str]] = field(default_factory=dict)
    """The recordings of its sessions that count, by date, or by day number where they have no date."""
    recordings: tuple[str, ...] = ()
    """Of its first few sessions."""
    all_recordings: tuple[str, ...] = ()
    """Of all its sessions, whether they count or not. Empty if it has more than a few."""
    labels: tuple[str, ...] = ()
    """What a profile calls its sessions. Empty if it has over ten."""
    paradigms: tuple[str, ...] = ()
    stays: dict[str, Stay | None] = field(default_factory=dict)
    """By paradigm and task."""
    levels: dict[str, str] = field(default_factory=dict)
    apart_from: tuple[str, ...] = ()
    entered: bool = False
    """Whether a person has entered it, as in a list of animals."""
    confirmed: bool = False
    """Whether a profile says that the name is right as it is."""
    settled: tuple[str, ...] = ()
    """The recordings that a person has confirmed to be this animal's."""


_MOST_RECORDINGS = 50
_SHARED_SHARE = 0.7
_RARE = 5


def send_outline(
    history: History, animal: Animal, runs: Sequence[Run], stays: dict[str, Stay | None], scope: Scope
) -> None:
    """Pass on an animal, with its runs that count, to be compared with those of like names."""
    dates: dict[str, list[str]] = {}
    for run in runs:
        if run.date or run.recording.day is not None:
            dates.setdefault(str(run.date or f"day {run.recording.day}"), []).append(run.key)
    factors = animal.recorded_factors | animal.factors
    members = tuple(key for run in history.runs for key in run.members)
    outline = Outline(
        key=animal.key,
        project=animal.project,
        name=animal.name,
        shares_name=animal.shares_name,
        dates=dates,
        recordings=tuple(run.key for run in runs[:_MOST_RECORDINGS]),
        all_recordings=members if len(members) <= _MOST_RECORDINGS else (),
        labels=tuple(run.recording.label for run in history.runs) if len(history.runs) <= 2 * _RARE else (),
        paradigms=tuple(sorted({run.recording.paradigm for run in runs})),
        stays=stays,
        levels={name: level_key(name, level) for name, level in factors.items()},
        apart_from=tuple(each.other for each in history.statements if isinstance(each, KeepApart)),
        entered=any(isinstance(each, Describe) for each in history.statements),
        confirmed=any(run.settled("near_name") for run in history.runs),
        settled=tuple(run.key for run in runs if run.settled("wrong_animal") or run.last_stated("subject")),
    )
    scope.send(Step.OUTLINES.scope(animal.project, name_parts(animal.name)), outline)


def publish_outlines(outlines: Sequence[Outline], scope: Scope) -> None:
    """Offer the animals whose names have the same parts, and pass them on."""
    scope.publish("outlines", outlines)
    for outline in outlines:
        scope.send(Step.NEAR_NAMES.scope(outline.project, name_parts(outline.name)), outline)


def outlines_named(project: str, parts: tuple[str, ...], scope: Scope) -> list[Outline]:
    """A project's animals whose names have these parts."""
    return scope.look_up(Step.OUTLINES.scope(project, parts), "outlines", list[Outline]) or []


def outline_of(project: str, name: str, key: str, scope: Scope) -> Outline:
    """The animal with this name and key."""
    return next(each for each in outlines_named(project, name_parts(name), scope) if each.key == key)


def ask_about_names(outlines: Sequence[Outline], scope: Scope) -> None:
    """Compare names that differ in punctuation or zeros, such as `007` and `7`, or by a part, as `M331`."""
    project, parts = outlines[0].project, name_parts(outlines[0].name)
    shorter = [each for rest in sorted(shortened(parts)) for each in outlines_named(project, rest, scope)]
    for one, other in [*combinations(outlines, 2), *((one, other) for one in outlines for other in shorter)]:
        shared = set(one.dates) & set(other.dates)
        if not may_be_one(one, other) or len(shared) > _most_shared(one, other):
            continue
        _hold_open_days(one, other, scope)
        evidence = f"{attendance(one)} {attendance(other)} "
        if shared:
            evidence += f"The names are alike, but both ran on {min(shared)}."
            ask_if_one(
                one,
                other,
                evidence,
                scope,
                urgent=min(len(one.dates), len(other.dates)) == 1 < max(len(one.dates), len(other.dates)),
            )
        else:
            alike = bool(one.dates and other.dates and set(one.paradigms) & set(other.paradigms))
            ask_if_one(one, other, evidence + "They never ran on the same day.", scope, urgent=alike)


def _hold_open_days(one: Outline, other: Outline, scope: Scope) -> None:
    """While two names may be one animal's, the rarer one's dates count as attendance in the other's squad.

    Otherwise the doubt could cost the squad a day, and renumber animals that no question names.
    """
    rare, usual = sorted((one, other), key=lambda each: (len(each.dates), each.name))
    if len(rare.stays) == 1 and (stay := usual.stays.get(min(rare.stays))):
        for date in sorted(rare.dates.keys() - usual.dates.keys()):
            if stay.first < date < stay.last:
                scope.count(stay.squad, f"{date} 1")


def _most_shared(one: Outline, other: Outline) -> float:
    """On how many dates two names of one animal can meet, as when one is typed again after a false start."""
    fewer, more = sorted([len(one.dates), len(other.dates)])
    if same_name(one.name, other.name):
        return max(1, _SHARED_SHARE * more)
    return fewer // 2 if fewer <= _RARE and 2 * fewer <= more else 0


def may_be_one(one: Outline, other: Outline) -> bool:
    """Whether neither a person nor a factor says that two animals are different."""
    for first, second in ((one, other), (other, one)):
        names = [name for name in first.apart_from if same_name(name, second.name)]
        if first.confirmed or (second.name in names if second.shares_name else names):
            return False
    agree = all(one.levels[name] == other.levels[name] for name in one.levels.keys() & other.levels.keys())
    ran = [bool(one.recordings), bool(other.recordings)]
    # Two entries in a list of animals are not in doubt while one of them has yet to run.
    return agree and (all(ran) if one.entered and other.entered else any(ran))


def attendance(outline: Outline) -> str:
    """A sentence on the days that an animal ran."""
    if not outline.dates:
        return f"{outline.name} has no dated session."
    return f"{outline.name} ran on {counted(len(outline.dates), 'day')}: {some_of(sorted(outline.dates), 4)}."


def ask_if_one(
    one: Outline, other: Outline, evidence: str, scope: Scope, *, urgent: bool, slip: bool = False
) -> None:
    """Ask whether two animals are one. The first answer keeps the name that has more days.

    A `slip`, as `R33` for `R3`, may be the name of an animal still to come. So its sessions are reassigned,
    where another spelling is renamed for good.
    """
    rare, usual = sorted((one, other), key=lambda each: (len(each.dates), each.name))
    # Where the two names meet on a date, the run under either may be a false start or a part of the other.
    meeting = [key for date in sorted(rare.dates) for key in usual.dates.get(date, ())]
    merges = [_merge("merge", rare, usual, slip=slip), _merge("merge back", usual, rare, slip=slip)]
    apart = Answer(
        key="apart",
        text="They are two animals",
        statement=KeepApart(project=rare.project, animal=rare.name, other=usual.name),
        profile_line=f"[aliases]\n{toml(rare.name)} = {toml(rare.name)}",
    )
    scope.give(
        Question(
            key=fingerprint("near_name", sorted([one.key, other.key])),
            kind="near_name",
            project=one.project,
            text=f"Are {rare.name} and {usual.name} one animal?",
            evidence=evidence,
            default="They are two animals.",
            recordings=(*rare.recordings, *meeting),
            animals=(rare.key, usual.key),
            answers=(*merges, apart),
            urgent=urgent and not (one.entered and other.entered),
        )
    )


def _merge(key: str, old: Outline, new: Outline, *, slip: bool) -> Answer:
    statement: Statement = Rename(project=old.project, animal=old.name, to=new.name, exactly=old.shares_name)
    lines = ["[aliases]", f"{toml(old.name)} = {toml(new.name)}"]
    if slip and old.all_recordings and not old.entered:
        statement = Amend(changes=dict.fromkeys(old.all_recordings, Change(subject=new.name)))
    if slip and old.labels:
        lines = [
            "[corrections]",
            *(f"{toml(each)} = {{ subject = {toml(new.name)} }}" for each in old.labels),
        ]
    text = f"They are one animal, {new.name}"
    return Answer(key=key, text=text, statement=statement, profile_line="\n".join(dict.fromkeys(lines)))
