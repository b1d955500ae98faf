"""Sign-trackers (ST), intermediates (IN) and goal-trackers (GT), by every method side by side."""

from collections.abc import Sequence
from dataclasses import asdict
from itertools import combinations

import numpy as np
import polars as pl
from numpy.typing import NDArray
from polars import col

from rigline import classifiers
from rigline.classifiers import HIGH, LOW, MIDDLE, Classification, Method, Rule, Stability
from rigline.errors import InputError
from rigline.fingerprint import seed_from
from rigline.paradigms.autoshaping.scores import DIMENSIONS, animal_scores
from rigline.paradigms.autoshaping.settings import AutoshapingSettings
from rigline.study import Reference, Study, Tables

CLASSES = {HIGH: "ST", MIDDLE: "IN", LOW: "GT"}
NON_RESPONDER = "non-responder"
METHODS: tuple[Method, ...] = ("derivative", "kmeans", "fixed")
LABELS = tuple(f"label_{method}" for method in (*METHODS, "kmeans_3d"))

RESPONDS = col("pavca_index").is_not_null() & ~col("non_responder").fill_null(False)


def classify_animals(study: Study[AutoshapingSettings]) -> Tables:
    """Each animal's score and its class by every method, with the tables of cutoffs and their checks."""
    settings = study.settings
    animals = animal_scores(study)
    if study.is_excerpt:
        return {"subjects": animals.with_columns(**dict.fromkeys(LABELS, pl.lit(None, pl.String)))}
    scored = animals.filter(RESPONDS)
    scores, pooled = scored["pavca_index"].to_numpy(), reference_scores(study.reference)
    labels: dict[str, NDArray[np.int64]] = {}
    shares, cutoffs = {}, []
    for method in METHODS:
        found = classifiers.classify_scores(scores, rule_for(method, settings), pooled)
        # From the scores alone, so that a new factor or file name leaves the intervals as they were.
        seed = seed_from(np.sort(found.scores).tolist())
        stability = classifiers.bootstrap_stability(found, settings.resamples, seed)
        labels[method] = found.classes
        if method != "fixed":
            shares[f"stability_{method}"] = pl.Series(stability.kept if stability else [None] * len(scored))
        cutoffs.append(_cutoffs(found, stability, study.reference))
    if (in_space := _in_three_dimensions(scored, settings)) is not None:
        labels["kmeans_3d"] = in_space

    named = {
        f"label_{method}": pl.Series(classes).replace_strict(CLASSES) for method, classes in labels.items()
    }
    columns = scored.select("subject").with_columns(**{**dict.fromkeys(LABELS), **named, **shares})
    subjects = animals.join(columns, "subject", "left", maintain_order="left").with_columns(
        *(
            pl.when("non_responder")
            .then(pl.lit(NON_RESPONDER))
            .otherwise(col(label).cast(pl.String))
            .alias(label)
            for label in LABELS
        ),
        col(list(shares)).cast(pl.Float64),
    )
    tables = {"subjects": subjects, "cutoffs": pl.concat(cutoffs), "mcnemar": _mcnemar(labels)}
    if len(scored) >= settings.min_animals and np.ptp(scores) > 0:
        tables |= {
            "clusters": _clusters(scores),
            "peaks": _peaks(classifiers.Density(found.scores, settings.density_bounds)),
        }
    return {name: table for name, table in tables.items() if name == "subjects" or len(table)}


def rule_for(method: Method, settings: AutoshapingSettings) -> Rule:
    """One method of classing, with the fixed cutoffs and limits that the settings give."""
    return Rule(
        method, (settings.gt_cutoff, settings.st_cutoff), settings.min_animals, settings.density_bounds
    )


def reference_scores(reference: Reference | None) -> NDArray[np.float64]:
    """The scores of the pooled reference's responding animals. It is empty if there is no reference."""
    if reference is None or reference.subjects.is_empty():
        return np.empty(0)
    earlier, source = reference.subjects, f"the pooled reference {reference.version}"
    if "pavca_index" not in earlier.columns:
        raise InputError(source, "it has no column pavca_index. Give the subjects.csv of earlier analyses")
    if "non_responder" in earlier.columns:
        earlier = earlier.filter(~col("non_responder").cast(pl.String).str.to_lowercase().eq_missing("true"))
    scores = earlier["pavca_index"].drop_nulls().cast(pl.Float64, strict=False).to_numpy()
    if not (np.abs(scores) <= 1).all():
        raise InputError(source, "pavca_index must be a number from -1 to 1, or empty")
    return scores


def _in_three_dimensions(scored: pl.DataFrame, settings: AutoshapingSettings) -> NDArray[np.int64] | None:
    if len(scored) < settings.min_animals or not set(DIMENSIONS) <= set(scored.columns):
        return None
    points = scored.select(DIMENSIONS).to_numpy()
    return None if np.isnan(points).any() else classifiers.cluster_points(points, scored["pavca_index"])


def _cutoffs(found: Classification, stability: Stability | None, reference: Reference | None) -> pl.DataFrame:
    sides = (found.low, found.high)

    def numbers(values: Sequence[float | None] | None) -> pl.Series:
        return pl.Series(values or [None, None], dtype=pl.Float64)

    return pl.DataFrame(
        {
            "method": found.rule.method,
            "class": [CLASSES[side.side] for side in sides],
            "cutoff": numbers([side.value for side in sides]),
            "source": [side.source for side in sides],
            "reason": pl.Series([found.why_not_sample(side) for side in sides], dtype=pl.String),
            "animals": [int(side.passes(found.scores).sum()) for side in sides],
            "sample_cutoff": numbers([side.sample for side in sides]),
            "reference_cutoff": numbers([side.reference for side in sides]),
            "reference": pl.Series([reference and reference.version] * 2, dtype=pl.String),
            "ci_low": numbers([lower for lower, _ in stability.intervals] if stability else None),
            "ci_high": numbers([upper for _, upper in stability.intervals] if stability else None),
            "own_share": numbers(stability.own_shares if stability else None),
        }
    )


def _clusters(scores: NDArray[np.float64]) -> pl.DataFrame:
    clusters = zip(("low", "middle", "high"), classifiers.cluster_scores(scores), strict=False)
    return pl.DataFrame([{"cluster": name, **asdict(cluster)} for name, cluster in clusters])


def _peaks(density: classifiers.Density) -> pl.DataFrame:
    peaks = {CLASSES[side]: density.peak(side) for side in (LOW, HIGH)}
    return pl.DataFrame(
        [(name, peak and peak.place, peak and peak.width, density.bandwidth) for name, peak in peaks.items()],
        schema={"class": pl.String, "place": pl.Float64, "width": pl.Float64, "bandwidth": pl.Float64},
        orient="row",
    )


def _mcnemar(labels: dict[str, NDArray[np.int64]]) -> pl.DataFrame:
    rows = [
        {"class": name, "first": first, "second": second}
        | asdict(classifiers.mcnemar(labels[first] == value, labels[second] == value))
        for first, second in combinations(labels, 2)
        for value, name in CLASSES.items()
    ]
    return pl.DataFrame(rows, schema_overrides={"chi_square": pl.Float64, "p": pl.Float64})
