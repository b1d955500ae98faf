"""Animals' lives, and all else besides its entry that an animal's day is judged by."""

import datetime as dt
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from pydantic import TypeAdapter
from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncConnection

from rigline.alerts import Suspicion
from rigline.alerts.weights import Thresholds, low_ration, low_weight, unlikely_weight
from rigline.events.statuses import COMPLETE
from rigline.welfare.baselines import body_weight
from rigline.welfare.events import UNITS, LifeEvent, Supply
from rigline.welfare.life import Life, Standing
from rigline.welfare.rations import Ration
from rigline_services.platform.database import rows_among
from rigline_services.platform.paging import matching
from rigline_services.platform.rows import JsonObject, RowQuery, select_as
from rigline_services.read_models.filters import in_cohort, started_between
from rigline_services.read_models.weighings import Weighing, WeightFilter
from rigline_services.schema.views.storage import life_events, part_counts, sessions, subjects, thresholds

# An excluded session earns nothing, since a blocked valve is one reason to exclude it.
_EARNING = (COMPLETE, "aborted", "cut_off", "gap", "restarted", "running")
_EVENT = TypeAdapter[LifeEvent](LifeEvent)
_life, _session = life_events.c, sessions.c


@dataclass(slots=True)
class DatedEvent:
    """Something that happened to an animal, and who entered it. It holds unless `withdrawn_at` is set."""

    id: int
    subject_id: int
    subject: str
    project: str
    date: dt.date
    event: JsonObject
    """A `LifeEvent`, as it was entered."""
    note: str | None
    actor: str
    at: dt.datetime
    withdrawn_by: str | None
    withdrawn_at: dt.datetime | None
    reason: str | None
    text: str = field(init=False)

    def __post_init__(self) -> None:
        self.text = str(_EVENT.validate_python(self.event))


@dataclass(slots=True)
class AnimalInCare:
    """An animal, as welfare needs to know it."""

    id: int
    name: str
    project: str


def animals_in_care(wanted: WeightFilter) -> RowQuery[AnimalInCare]:
    """Return the query for the animals that match, whatever the filter's dates."""
    animal = subjects.c
    chosen = matching((animal.id, wanted.subject_id), (animal.project, wanted.project))
    return select_as(AnimalInCare, subjects).where(*chosen, *in_cohort(animal.id, wanted.cohort))


def animals_ever_restricted() -> RowQuery[AnimalInCare]:
    """Return the query for the animals that are or were on restriction."""
    restricted = select(_life.subject_id).where(_life.event["kind"].as_string() == "restricted")
    return select_as(AnimalInCare, subjects).where(subjects.c.id.in_(restricted))


def dated_events(wanted: WeightFilter, *, withdrawn: bool = False) -> RowQuery[DatedEvent]:
    """Return the query for the life events that match, oldest first. `withdrawn` adds the wrong ones."""
    query = select_as(DatedEvent, life_events).where(
        *matching((_life.subject_id, wanted.subject_id), (_life.project, wanted.project)),
        *in_cohort(_life.subject_id, wanted.cohort),
        _life.date.between(wanted.since or dt.date.min, wanted.until or dt.date.max),
        *([] if withdrawn else [_life.withdrawn_at.is_(None)]),
    )
    return query.order_by(_life.date, _life.id)


async def load_lives(connection: AsyncConnection, animal_ids: Collection[int]) -> dict[int, Life]:
    """Return each of these animals' lives, by id."""
    events: dict[int, list[tuple[dt.date, LifeEvent]]] = {each: [] for each in animal_ids}
    for row in await dated_events(WeightFilter()).among(connection, _life.subject_id, animal_ids):
        events[row.subject_id].append((row.date, _EVENT.validate_python(row.event)))
    return {animal: Life(own) for animal, own in events.items()}


async def load_gone_before(connection: AsyncConnection, day: dt.date) -> set[int]:
    """Return the ids of the animals that had left or died before a day, and had not come back."""
    departures = select(_life.subject_id).where(_life.event["kind"].as_string().in_(("left", "died")))
    lives = await load_lives(connection, set(await connection.scalars(departures)))
    return {animal for animal, life in lives.items() if life.gone_before(day)}


async def load_departed(
    connection: AsyncConnection, names: Collection[str], day: dt.date
) -> dict[tuple[str | None, str], Standing]:
    """Return, by project and name, those of these animals that had left or died by the end of a day.

    A name is also listed under the project None if every animal that has it is gone.
    """
    named = await select_as(AnimalInCare, subjects).among(connection, subjects.c.name, names)
    lives = await load_lives(connection, [animal.id for animal in named])
    standings: dict[tuple[str | None, str], list[Standing]] = defaultdict(list)
    for animal in named:
        for project in (animal.project, None):
            standings[project, animal.name].append(lives[animal.id].on(day))
    return {key: own[0] for key, own in standings.items() if all(each.is_gone for each in own)}


@dataclass(frozen=True)
class Care:
    """What some animals' days are judged by. `now` is local, and `rewards` are counted by animal and day."""

    now: dt.datetime
    lives: Mapping[int, Life]
    limits: Mapping[int, Thresholds]
    rewards: Counter[tuple[int, dt.date]]

    def last_due_day(self, animal_id: int) -> dt.date:
        """Return the latest day whose weighing, water and food should be done by now."""
        return self.now.date() - dt.timedelta(days=self.now.time() < self.limits[animal_id].due)

    def ration(self, supply: Supply, animal_id: int, day: dt.date, entry: Weighing | None) -> Ration:
        """Return an animal's water or food on a day, with that day's entry if it has one."""
        restriction = self.lives[animal_id].on(day).restrictions.get(supply)
        least, earned = self.limits[animal_id].least(supply), None
        if restriction:
            least = restriction.least or least
            earned = restriction.per_reward and round(
                restriction.per_reward * self.rewards[animal_id, day], 6
            )
        return Ration(supply, bool(restriction), least, getattr(entry, supply, None), earned)

    def concerns(self, entry: Weighing) -> list[Suspicion]:
        """Return what looks wrong in an entry. A restricted animal's ration is not short until it is due."""
        animal, weight = entry.subject_id, body_weight(entry.weight, entry.implant)
        is_due = entry.date <= self.last_due_day(animal)
        rations = [self.ration(supply, animal, entry.date, entry) for supply in UNITS]
        found = (
            low_weight(weight, entry.baseline_weight, self.limits[animal], entry.implant),
            *(low_ration(each) for each in rations if is_due or not each.restricted),
            unlikely_weight(weight, entry.previous_weight, is_baseline=entry.baseline),
        )
        return [each for each in found if each]


async def load_care(
    connection: AsyncConnection, projects: Mapping[int, str], since: dt.date, until: dt.date, now: dt.datetime
) -> Care:
    """Return what is needed to judge some days. `projects` gives each animal's project by its id."""
    lives = await load_lives(connection, projects)
    stated = {row.project: Thresholds(**row.limits) for row in await connection.execute(select(thresholds))}
    by_project = defaultdict(Thresholds, stated)
    earning = [n for n, life in lives.items() if any(event.kind == "restricted" for _, event in life.events)]
    counts = (
        select(_session.subject_id, _session.start, part_counts.c.counts)
        .join_from(sessions, part_counts, part_counts.c.session_id == _session.id)
        .where(_session.status.in_(_EARNING), *started_between(_session.start, since, until))
    )
    rewards = Counter[tuple[int, dt.date]]()
    for row in await rows_among(connection, counts, _session.subject_id, earning):
        day = dt.date.fromisoformat(row.start[:10])
        rewards[row.subject_id, day] += sum(
            n for name, n in row.counts.items() if name.split(":")[0] == "reward"
        )
    return Care(now, lives, {animal: by_project[project] for animal, project in projects.items()}, rewards)
