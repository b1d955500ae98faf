"""The paper's two experiments, from simulated events."""

import polars as pl

from rigline.analysis.assemble import assemble_study
from rigline.paradigms.autoshaping import PARADIGM
from rigline.paradigms.measuring import measure_scored
from rigline.study import SESSION_DETAILS, Design


def simulated_study(schedule, animals, sessions, **design):
    settings = PARADIGM.settings(schedule=schedule)
    keys = [(animal, session) for animal in range(animals) for session in sessions]
    scored = [PARADIGM.score(PARADIGM.simulate(*key, settings), settings) for key in keys]
    details = dict.fromkeys(SESSION_DETAILS) | {"status": "complete"}
    register = pl.DataFrame(
        {"key": key, "subject": f"r{animal}", "session": session, **details}
        | {"group": "continuous" if animal % 2 else "partial"}
        for key, (animal, session) in enumerate(keys)
    )
    measured = measure_scored(PARADIGM, scored, settings)
    return assemble_study(PARADIGM, settings, register, measured, design=Design(**design))
