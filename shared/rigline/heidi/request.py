"""What to simulate: the body of an API request, or a TOML file."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from rigline.errors import InputError, suggest
from rigline.text.toml_files import parse_toml
from rigline.text.validation import first_fault

MAX_TEXT = 300_000

Text = Annotated[str, Field(max_length=MAX_TEXT)]
Share = Annotated[float, Field(ge=0, le=1)]
ByStimulus = Annotated[dict[str, Share], Field(max_length=100)]

_RESCORLA_WAGNER = {"beta_on", "beta_off", "asymptote"}
_EPOCHS = {"epochs", "d", "lambda_", "rho", "psi", "omega"}


class Simulation(BaseModel):
    """A design, a model and its parameters.

    A stimulus that is given no value gets the parameter's default.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, validate_by_name=True)

    design: Text | None = Field(default=None, examples=["10 A+ | 10 AB+ | test: A?, B?"])
    groups: dict[str, Text] = Field(default={}, max_length=12, description="Or a design for each group.")
    model: Literal["heidi", "heidi_similarity", "heidi_direct", "heidi_epochs", "rescorla_wagner"] = "heidi"
    alpha: ByStimulus = Field(default={}, description="Intensities: 0.4 for a cue and 0.6 for an outcome.")

    beta_on: ByStimulus = Field(default={}, description="Learning about a stimulus that is present: 0.4.")
    beta_off: ByStimulus = Field(default={}, description="Learning about one that is absent: its beta_on.")
    asymptote: ByStimulus = Field(default={}, description="Rescorla and Wagner's lambda: 1.")

    epochs: int = Field(default=5, ge=1, le=30)
    d: float | None = Field(default=None, gt=0, le=1, description="Decay an epoch: (1 - lambda)^rho.")
    lambda_: float = Field(default=0.28, ge=0, lt=1, alias="lambda")
    rho: float = Field(default=0.85, ge=0, le=100)
    psi: float = Field(default=0.06, ge=0, le=100)
    omega: float = Field(default=0.0, ge=0, le=100)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (self.design is None) == (not self.groups):
            raise ValueError("give either design or groups")
        given = {
            name for name, field in type(self).model_fields.items() if getattr(self, name) != field.default
        }
        for model, own in (("rescorla_wagner", _RESCORLA_WAGNER), ("heidi_epochs", _EPOCHS)):
            if self.model != model and (unused := given & own):
                raise ValueError(f"{min(unused).rstrip('_')} belongs to the model {model}, not {self.model}")
        if "d" in given and given & {"lambda_", "rho"}:
            raise ValueError("give either d, or lambda and rho")
        return self

    @property
    def decay(self) -> float:
        """The share of a cue's intensity that is left after each epoch: `d`, or (1 - lambda)^rho."""
        return self.d or float((1 - self.lambda_) ** self.rho)


def parse_simulation(
    text: str, source: str = "the design", overrides: Mapping[str, Any] | None = None
) -> Simulation:
    """Read a simulation from a design's short text, or from TOML if the text has a `=`.

    `overrides` replace its values, and are merged key by key into tables such as `alpha`.
    """
    if len(text) > MAX_TEXT:
        raise InputError(source, f"this is longer than {MAX_TEXT:,} characters")
    given = parse_toml(text, source) if "=" in text else {"design": text}
    for key, value in (overrides or {}).items():
        mergeable = isinstance(value, dict) and isinstance(given.get(key), dict)
        given[key] = given[key] | value if mergeable else value
    try:
        return Simulation.model_validate(given)
    except ValidationError as error:
        fault = first_fault(error)
        place, cause = fault.place, fault.cause
        if fault.is_unknown:
            cause = f"no such key. {suggest(place, [name.rstrip('_') for name in Simulation.model_fields])}"
        raise InputError(source, cause, place or None) from error
