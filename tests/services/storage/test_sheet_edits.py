"""Two people's edits of one sheet, and a line that is typed over. A line is `BOX ANIMAL [PROTOCOL]`."""

from dataclasses import replace
from datetime import UTC, date, datetime

import pytest
from fastapi import HTTPException

from rigline_services.measures.alerts.missing import _not_run
from rigline_services.read_models.run_sheets import Rigs, SavedLine, SheetLine
from rigline_services.read_models.sheet_days import SessionStart, SheetDay
from rigline_services.read_models.stages import PresentStage
from rigline_services.storage.run_sheets.editing import with_lines, with_turn
from rigline_services.storage.run_sheets.guard import find_questions
from rigline_services.storage.run_sheets.merging import merge

NOW = datetime(2026, 3, 1, 9, tzinfo=UTC)


def sheet(text):
    fields = ("rig", "subject", "protocol")
    return [
        SheetLine(gateway="g", **dict(zip(fields, each.split(), strict=False)))
        for each in text.split(",")
        if each
    ]


def day(text, *ran, status="complete", vouched=False):
    starts = [
        SessionStart(
            gateway="g",
            rig="1",
            names=(name,),
            status=status,
            session_id=n,
            subject=name,
            start=NOW,
            duration=1,
            factors={},
            stream=None,
            project="default",
            vouched=vouched,
        )
        for n, name in enumerate(ran)
    ]
    return SheetDay(date(2026, 3, 1), [SavedLine(line) for line in sheet(text)], starts)


def to_run(day):
    return " ".join(day.saved[at].line.subject for at in day.waiting.get(("g", "1"), ()))


@pytest.mark.parametrize(
    ("mine", "theirs", "merged"),
    [
        ("1 A, 1 B, 2 C, 1 D", "1 A, 1 B, 2 C, 2 E", "1 A, 1 B, 2 C, 2 E, 1 D"),
        ("1 A, 1 X, 1 B, 2 C", "1 Y, 1 A, 1 B, 2 C", "1 Y, 1 A, 1 X, 1 B, 2 C"),
        ("1 B, 1 A, 2 C", "1 A p, 1 B, 2 C", "1 B, 1 A p, 2 C"),
        ("1 A p, 1 B, 2 C", "1 B, 1 A, 2 C", "1 B, 1 A p, 2 C"),
        ("1 A, 1 B, 1 X, 2 C", "1 B, 1 A, 2 C", "1 B, 1 A, 1 X, 2 C"),
        ("1 A, 2 C", "1 A, 1 B", "1 A"),
        ("1 A, 2 C", "1 A, 1 B p, 2 C", "1 A, 1 B p, 2 C"),
        ("1 A, 1 B, 2 C, 3 D", "1 A, 1 B, 2 C, 3 D p", "1 A, 1 B, 2 C, 3 D p"),
        ("1 A, 1 B q, 2 C", "1 A, 1 A, 1 B, 2 C", "1 A, 1 A, 1 B q, 2 C"),
    ],
)
def test_both_edits_are_kept(mine, theirs, merged):
    assert merge(sheet("1 A, 1 B, 2 C"), sheet(mine), sheet(theirs), overrule=False) == sheet(merged)


def test_two_values_for_one_field_are_refused_until_one_overrules():
    edits = sheet("1 A"), sheet("1 A p"), sheet("1 A q, 1 B")
    with pytest.raises(HTTPException, match="the protocol of A in 1"):
        merge(*edits, overrule=False)
    assert merge(*edits, overrule=True) == sheet("1 A p, 1 B")


@pytest.mark.parametrize(
    ("typed", "waiting"),
    [
        ("1 X, 1 B, 1 C", "B C"),
        ("1 C, 1 B, 1 C", "B C"),
        ("1 B, 1 C", "B C"),
        ("1 A, 1 X, 1 C", "X C"),
        ("1 X, 1 Y", "X Y"),
        ("1 C, 1 B", "B"),
        ("1 C, 1 B, 1 A", "B A"),
        ("1 X, 1 B, 1 C, 1 A", "B C A"),
        ("1 X, 1 A, 1 B, 1 C", "X B C"),
        ("1 C, 1 A, 1 B", "C B"),
    ],
)
def test_a_used_line_that_is_typed_over_is_not_run_next(typed, waiting):
    assert to_run(with_lines(day("1 A, 1 B, 1 C", "A"), sheet(typed), NOW)) == waiting


def test_a_line_that_is_typed_over_a_confirmed_session_is_not_run_next():
    assert to_run(with_lines(day("1 A, 1 B", "A", vouched=True), sheet("1 X, 1 B"), NOW)) == "B"


def test_moving_a_used_line_up_retypes_nothing():
    assert to_run(with_lines(day("1 A, 1 B, 1 C", "B"), sheet("1 B, 1 A, 1 C"), NOW)) == "A C"


@pytest.mark.parametrize(
    ("ran", "actions", "waiting"),
    [
        ("A", "again A", "A B C"),
        ("A", "again A, later A, again A", "A B C"),
        ("B", "again B", "B A C"),
        ("X", "again X", "X A B C"),
        ("AA", "again A", "A B C"),
        ("", "skip A, earlier C", "C B"),
        ("", "skip B, later A", "C A"),
        ("", "skip A, next C, restore A", "C A B"),
    ],
)
def test_a_box_s_queue_is_changed(ran, actions, waiting):
    now = day("1 A, 2 Z, 1 B, 1 C", *ran, status="aborted")
    for action, name in map(str.split, actions.split(",")):
        now = with_turn(now, *sheet(f"1 {name}"), action)
    assert to_run(now) == waiting
    assert to_run(with_lines(now, [each.line for each in now.saved], NOW)) == waiting


def test_an_animal_is_run_again_in_the_box_that_it_strayed_into():
    again = with_turn(day("1 A, 2 Z, 2 Y", "Z"), *sheet("1 Z"), "again")
    assert (to_run(again), again.saved[again.next_in(("g", "2"))].line.subject) == ("Z A", "Y")


@pytest.mark.parametrize(
    ("typed", "day_typed", "protocols", "run"),
    [
        (None, 9, ["FR5"], "FR5"),
        (None, 9, ["FR5_*"], None),
        (None, 9, ["left", "right"], None),
        ("FR1", 1, ["FR5"], "FR5"),
        ("FR1", 9, ["FR5"], "FR1"),
        ("FR5_b", 1, ["FR5", "FR5_*"], "FR5_b"),
    ],
)
def test_a_stage_entered_on_day_5_supplies_the_protocol(typed, day_typed, protocols, run):
    line = SavedLine(SheetLine(rig="1", subject="A", protocol=typed), stated_at=NOW.replace(day=day_typed))
    backdated = PresentStage("A", "later", protocols, NOW.replace(year=2020), "a", False, NOW.replace(day=5))
    assert line.protocol_at([backdated]) == run


@pytest.mark.parametrize(("project", "run"), [("a", "FR5"), ("b", None), (None, None)])
def test_the_stage_of_another_labs_animal_supplies_no_protocol(project, run):
    line = SavedLine(SheetLine(rig="1", subject="A", project=project))
    assert line.protocol_at([PresentStage("A", "later", ["FR5"], NOW, "a", has_namesake=True, at=NOW)]) == run


@pytest.mark.parametrize(("projects", "asked"), [("ab", 0), ("aa", 2), ((None, "a"), 2)])
def test_the_guard_takes_two_labs_namesakes_for_two_animals(projects, asked):
    lines = [SavedLine(SheetLine(rig=str(box), subject="A", project=own)) for box, own in enumerate(projects)]
    questions = find_questions(SheetDay(NOW.date(), lines, []), {"A"}, {}, Rigs([]))
    assert [each.kind for each in questions] == ["two_boxes"] * asked


@pytest.mark.parametrize(("project", "missed"), [("default", 0), (None, 0), ("b", 1)])
def test_a_session_of_another_labs_namesake_does_not_hide_that_one_never_came(project, missed):
    line = SavedLine(SheetLine(gateway="g", rig="2", subject="A", project=project))
    assert len([*_not_run(replace(day("", "A"), saved=[line]), "warning", {})]) == missed
