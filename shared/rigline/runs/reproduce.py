"""Computing a frozen run again from its events, and saying whether the results are the same."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec
import polars as pl
from pydantic import ValidationError

from rigline.analysis.stages import check_extras
from rigline.errors import InputError
from rigline.paradigms import PARADIGMS
from rigline.paradigms.measuring import measure_events
from rigline.paradigms.stacking import stack
from rigline.progress import Progress, quietly
from rigline.runs.bundle import Bundle, Manifest
from rigline.runs.corrections import as_measured_by, corrections_since
from rigline.runs.inputs import build_study
from rigline.runs.results import classified, fitted
from rigline.study import Study, Tables
from rigline.text.validation import first_fault
from rigline.text.wording import counted, some_of

RELATIVE_TOLERANCE = 1e-6
ABSOLUTE_TOLERANCE = 1e-9
_OPTIMUM = "optimum"
"""This column is not compared. It repeats a fit's estimates as text, with digits that vary by processor."""


@dataclass(frozen=True)
class Reproduction:
    """A frozen run, computed again."""

    manifest: Manifest
    tables: Tables
    """As computed now, by `stage/table`."""
    differences: list[str]
    """Empty if the results are the same. A table or column that the bundle lacks is no difference."""
    corrections: list[str]
    """The changes of method since the run was frozen that bear on the tables that differ."""


def reproduce(path: Path | str, progress: Progress = quietly) -> Reproduction:
    """Score, measure, and classify or fit a bundle's events again, and compare the results with its own."""
    bundle = Bundle(Path(path))
    inputs = bundle.manifest.inputs
    check_extras(PARADIGMS.get(inputs.paradigm), inputs.extras)
    try:
        study = _study(bundle)
    except ValidationError as error:
        fault = first_fault(error)
        cause = f"this version refuses the setting {fault.place} ({fault.cause})"
        raise InputError(bundle.source, f"{cause}. It was made by Rigline {inputs.code}.") from None
    if bundle.manifest.kind == "classification":
        _, tables = classified(study)
    else:
        _, tables = fitted(study, inputs.extras, progress, {})
    differences = {name: list(_differences(then, tables.get(name))) for name, then in bundle.results.items()}
    corrections = [
        correction.text
        for name, own in differences.items()
        if own
        for correction in corrections_since(inputs.paradigm, inputs.versions[1], name)
    ]
    listed = [f"{name}: {difference}" for name, own in differences.items() for difference in own]
    return Reproduction(bundle.manifest, tables, listed, list(dict.fromkeys(corrections)))


def _study(bundle: Bundle) -> Study[Any]:
    """The study as built today, with the fingerprint that it had, so that it draws the same resamples."""
    inputs, measured = bundle.manifest.inputs, _measured(bundle)
    study = build_study(inputs, measured, bundle.pooled)
    then = as_measured_by(inputs.paradigm, inputs.versions[1], measured["sessions"])
    if then.columns == measured["sessions"].columns:
        return study
    earlier = build_study(inputs, {**measured, "sessions": then}, bundle.pooled)
    return replace(study, fingerprint=earlier.fingerprint)


def _measured(bundle: Bundle) -> Tables:
    """Each session with the settings that it had then."""
    paradigm = PARADIGMS.get(bundle.manifest.inputs.paradigm)
    waiting = {each.key: msgspec.json.encode(each.settings) for each in bundle.manifest.inputs.measured}
    parts = []
    for events in bundle.events():
        by_settings: dict[bytes, list[int]] = defaultdict(list)
        for key in sorted(events.keys() & waiting.keys()):
            by_settings[waiting.pop(key)].append(key)
        for text, keys in by_settings.items():
            settings = paradigm.settings.model_validate_json(text)
            tables = measure_events(paradigm, [events[key] for key in keys], settings)
            keyed = pl.col("session").replace(dict(enumerate(keys)))
            parts.append({name: table.with_columns(keyed) for name, table in tables.items()})
    if waiting:
        raise InputError(bundle.source, f"it lacks the events of {counted(len(waiting), 'session')}")
    return stack(parts)


def _differences(then: pl.DataFrame, now: pl.DataFrame | None) -> Iterator[str]:
    if now is None:
        yield "the table is no longer made"
    elif len(then) != len(now):
        yield f"it had {counted(len(then), 'row')} and now has {len(now):,}"
    else:
        if lost := [name for name in then.columns if name not in now]:
            yield f"it no longer has the columns {some_of(lost)}"
        for old in then.select(name for name in then.columns if name in now and name != _OPTIMUM):
            if len(rows := _unequal(old, new := now[old.name]).arg_true()):
                first = rows[0]
                where = f"animal {then['subject'][first]}" if "subject" in then else f"row {first + 1}"
                example = f"{where} had {old[first]} and now has {new[first]}"
                yield f"{old.name} differs in {counted(len(rows), 'row')}; {example}"


def _unequal(old: pl.Series, new: pl.Series) -> pl.Series:
    if old.dtype.is_numeric() and new.dtype.is_numeric():
        old, new = old.cast(pl.Float64), new.cast(pl.Float64)
        close = old.is_close(new, rel_tol=RELATIVE_TOLERANCE, abs_tol=ABSOLUTE_TOLERANCE, nans_equal=True)
        return ~(close.fill_null(False) | (old.is_null() & new.is_null()))
    return pl.Series([a != b for a, b in zip(old.to_list(), new.to_list(), strict=True)], dtype=pl.Boolean)
