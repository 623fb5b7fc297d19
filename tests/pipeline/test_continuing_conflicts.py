"""A request that conflicts only with a folder's own settings is told to use a new folder."""

import pytest

from clevr_change import UsageError, plan_dataset

pytestmark = pytest.mark.usefixtures("unprobed")


def test_a_higher_level_does_not_fit_the_floor_of_a_begun_sweep(tmp_path):
    plan_dataset(tmp_path, scenes=1, sweep="objects=5,15")
    with pytest.raises(UsageError, match=r"(?s)keeps the settings .* name a new folder"):
        plan_dataset(tmp_path, sweep="objects=5,40")


def test_a_request_that_no_folder_could_meet_is_not(tmp_path):
    plan_dataset(tmp_path, scenes=1)
    with pytest.raises(UsageError, match=r"^min_objects \(8\) is above max_objects \(4\)"):
        plan_dataset(tmp_path, min_objects=8, max_objects=4)
