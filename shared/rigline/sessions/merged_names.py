"""Asking whether a name that was merged into another has since been given to a new animal."""

from collections.abc import Sequence
from datetime import date, timedelta
from itertools import pairwise

from rigline.sessions.asking import amending, confirming, question
from rigline.sessions.names import name_key
from rigline.sessions.runs import Run
from rigline.sessions.scopes import Scope
from rigline.sessions.statements import Change
from rigline.text.wording import some_of

_OUT_OF_USE = timedelta(days=25)


def check_merged_names(name: str, runs: Sequence[Run], scope: Scope) -> None:
    """Ask where a former name of the animal `name` comes back after weeks, or runs beside its other names.

    `runs` are those of one paradigm that count, in order of time.
    """
    by_name: dict[str, list[tuple[date, Run]]] = {}
    for run in runs:
        if run.date and run.recorded_subject and not run.last_stated("subject"):
            by_name.setdefault(name_key(run.recorded_subject), []).append((run.date, run))
    if len(by_name) < 2:
        return
    for former in sorted(by_name.keys() - {name_key(name)}):
        own = by_name[former]
        theirs = {day for key, dated in by_name.items() if key != former for day, _ in dated}
        returns = [later for (earlier, _), (later, _) in pairwise(own) if later - earlier > _OUT_OF_USE]
        shared = sorted({day for day, _ in own} & theirs)
        # One shared date is what a slip on one of a day's two sessions leaves.
        since = min([*returns, *(shared if len(shared) > 1 else ())], default=date.max)
        if doubtful := [run for day, run in own if day >= since and not run.settled("wrong_animal")]:
            why = "came back into use after weeks" if returns else f"ran on the same dates as {name}"
            _ask(name, doubtful, why, scope)


def _ask(name: str, runs: Sequence[Run], why: str, scope: Scope) -> None:
    former, about = runs[0].recorded_subject, [run.recording for run in runs]
    apart = [(each, Change(subject=former)) for each in about]
    scope.give(
        question(
            "wrong_animal",
            about,
            f"Is {former} now another animal than {name}?",
            evidence=f"{former} was merged into {name}, but {why}: {some_of(str(run.date) for run in runs)}. "
            "If it is a new animal, undo the merge, so that its later files are its own.",
            default=f"These sessions count for {name}.",
            answers=[
                amending("apart", f"They are of another animal, {former}", apart),
                confirming("wrong_animal", f"They are {name}'s", about),
            ],
        )
    )
