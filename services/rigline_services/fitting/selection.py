"""The sessions that a mixed model or a power analysis is of, loaded while its request waits."""

import asyncio
from datetime import date

from fastapi import HTTPException
from pydantic import BaseModel, ConfigDict, Field

from rigline.sessions.facts import DEFAULT_PROJECT
from rigline_services.platform.context import Runtime
from rigline_services.platform.paging import Name
from rigline_services.read_models.studies import (
    NotMeasuredYetError,
    StudyData,
    StudyRequest,
    load_study_data,
)


class SessionSelection(BaseModel):
    """Which sessions to analyse. Only those that count are used."""

    model_config = ConfigDict(extra="forbid")

    paradigm: Name
    task: Name | None = Field(None, description="One declared task. Needed if the sessions are of several.")
    project: Name = DEFAULT_PROJECT
    cohort: Name | None = Field(None, description="Default: the whole project.")
    subjects: list[Name] = Field([], max_length=5000, description="Only these animals.")
    phase: Name | None = None
    since: date | None = None
    until: date | None = None


async def load_now(runtime: Runtime, request: StudyRequest) -> StudyData:
    """Load a study for a request that waits for its answer, or answer 409 if it is still being measured."""
    await asyncio.to_thread(request.check)
    try:
        async with runtime.db.read() as connection:
            return await load_study_data(connection, request)
    except NotMeasuredYetError as error:
        raise HTTPException(
            409, f"The request is {error}. Try again shortly.", {"Retry-After": "5"}
        ) from None
