"""The report's first screen: which animals sign-track, and what that depends on."""

from collections.abc import Iterator, Sequence

import polars as pl
from polars import col

from rigline.paradigms.autoshaping.phenotypes import NON_RESPONDER, RESPONDS
from rigline.paradigms.autoshaping.report import style
from rigline.paradigms.autoshaping.report.comparisons import CUE_MEASURES
from rigline.paradigms.autoshaping.report.phenotypes import absent_responses, class_counts, cutoff_cautions
from rigline.paradigms.autoshaping.scores import eligible_sessions, scored_sessions
from rigline.paradigms.autoshaping.settings import AutoshapingSettings
from rigline.report import apa
from rigline.report.answers import Answer, leading_answer
from rigline.report.document import Findings, Opening
from rigline.report.last_day import Mean
from rigline.report.main_answers import cautions_of, figures_for
from rigline.study import Study
from rigline.study.conditions import PHASE, varying_factors
from rigline.text.wording import counted, some_of

_QUESTION = "Do the animals approach the lever (sign-tracking) or the food magazine (goal-tracking)?"
_SCALE = f"{style.INDEX}, from −1 (only the magazine) to +1 (only the lever)"


def opening_of(study: Study[AutoshapingSettings], comparisons: Findings, cautions: Sequence[str]) -> Opening:
    """The classes, then the effects of the design on the index, then the effect of the cue."""
    answers = list(_answers(study, comparisons))
    figures = figures_for(answers)
    return Opening(
        question=_QUESTION,
        answer=[_classes(study), *(_in_words(study, answer) for answer in answers)],
        figures=["pavca_index", *figures[:1], "index_by_session", *figures[1:], "presses_and_entries"],
        cautions=list(
            dict.fromkeys(
                [
                    *absent_responses(study),
                    *cautions,
                    *_score_cautions(study),
                    *cutoff_cautions(study),
                    *cautions_of(answers),
                ]
            )
        ),
    )


def _in_words(study: Study[AutoshapingSettings], answer: Answer) -> str:
    """A group's mean is over all the sessions tested, unlike the scores just before it."""
    averaged = answer.factor in study.design.between and len(study.sessions) > len(study.subjects)
    return f"Averaged over sessions, the {answer.text}" if averaged else answer.text


def _treatments(study: Study[AutoshapingSettings]) -> list[str]:
    return [name for name in varying_factors(study) if name != PHASE]


def _classes(study: Study[AutoshapingSettings]) -> str:
    scored = study.subjects.filter(RESPONDS)
    if study.is_excerpt:
        scores = [
            f"On the {_SCALE}, the animal's score was {apa.number(at)}." for at in scored["pavca_index"]
        ]
        return " ".join(
            [*scores, "Its class rests on its cohort's cutoffs, so see the animal's labels for that."]
        )
    if scored.is_empty():
        if NON_RESPONDER in study.subjects["label_derivative"]:
            return "No animal has a class, as none responded during the cue in its last sessions."
        if treatments := _treatments(study):
            return (
                f"No animal has a class: a class rests on training before {apa.listing(treatments)} begins "
                "to vary, and these sessions hold none."
            )
        return (
            "No animal has a class, as there is no session of conditioning to score. The exclusions say why."
        )
    mean = Mean.of(scored["pavca_index"].to_numpy(), bounds=(-1, 1))
    return f"{class_counts(study)}. On the {_SCALE}, the mean score was {mean.text()}."


def _answers(study: Study[AutoshapingSettings], comparisons: Findings) -> Iterator[Answer]:
    """Up to two effects of the design, or else the change over sessions, and then CS+ against CS-."""
    factors = dict.fromkeys([*study.design.between, *study.design.within, *_treatments(study)])
    found = [leading_answer(comparisons, factor=factor) for factor in factors]
    on_index = [each for each in found if each and each.measure.startswith("pavca_index")]
    if not on_index and (change := leading_answer(comparisons, "pavca_index")):
        on_index = [change]
    yield from on_index[:2]
    # The commoner response is chosen before either is compared between the cues.
    commoner = sorted(CUE_MEASURES, key=lambda name: -_total(study, CUE_MEASURES[name].column))[0]
    if by_cue := leading_answer(comparisons, commoner, "cue"):
        yield by_cue


def _total(study: Study[AutoshapingSettings], response: str) -> float:
    return float(study.tables["trials"][response].sum()) if "trials" in study.tables else 0.0


def _score_cautions(study: Study[AutoshapingSettings]) -> Iterator[str]:
    """Where a score does not rest on the days that a reader would assume."""
    settings, scored = study.settings, scored_sessions(study)
    if study.is_excerpt or scored.is_empty():
        return
    if len(unscored := study.subjects.filter(col("pavca_index").is_null())["subject"]):
        yield f"{counted(len(unscored), 'animal')} without the days that a class needs: {some_of(unscored)}."
    if (treatments := _treatments(study)) and not settings.score_sessions:
        yield f"The classes rest on the training days before {apa.listing(treatments)} began to vary."
    first = scored.group_by("subject").agg(first=col("session").min())
    silent = eligible_sessions(study).filter("silent").join(first, "subject", maintain_order="left")
    passed = silent.join(scored, ["subject", "session"], "anti", maintain_order="left")
    if len(passed := passed.filter((col("session") > col("first")) | bool(settings.score_sessions))):
        which = some_of(f"{subject} session {day}" for subject, day in passed["subject", "session"].rows())
        yield f"Left out of the score, as there was no response: {which}."
    last = scored.group_by("subject", maintain_order=True).agg(pl.max("session"))
    early = last.filter(col("session") < col("session").quantile(0.5, "higher"))["subject"]
    if behind := [subject for subject in early if subject not in passed["subject"]]:
        yield f"Scored on earlier days than most animals: {some_of(behind)}."
    if scored["subject"].is_unique().all() and "press_probability" in scored:
        yield "Each class rests on one session. An animal's type takes several days of training to settle."
