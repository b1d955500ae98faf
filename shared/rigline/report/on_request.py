"""Parts of a report that are shown on request, as with `--with models`.

The commands and the dashboard show the same reports, so a report names an option in words that fit both.
"""

from typing import Any

from rigline.study import Extra, Study

MODELS, PAPER_TESTS = "models", "paper-tests"
"""The extras' names. A paradigm offers them with `extras = {MODELS: MODELS_EXTRA, ...}`."""

EVERY_ANIMAL = "the option “every animal”"

ENOUGH_FOR_MODELS = 8
"""With fewer animals, a report shows model fits only on request."""

MODELS_EXTRA: Extra[Any] = Extra(
    f"Show the model fits in the report, even for fewer than {ENOUGH_FOR_MODELS} animals.", lambda *_: {}
)
PAPER_TESTS_EXTRA: Extra[Any] = Extra(
    "Also report the paper's own tests, marked where their p values cannot be trusted.", lambda *_: {}
)

MODELS_NOT_SHOWN = (
    f"Model fits are shown for {ENOUGH_FOR_MODELS} animals or more, or with the extra “{MODELS}”. "
    "Each animal's estimates are in fits.csv."
)


def shows_models(study: Study[Any]) -> bool:
    """Whether the report should have its sections on model fits."""
    return len(study.subjects) >= ENOUGH_FOR_MODELS or not {MODELS, "intervals"}.isdisjoint(study.extras)


def shows_paper_tests(study: Study[Any]) -> bool:
    """Whether the user asked for the paper's own tests."""
    return PAPER_TESTS in study.extras
