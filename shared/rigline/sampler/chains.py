"""Drawing from a density with nutpie's No-U-Turn sampler."""

import ctypes
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rigline.sampler.library import from_pyfunc, sample
from rigline.sampler.settings import Sampling

Floats = NDArray[np.float64]
Density = Callable[[Floats], tuple[float, Floats]]
"""Gives the log density at a position, up to a constant, and its gradient."""
Report = Callable[[int, int], None]
"""Called with (done, total) from the caller's thread. Sampling stops if it raises."""

_SECONDS_BETWEEN_REPORTS = 0.1
_START_SPREAD = 2.0
"""Chains start up to this far from zero along each axis. R-hat needs dispersed starts."""


class Chains(NamedTuple):
    """The draws after warm-up, and how many of their transitions diverged."""

    positions: Floats
    """A row for each draw, one chain after another."""
    divergences: int


def run_chains(
    density: Density,
    size: int,
    sampling: Sampling,
    *,
    seed: int,
    accept: float,
    report: Report,
    cores: int = 1,
) -> Chains:
    """Draw positions of `size` numbers. The density should be roughly that of a standard normal.

    `accept` is the target acceptance rate: a higher one takes smaller steps. The draws do not depend on
    the number of `cores`.
    """
    total, done = sampling.chains * (sampling.warmup + sampling.draws), 0
    report(done, total)

    def start_chain() -> Density:
        _keep_thread_state()
        return density

    def keep(position: Floats) -> dict[str, Floats]:
        nonlocal done
        done += 1
        return {"position": position}

    compiled = from_pyfunc(
        size,
        start_chain,
        lambda *seeds: keep,
        [np.dtype(np.float64)],
        [(size,)],
        ["position"],
        make_initial_point_fn=lambda seed: np.random.default_rng(seed).uniform(-1, 1, size) * _START_SPREAD,
    )
    sampler = sample(
        compiled,
        chains=sampling.chains,
        draws=sampling.draws,
        tune=sampling.warmup,
        target_accept=accept,
        seed=seed,
        cores=cores,
        progress_bar=False,
        return_raw_trace=True,
        blocking=False,
    )
    trace = _wait(sampler, lambda: report(min(done, total), total)).get_arrow_trace()
    report(total, total)
    # The raw trace is two Arrow tables a chain. Turning them into ArviZ's takes longer than a small fit.
    draws, steps = (pl.concat(pl.DataFrame(chain).tail(sampling.draws) for chain in part) for part in trace)
    positions = draws["position"].explode().to_numpy(writable=True).reshape(-1, size)
    return Chains(positions, int(steps["diverging"].sum()))


def _keep_thread_state() -> None:
    """Make Python remember the calling thread, which is the sampler's own.

    Python otherwise builds and frees that thread's state at each call of the density, which takes longer than
    the density does. The state, about 20 kB, is kept until the process ends.
    """
    ctypes.pythonapi.PyGILState_Ensure()


def _wait(sampler: Any, report: Callable[[], None]) -> Any:
    try:
        while True:
            with suppress(TimeoutError):
                return sampler.wait(timeout=_SECONDS_BETWEEN_REPORTS)
            report()
    except BaseException:
        sampler.cancel()
        raise
