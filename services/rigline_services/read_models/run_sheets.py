"""A run sheet's lines, and the rigs that they name."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Annotated, NamedTuple

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncConnection

from rigline.sessions.names import box_name
from rigline.sessions.sheets import Turn
from rigline.tables.names import plain
from rigline_services.platform.paging import Name
from rigline_services.read_models.gateways import Gateway
from rigline_services.read_models.stages import PresentStage
from rigline_services.schema.views import storage as views


class SheetLine(BaseModel):
    """One session to be run."""

    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True, from_attributes=True)

    gateway: Name | None = Field(None, description="Needed only if two gateways have a rig of this name.")
    rig: Name
    subject: Name
    protocol: Name | None = None
    paradigm: Name | None = None
    phase: Name | None = None
    factors: dict[Name, Name] = Field({}, max_length=20)
    time_limit: Annotated[float, Field(gt=0, le=1e7)] | None = Field(None, description="Seconds.")
    project: Name | None = Field(
        None, description="Whose its session is. Default: as its rig or profile says."
    )


class RigAddress(NamedTuple):
    """A rig, which is named uniquely only within its gateway."""

    gateway: str
    rig: str


@dataclass(frozen=True)
class SavedLine:
    """A line with what people have since said of it. These marks hold for its day only."""

    line: SheetLine
    skipped: bool = False
    extra: bool = False
    """Added to run an animal again."""
    retyped_from: str | None = None
    stated_at: datetime | None = None
    """When its protocol was last changed."""

    def turn(self) -> Turn:
        """Return it as the library takes it."""
        line = self.line
        return Turn(
            gateway=line.gateway,
            rig=line.rig,
            subject=line.subject,
            protocol=line.protocol,
            paradigm=line.paradigm,
            project=line.project,
            skipped=self.skipped,
            retyped_from=self.retyped_from,
        )

    def own_stages(self, stages: Sequence[PresentStage]) -> list[PresentStage]:
        """Return the stages that may be its animal's, of those of the animals with the line's name."""
        return [stage for stage in stages if self.line.project in (None, stage.project)]

    def protocol_at(self, stages: Sequence[PresentStage]) -> str | None:
        """Return the protocol to run, given the stages of the animals with the line's name.

        The stage supplies it where the line has none, or has one from before the animal was moved on.
        """
        typed, stages = self.line.protocol, self.own_stages(stages)
        is_its_own = len(stages) == 1 and (self.line.project or not stages[0].has_namesake)
        if not is_its_own or (typed and stages[0].allows(typed)):
            return typed
        outdated = self.stated_at is not None and self.stated_at < stages[0].at
        return (stages[0].protocol or typed) if outdated or not typed else typed


class Rigs:
    """The rigs in the gateways' heartbeats, found by their names as people type them."""

    def __init__(self, gateways: Iterable[Gateway]) -> None:
        self.places = [
            RigAddress(gateway.name, rig["rig"])
            for gateway in gateways
            for rig in gateway.rigs
            if rig["driver"] != "inbox"
        ]
        self._alike: dict[str, list[RigAddress]] = defaultdict(list)
        for place in self.places:
            self._alike[plain(box_name(place.rig))].append(place)

    def candidates(self, line: SheetLine) -> list[RigAddress]:
        """Return the rigs that a line could mean."""
        alike = [
            place
            for place in self._alike.get(plain(box_name(line.rig)), ())
            if plain(line.gateway or place.gateway) == plain(place.gateway)
        ]
        exact = [place for place in alike if place.rig == line.rig]
        return exact if exact and len({place.gateway for place in alike}) == 1 else alike

    def placed(self, line: SheetLine) -> SheetLine:
        """Return the line with the gateway's own spelling of its rig, if it can mean only one rig."""
        rigs = self.candidates(line)
        return line.model_copy(update=rigs[0]._asdict()) if len(rigs) == 1 else line


async def days_with_sheets(connection: AsyncConnection, first: date, last: date) -> list[date]:
    """Return the days from `first` to `last` that have a run sheet."""
    day = views.run_sheet_lines.c.date
    return list(await connection.scalars(select(day).where(day.between(first, last)).distinct()))


async def load_lines(connection: AsyncConnection, day: date, rigs: Rigs) -> list[SavedLine]:
    """Return a day's sheet in order, with each rig named as its gateway names it."""
    line = views.run_sheet_lines.c
    rows = await connection.execute(select(views.run_sheet_lines).where(line.date == day).order_by(line.line))
    return [
        SavedLine(
            rigs.placed(SheetLine.model_validate(row)),
            row.skipped,
            row.extra,
            row.retyped_from,
            row.stated_at,
        )
        for row in rows
    ]


async def visible_places(connection: AsyncConnection, day: date) -> dict[int, str]:
    """Return the animal of each line as the caller sees it, by its place on the day's whole sheet, from 0."""
    line = views.run_sheet_lines.c
    seen = select(line.line, line.subject).where(line.date == day).order_by(line.line)
    return {row.line: row.subject for row in await connection.execute(seen)}
