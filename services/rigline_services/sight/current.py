"""The sight of the request that is being served. It is a context variable, so no query can leave it out."""

import json
import re
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import wraps
from typing import ParamSpec, TypeVar

import msgspec
from fastapi import HTTPException

from rigline.errors import RiglineError
from rigline.tables.names import factor_name
from rigline.text.wording import some_of
from rigline_services.sight.blinding import Blinding, Mask
from rigline_services.sight.names import ALIAS

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")
_Stated = TypeVar("_Stated")
_Level = TypeVar("_Level", bound=str | None)


@dataclass(frozen=True)
class Sight:
    """The projects whose rows exist for a reader, and the blindings that apply to that reader."""

    user: str = ""
    projects: frozenset[str] | None = None
    """None stands for every project, and also for the rows that belong to no one project."""
    blindings: tuple[Blinding, ...] = ()
    reading: "Sight | None" = None
    """In a request that needs a higher role than the user has everywhere, all that the user may read."""
    is_admin: bool = False

    @property
    def is_limited(self) -> bool:
        """Whether anything is hidden or masked."""
        return self.projects is not None or bool(self.blindings)

    @property
    def readable(self) -> "Sight":
        """All that the user may read, whichever role the request needs."""
        return self.reading or self

    def sees(self, project: str | None) -> bool:
        """Whether a project's rows exist for this reader. None stands for the facility as a whole."""
        return self.projects is None or project in self.projects

    def require(self, project: str | None) -> None:
        """Answer 403 unless the caller has the route's role in a project, whether or not that exists."""
        if not self.sees(project):
            where = "all projects" if project is None else f"the project {project}"
            refusal = f"This needs a role in {where} that {self.user} does not have."
            if project is not None and self.projects:
                refusal += f" Name a `project` in which {self.user} has it: {some_of(sorted(self.projects))}."
            raise HTTPException(403, refusal)

    def blinding_of(self, project: str | None) -> Blinding | None:
        """Return the blinding under which this reader sees a project, if there is one."""
        return next((each for each in self.blindings if each.project == project), None)

    def mask_of(self, project: str | None) -> Mask:
        """Return what hides the levels in a project's rows, or in rows of no one project."""
        own = tuple(each for each in self.blindings if project in (None, each.project))
        return Mask(own, has_codes=project is not None)

    def refuse_if_blind(self, project: str | None, what: str) -> None:
        """Answer 403 for something that cannot be masked, if the caller is blind in its project."""
        if self.mask_of(project).blindings:
            raise HTTPException(403, f"{what} could show blinded levels, so only a keyholder may have it.")

    def uncoded(self, project: str | None, factors: Mapping[str, _Level]) -> dict[str, _Level | str]:
        """Return factors that the caller has typed, with each code as its level.

        A blind caller cannot state a level by name, as the code that it then got would give the key away. An
        admin can, since an admin can also name the keyholders.
        """
        stated: dict[str, _Level | str] = dict(factors)
        for name, level in factors.items():
            blindings = [b for b in self.mask_of(project).blindings if factor_name(name) in b.factors]
            if known := next(filter(None, (b.level(name, str(level)) for b in blindings)), None):
                stated[name] = known
            elif level and blindings and not self.is_admin:
                raise HTTPException(
                    403,
                    f"The factor {name} is blinded. Give one of its codes, or ask a keyholder to state it.",
                )
        return stated

    def with_real_names(self, stated: _Stated) -> _Stated:
        """Return a text or a record that is to be stored, with the real name for each alias in it."""
        written = msgspec.json.encode(stated).decode()
        if not ALIAS.search(written):
            return stated
        real = {alias: name for each in self.blindings for name, alias in each.aliases.items()}

        def name_of(alias: re.Match[str]) -> str:
            if alias[0] not in real:
                raise HTTPException(409, f"{alias[0]} no longer stands for a name. Load the page again.")
            return json.dumps(real[alias[0]])[1:-1]

        return msgspec.json.decode(ALIAS.sub(name_of, written), type=type(stated))


EVERYTHING = Sight()
_CURRENT = ContextVar("sight", default=EVERYTHING)


def current_sight() -> Sight:
    """Return the caller's sight within a request, and `EVERYTHING` outside one."""
    return _CURRENT.get()


@contextmanager
def seeing(sight: Sight) -> Iterator[None]:
    """Run the queries within this block with another sight."""
    before = _CURRENT.set(sight)
    try:
        yield
    finally:
        _CURRENT.reset(before)


def narrow_to(sight: Sight) -> None:
    """Use another sight until the enclosing `seeing` ends."""
    _CURRENT.set(sight)


def sees_everything(
    work: Callable[_Arguments, Awaitable[_Result]],
) -> Callable[_Arguments, Awaitable[_Result]]:
    """Mark a function that needs all rows as they are stored. Its caller must not show what is not theirs.

    A refusal goes straight to the user, so its blinded levels and names are masked here.
    """

    @wraps(work)
    async def unlimited(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Result:
        try:
            with seeing(EVERYTHING):
                return await work(*args, **kwargs)
        except HTTPException as refusal:
            refusal.detail = current_sight().mask_of(None).text(refusal.detail)
            raise
        except RiglineError as refusal:
            if (masked := current_sight().mask_of(None).text(str(refusal))) != str(refusal):
                raise RiglineError(masked) from None
            raise

    return unlimited


def only_project(projects: Iterable[str | None]) -> str | None:
    """Return the project of a row that is about these. If there are several, it is no one project's."""
    distinct = set(projects)
    return distinct.pop() if len(distinct) == 1 else None
