"""Delta E has the values that follow from its definition."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from clevr_change.core.colors import ciede2000, color_difference, to_lab

COLORS = st.tuples(*[st.floats(0, 1)] * 3)


def test_lab_of_white_black_and_the_red_primary():
    assert to_lab((1, 1, 1)) == pytest.approx((100, 0, 0))
    assert to_lab((0, 0, 0)) == pytest.approx((0, 0, 0))
    assert to_lab((1, 0, 0)) == pytest.approx((53.24, 80.09, 67.20), abs=0.01)


def test_greys_about_the_middle_differ_by_their_lightness():
    assert ciede2000((45, 0, 0), (55, 0, 0)) == pytest.approx(10)
    assert color_difference((0, 0, 0), (1, 1, 1)) == pytest.approx(100)


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ((50, 2.6772, -79.7751), (50, 0, -82.7485), 2.0425),  # blue, where the axes tilt
        ((50, 0, 0), (50, -1, 2), 2.3669),  # a grey has no hue
        ((50, 2.5, 0), (73, 25, -18), 27.1492),  # the hue passes 0
    ],
)
def test_values_published_by_sharma_wu_and_dalal(first, second, expected):
    assert ciede2000(first, second) == pytest.approx(expected, abs=1e-4)


@given(COLORS, COLORS)
def test_the_difference_is_the_same_both_ways(first, second):
    assert color_difference(first, second) == pytest.approx(color_difference(second, first))
    assert color_difference(first, first) == 0
