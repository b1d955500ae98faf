"""Keeping a blinded factor out of the measures, where no code can stand for its levels."""

from collections.abc import Iterable, Sequence

from rigline.errors import RiglineError
from rigline.profiles import Profile
from rigline.profiles.profile import VALUE_KINDS
from rigline.tables.names import factor_name
from rigline_services.read_models.projects import ProjectVersion
from rigline_services.storage.catalogue.rules import names_no_project


def check_keeps_blind(profile: Profile, projects: Iterable[ProjectVersion]) -> None:
    """Check a profile against each of these projects whose sessions it may read."""
    for each in projects:
        if each.project == profile.project or names_no_project(profile):
            check_maskable(profile, each.blind)


def check_maskable(profile: Profile, blind: Sequence[str]) -> None:
    """Refuse a profile that reads a blinded factor from the rig's values, as those enter the measures."""
    read = [("[variables]", name, value) for name, value in profile.variables.items()]
    columns = profile.task.get("columns")
    for name, column in columns.items() if isinstance(columns, dict) else ():
        if isinstance(column, dict):
            read += [("[task.columns]", name, column[key]) for key in VALUE_KINDS if key in column]
    for section, name, value in read:
        if {factor_name(name), factor_name(str(value))} & set(blind):
            shared = " If it is for one project only, name that in it." * names_no_project(profile)
            raise RiglineError(
                f"The profile {profile.name} reads {name} under {section}, so its levels would show in the "
                f"measures. Take it out of there, and state it for each animal or on the run sheet.{shared}"
            )
