import re

import rigline
from benchmarks.simulated_files import write_cohort


def test_a_small_cohorts_report_speaks_of_one_animal_and_names_no_flag(tmp_path):
    findings = rigline.analyze("reversal", write_cohort(tmp_path / "files", "reversal", 4, 1)).findings
    assert any(re.match("Of 4 animals, the highest in .* was classed", each) for each in findings.results)
    paragraphs = [block for each in findings.sections for block in each.blocks if isinstance(block, str)]
    assert any("the extra “models”" in each for each in paragraphs)
    assert not re.search("--[a-z]", " ".join([*paragraphs, *findings.notices, *findings.sentences]))
