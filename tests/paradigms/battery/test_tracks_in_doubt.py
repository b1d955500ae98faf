"""Tracks that the default settings would measure wrongly."""

import csv
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from rigline.errors import RiglineError
from rigline.events import SECOND, Events
from rigline.events.samples import Samples
from rigline.events.values import Values
from rigline.paradigms import light_dark, open_field


def measure(module, x, y, rate, **settings):
    track = pl.DataFrame({"time": np.arange(len(x)) / rate, "x": x, "y": y})
    track = track.with_columns(subject=pl.lit("a"), session=1, row=pl.int_range(pl.len()))
    paradigm = module.PARADIGM
    return paradigm.from_table("track", track, paradigm.settings(**settings))["sessions"].row(0, named=True)


def walk(*corners):
    """Ten samples from each corner to the next."""
    places = np.arange(10 * (len(corners) - 1) + 1) / 10
    return [np.interp(places, range(len(corners)), axis) for axis in zip(*corners, strict=True)]


DARK_LAPS = [(12, 2), (32, 2), (32, 19), (12, 19)] * 4


def test_a_wall_across_y_is_refused_until_the_axis_is_set():
    # The animal circles the dark half, and is then through the door from y = 22 up to 32 and back.
    x, y = walk(*DARK_LAPS, (22, 12), (22, 32), (22, 12))
    with pytest.raises(RiglineError, match='Set axis to "y"'):
        measure(light_dark, x, y, 1)
    by_y, turned = measure(light_dark, x, y, 1, axis="y"), measure(light_dark, y, x, 1)
    assert (by_y["latency"], by_y["time_light"], by_y["transitions"]) == (165, 11, 2)
    assert turned == by_y


def test_an_animal_that_stays_in_the_dark_shows_the_wall_too():
    with pytest.raises(RiglineError, match="axis"):
        measure(light_dark, *walk(*DARK_LAPS), 1)


def test_a_narrow_box_along_y_is_refused_but_not_an_animal_that_circles_the_dark_side():
    there_and_back = [(2, 5), (18, 5), (10, 16), (10, 28), (2, 38), (18, 38), (10, 28), (10, 16)]
    with pytest.raises(RiglineError, match=r"never reaches x = 21\.69.*Set axis"):
        measure(light_dark, *walk(*there_and_back * 2), 1)
    y, x = walk(*DARK_LAPS)
    assert measure(light_dark, x, y, 1)["percent_light"] == 0


def test_jitter_is_refused_until_smoothing_is_set():
    # The animal sits for 20 s, walks 100 cm in 10 s, and sits for 30 s.
    path = np.interp(np.arange(1501) / 25, [20, 30], [0, 100])
    assert measure(open_field, path, 0 * path, 25)["distance"] == pytest.approx(100)
    x, y = np.random.default_rng(1).normal(0, 0.05, (2, len(path))) + np.array([path, 0 * path])
    with pytest.raises(RiglineError, match=r"jitter.*Set smoothing"):
        measure(open_field, x, y, 25)
    every_step = np.hypot(np.diff(x), np.diff(y)).sum()
    assert measure(open_field, x, y, 25, smoothing=0)["distance"] == pytest.approx(every_step)
    assert every_step > 200
    assert 100 < measure(open_field, x, y, 25, smoothing=0.4)["distance"] < 112


def test_smoothing_averages_the_known_positions_on_either_side():
    # The means are 3, 3 (the lost sample is skipped), 10.5 and 10.5.
    session = measure(open_field, [0.0, 6, None, 9, 12], [0.0] * 5, 1, smoothing=2)
    assert (session["distance"], session["lost_samples"]) == (7.5, 1)


@pytest.mark.parametrize("corner", ["tl", "bl", "br"])
def test_a_real_trackers_jitter_about_the_arenas_corner_is_refused(shared, corner):
    _, parts, _, *rows = csv.reader((shared / "data/tracks/deeplabcut.csv").read_text().splitlines())
    x, y = np.array(rows, float)[:, parts.index(corner) :].T[:2]
    with pytest.raises(RiglineError, match="jitter"):
        measure(open_field, x, y, 25, cm_per_unit=0.1)


def test_a_slow_steady_walk_is_not_jitter():
    path = np.arange(251) / 50
    assert measure(open_field, path, 0 * path, 25)["distance"] == pytest.approx(5)


def test_a_track_in_centimetres_is_not_scaled_again():
    samples = Samples.of([0, SECOND], {"x": [0.0, 3.0], "y": [0.0, 4.0], "doubtful": [0.0, 0.0]}, "cm")
    events = replace(Events.from_pairs([], 2), values=Values(samples=samples))
    paradigm = open_field.PARADIGM
    assert paradigm.score(events, paradigm.settings())["sessions"]["distance"].item() == 5
    with pytest.raises(RiglineError, match="in centimetres already"):
        paradigm.score(events, paradigm.settings(cm_per_unit=0.1))
