"""The Go/NoGo report."""

from dataclasses import replace

import polars as pl

from rigline.paradigms.gonogo.report.discrimination import discrimination_findings
from rigline.paradigms.gonogo.report.licking import licking_findings
from rigline.paradigms.gonogo.report.models import model_findings
from rigline.paradigms.gonogo.report.motivation import (
    compare_paper_thirds,
    compare_thirds,
    motivation_findings,
)
from rigline.paradigms.gonogo.report.training import training_findings
from rigline.paradigms.gonogo.segments import kept_trials, measure_thirds, tested_trials
from rigline.paradigms.gonogo.settings import GoNoGoSettings
from rigline.report.answers import leading_answer
from rigline.report.circularity import fair_to_compare, without_own_classes
from rigline.report.document import Findings, Notice, Opening, Section
from rigline.report.last_day import last_day_means
from rigline.report.main_answers import cautions_of, design_answers, figures_for
from rigline.report.on_request import shows_paper_tests
from rigline.study import Exclusion, Study
from rigline.study.conditions import training_sessions
from rigline.text.wording import counted, some_of

_QUESTION = "Do the animals tell go from no-go, and does their urge to respond fade within a session?"
_LABELS = ["training"]
_CITATION = (
    "Berditchevskaia A, Cazé RD, Schultz SR (2016). Performance in a GO/NOGO perceptual task reflects a "
    "balance between impulsive and instrumental components of behaviour. Scientific Reports, 6, 27389."
)


def report_study(study: Study[GoNoGoSettings]) -> Findings:
    """Discrimination by session, motivation and licking within sessions, training, and the models."""
    compared, cautions = fair_to_compare(study, _LABELS, training_sessions(study))
    findings = Findings(methods=_methods(study), citations=[_CITATION], exclusions=_closing_runs(study))
    by_session = discrimination_findings(compared)
    findings += by_session
    kept = kept_trials(study.tables["trials"], study.settings)
    if kept.is_empty():
        notice = Notice("No trial is left once unanswered closing runs are dropped.")
        findings += Findings(sections=[Section("Motivation within sessions", [notice])])
    else:
        thirds = measure_thirds(kept, study.settings)
        tested = measure_thirds(tested_trials(compared.tables["trials"], study.settings), study.settings)
        findings += Findings(tables={"tested_thirds": tested}) + compare_thirds(compared, tested)
        findings += motivation_findings(study, kept, thirds) + licking_findings(compared, kept, tested)
        findings += training_findings(study) + model_findings(without_own_classes(study, _LABELS), thirds)
        if shows_paper_tests(study):
            findings += compare_paper_thirds(compared, thirds)
    return replace(findings, opening=_opening(compared, by_session, findings, cautions))


def _opening(
    study: Study[GoNoGoSettings], by_session: Findings, findings: Findings, cautions: list[str]
) -> Opening:
    means = last_day_means(study, "d_prime")
    level = "No session has both go and no-go trials, so there is no d′."
    if means:
        level = f"Sensitivity (d′, which is 0 at chance) was {'; '.join(mean.text() for mean in means)}."
    if len(means) == 1 and means[0].low is not None:
        told = "told the stimuli apart" if means[0].low > 0 else "were not shown to tell the stimuli apart"
        level = f"The animals {told}. {level}"
    answers = design_answers(study, by_session, "d_prime")
    paragraphs = [level, *(answer.text for answer in answers)]
    if by_third := leading_answer(findings, "criterion_by_third", "third"):
        answers.append(by_third)
        paragraphs.append(f"{by_third.text} A higher criterion means less readiness to respond.")
    return Opening(
        question=_QUESTION,
        answer=paragraphs,
        figures=[*figures_for(answers), "roc_thirds", "window_rates"],
        cautions=list(dict.fromkeys([*cautions, *_unanswered_sessions(study), *cautions_of(answers)])),
    )


def _unanswered_sessions(study: Study[GoNoGoSettings]) -> list[str]:
    """A caution that names the sessions whose d′ is 0 only because both rates are 0."""
    silent = study.sessions.filter(hit_rate=0, false_alarm_rate=0)
    if silent.is_empty():
        return []
    names = some_of(
        f"{subject} session {session}" for subject, session in silent["subject", "session"].rows()
    )
    return [
        f"No go or no-go trial was answered in {counted(len(silent), 'session')} ({names}). Such a session "
        "counts with d′ = 0, which says nothing of what the animal can tell apart. Exclude it if the sensor "
        "failed or the animal did not work."
    ]


def _closing_runs(study: Study[GoNoGoSettings]) -> list[Exclusion]:
    dropped = pl.col("trials") - pl.col("probes") - pl.col("trials_trimmed")
    sessions = study.sessions.select("subject", "session", dropped).filter(pl.col("trials") > 0)
    reason = "the last {} go and no-go trials had no response, so they count only in the whole-session rates"
    return [
        Exclusion(subject, reason.format(count), session)
        for subject, session, count in sessions.rows()
        if count
    ]


def _methods(study: Study[GoNoGoSettings]) -> list[str]:
    settings = study.settings
    scoring = []
    if "onset" in study.tables["trials"].columns:
        lick = f"a lick from {settings.buffer:g} to {settings.stimulus_duration:g} s after stimulus onset"
        verdict = "the rig's own verdict"
        rule = {"licks": lick, "rig": verdict, None: f"{lick}, or {verdict} where it logged one"}
        scoring = [f"A response was {rule[settings.scoring]}."]
    return [
        *scoring,
        "Sensitivity was d′ = z(H) − z(F) and the criterion c = −(z(H) + z(F))/2, with the "
        f"rates clipped to [{settings.clip:g}, {1 - settings.clip:g}] (Berditchevskaia et al., 2016).",
        f"For analyses within sessions, a closing run of {settings.closing_run} or more unanswered trials "
        "was dropped, and the other go and no-go trials were split into thirds and into sliding windows of "
        f"{settings.window}. A window was over-motivated if c < {settings.over_motivated_below:g} and "
        f"under-motivated if c > {settings.under_motivated_above:g}. Engaged d′ pooled the trials from the "
        "first window that was not over-motivated.",
        "Tests across thirds split the trials before each session's last response, so that neither the "
        "closing run nor the response that marks its start could bias the final third.",
    ]
