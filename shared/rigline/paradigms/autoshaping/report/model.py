"""HeiDI's fits to each animal and each group."""

from collections.abc import Iterator, Mapping

import polars as pl
from polars import col

from rigline.fitting import Values, fit_models, fits_table, optimum_of
from rigline.heidi.epochs import MODELS, Levers, pool_levers
from rigline.paradigms.autoshaping.fits import (
    RecordedLever,
    fitted_data,
    heidi_family,
    recorded_levers,
    session_means,
)
from rigline.paradigms.autoshaping.phases import with_kinds
from rigline.paradigms.autoshaping.phenotypes import LABELS
from rigline.paradigms.autoshaping.report import style
from rigline.paradigms.autoshaping.report.model_figures import animals_figure, epochs_figure, sessions_figure
from rigline.paradigms.autoshaping.settings import AutoshapingSettings
from rigline.report import apa
from rigline.report.circularity import without_own_classes
from rigline.report.citations import NAVARRO
from rigline.report.document import Figure, Findings, Notice, Section, TableView
from rigline.report.fits import fit_findings
from rigline.report.on_request import MODELS as MODELS_REQUEST
from rigline.report.on_request import shows_models
from rigline.study import SESSION_KEYS, Exclusion, Study

_EVERYONE = "All animals"
_TITLES = {model.name: model.label for model in MODELS}
_EXPLANATION = (
    "HeiDI learns associations from the lever to the food and back. It shares their strength between "
    "pressing and entering by the perceived intensities of the lever, which fades in each epoch, and of the "
    "remembered food. The similarity exponent sets how little an early epoch borrows from the last. With "
    "response competition, the two responses also inhibit each other."
)


def model_findings(whole: Study[AutoshapingSettings]) -> Findings:
    """HeiDI's sections. If a treatment varies within animals, the figures are of its first level."""
    if "fits" not in whole.tables:
        return Findings()
    by_animal = fit_findings(without_own_classes(whole, LABELS), MODELS)
    levels, study = heidi_family(whole.settings).conditions(whole)[0]
    recorded = list(recorded_levers(study))
    if not (animals := fitted_data(recorded)):
        return by_animal
    findings = Findings(exclusions=list(_exclusions(recorded)))
    recorded = [each for each in recorded if each.subject in animals]
    groups = _groups(study, animals)
    if len(animals) > 1:
        findings.tables["group_fits"] = _fit_groups(groups, animals).rename({"subject": "group"})
    if not shows_models(whole):
        return findings + by_animal

    blocks: list[str | Notice | Figure | TableView] = [_EXPLANATION, *_cautions(study)]
    if levels:
        blocks.append(f"This section covers the first of the levels of {apa.listing(levels)}.")
    if len(animals) > 1:
        fits = findings.tables["group_fits"].rename({"group": "subject"})
        findings.results += list(_group_sentences(fits))
        blocks += [*_group_figures(study, recorded, groups, _optima(fits)), _group_view(fits)]
    if study.design.every_animal or (MODELS_REQUEST in study.extras and style.shows_each_animal(study)):
        own = whole.tables["fits"].filter(True, *(col(name).eq_missing(at) for name, at in levels.items()))
        optima = _optima(own)
        blocks.append(animals_figure(pl.concat(session_means(r, optima[r.subject]) for r in recorded), study))
    findings.sections.append(Section("HeiDI: responding within the cue", blocks))
    findings.methods.append(
        "HeiDI with epochs, without and with response competition (Navarro et al., 2024), was fitted to each "
        f"trial's rates of presses and entries in {study.settings.epoch:g} s epochs of the reinforced cue"
        f"{'' if study.settings.fit_first_epoch else ', without the first epoch'}, with normal errors and "
        "a fitted SD."
    )
    findings.citations.append(NAVARRO)
    return findings + by_animal


def _groups(study: Study[AutoshapingSettings], animals: Mapping[str, Levers]) -> dict[str, str]:
    """Each fitted animal's group. One that lacks a level of the design is in none."""
    between = study.design.between
    name = pl.concat_str(between, separator=", ") if between else pl.lit(_EVERYONE)
    rows = study.subjects.select("subject", name.alias("group")).drop_nulls().sort("group").rows()
    return {subject: group for subject, group in rows if subject in animals}


def _fit_groups(groups: Mapping[str, str], animals: Mapping[str, Levers]) -> pl.DataFrame:
    """The paper fits its groups together, to show that one set of parameters explains both."""
    pooled = {_EVERYONE: [lever for levers in animals.values() for lever in levers]}
    for subject, group in groups.items():
        if group != _EVERYONE:
            pooled.setdefault(group, []).extend(animals[subject])
    return fits_table(MODELS, fit_models(MODELS, {name: pool_levers(own) for name, own in pooled.items()}))


def _optima(fits: pl.DataFrame) -> dict[str, dict[str, Values]]:
    optima: dict[str, dict[str, Values]] = {}
    for row in fits.iter_rows(named=True):
        if values := optimum_of(row):
            optima.setdefault(row["subject"], {})[row["model"]] = values
    return optima


def _group_figures(
    study: Study[AutoshapingSettings],
    recorded: list[RecordedLever],
    groups: Mapping[str, str],
    optima: Mapping[str, Mapping[str, Values]],
) -> Iterator[Figure]:
    parts = [
        session_means(each, optima[group]).with_columns(group=pl.lit(group))
        for each in recorded
        if (group := groups.get(each.subject))
    ]
    if not parts:
        return
    kinds = with_kinds(study.sessions.select(*SESSION_KEYS, "phase"), study.tables["epochs"], study.settings)
    means = pl.concat(parts).join(kinds, SESSION_KEYS, maintain_order="left")
    if means["session"].n_unique() > 1:
        yield sessions_figure(means, study.settings)
    yield epochs_figure(means, study.settings)


def _group_view(fits: pl.DataFrame) -> TableView:
    parameters = [col(parameter.name).alias(parameter.label) for parameter in MODELS[-1].estimated]
    shown = fits.select(col("subject").alias("group"), col("model").replace(_TITLES), *parameters, "aic")
    caption = "One set of parameters for all of a group's trials. An unidentified one is blank. "
    caption += "group_fits.csv says which lie on a bound."
    return TableView(title="Fits to groups", data=shown, caption=caption)


def _group_sentences(fits: pl.DataFrame) -> Iterator[str]:
    for (group,), rows in fits.group_by("subject", maintain_order=True):
        scores = [f"{apa.number(aic, 1)} for {_TITLES[model]}" for model, aic in rows["model", "aic"].rows()]
        who = "all animals together" if group == _EVERYONE else f"the group {group}"
        yield f"In the fit to {who}, the AIC was {apa.listing(scores)}."


def _cautions(study: Study[AutoshapingSettings]) -> Iterator[Notice]:
    numbers = study.sessions.group_by("subject").agg(count=pl.len(), last=col("session").max())
    if (numbers["count"] == 1).all() or (numbers["count"] < numbers["last"]).any():
        yield Notice(
            "The model knows only the recorded trials, and starts with nothing learnt. If the animals had "
            "other training, the parameters describe how they respond, and not how fast they learnt."
        )
    if study.tables["epochs"]["rewarded"].count() == 0:
        yield Notice(
            "No reward event is named in these sessions, so the model takes every trial of the reinforced "
            "cue as rewarded, except in extinction and tests."
        )


def _exclusions(recorded: list[RecordedLever]) -> Iterator[Exclusion]:
    for each in recorded:
        for session, trials in (
            each.trials.filter(~col("usual"))["session"].value_counts().sort("session").rows()
        ):
            reason = f"trials not fitted by HeiDI, as their cue was not of the usual length: {trials}"
            yield Exclusion(each.subject, reason, session)
