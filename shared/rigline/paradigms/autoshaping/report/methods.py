"""The sentences of a paper's methods, from the settings that were used."""

from rigline.paradigms.autoshaping.phenotypes import RESPONDS
from rigline.paradigms.autoshaping.settings import AutoshapingSettings
from rigline.report import apa
from rigline.study import Study

CITATIONS = [
    "Godin C, Huppé-Gourgues F (2025). Behavior classification: introducing machine learning approaches for "
    "classification of sign-tracking, goal-tracking and beyond. PLoS One, 20(5), e0323893. "
    "https://doi.org/10.1371/journal.pone.0323893"
]


def score_methods(study: Study[AutoshapingSettings]) -> list[str]:
    """How the index and the scores of this study were made."""
    settings, sentences = study.settings, []
    if "press_probability" in study.sessions:
        durations = study.sessions["cue_duration"].drop_nulls().round(2).unique().sort()
        span = " to ".join(dict.fromkeys(f"{each:g}" for each in (*durations[:1], *durations[-1:])))
        sentences.append(
            "The Pavlovian conditioned approach (PavCA) index of a session was the mean of the response "
            "bias, the probability difference and the latency score of lever presses and magazine entries "
            f"during the reinforced cue. A trial without a response took the cue's duration ({span} s) as "
            "its latency."
        )
    if settings.score_sessions:
        sentences.append(
            f"An animal's score was its mean index over sessions {apa.listing(settings.score_sessions)}."
        )
    elif study.subjects["scored_sessions"].str.contains(",").any():
        sentences.append(
            f"An animal's score was its mean index over its last {settings.last_sessions} sessions of "
            "conditioning in which it responded, before any treatment began to vary."
        )
    return sentences


def methods_text(study: Study[AutoshapingSettings]) -> list[str]:
    """How the index, the scores and the cutoffs of this study were made."""
    settings, sentences = study.settings, score_methods(study)
    sentences.append(f"The fixed cutoffs were {settings.gt_cutoff:g} and {settings.st_cutoff:g}, inclusive.")
    if len(study.subjects.filter(RESPONDS)) >= settings.min_animals or study.reference:
        sentences.append(
            "Cutoffs were also estimated by exact k-means (k = 3) and by the derivative method (Godin & "
            "Huppé-Gourgues, 2025), at the steepest points of the inner flanks of the two modes of "
            f"{'a bounded' if settings.bounded_density else 'an unbounded'} Gaussian density. A cutoff that "
            "could not be estimated, or lay on the wrong side of 0, came from "
            + (f"the pooled reference ({study.reference.version}), or else " if study.reference else "")
            + "the fixed rule."
        )
    if study.subjects["stability_derivative"].count():
        sentences.append(
            f"Intervals of the cutoffs and the stability of classes came from {settings.resamples:,} "
            "bootstrap resamples of the animals."
        )
    return sentences
