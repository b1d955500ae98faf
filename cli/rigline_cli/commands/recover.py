"""`rigline recover`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from rigline.errors import RiglineError, suggest
from rigline_cli import options
from rigline_cli.progress import progress_bars

if TYPE_CHECKING:
    from rigline.paradigms import Paradigm

_USUAL = "Default: the paradigm's usual experiment."


def recover(
    model: Annotated[str, Argument(help="A model's name, such as dual, or PARADIGM:MODEL.")],
    animals: Annotated[int, Option(metavar="N", min=1, max=10_000, help="Animals under each model.")] = 40,
    sessions: Annotated[
        int | None, Option(metavar="N", min=1, max=1000, help=f"For each animal. {_USUAL}")
    ] = None,
    trials: Annotated[
        int | None, Option(metavar="N", min=1, max=10_000, help=f"In each session. {_USUAL}")
    ] = None,
    ranges: Annotated[
        list[str] | None,
        Option(
            "--range", metavar="NAME=LOW:HIGH", help="A parameter's true values, or one value. Repeatable."
        ),
    ] = None,
    settings: options.TaskSettings = None,
    seed: Annotated[int, Option(metavar="N", min=0, help="The same seed gives the same animals.")] = 1,
    out: Annotated[Path | None, Option(metavar="DIR", help="A folder for a report with figures.")] = None,
) -> None:
    """Simulate a planned experiment, refit it, and show how well parameters and models are recovered."""
    from rigline.analysis.options import read_pairs, typed_settings
    from rigline.analysis.outputs import check_folder, write_outputs
    from rigline.fitting import Plan, recovery
    from rigline.profiles import Profile, task_settings
    from rigline.report.recovery import recovery_report, recovery_text

    paradigm, model = _find(model)
    changes = typed_settings(paradigm.settings, read_pairs(settings or (), "--set"))
    task = task_settings(paradigm.settings, Profile(name="--set", task=changes))
    family = paradigm.model_family(task)
    if out:
        check_folder(out, ())
    with progress_bars() as progress:
        result = recovery.recover(
            family,
            model,
            animals=animals,
            plan=Plan(sessions or family.plan.sessions, trials or family.plan.trials),
            ranges={name: _range(name, text) for name, text in read_pairs(ranges or (), "--range").items()},
            seed=seed,
            progress=progress,
        )
    print(recovery_text(result))
    if out:
        write_outputs(out, recovery_report(paradigm.name, paradigm.title, task, result), ())
        print(f"\nReport: {out / 'report.html'}")


def _find(name: str) -> "tuple[Paradigm[Any], str]":
    from rigline.paradigms import PARADIGMS

    owner, _, model = name.rpartition(":")
    paradigms = [PARADIGMS.get(each) for each in ([owner] if owner else PARADIGMS.working())]
    found = [(paradigm, known) for paradigm in paradigms for known in paradigm.models]
    matches = [(paradigm, known) for paradigm, known in found if known.lower() == model.lower()]
    if not matches:
        raise RiglineError(
            f"There is no model called {name!r}. {suggest(model, (known for _, known in found))}"
        )
    if len(matches) > 1:
        choices = " or ".join(f"{paradigm.name}:{known}" for paradigm, known in matches)
        raise RiglineError(f"More than one paradigm has a model {model!r}. Write {choices}.")
    return matches[0]


def _range(name: str, text: str) -> tuple[float, float]:
    low, colon, high = text.partition(":")
    try:
        return float(low), float(high if colon else low)
    except ValueError:
        raise RiglineError(f"--range takes {name}=LOW:HIGH, as in {name}=0.2:0.8, not {text!r}.") from None
