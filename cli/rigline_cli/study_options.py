"""The options that say how files become a study, which `analyze` and `power` share."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rigline_cli import options

if TYPE_CHECKING:
    from rigline.analysis import Analysis


@dataclass(frozen=True, kw_only=True)
class StudyOptions:
    """Each field is an option of the commands that are marked `with_study_options`."""

    profile: options.Profiles = None
    sheet: options.Sheet = None
    column: options.Columns = None
    block: options.Block = 1
    between: options.Between = None
    within: options.Within = None
    pool: options.Pool = None
    subjects: options.Subjects = None
    settings: options.TaskSettings = None
    skip_bad: options.SkipBad = False
    days: options.Days = "squad"
    accept_defaults: options.AcceptDefaults = False

    def analyze(self, paradigm: str, files: Sequence[Path], **others: Any) -> "Analysis":
        """Call `rigline.analyze` with these options and any others of its keywords."""
        from rigline.analysis import analyze
        from rigline.analysis.options import read_pairs, typed_settings
        from rigline.paradigms import PARADIGMS
        from rigline.study import Settings
        from rigline.tables.calendar import check_days

        model = Settings if paradigm == "table" else PARADIGMS.get(paradigm).settings
        return analyze(
            paradigm,
            files,
            profile=self.profile,
            sheet=self.sheet,
            columns=read_pairs(self.column or (), "--column"),
            block=self.block,
            between=self.between or (),
            within=self.within or (),
            pool=self.pool or (),
            subjects=self.subjects,
            settings=typed_settings(model, read_pairs(self.settings or (), "--set")),
            skip_bad=self.skip_bad,
            days=check_days(self.days),
            accept_defaults=self.accept_defaults,
            **others,
        )


def with_study_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the fields of `StudyOptions` as options. It receives them as its first argument."""
    shared = inspect.signature(StudyOptions).parameters
    _, *own = inspect.signature(command).parameters.values()

    @wraps(command)
    def run(**given: Any) -> None:
        command(StudyOptions(**{name: given.pop(name) for name in shared}), **given)

    # Typer finds a command's options in these two attributes.
    parameters = [*own, *shared.values()]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run
