"""The autoshaping report."""

from rigline.hurdle.findings import hurdle_findings
from rigline.paradigms.autoshaping.report.acquisition import acquisition_findings
from rigline.paradigms.autoshaping.report.classes import class_findings
from rigline.paradigms.autoshaping.report.comparisons import comparison_findings
from rigline.paradigms.autoshaping.report.daily import daily_findings
from rigline.paradigms.autoshaping.report.model import model_findings
from rigline.paradigms.autoshaping.report.opening import opening_of
from rigline.paradigms.autoshaping.report.phenotypes import phenotype_findings
from rigline.paradigms.autoshaping.settings import AutoshapingSettings
from rigline.report.document import Findings
from rigline.study import Study


def opening_findings(study: Study[AutoshapingSettings]) -> Findings:
    """The opening and the first sections, which hold its figures. They need no fits."""
    comparisons, cautions = comparison_findings(study)
    return (
        Findings(opening=opening_of(study, comparisons, cautions))
        + phenotype_findings(study)
        + acquisition_findings(study)
        + comparisons
    )


def autoshaping_findings(study: Study[AutoshapingSettings]) -> Findings:
    """The whole report on a study that has been classified and fitted."""
    return (
        opening_findings(study)
        + class_findings(study)
        + daily_findings(study)
        + model_findings(study)
        + hurdle_findings(study.tables)
    )
