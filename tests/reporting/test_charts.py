"""Figures read as a person reads them: against their own tick labels."""

import re
from xml.etree import ElementTree

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from sequela.reporting.charts.axes import Axis, Scale
from sequela.reporting.charts.curves import Plot, Series, line_chart
from sequela.reporting.charts.rows import Strip, forest_chart
from sequela.reporting.charts.sheet import BLUE, Pen


def read(draw):
    """The points of each blue line, and where the labels under and beside the plot stand."""
    root = ElementTree.fromstring(draw())
    lines = [
        np.array(re.findall(r"[ML](\S+) ([-\d.]+)", path.get("d")), dtype=float)
        for path in root.iterfind(f".//{{*}}path[@stroke='{BLUE}']")
    ]
    texts = root.findall(".//{*}text[@x]")
    across = {one.text: float(one.get("x")) for one in texts if one.get("text-anchor") == "middle"}
    down = {one.text: float(one.get("y")) - 3.3 for one in texts if one.get("text-anchor") == "end"}
    return lines, across, down


def test_a_curve_passes_through_the_ticks_of_its_values():
    curve = {"x": [-2.0, 4.0], "y": [0.1, 0.3], "lower": [None, 0.2], "upper": [None, 0.35]}
    plot = Plot([Series("", curve, Pen(BLUE), "band")], Axis("x"), Axis("y", True, (0, 0.4)))
    lines, across, down = read(line_chart(plot))
    assert lines[-1] == approx(np.array([[across["−2"], down["10%"]], [across["4"], down["30%"]]]), abs=0.02)
    assert down["30%"] < down["10%"]


def test_an_interval_runs_between_the_ticks_of_its_bounds_beside_its_label():
    strip = Strip(Axis("AUC"), ["no events", {"value": 0.7, "lower": 0.6, "upper": 0.8}], 0.5, frozenset({1}))
    [line], across, down = read(forest_chart(["North", "South"], [strip]))
    assert line == approx(
        np.array([[across["0.6"], down["South"]], [across["0.8"], down["South"]]]), abs=0.02
    )


@given(st.floats(-1e9, 1e9), st.floats(0, 1e9), st.sampled_from([3, 4, 5, 7]))
def test_any_axis_has_a_few_ticks_within_its_limits(low, width, steps):
    scale = Scale(Axis("", limits=(round(low, 9), round(low + width, 9))), 0, 1)
    ticks = scale.ticks(steps)
    assert 2 <= len(ticks) <= 8
    assert all(-1e-5 <= scale(tick) <= 1 + 1e-5 for tick in ticks)
