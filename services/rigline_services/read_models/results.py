"""Sessions beside their stored results, which tells whether each has yet to be measured."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from sqlalchemy import ColumnElement, func, or_, select

from rigline.runs.inputs import code_of
from rigline_services.platform.database import Database
from rigline_services.platform.rows import JsonObject, RowQuery, select_as
from rigline_services.read_models.filters import SessionFilter
from rigline_services.read_models.session_lists import SHOWN_STATUS, WITH_CURRENT_RESULT
from rigline_services.read_models.sessions import UNMEASURABLE, DescribedSession, StoredSession
from rigline_services.schema.views.measures import results
from rigline_services.schema.views.storage import cohort_members, sessions

_session, _result = sessions.c, results.c


@dataclass  # It has no slots, so that `SessionWithResult` can have a second base.
class ResultState:
    """A session, and whether it has a result of its present inputs. If not, `code` is None."""

    id: int
    paradigm: str
    task: str | None
    events: int
    own_status: str
    code: str | None
    provisional: bool | None

    @property
    def is_waiting(self) -> bool:
        """Whether it has yet to get a final result from this version of the code."""
        outdated = self.code != code_of(self.paradigm) or bool(self.provisional)
        return outdated and self.own_status not in UNMEASURABLE


@dataclass(slots=True)
class SessionWithResult(ResultState, DescribedSession):
    """A session as a study or an export describes it. `problem` says why measuring it failed."""

    inputs: str
    problem: str | None
    settings: JsonObject | None

    @property
    def is_measured(self) -> bool:
        """Whether it has tables, once it is no longer waiting."""
        return self.own_status not in UNMEASURABLE and not self.problem


@dataclass(slots=True)
class SessionToMeasure(StoredSession):
    """A finished session whose result is missing (`provisional` is None), provisional or outdated."""

    published: int
    """How many of its trials have been published."""
    provisional: bool | None


def chosen_sessions(
    wanted: SessionFilter, ids: Collection[int], subjects: Collection[str], *, without_cohort: bool = False
) -> list[ColumnElement[bool]]:
    """Return the conditions for the functions below. An empty `ids` or `subjects` restricts nothing."""
    listed = ((_session.id, ids), (_session.subject, subjects))
    conditions = wanted.conditions(sessions) + [column.in_(values) for column, values in listed if values]
    if without_cohort:
        conditions.append(_session.subject_id.not_in(select(cohort_members.c.subject_id)))
    return conditions


def result_states(chosen: Sequence[ColumnElement[bool]]) -> RowQuery[ResultState]:
    """Return the query for the chosen sessions' states, by paradigm, project, animal and number."""
    query = select_as(ResultState, sessions, results).select_from(WITH_CURRENT_RESULT).where(*chosen)
    return query.order_by(*_session["paradigm", "task", "project", "subject", "session", "id"])


def sessions_with_results(chosen: Sequence[ColumnElement[bool]]) -> RowQuery[SessionWithResult]:
    """Return the query for the chosen sessions, in order of id."""
    note = func.coalesce(_result.problem, _session.note)
    query = select_as(SessionWithResult, sessions, results, status=SHOWN_STATUS, note=note)
    return query.select_from(WITH_CURRENT_RESULT).where(*chosen).order_by(_session.id)


def sessions_to_measure(paradigms: Collection[str], ids: range | None = None) -> RowQuery[SessionToMeasure]:
    """Return the query for the finished sessions that need measuring, of all ids or of a range.

    Only the results of `paradigms`, which are those that work, can be outdated by a change of code.
    """
    query = (
        select_as(SessionToMeasure, sessions, results, published=func.coalesce(_result.trials, 0))
        .select_from(sessions.outerjoin(results, _result.session_id == _session.id))
        .where(
            _session.own_status.not_in(UNMEASURABLE),
            or_(
                _result.inputs.is_distinct_from(_session.inputs),
                _result.provisional,
                _session.paradigm.in_(paradigms) & _result.code.not_in([code_of(name) for name in paradigms]),
            ),
        )
    )
    return query if ids is None else query.where(_session.id.between(ids.start, ids.stop - 1))


async def ids_to_measure(db: Database, paradigms: Collection[str]) -> list[int]:
    """Return the ids of all `sessions_to_measure`."""
    return [row.id for row in await db.rows(sessions_to_measure(paradigms).with_only_columns(_session.id))]
