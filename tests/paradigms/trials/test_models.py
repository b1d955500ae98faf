"""The learning models of a declared task."""

import numpy as np

from rigline import analyze
from rigline.paradigms.trials import PARADIGM

TASK = """
paradigm = "trials"
[task]
start = "cue_on"
models = { choice = "choice", reward = "won" }
[task.columns]
choice = { label = "lever_press" }
won = { any = "reward" }
[task.measures]
wins = { mean = "won" }
"""


def basic_learner(random, beta):
    """The events of 200 trials. The better side pays on 80% of them, and changes after each 25."""
    values = [0.5, 0.5]
    for trial in range(200):
        side = int(random.random() < 1 / (1 + np.exp(-beta * (values[1] - values[0]))))
        won = random.random() < (0.8 if side == trial // 25 % 2 else 0.2)
        values[side] += 0.4 * (won - values[side])
        events = ["cue_on", f"lever_press:{'LR'[side]}", *["reward"] * won]
        yield from enumerate(events, 10 * trial)


def test_a_beta_that_rises_with_training_is_not_taken_for_a_richer_model(tmp_path):
    random = np.random.default_rng(1)
    rows = [
        f"r{animal},{day},{time},{event}\n"
        for animal in range(8)
        for day, beta in enumerate([0.2, 0.5, 10, 15], 1)
        for time, event in basic_learner(random, beta)
    ]
    (tmp_path / "events.csv").write_text("subject,session,time_s,event\n" + "".join(rows))
    (tmp_path / "task.toml").write_text(TASK)
    result = analyze("trials", tmp_path / "events.csv", profile=tmp_path / "task.toml")
    ruled_out = PARADIGM.model_family(result.study.settings).ruled_out(result.study)
    assert set(ruled_out) == {"dual", "fictitious"}
    assert ruled_out["dual"] in " ".join(result.findings.results)
