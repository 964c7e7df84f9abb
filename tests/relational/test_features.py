import math

import numpy as np
import pandas as pd
import pytest

import kdplan
from kdplan.operators.relational import paths
from kdplan.operators.relational.aggregation import KeyPathAggregation
from kdplan.operators.relational.wordification import Wordification

from .shop import KEYS, features, fitted, read_shop, shop
from .test_against_sql import LINKS, random_tables

BOTH = pytest.mark.parametrize("operator", [KeyPathAggregation, Wordification])
TANGLED = dict.fromkeys("apbc", "id") | {f"{t}.{c}": parent for t, c, parent in LINKS}


def tiny(**orders):
    customers = pd.DataFrame({"id": [1, 2, 3], "left": ["no", "yes", "no"]})
    return {"customers": customers, "orders": pd.DataFrame({"id": [1, 2, 3]} | orders)}


def test_a_parent_with_no_children_has_counts_of_0_and_other_aggregates_missing():
    found = features(read_shop(tiny(customer=[1, 1, 2], total=[1.5, 2.5, 4], state=list("aab"))))
    assert found["sum(orders.total)"].tolist()[:2] == [4, 4]
    for name, value in found.iloc[2].items():
        assert value == 0 if name.startswith(("count", "distinct")) else pd.isna(value), name


def test_orphans_and_missing_keys_are_counted_and_join_nothing():
    database = read_shop(tiny(customer=[1, 9, None]))
    assert features(database)["count(orders)"].tolist() == [1, 0, 0]
    assert "The key orders.customer has 1 orphan, naming no row of 'customers'." in database.notes
    assert "The key orders.customer is missing in 1 row." in database.notes


def test_a_one_to_one_link_gives_the_other_row():
    tables = tiny(total=[1.5, 2.5, 3.5]) | {"orders": pd.DataFrame({"id": [3, 1], "x": [0.5, 2]})}
    keys = {"customers": "id", "orders": "id", "orders.id": "customers"}
    found = features(read_shop(tables, keys=keys))
    np.testing.assert_array_equal(found["mean(orders.x)"], [2, np.nan, 0.5])


def test_a_distant_table_is_reached_by_its_shortest_way():
    tables = tiny(customer=[1, 1, 2])
    tables["lines"] = pd.DataFrame({"order": [1, 2, 3], "product": ["tea", "jam", "jam"]})
    tables["products"] = pd.DataFrame({"id": ["tea", "jam"], "kg": [0.5, 2]})
    keys = KEYS | {"lines.order": "orders", "lines.product": "products.id"}
    found = features(read_shop(tables, keys=keys))
    np.testing.assert_array_equal(found["sum(orders.lines.products.kg)"], [2.5, 2, np.nan])
    assert not any("products.lines" in name for name in found)


def test_a_small_spread_survives_a_large_mean():
    found = features(read_shop(tiny(customer=[1, 1, 1], total=1e9 + np.array([0.25, 0.5, 0.75]))))
    assert found["std(orders.total)"][0] == 0.25


@BOTH
def test_no_label_reaches_a_feature_by_siblings_self_links_or_cycles(operator):
    tables, found = random_tables(0), []
    for seed in range(2):
        tables["a"]["label"] = np.random.default_rng(seed).random(12)
        found.append(features(kdplan.read(tables, keys=TANGLED, target="a.label"), operator()))
    assert any("p.a" in name for name in found[0])
    pd.testing.assert_frame_equal(*found)


def test_a_target_that_is_a_foreign_key_is_not_followed():
    tables = shop()
    tables["states"] = pd.DataFrame({"name": ["paid", "open", "returned"], "rank": [1.5, 2, 3]})
    keys = KEYS | {"orders.state": "states.name"}
    database = kdplan.read(tables, keys=keys, target="orders.state")
    assert not any("state" in name for name in features(database))
    assert "The key orders.state holds the target, so no feature follows it." in database.notes


def test_a_copy_of_the_target_in_another_table_is_named():
    tables = shop()
    tables["orders"]["gone"] = (
        tables["orders"].customer.map(tables["customers"].left == "yes") * 1.5
    )
    assert "'mean(orders.gone)' is a copy of the target" in fitted(read_shop(tables))[1][0]


@BOTH
def test_rows_later_than_every_example_change_nothing(operator):
    tables = random_tables(1)
    later = tables["b"].assign(id=tables["b"].id + 100, t=99.0, k="new", x=1e6)
    found = [
        features(kdplan.read(given, keys=TANGLED, target="a", time="a.t"), operator())
        for given in (tables, tables | {"b": pd.concat([tables["b"], later])})
    ]
    pd.testing.assert_frame_equal(*found, check_categorical=False)


def dated():
    tables = tiny(customer=[1, 1, 1], placed=["2024-01-01", "2024-03-01", "2024-03-02"])
    tables["customers"]["asked"] = "2024-03-01"
    return tables


def test_a_table_with_one_date_is_cut_off_without_being_named():
    found = features(read_shop(dated(), time="customers.asked")).iloc[0]
    assert found["count(orders)"] == 2
    assert (found["age(min(orders.placed))"], found["age(max(orders.placed))"]) == (60, 0)
    assert found["mode(month(orders.placed))"] == 1
    timeless = read_shop(dated(), time=["customers.asked", "orders"])
    assert features(timeless)["count(orders)"][0] == 3


def test_a_date_that_is_dropped_or_a_key_still_cuts_rows_off():
    days = {"days": pd.DataFrame({"day": ["2024-01-01"], "rain": [0.5]})}
    keys = KEYS | {"orders.placed": "days.day"}
    for tables, options in [(dated(), {"drop": "orders.placed"}), (dated() | days, {"keys": keys})]:
        database = read_shop(tables, time="customers.asked", **options)
        assert features(database)["count(orders)"][0] == 2


@BOTH
def test_rows_with_nothing_but_keys_are_counted(operator):
    found = features(read_shop(tiny(customer=[1, 1, 2])), operator())["count(orders)"]
    assert (found / found[1]).tolist() == [2, 1, 0]


def test_times_in_different_zones_are_compared_as_moments():
    tables = dated()
    tables["customers"]["asked"] = pd.Timestamp("2024-03-01 12:00", tz="Asia/Tokyo")
    tables["orders"]["placed"] = pd.date_range("2024-02-29 21:00", periods=3, freq="h", tz="EST")
    assert features(read_shop(tables, time="customers.asked"))["count(orders)"][0] == 2


def test_an_unclear_time_is_refused():
    tables = dated()
    tables["orders"] = tables["orders"].assign(sent="2024-05-01", week=[1, 9, 9])
    with pytest.raises(kdplan.KdplanError, match=r"unclear when the rows of 'orders'.*'sent'"):
        read_shop(tables, time="customers.asked")
    with pytest.raises(kdplan.KdplanError, match=r"orders\.week holds numbers"):
        read_shop(tables, time=["customers.asked", "orders.week"])
    with pytest.raises(kdplan.KdplanError, match="have no time to compare"):
        read_shop(tables, time="orders.placed")


@BOTH
def test_features_stop_at_the_limit_with_a_note(operator):
    database = kdplan.read(random_tables(0), keys=TANGLED, target="a")
    found, notes = fitted(database, operator(feature_limit=30, join_depth=50))
    assert 10 < found.shape[1] - database.tables["a"].shape[1] <= 30
    assert "stopped at the limit of 30" in notes[0]


def test_paths_stop_at_their_limits_with_notes(monkeypatch):
    monkeypatch.setattr(paths, "ALWAYS_JOINED", 15)
    monkeypatch.setattr(paths, "JOINED_PER_ROW", 0)
    monkeypatch.setattr(paths, "MAX_PATHS", 40)
    database = kdplan.read(random_tables(0), keys=TANGLED, target="a")
    notes = " ".join(fitted(database, KeyPathAggregation(50, 10**6))[1])
    assert "each joins over 15 rows" in notes
    assert "stopped at 40 paths" in notes


def test_only_training_examples_decide_which_values_are_counted():
    tables = shop()
    tables["orders"].loc[tables["orders"].customer >= 30, "state"] = "held out"
    names = list(features(read_shop(tables).take(np.arange(30))))
    assert "count(orders.state = paid)" in names
    assert not any("held out" in name for name in names)


def test_word_weights_are_counts_times_rarity():
    tables = shop()
    orders = tables["orders"].assign(size=lambda o: np.where(o.total > 40, "big", "small"))
    found = features(read_shop(tables | {"orders": orders}), Wordification())
    cut = sorted(orders.total)[(len(orders) - 1) // 4]
    words = {
        "orders(state = returned)": "state == 'returned'",
        "orders(state = paid, size = big)": "state == 'paid' and size == 'big'",
        f"orders(total <= {cut}, state = open)": f"total <= {cut} and state == 'open'",
    }
    for word, condition in words.items():
        counts = orders.query(condition).customer.value_counts()
        expected = counts.reindex(range(60), fill_value=0) * (math.log(60 / len(counts)) + 1)
        np.testing.assert_allclose(found[word], expected)


def test_features_whose_names_coincide_are_both_kept():
    tables = shop()
    tables["customers"]["count(orders)"] = 0.5
    found = features(read_shop(tables))
    assert found["count(orders)"].eq(0.5).all()
    assert found["count(orders)'"].sum() == 240


@pytest.mark.parametrize("zone", [None, "America/New_York"])
def test_a_date_after_the_examples_time_is_a_gap(zone):
    def dates(*texts):
        return pd.to_datetime(list(texts), format="ISO8601").tz_localize(zone)

    def made(late):
        placed, delivered = dates(*["2020-01-01"] * 3), dates("2020-01-05", late, late)
        tables = tiny(customer=[1, 1, 2], placed=placed, delivered=delivered)
        tables["customers"]["asked"] = dates("2020-01-10", "2020-01-11", "2020-01-12")
        tables["regions"] = pd.DataFrame({"id": [1, 2], "closed": dates("2019-01-01", late)})
        tables["customers"]["region"] = [1, 2, 2]
        keys = {"orders.customer": "customers.id", "customers.region": "regions.id"}
        time = ["customers.asked", "orders.placed", "regions"]
        return features(read_shop(tables, keys=keys, time=time))

    found = made("2021-06-07")
    assert found["age(max(orders.delivered))"][0] == pytest.approx(5, abs=0.25)
    assert found["distinct(year(orders.delivered))"].tolist() == [1, 0, 0]
    assert found["age(regions.closed)"].isna().tolist() == [False, True, True]
    pd.testing.assert_frame_equal(made("2020-01-12 01:00"), found)
