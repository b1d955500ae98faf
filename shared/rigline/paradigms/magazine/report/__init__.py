"""The magazine report: raw measures beside PC1, then discrimination, the components and each animal."""

from collections.abc import Mapping, Sequence

import polars as pl

from rigline.paradigms.magazine.components import Fit, fit_components
from rigline.paradigms.magazine.contrasts import choose_contrasts
from rigline.paradigms.magazine.measures import PER_WINDOW, PRE_CUE, RAW, TITLES, choose_trials
from rigline.paradigms.magazine.report import figures, methods, text
from rigline.paradigms.magazine.report.opening import opening_of
from rigline.paradigms.magazine.report.pairs import bootstrap_findings, compare_pairs
from rigline.paradigms.magazine.settings import MagazineSettings
from rigline.paradigms.magazine.stretches import Stretch, stretches_of
from rigline.report import apa, charts
from rigline.report.blocks import BLOCK
from rigline.report.comparisons import compare_blocks
from rigline.report.document import Figure, Findings, Notice, Section, TableView
from rigline.report.on_request import EVERY_ANIMAL, shows_paper_tests
from rigline.report.secondary import without_p_values
from rigline.study import SESSION_KEYS, Exclusion, Study

_TRIAL = [*SESSION_KEYS, "trial"]


def report(study: Study[MagazineSettings]) -> Findings:
    """The whole report on a study of magazine approach."""
    trials, exclusions = choose_trials(study)
    if trials.is_empty():
        return Findings(sections=[Section("Learning", [Notice("No session has a finished trial.")])])
    fit = fit_components(trials, study.settings)
    measures = {name: title for name, title in TITLES.items() if fit.trials[name].count()}
    stretches = stretches_of(study, fit.trials)
    learning = _learning(study, fit.trials, measures)
    if not stretches:
        return learning
    main = stretches[0]
    blocks = pl.concat([each.labelled(_block_means(each)) for each in stretches], how="diagonal")
    scores = fit.trials.select(*_TRIAL, "pc1", "pc1_sessions")
    every_trial = study.tables["trials"].join(scores, _TRIAL, "left", maintain_order="left")
    findings = Findings(
        tables={"subjects": fit.subjects, "trials": every_trial, "blocks": blocks},
        methods=methods.measure_methods(study, fit.trials),
        citations=[methods.VOLZ],
        exclusions=exclusions + _gaps(fit, list(measures)),
    )
    pairs = [compare_pairs(study, each, measures, is_main=each is main) for each in stretches]
    findings += sum(pairs, learning) + bootstrap_findings(study, main)
    if shows_paper_tests(study) and "pairwise" in learning.tables:
        cues = choose_contrasts(main.trials["cue"], study.settings).pairs
        findings.results += text.cues_by_block(learning.tables["pairwise"], measures, cues, study.design)
    components = _components(fit, [name for name in RAW if name not in measures])
    findings += components + _closer_look(study, main, measures)
    findings.opening = opening_of(study, stretches, learning, pairs[0], components.notices)
    return findings


def _learning(study: Study[MagazineSettings], trials: pl.DataFrame, measures: Mapping[str, str]) -> Findings:
    """Curves and tests of every measure.

    Where cues are compared, the text gives only PC1's tests: four tests of one question would find a
    difference in far more than 5% of the experiments that have none.
    """

    def compare(names: Sequence[str], title: str) -> Findings:
        chosen = {name: measures[name] for name in names}
        return compare_blocks(study, chosen, rows=trials, repeated=["cue"], centred=["pc1"], title=title)

    if shows_paper_tests(study) or "pc1" not in measures or trials["cue"].n_unique() == 1:
        return compare(list(measures), "Learning")
    raw = [name for name in measures if name != "pc1"]
    return compare(["pc1"], "Learning") + without_p_values(compare(raw, "The raw measures"))


def _block_means(stretch: Stretch) -> pl.DataFrame:
    return stretch.trials.group_by("subject", *stretch.factors, BLOCK, "cue", maintain_order=True).agg(
        pl.len().alias("trials"), pl.col("pc1", *PER_WINDOW, *PRE_CUE, "iti").mean(), pl.first("pc1_sessions")
    )


def _components(fit: Fit, absent: Sequence[str]) -> Findings:
    fitted = fit.subjects.drop_nulls("pc1_variance")
    notices = []
    if absent:
        lacking = apa.listing((text.NAMES[name] for name in absent), "or")
        notices.append(f"The data have no {lacking}, so PC1 rests on the other measures.")
    if len(mixed := fitted.filter("mixed_sign")["subject"]):
        notices.append(
            f"Loadings are of mixed sign for {apa.animals(mixed)}: there a higher PC1 does not mean more "
            "approach on every measure."
        )
    shown: list[Figure | TableView] = []
    if len(fitted):
        table = fitted.rename(lambda name: name.replace("pc", "PC", 1).replace("latency_reversed", "latency"))
        shown = [*figures.components(fitted), TableView(title="Each animal's components", data=table)]
    results = text.components(fitted) if len(fitted) else []
    return Findings(
        sections=[Section("Principal components", [*map(Notice, notices), *shown])], results=results
    )


def _closer_look(study: Study[MagazineSettings], main: Stretch, measures: Mapping[str, str]) -> Findings:
    """The pre-cue baselines and each animal's own curves and visits, in the main stretch."""
    blocks, sections = _block_means(main), []
    if blocks["pre_entries"].count() or blocks["pre_percent_time"].count():
        sections.append(
            Section(text.heading("Before the cue", main), [figures.baselines(blocks, main.design)])
        )
    shown: list[Figure | str] = []
    if len(study.subjects) > charts.MAX_PANELS and not study.design.every_animal:
        shown.append(f"With over {charts.MAX_PANELS} animals, {EVERY_ANIMAL} draws their own panels.")
    else:
        if blocks[BLOCK].n_unique() > 1:
            drawn = list(measures)[: None if study.design.every_animal else 1]
            shown += [figures.animals(blocks, name, measures[name], main.design) for name in drawn]
        last = main.trials.filter(pl.col("session") == pl.col("session").max().over("subject"))
        if "visits" in study.tables and len(visits := study.tables["visits"].join(last, _TRIAL, "semi")):
            shown.append(figures.occupancy(visits, last))
    return Findings(
        sections=[*sections, Section(text.heading("Each animal", main), shown)] if shown else sections
    )


def _gaps(fit: Fit, measures: Sequence[str]) -> list[Exclusion]:
    """Name the trials that lack a measure, and the animals whose PCA lacks one."""
    exclusions = []
    raw = [measure for measure in RAW if measure in measures]
    for row in fit.subjects.to_dicts():
        if row["pc1_variance"] is None:
            exclusions.append(
                Exclusion(row["subject"], "no PC1: no measure varies over three or more trials")
            )
        elif constant := [text.NAMES[measure] for measure in raw if row[f"loading_{measure}"] is None]:
            exclusions.append(
                Exclusion(row["subject"], f"PC1 is without {apa.listing(constant)}: constant or absent")
            )
    for measure in raw:
        gaps = fit.trials.filter(pl.col(measure).is_null(), pl.col(measure).count().over("subject") > 0)
        exclusions += [
            Exclusion(
                subject, f"no {text.NAMES[measure]}, so left out of its means and of PC1", session, trial
            )
            for subject, session, trial in gaps.select(_TRIAL).rows()
        ]
    return exclusions
