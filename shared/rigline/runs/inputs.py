"""A run's inputs, apart from the recordings, and the study that is built from them."""

from collections import Counter
from functools import cache
from typing import Any

import msgspec
import polars as pl

from rigline.analysis.assemble import assemble_study
from rigline.analysis.session_table import REGISTER_COLUMNS, with_factors
from rigline.errors import RiglineError
from rigline.events.statuses import COMPLETE
from rigline.fingerprint import fingerprint
from rigline.paradigms import PARADIGMS
from rigline.study import Design, Reference, Study, Tables
from rigline.text.wording import counted
from rigline.version import __version__


@cache
def code_of(paradigm: str) -> str:
    """The installed versions of Rigline and of a paradigm, as text. A result of any others is recomputed."""
    installed = paradigm in PARADIGMS
    return f"{__version__} {paradigm} {PARADIGMS.get(paradigm).version if installed else 'missing'}"


class RunSession(msgspec.Struct, kw_only=True):
    """One session as a run saw it, whether or not it counted."""

    key: int
    subject: str
    subject_id: int | None
    session: int | None
    status: str
    note: str | None
    start: str | None
    rig: str | None
    program: str | None
    phase: str | None
    source: str
    factors: dict[str, str]
    inputs: str
    """A fingerprint of its events and of what names them."""
    settings: dict[str, Any] | None
    """The task settings that it was measured with. None if it was not measured."""


class RunInputs(msgspec.Struct, kw_only=True):
    """Everything that a run's results depend on, but for the events."""

    paradigm: str
    code: str
    """The versions of Rigline and of the paradigm."""
    design: dict[str, Any]
    overrides: dict[str, Any]
    """Task settings that the request gave, over those of the profiles."""
    extras: list[str]
    labels: dict[str, dict[str, str | None]]
    """By animal, the stored labels that the design compares."""
    reference: int | None
    """The version of the pooled reference."""
    sessions: list[RunSession]

    @property
    def versions(self) -> tuple[str, int]:
        """The versions of Rigline and of the paradigm that the run was made with."""
        release, *_, version = self.code.split(" ")
        return release, int(version)

    @property
    def measured(self) -> list[RunSession]:
        """The sessions that were measured, whose events a bundle holds."""
        return [session for session in self.sessions if session.settings is not None]

    def fingerprint(self) -> str:
        """A hash of the inputs. It leaves out the extras, and running sessions, which a study only names."""
        settled = [session for session in self.sessions if session.status != "running"]
        return fingerprint(msgspec.structs.replace(self, sessions=settled, extras=[]))

    def usual_settings(self) -> tuple[dict[str, Any], int]:
        """The settings of most sessions that count, and how many of those have others."""
        counts = Counter(msgspec.json.encode(s.settings) for s in self.measured if s.status == COMPLETE)
        if not counts:
            return {}, 0
        [(usual, count)] = counts.most_common(1)
        return msgspec.json.decode(usual), counts.total() - count


def build_study(inputs: RunInputs, measured: Tables, pooled: pl.DataFrame | None) -> Study[Any]:
    """The study that a run analyses.

    `measured` has sessions' keys in `session`. `pooled` holds the animals of the pooled reference.
    """
    paradigm, sessions = PARADIGMS.get(inputs.paradigm), inputs.sessions
    statuses = Counter(session.status for session in sessions)
    if not statuses[COMPLETE]:
        raise RiglineError(f"No session counts: {', '.join(f'{n} {why}' for why, n in statuses.items())}.")
    columns = {name: [getattr(each, name) for each in sessions] for name in REGISTER_COLUMNS}
    described = pl.DataFrame(columns, REGISTER_COLUMNS)
    register = with_factors(described, [session.factors for session in sessions])
    usual, others = inputs.usual_settings()
    notice = (
        f"The task settings shown, which classes, fits and tests use, are not those of "
        f"{counted(others, 'session')}."
    )
    labels = [{"subject": subject, **own} for subject, own in inputs.labels.items()]
    return assemble_study(
        paradigm,
        paradigm.settings.model_validate_json(msgspec.json.encode(usual)),
        register,
        measured,
        design=Design.model_validate(inputs.design),
        subject_factors=pl.DataFrame(labels, infer_schema_length=None) if labels else None,
        sources=list(dict.fromkeys(session.source for session in sessions)),
        notices=[notice] if others else [],
        reference=None if pooled is None else Reference(f"version {inputs.reference}", pooled),
        versions=inputs.versions,
    )
