"""Accidents while animals are run and their sessions are saved."""

from collections.abc import Callable
from dataclasses import replace
from datetime import date, timedelta

from faults.month.rigs import LENGTH, draw_events, usual_path
from faults.month.truth import Animal, Lab, Take
from faults.month.world import World

_HIDDEN_A_DAY = 2
"""More animals than this, absent or misrecorded on one date, would make it no day of their squad's."""
_SLIPS_ALONE = 0.3
"""The chance of a slip in a make-up session, where no squad shows who is missing."""


def run_day(world: World, lab: Lab, day: date, rate: float) -> None:
    """Run a lab's animals on a working day. `rate` is the chance of each accident being drawn."""
    dice = world.dice
    lab.dates.append(day)
    unlucky = dice.sample(lab.animals, _HIDDEN_A_DAY)
    # An animal that is not seen on the first day is, by the documented rule, in a squad of its own.
    accidents = _HIDING if len(lab.dates) > 1 else [_mistyped]
    for animal in lab.animals:
        hiding = dice.choice(accidents) if animal in unlucky and dice.random() < rate else None
        if hiding is _missed_day:
            world.note("missed day")
            continue
        responds = dice.random() >= rate / 6
        take = world.run(animal, day, responds=responds)
        if not responds:
            world.note("non-responder", take.session)
        if dice.random() < rate / 5:
            take = _respelt(world, take)
        if not (hiding and hiding(world, take)):
            _record(world, take, rate)
    if dice.random() < rate / 4:
        _box_test(world, take)


def make_up(world: World, lab: Lab, day: date) -> None:
    """On a day off, run one of the animals that have missed a day."""
    if behind := [animal for animal in lab.animals if len(animal.sessions) < len(lab.dates)]:
        take = world.run(world.dice.choice(behind), day)
        world.note("make-up session", take.session)
        if not (world.dice.random() < _SLIPS_ALONE and _mistyped(world, take)):
            world.send(world.record(take))


def _record(world: World, take: Take, rate: float = 0.5) -> bool:
    mishap = world.dice.choice(_MISHAPS) if world.dice.random() < rate else None
    if not (mishap and mishap(world, take)):
        world.send(world.record(take))
    return True


def _animal(take: Take) -> Animal:
    assert take.session
    return take.session.animal


def _respelt(world: World, take: Take) -> Take:
    world.note("name in another spelling", take.session)
    return replace(take, name=world.dice.choice(_animal(take).spellings))


def _box_test(world: World, like: Take) -> None:
    world.note("box tested with no animal")
    start, name = like.start - timedelta(hours=2), world.dice.choice(["TEST", "test", "Test 1"])
    events = draw_events(world.dice, 600)
    world.send(world.record(Take(like.lab, None, name, "", like.box, start, 600, events)))


# Each of these records a take in its own way, or returns false if it cannot happen to that take.


def _missed_day(world: World, take: Take) -> bool:
    raise AssertionError("a missed day has no take")


def _mistyped(world: World, take: Take) -> bool:
    animal = _animal(take)
    if animal.name != animal.label:
        return False
    world.note("mistyped name", take.session)
    number = animal.label[1:]
    slips = f"R-{number}", number, f"RR{number}", f"E{number}", f"R{number}.", f"R{number}b"
    doubled = animal.label + number[-1]
    return _record(world, replace(take, name=world.dice.choice([*slips, doubled])))


def _mates_name(world: World, take: Take) -> bool:
    """The mate must have run, or nothing could show that the session is not its own."""
    today = take.start.date()
    ran = [each for each in take.lab.animals if each.sessions and each.sessions[-1].start.date() == today]
    mates = [each for each in ran if each is not _animal(take) and not each.sessions[-1].story]
    if take.lab.rig == "list" or not mates:
        return False
    mate = world.dice.choice(mates)
    world.note("another animal's name", take.session)
    world.send(world.record(replace(take, name=mate.label, group=mate.group)))
    return True


def _wrong_year(world: World, take: Take) -> bool:
    world.note("wrong year", take.session)
    start = take.start.replace(year=take.start.year + world.dice.choice([-1, 1]))
    world.send(world.record(replace(take, start=start)))
    return True


def _late(world: World, take: Take) -> bool:
    world.note("arrives late", take.session)
    world.delayed.append(world.record(take))
    return True


def _half_copied(world: World, take: Take) -> bool:
    if take.lab.rig == "push":
        return False
    world.note("half-copied file", take.session)
    world.send(world.save(usual_path(take), [take], cut=world.dice.random()))
    world.delayed.append(world.save(usual_path(take), [take]))
    return True


def _false_start(world: World, take: Take) -> bool:
    world.note("false start", take.session)
    seconds = world.dice.choice([20.0, 70.0, 300.0])
    start, events = take.start - timedelta(minutes=8), draw_events(world.dice, seconds)
    stub = replace(take, session=None, start=start, seconds=seconds, events=events, ending="aborted")
    if take.lab.rig == "list":
        world.send(world.save(usual_path(stub), [stub]))
        world.send(world.save(usual_path(take).replace(".csv", "_2.csv"), [take]))
    else:
        world.send(world.record(stub))
        world.send(world.record(take))
    return True


def _interrupted(world: World, take: Take) -> bool:
    if take.lab.rig == "list" or take.session is None:
        return False
    world.note("interrupted run", take.session)
    first = float(world.dice.randrange(600, 1200))
    resumed = take.start + timedelta(seconds=first + world.dice.randrange(60, 3000))
    responds = "non-responder" not in take.session.story
    take.session.parts = []
    for start, seconds, ending in ((take.start, first, "cut_off"), (resumed, LENGTH - first, "finished")):
        take.session.parts.append(events := draw_events(world.dice, seconds, responds=responds))
        world.send(world.record(replace(take, start=start, seconds=seconds, events=events, ending=ending)))
    return True


def _live_and_file(world: World, take: Take) -> bool:
    if take.lab.rig != "medpc":
        return False
    world.note("recorded live and in a file", take.session)
    tapped = replace(take, start=take.start + timedelta(seconds=world.dice.randrange(120)))
    first, second = world.dice.sample([world.record(take), world.stream(tapped)], 2)
    world.send(first)
    world.delayed.append(second)
    return True


def _overwritten_name(world: World, take: Take) -> bool:
    if take.lab.rig != "medpc":
        return False
    world.note("saved over another session's file", take.session)
    world.send(world.save(f"{take.lab.project}/Data {take.box % 2}", [take]))
    return True


def _growing_file(world: World, take: Take) -> bool:
    if take.lab.rig != "medpc":
        return False
    world.note("added to a growing file", take.session)
    path = f"{take.lab.project}/!Week {take.start:%V}"
    world.send(world.save(path, [*world.disk.get(path, ()), take]))
    return True


_Accident = Callable[[World, Take], bool]
_HIDING: list[_Accident] = [_missed_day, _mistyped, _mates_name, _wrong_year, _late, _half_copied]
_MISHAPS: list[_Accident] = [_false_start, _interrupted, _live_and_file, _overwritten_name, _growing_file]
