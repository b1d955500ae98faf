"""The version of HeiDI with epochs (Navarro, Dwyer & Honey, 2024), as the models `heidi` and `heidi_rc`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rigline.fitting import Derivatives, Likelihood, Model, Parameter, Plan, Values
from rigline.heidi.learning import Flags, Floats, epoch_model, error_products

PARAMETERS = (
    Parameter("alpha_us", 0, 1, plausible=(0.3, 0.8), knee=0.1, title="food intensity"),
    Parameter("alpha_cs", 0, 1, plausible=(0.15, 0.8), knee=0.02, title="lever intensity"),
    Parameter("d", 0.01, 1, plausible=(0.7, 0.98), title="intensity kept per epoch"),
    Parameter("psi", 0, 10, plausible=(0.05, 1.2), knee=0.5, title="similarity exponent"),
    Parameter("omega", 0, 1, plausible=(0.02, 0.3), title="response competition"),
)
SD = Parameter("sd", 1e-6, 1000, plausible=(0.3, 0.5), title="residual SD")

_EPOCHS = 5
_STARTS = np.array(
    [
        [0.5, 0.5, 0.8, 0.2, 0.05],
        [0.95, 0.95, 0.97, 5.0, 0.8],
        [0.95, 0.95, 0.97, 0.05, 0.8],
        [0.95, 0.95, 0.3, 5.0, 0.1],
        [0.1, 0.02, 0.97, 5.0, 0.8],
        [0.1, 0.95, 0.8, 5.0, 0.8],
        [0.8, 0.7, 0.4, 0.05, 0.1],
        [0.1, 0.02, 0.3, 0.05, 0.8],
        [0.95, 0.02, 0.9, 0.1, 0.5],
        [0.3, 0.95, 0.97, 0.05, 0.3],
    ]
)
"""Where fits start: the paper's animal, and points near the corners of the parameters' ranges.

An animal that HeiDI describes poorly can have optima far apart.
"""


@dataclass(frozen=True, eq=False)
class Lever:
    """One animal's trials of one lever, in order. `rates` and `counted` are [epoch, response, trial]."""

    rewarded: Flags
    rates: Floats
    counted: Floats
    """1 for a rate that is fitted, else 0. After `pool_levers`, how many rates each one is the mean of."""
    scatter: float = 0.0
    """After `pool_levers`, the sum of the squared distances of those rates from their means."""

    @cached_property
    def observations(self) -> int:
        return int(self.counted.sum())


Levers = Sequence[Lever]
"""An animal's or a group's data. Each lever has its own associations, and all share the parameters."""


def pool_levers(levers: Levers) -> Levers:
    """Merge the levers that had the same rewards, for which the model predicts the same rates.

    The likelihood stays as it was, and a group then takes no longer to fit than one animal.
    """
    alike: dict[tuple[bytes, int], list[Lever]] = {}
    for lever in levers:
        alike.setdefault((lever.rewarded.tobytes(), len(lever.rates)), []).append(lever)
    pooled = []
    for own in alike.values():
        rates, counted = np.array([each.rates for each in own]), np.array([each.counted for each in own])
        counts = counted.sum(axis=0)
        means = (counted * rates).sum(axis=0) / np.maximum(counts, 1)
        scatter = (counted * (rates - means) ** 2).sum() + sum(each.scatter for each in own)
        pooled.append(Lever(own[0].rewarded, means, counts, float(scatter)))
    return pooled


def epoch_rates(values: Values, rewarded: Flags, epochs: int = _EPOCHS) -> Floats:
    """Sign- and goal-tracking as [epoch, response, trial]. Without `omega` the two do not compete."""
    point = np.array([{"omega": 0.0, **values}[parameter.name] for parameter in PARAMETERS], dtype=np.float64)
    return np.asarray(epoch_model(point, np.array(rewarded, dtype=bool), epochs)[0])


class _NormalErrors(Likelihood[Levers]):
    """Normal errors with analytic derivatives, summed lever by lever so that a group needs no large array."""

    def count(self, data: Levers) -> int:
        return sum(lever.observations for lever in data)

    def derivatives(self, data: Levers, points: Floats, parameters: Sequence[Parameter]) -> Derivatives:
        products, count = _products(data, points), self.count(data)
        variance, size = _spread(products, count) ** 2, len(parameters) + 1
        nll = (count * np.log(2 * np.pi * variance) + products[:, 0, 0] / variance) / 2
        scaled = products / variance[:, None, None]
        return nll, scaled[:, 0, 1:size], scaled[:, 1:size, 1:size]

    @property
    def nuisance(self) -> tuple[Parameter, ...]:
        return (SD,)

    def nuisance_values(self, data: Levers, point: Floats) -> Values:
        return {SD.name: float(_spread(_products(data, point[None]), self.count(data))[0])}


def _products(data: Levers, points: Floats) -> Floats:
    full = np.zeros((len(points), len(PARAMETERS)))
    full[:, : points.shape[1]] = points
    products = np.asarray(sum(error_products(full, each.rewarded, each.rates, each.counted) for each in data))
    products[:, 0, 0] += sum(lever.scatter for lever in data)
    return products


def _spread(products: Floats, count: int) -> Floats:
    return np.asarray(np.sqrt(products[:, 0, 0] / count).clip(SD.low, SD.high))


MODELS: tuple[Model[Levers], ...] = (
    Model(
        name="heidi",
        title="HeiDI",
        parameters=PARAMETERS[:-1],
        likelihood=_NormalErrors(),
        starts=lambda _: _STARTS[:, :-1],
    ),
    Model(
        name="heidi_rc",
        title="response-competition HeiDI",
        parameters=PARAMETERS,
        likelihood=_NormalErrors(),
        nests={"heidi": lambda values: {**values, "omega": 0.0}},
        starts=lambda _: _STARTS,
    ),
)


def simulate_lever(values: Values, plan: Plan, random: np.random.Generator, first_epoch: bool) -> Levers:
    """Simulate rates with normal errors on a 10 s lever that is always reinforced.

    `first_epoch` says whether the first epoch's rates are fitted.
    """
    rewarded = np.ones(plan.sessions * plan.trials, dtype=bool)
    rates = random.normal(epoch_rates(values, rewarded), values[SD.name])
    counted = np.ones_like(rates)
    counted[0] = first_epoch
    return [Lever(rewarded, rates, counted)]
