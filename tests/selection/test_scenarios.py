import numpy as np
import pandas as pd
import pytest

import kdplan

from .conftest import edit

RUNS, ABOUT, COSTS = "algorithm_runs.csv", "description.txt", "feature_costs.csv"
HEADER = "Instance ID,Algorithm,Repetition,Runtime,RunStatus"


def test_only_the_default_steps_and_their_needs_are_used_and_paid_for(folder):
    scenario = kdplan.read(folder)
    assert scenario.features.loc["i7"].to_dict() == {"depth": 1.5, "size": 107}
    assert scenario.losses.loc["i7"].to_dict() == {"a": 1000, "b": 20}
    assert set(scenario.costs) == {3}
    assert kdplan.read(scenario) is scenario


def test_features_can_push_a_run_over_the_cutoff_or_solve_the_instance(folder):
    edit(folder, COSTS, "i0,1,2,", "i0,1,95,")
    rows = "".join(f"i{i},{'presolved' if i == 7 else 'ok'},ok,presolved\n" for i in range(12))
    (folder / "feature_runstatus.csv").write_text("instance_id,pre,basic,dear\n" + rows)
    scenario = kdplan.read(folder)
    charged = pd.Series(scenario.charged(np.zeros(12, int)), scenario.losses.index)
    assert charged[["i0", "i1", "i7", "i8"]].tolist() == [1000, 13, 3, 1000]


def test_repetitions_are_penalised_and_then_averaged(folder):
    edit(folder, RUNS, "i0,a,1,10,ok\n", "i0,a,1,10,OK\ni0,a,2,3,crash\n")
    assert kdplan.read(folder).losses.loc["i0", "a"] == 505


def test_headers_may_be_typed_freely_and_a_time_at_the_cutoff_needs_no_status(folder):
    edit(folder, RUNS, "i0,b,1,100,timeout", "i0,b,1,3,crash")
    edit(folder, RUNS, "instance_id,algorithm,repetition,runtime,runstatus", HEADER)
    assert kdplan.read(folder).losses.loc["i0"].tolist() == [10, 1000]
    edit(folder, RUNS, "RunStatus", "remark")
    assert kdplan.read(folder).losses.loc["i1"].tolist() == [10, 1000]


def test_without_a_cutoff_a_failure_is_the_worst_result(folder):
    edit(folder, ABOUT, "time: 100", "time: '?'")
    scenario = kdplan.read(folder)
    assert scenario.losses.loc["i0"].tolist() == [10, 20]
    assert "worst result" in scenario.notes[0]


@pytest.mark.parametrize(
    "name, old, new, advice",
    [
        (ABOUT, "maximize: [false]\n", "", "'maximize' is missing"),
        (ABOUT, "[false]", "[true]", "cannot be maximized"),
        (ABOUT, "[false]", "[low]", "true or false"),
        (ABOUT, "[false]", "[false, true]", "each measure needs"),
        (ABOUT, "[false]", "[[false]]", "must be text"),
        (ABOUT, "[false]", "[false", "must be YAML"),
        (ABOUT, "type: [runtime]", "type: [time]", "runtime or solution_quality"),
        (ABOUT, "time: 100", "time: 2 hours", "number of seconds"),
        (ABOUT, "[basic]", "[basics]", "no step 'basics'"),
        (ABOUT, "{provides: [probe]}", "probe", "dear must hold keys"),
        (ABOUT, "[depth]", "[height]", "no column 'height'"),
        (RUNS, "i11,b,1,20,ok\n", "", "no run of 'b' on 'i11'"),
        (RUNS, "i11,a,1,100,timeout\ni11,b,1,20,ok\n", "", "algorithm_runs lacks .* 'i11'"),
        (RUNS, "i0,b,", "i0,a,", "twice"),
        (RUNS, "i0,b,", "i0,,", "row 2 has none"),
        (RUNS, "i0,a,1,10,ok", "i0,a,1,10,done", "runstatus 'done'"),
        (RUNS, "i0,a,1,10,", "i0,a,1,quick,", "holds 'quick'"),
        (RUNS, "i0,a,1,10,", "i0,a,1,,", "is ok but has no runtime"),
        (RUNS, "i0,a,1,10,", "i0,a,1,-1,", "negative runtime"),
        ("feature_values.csv", "i3,", "j3,", "feature_values lacks .* 'i3'"),
        (COSTS, "i0,1,", "i0,-1,", "negative cost"),
        ("cv.csv", "i3,", "i4,", "'i4' twice"),
    ],
)
def test_a_malformed_scenario_is_refused_by_name(folder, name, old, new, advice):
    edit(folder, name, old, new)
    with pytest.raises(kdplan.DataError, match=advice):
        kdplan.read(folder)


def test_files_must_be_there_once(folder):
    with pytest.raises(kdplan.DataError, match="Leave out target"):
        kdplan.read(folder, target="runtime")
    (folder / "feature_values.csv").rename(folder / "algorithm_runs.arff")
    with pytest.raises(kdplan.DataError, match="has both"):
        kdplan.read(folder)
    (folder / "algorithm_runs.arff").unlink()
    with pytest.raises(kdplan.DataError, match=r"lacks feature_values\.arff"):
        kdplan.read(folder)


FEATURES = pd.DataFrame({"n": [1, 2, 3, 4], "t": [0.5] * 4}, index=list("pqrs"))
TIMES = pd.DataFrame({"a": [1, 2, np.nan, 70], "b": [5, 6, 7, 8]}, index=list("pqrs"))


def test_two_tables_are_matched_by_index_by_name_or_by_position(tmp_path):
    FEATURES[::-1].to_csv(tmp_path / "f.csv", index_label="id", sep=";", decimal=",")
    TIMES.to_csv(tmp_path / "t.csv", index_label="id")
    for *tables, instance in [
        (FEATURES[::-1], TIMES, None),
        (tmp_path / "f.csv", tmp_path / "t.csv", "id"),
        (FEATURES.to_dict("records"), TIMES, None),
    ]:
        scenario = kdplan.read_scenario(*tables, instance=instance, cutoff=60, cost="t")
        assert scenario.features.to_dict("list") == {"n": [1, 2, 3, 4]}
        assert scenario.charged(np.zeros(4, int)).tolist() == [1.5, 2.5, 600, 600]


@pytest.mark.parametrize(
    "features, times, options, advice",
    [
        (FEATURES.reset_index(), TIMES.reset_index(), {}, "pass it as instance="),
        (FEATURES[:3], TIMES, {}, "features lacks .* 's'"),
        (FEATURES[:3].to_dict("records"), TIMES, {}, "3 rows and performance 4"),
        (FEATURES, TIMES[["a"]], {}, "2 algorithms"),
        (FEATURES, TIMES * np.nan, {}, "holds no results"),
        (FEATURES, -TIMES, {"cutoff": 5}, "negative"),
        (FEATURES, TIMES, {"cutoff": 0}, "above 0"),
        (FEATURES, TIMES, {"maximize": "yes"}, "True or False"),
        (FEATURES, TIMES, {"maximize": True, "cutoff": 5}, "should be low"),
        (-FEATURES, TIMES, {"cost": "t"}, "a cost from 0"),
        (FEATURES, TIMES, {"groups": "t"}, "only one fold"),
    ],
)
def test_tables_that_do_not_make_a_scenario_are_refused(features, times, options, advice):
    with pytest.raises(kdplan.DataError, match=advice):
        kdplan.read_scenario(features, times, **options)
