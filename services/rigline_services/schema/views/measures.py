"""What other services may read of the measures service's tables."""

from sqlalchemy import ColumnElement, and_, case, func, or_, select

from rigline.events.statuses import COMPLETE, FAILED
from rigline_services.schema.measures import alerts as watched
from rigline_services.schema.measures import results as measures
from rigline_services.schema.measures import training
from rigline_services.schema.measures.live import standings as live_standings
from rigline_services.schema.storage import derived, husbandry
from rigline_services.schema.views.defining import view
from rigline_services.schema.views.storage import MOVES, SESSION_COLUMNS, SESSIONS_WITH_SUBJECTS

_session, _result = derived.sessions.c, measures.results.c
_move, _judged = husbandry.stage_moves.c, training.progress.c


def has_failed(status: ColumnElement[str], problem: ColumnElement[str]) -> ColumnElement[bool]:
    """Whether a session is `FAILED`, given its own status and the problem of its present result."""
    return and_(problem.is_not(None), status == COMPLETE)


standings = view("standings", select(live_standings))

# A result of other inputs than the session now has is never shown, unless it says that it is provisional.
_shown = and_(_result.session_id == _session.id, or_(_result.inputs == _session.inputs, _result.provisional))
measured = view(
    "measured",
    select(
        *SESSION_COLUMNS,
        case(
            (_result.provisional, "running"),
            (has_failed(_session.status, _result.problem), FAILED),
            else_=_session.status,
        ).label("status"),
        func.coalesce(_result.problem, _session.note).label("note"),
        *_result["code", "provisional", "settings", "measures", "measured_at"],
    ).select_from(SESSIONS_WITH_SUBJECTS.join(measures.results, _shown)),
)
results = view("results", select(measures.results))
scores = view("scores", select(measures.scores))

progress = view(
    "progress",
    MOVES.add_columns(_move.id.label("move_id"), _move.until)
    .add_columns(*_judged["state", "sessions", "recent", "note", "met_session_id", "met_at"])
    .outerjoin(training.progress, _judged.move_id == _move.id),
)

_alert, _seen = watched.alerts.c, watched.acknowledgements.c
_no_worse = and_(_alert.cases <= _seen.cases, or_(_seen.severity == "critical", _alert.severity == "warning"))
alerts = view(
    "alerts",
    select(
        *(column for column in _alert if column.name != "watch"),
        case((_alert.cleared_at.is_not(None), "cleared"), (_no_worse, "acknowledged"), else_="open").label(
            "state"
        ),
        _seen.actor.label("acknowledged_by"),
        _seen.at.label("acknowledged_at"),
        _seen.note,
    ).outerjoin(watched.acknowledgements, _seen["key"] == _alert["key"]),
)
alert_messages = view(
    "alert_messages", select(*watched.alert_outbox.c["channel", "created_at", "due_at", "error"])
)
