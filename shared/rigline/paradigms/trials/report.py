"""What a declared task's report says: each measure over the sessions and by level, and each curve."""

from dataclasses import replace

from rigline.paradigms.trials.levels import by_column
from rigline.paradigms.trials.settings import TrialsSettings
from rigline.report.comparisons import compare_blocks
from rigline.report.document import Findings, Notice, Opening, Section, TableView
from rigline.report.last_day import last_day_means
from rigline.report.main_answers import cautions_of, figures_for, main_answers
from rigline.report.secondary import without_p_values
from rigline.study import SESSION_KEYS, Study
from rigline.text.wording import in_words


def describe(study: Study[TrialsSettings], headline: str) -> Findings:
    """The headline measure is tested in the text. The others are drawn, and tested in the tables."""
    task = study.settings
    titles = {name: task.title_of(name) for name in (headline, *task.measures)}
    means = "; ".join(mean.text() for mean in last_day_means(study, headline))
    level = (
        f"{titles[headline]} was {means}." if means else f"{titles[headline]} has no value in any session."
    )
    findings = _compare(study, headline, titles[headline])
    answers = main_answers(findings, headline, most=2)
    for name in list(titles)[1:]:
        findings += without_p_values(_compare(study, name, titles[name]))
    for name in task.curves:
        from rigline.paradigms.trials.curve_report import describe_curve

        findings += describe_curve(study, name)
    if task.models:
        from rigline.paradigms.trials.models import choice_family
        from rigline.report.fits import fit_findings

        family = choice_family(task.models)
        findings += fit_findings(study, family.models, ruled_out=family.ruled_out(study))
    sessions = study.sessions.select(*SESSION_KEYS, *dict.fromkeys(["trials", *titles]))
    own = Findings(results=[level], methods=["Trials and measures were scored as the profile declares them."])
    findings = (
        own
        + findings
        + Findings(sections=[Section("Each animal", [TableView(title="Each session", data=sessions)])])
    )
    opening = Opening(
        question=f"{titles[headline]}: how high is it, and on what does it depend?",
        answer=[answer.text for answer in answers] or [level],
        figures=[*figures_for(answers), *(f"curve_{name}" for name in task.curves)],
        cautions=cautions_of(answers),
    )
    return replace(findings, opening=opening)


def _compare(study: Study[TrialsSettings], name: str, title: str) -> Findings:
    """A measure over the sessions and, if it has `by`, with that column as a factor within animals."""
    column = by_column(study.settings, name) if name in study.settings.measures else None
    if not study.sessions[name].count():
        why = "No trial has a value for it, or its expression gives words where numbers are needed."
        return Findings(sections=[Section(title, [Notice(f"{title} has no value in any session. {why}")])])
    if column is None:
        return compare_blocks(study, {name: title}, name="sessions", title=title)
    rows, heading = study.tables[f"by_{column}"], f"{title} by {in_words(column).lower()}"
    return compare_blocks(study, {name: title}, rows=rows, repeated=[column], name="levels", title=heading)
