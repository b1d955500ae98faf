"""One hurdle-lognormal mixed model of a layout, and what follows from draws of its parameters."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from rigline.hurdle.density import Sums, relative_factor
from rigline.hurdle.layout import Floats, HurdleDesign, Indices, Terms
from rigline.stats.contrasts import factor_subsets


class Model:
    """The design matrices of one model: all factors crossed as fixed effects, and `random` for each animal.

    `x` has `p` fixed and `z` has `q` random columns, both with a row for each cell. `size` counts the
    parameters.
    """

    def __init__(self, layout: HurdleDesign, random: Terms) -> None:
        self.layout = layout
        self.fixed_names, x = layout.code(tuple(factor_subsets(layout.levels)))
        self.random_names, self.z = layout.code(random)
        # As in brms, the intercept's prior is on the intercept of the centred design.
        self.means = layout.cell_sizes @ x / len(layout.cell)
        self.means[0] = 0
        self.x = x - self.means
        self.p, self.q = len(self.fixed_names), len(self.random_names)
        self.size = self.p + 1 + self.q * (self.q + 1) // 2

    def responses(self, animal: int) -> tuple[Indices, Floats]:
        """The cells and logs of an animal's rates above zero."""
        rows = self.layout.rows_by_subject[animal]
        rows = rows[self.layout.rate[rows] > 0]
        return self.layout.cell[rows], np.log(self.layout.rate[rows])

    @cached_property
    def sums(self) -> Sums:
        """The sums of products of the data, which are all that the density needs."""
        responses = [self.responses(animal) for animal in range(len(self.layout.subjects))]
        counts = np.array([np.bincount(cells, minlength=len(self.x)) for cells, _ in responses])
        totals = np.array([np.bincount(cells, y, len(self.x)) for cells, y in responses], dtype=np.float64)
        weighted_z = counts[:, None, :] * self.z.T
        return (
            int(counts.sum()),
            float(sum(y @ y for _, y in responses)),
            totals.sum(axis=0) @ self.x,
            self.x.T * counts.sum(axis=0) @ self.x,
            (totals @ self.z).ravel(),
            np.ascontiguousarray((weighted_z @ self.x).reshape(-1, self.p)),
            np.ascontiguousarray(weighted_z @ self.z),
        )


@dataclass(frozen=True)
class Posterior:
    """Draws from a model's posterior, chain after chain. `rigline.hurdle.density` describes a point."""

    model: Model
    points: Floats
    hurdle: Floats
    """The probability of no response."""
    chains: int
    divergences: int

    def thinned(self, most: int) -> Self:
        """At most this many of the draws, evenly spaced."""
        step = -(-len(self.points) // most)
        return type(self)(self.model, self.points[::step], self.hurdle[::step], 1, self.divergences)

    @cached_property
    def sigma(self) -> Floats:
        """The residual standard deviation of the log rate, by draw."""
        return np.exp(self.points[:, self.model.p])

    @cached_property
    def cell_logs(self) -> Floats:
        """The mean log rate above zero of a typical animal, by draw and cell."""
        return self.points[:, : self.model.p] @ self.model.x.T

    @cached_property
    def cell_rates(self) -> Floats:
        """A typical animal's expected responses a second, zeros included, by draw and cell."""
        rates = (1 - self.hurdle[:, None]) * np.exp(self.cell_logs + self.sigma[:, None] ** 2 / 2)
        return np.where(self.model.layout.responded, rates, np.nan)

    @cached_property
    def _factors(self) -> Floats:
        return np.array([relative_factor(point, self.model.p, self.model.q) for point in self.points])

    def parameters(self) -> dict[str, Floats]:
        """Each parameter's draws by its name, on the scale on which it is reported."""
        model = self.model
        b = self.points[:, : model.p].copy()
        b[:, 0] -= b @ model.means
        lengths = np.linalg.norm(self._factors, axis=2)
        unit = self._factors / lengths[..., None]
        names = model.random_names
        return {
            **dict(zip(model.fixed_names, b.T, strict=True)),
            **{f"sd({name})": lengths[:, i] * self.sigma for i, name in enumerate(names)},
            **{
                f"cor({names[j]}, {name})": (unit[:, i] * unit[:, j]).sum(axis=1)
                for i, name in enumerate(names)
                for j in range(i)
            },
            "sigma": self.sigma,
            "hurdle": self.hurdle,
        }

    def effects(self, animal: int) -> tuple[Floats, Floats]:
        """Given each draw, an animal's effects are normal: their means, and a root of their covariance."""
        model, factors = self.model, self._factors
        *_, zy, zx, zz = model.sums
        own = slice(animal * model.q, (animal + 1) * model.q)
        precision = np.eye(model.q) + factors.mT @ zz[animal] @ factors
        root = factors @ np.linalg.inv(np.linalg.cholesky(precision)).mT
        zr = zy[own] - self.points[:, : model.p] @ zx[own].T
        return np.matvec(root, np.vecmat(zr, root)), root * self.sigma[:, None, None]

    def draw_effects(self, animal: int, random: np.random.Generator) -> Floats:
        """One random draw of an animal's effects for each posterior draw, as [draw, effect]."""
        means, root = self.effects(animal)
        return np.asarray(means + np.matvec(root, random.standard_normal(means.shape)))
