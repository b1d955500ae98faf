"""The corrections that people can ask for. They lie on top of the record, which they never alter."""

from datetime import date
from typing import Annotated, Literal

from pydantic import AfterValidator, AwareDatetime, BaseModel, ConfigDict, Field

from rigline_services.platform.paging import AnimalName, IdField, Name, Reason
from rigline_services.storage.catalogue.interpret import YEARS


def _in_calendar(moment: AwareDatetime) -> AwareDatetime:
    if moment.year not in YEARS:
        raise ValueError(f"the year must be from {YEARS[0]} to {YEARS[-1]}")
    return moment


class Amendment(BaseModel):
    """Only the fields that are given change. Of two corrections to one field, the later stands."""

    model_config = ConfigDict(extra="forbid")

    subject: AnimalName | None = None
    start: Annotated[AwareDatetime, AfterValidator(_in_calendar)] | None = None
    day: int | None = Field(None, ge=0, le=100_000, description="Its day number, as if its file stated it.")
    program: Name | None = Field(None, description="The session is then read with this program's profile.")
    project: Name | None = Field(
        None, description="Moves it there. This needs a researcher in both projects."
    )
    phase: Name | None = None
    factors: dict[Name, Name | None] = Field({}, max_length=50, description="Null takes a factor away.")
    counts: bool | None = Field(None, description="False excludes; true includes a session despite its mark.")
    recording: Name | None = Field(None, description="The id or key of the recording that is to count.")


class _Correction(BaseModel):
    model_config = ConfigDict(extra="forbid")

    reason: Reason


class AmendSession(_Correction):
    """Reassign, move, exclude or include one session, or correct details such as its start or its factors."""

    kind: Literal["session"]
    session_id: IdField
    changes: Amendment


class SwapAnimals(_Correction):
    """Give each of two animals the other's sessions, over some days."""

    kind: Literal["swap"]
    subject_ids: tuple[IdField, IdField]
    since: date
    until: date
    one_way: bool = Field(False, description="Go on even if only one of them ran on those days.")
    again: bool = Field(False, description="Go on even if this swaps back sessions that were swapped before.")


class JoinSessions(_Correction):
    """Score sessions of one animal that follow one another as the parts of one interrupted run."""

    kind: Literal["join sessions"]
    session_ids: list[IdField] = Field(min_length=2, max_length=50)
    far_apart: bool = Field(
        False, description="Go on even if each is complete and they are of different days."
    )


class SplitSession(_Correction):
    """Make each part of a session, or one of its recordings, a session of its own."""

    kind: Literal["split session"]
    session_id: IdField
    recording: Name | None = Field(None, description="The id or key of the one recording to split off.")


class ExcludeOrRemoveAnimal(_Correction):
    """Count none of an animal's sessions, or say that it is no animal, which leaves them unassigned."""

    kind: Literal["exclude animal", "remove animal"]
    subject_id: IdField


class RenameAnimal(_Correction):
    """Give an animal a name that is not taken. Files that come later under the old name follow."""

    kind: Literal["rename animal"]
    subject_id: IdField
    name: AnimalName


class MergeAnimals(_Correction):
    """Say that one animal is really another, which takes its sessions, details, weights and stages."""

    kind: Literal["merge animals"]
    subject_id: IdField
    into_id: IdField


AboutSessions = AmendSession | SwapAnimals | JoinSessions | SplitSession
AboutAnimal = ExcludeOrRemoveAnimal | RenameAnimal | MergeAnimals
