"""Settings of the Go/NoGo task. Times are in seconds."""

from typing import Literal, Self

from pydantic import Field, ValidationInfo, model_validator

from rigline.profiles import Profile
from rigline.study import Settings

RESPONSE_VERDICTS = frozenset({"response", "hit", "false_alarm"})
NO_RESPONSE_VERDICTS = frozenset({"no_response", "miss", "correct_rejection"})


class GoNoGoSettings(Settings):
    """The task's timing, the constants of its measures, and the parameters of the paper's simulation."""

    go_cues: tuple[str, ...] = Field(default=("go", "S+", "CS+"), description="Labels of go stimuli.")
    nogo_cues: tuple[str, ...] = Field(
        default=("nogo", "no-go", "no_go", "S-", "CS-", "catch"), description="Labels of no-go stimuli."
    )
    scoring: Literal["licks", "rig"] | None = Field(
        default=None, description="What decides a response. Unset: the rig's verdicts if there are any."
    )
    buffer: float = Field(default=0.5, ge=0, description="Licks this soon after onset decide nothing.")
    stimulus_duration: float = Field(
        default=2.0, gt=0, le=60, description="From onset to the end of the response window."
    )
    reward_duration: float = Field(default=1.75, ge=0, le=60)
    timeout: float = Field(default=5.0, ge=0, le=600, description="After a false alarm, in simulation.")
    iti: tuple[float, float] = Field(default=(3.0, 6.0), description="Shortest and longest, in simulation.")
    most_in_a_row: int = Field(default=3, ge=1, description="Trials of one kind, in simulation.")

    clip: float = Field(default=0.01, gt=0, lt=0.5, description="Rates stay this far from 0 and 1 in d′.")
    closing_run: int = Field(default=10, ge=1, description="The shortest unanswered ending that is dropped.")
    window: int = Field(default=30, ge=2, le=10_000, description="Trials in the sliding window.")
    over_motivated_below: float = -0.25
    under_motivated_above: float = 1.0
    impulsive: tuple[float, float] = Field(default=(0.0, 0.2), description="Impulsive first licks.")
    instrumental: tuple[float, float] = Field(default=(0.4, 0.6), description="Instrumental first licks.")
    histogram_bin: float = Field(default=0.04, ge=0.005)
    histogram_smoothing: float = Field(default=1.0, gt=0, le=100, description="The Gaussian's SD, in bins.")
    trained_d_prime: float = 1.0
    trained_sessions: tuple[int, int] = Field(default=(3, 4), description="So many, out of so many in a row.")

    model_trials: int = Field(default=100, ge=3, le=10_000, description="Trials in a model's simulation.")
    learning_rate: float = Field(default=0.1, ge=0, le=1)
    initial_value: float = Field(default=1.0, description="Q starts at this on go, and minus this on no-go.")
    initial_motivation: float = 1.0
    motivation_step: float = Field(default=1 / 15, ge=0, description="What each hit takes from motivation.")

    @model_validator(mode="before")
    @classmethod
    def _follow_the_profile(cls, given: object, info: ValidationInfo) -> object:
        """A profile that names the rig's responses makes them decide, even in a session that has none."""
        if isinstance(given, dict) and not given.get("scoring") and isinstance(info.context, Profile):
            kinds = {name.partition(":")[0] for name in info.context.event_names}
            return {**given, "scoring": "rig"} if kinds & RESPONSE_VERDICTS else given
        return given

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if self.buffer >= self.stimulus_duration:
            raise ValueError("buffer must be shorter than stimulus_duration")
        if self.over_motivated_below > self.under_motivated_above:
            raise ValueError("over_motivated_below must not exceed under_motivated_above")
        if both := {cue.lower() for cue in self.go_cues} & {cue.lower() for cue in self.nogo_cues}:
            raise ValueError(f"{min(both)!r} is in both go_cues and nogo_cues")
        for name in ("iti", "impulsive", "instrumental"):
            if not 0 <= getattr(self, name)[0] <= getattr(self, name)[1]:
                raise ValueError(f"{name} must be two times from 0 up, the earlier first")
        if not 1 <= self.trained_sessions[0] <= self.trained_sessions[1]:
            raise ValueError("trained_sessions must be like [3, 4]: three sessions out of four")
        return self
