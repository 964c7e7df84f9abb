import json

import pandas as pd
import pytest

import kdplan

from .shop import KEYS, features, read_shop, shop
from .test_features import tiny

MANIFEST = {
    "target": "customers.left",
    "tables": {
        "customers": {"primary_key": ["id"]},
        "orders": {"file": "orders.csv", "foreign_keys": {"customer": "customers.id"}},
    },
}


def folder(path, tables, manifest=MANIFEST, **layout):
    path.mkdir(exist_ok=True)
    for name, table in tables.items():
        table.to_csv(path / f"{name}.csv", index=False, **layout)
    if manifest:
        (path / "schema.json").write_text(json.dumps(manifest), encoding="utf-8-sig")
    return path


def test_folders_and_dicts_give_the_same_features(tmp_path):
    tables = shop()
    expected = features(read_shop(tables))
    plain = folder(tmp_path / "plain", tables, None, sep=";", decimal=",")
    same = [
        kdplan.read(folder(tmp_path / "described", tables)),
        kdplan.read(tmp_path / "described/schema.json"),
        kdplan.read(plain, keys=KEYS, target="customers.left"),
        read_shop({name: plain / f"{name}.csv" for name in tables}),
        read_shop({name: table.set_index("id") for name, table in tables.items()}),
        read_shop({name: table.convert_dtypes() for name, table in tables.items()}),
    ]
    for database in same:
        pd.testing.assert_frame_equal(features(database), expected)


@pytest.mark.parametrize("keys", [["1", " 1", "3"], [1.0, 1.0, 3.0], ["1.0", "1.0", "3.0"]])
def test_a_key_matches_however_it_is_typed(keys):
    assert features(read_shop(tiny(customer=keys)))["count(orders)"].tolist() == [2, 0, 1]


def test_codes_and_large_keys_stay_distinct():
    for ids in (["7", "07", "007"], pd.array([2**60, 2**60 + 1, 2**60 + 2], "Int64")):
        tables = tiny(customer=pd.Series([ids[1], ids[1], None], dtype=pd.Series(ids).dtype))
        tables["customers"]["id"] = ids
        assert features(read_shop(tables))["count(orders)"].tolist() == [0, 2, 0]


def test_keys_of_several_columns():
    tables = tiny(customer=[1, 1, 1], land=["de", "fr", "fr"])
    tables["customers"] = tables["customers"].assign(id=[1, 1, 2], land=["de", "fr", "de"])
    keys = {"customers": ["id", "land"], ("orders.customer", "orders.land"): "customers"}
    assert features(read_shop(tables, keys=keys))["count(orders)"].tolist() == [1, 2, 0]


def test_rows_without_a_label_are_no_examples_but_stay_related_rows():
    tables = shop()
    tables["customers"].loc[:9, "left"] = None
    database = read_shop(tables)
    assert (len(database), len(database.tables["customers"])) == (50, 60)
    assert "Left out 10 rows whose target 'left' is missing." in database.notes


def test_dropped_and_unconnected_tables_are_not_read():
    extra = {"log": "no/such/file.csv", "old": "nor/this.csv"}
    database = read_shop(shop() | extra, drop=["old", "orders.total"])
    assert {name: list(table) for name, table in database.tables.items()} == {
        "customers": ["age"],
        "orders": ["state"],
    }
    assert "Left out, since no key joins them to 'customers': 'log'." in database.notes


def test_a_row_of_units_empty_rows_and_trailing_commas_change_nothing(tmp_path):
    clean = kdplan.read(folder(tmp_path, shop()))
    header, *rows = (tmp_path / "orders.csv").read_text().splitlines()
    lines = [header, ",,[EUR],", *rows[:5], ",,,", *rows[5:]]
    (tmp_path / "orders.csv").write_text(",\n".join([*lines, ""]))
    for database in (kdplan.read(tmp_path), clean.schema.conform(tmp_path)):
        pd.testing.assert_frame_equal(features(database), features(clean))


def test_a_dict_of_columns_is_still_one_table():
    assert kdplan.read({"x": [1.5, 2.5], "site": "a.b"}).schema.names() == ["x"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"keys": {"orders.customer": "customer.id"}}, r"orders\.customer.*no table.*customers"),
        ({"keys": {"order.customer": "customers.id"}}, "names no table"),
        ({"keys": {"orders.client": "customers.id"}}, "'orders' has no column 'client'"),
        ({"keys": {"orders.customer": "customers"}}, "must refer to as many columns"),
        (
            {"keys": KEYS | {"orders": "customer"}},
            "'customer' of the table 'orders' has duplicates",
        ),
        ({"keys": {"orders.customer": "customers.age"}}, "'age' of the table 'customers' has dup"),
        ({"keys": ["id"]}, "keys must be a dict"),
        ({"keys": None}, "No key joins 'customers'"),
        ({"target": None}, 'need target="table.column"'),
        ({"target": "left"}, 'Write "table.column"'),
        ({"target": "customers.lefts"}, "no column 'lefts'.*left"),
        ({"target": "customers.id"}, "in the primary key"),
        ({"target": [0, 1]}, "not a list"),
        ({"groups": "orders.state"}, "groups must be a column of 'customers'"),
        ({"kinds": {"orders.state": "words"}}, "not one of the kinds"),
    ],
)
def test_bad_requests_are_refused_with_their_cause(options, message):
    with pytest.raises(kdplan.KdplanError, match=message):
        read_shop(**options)


def test_a_folder_without_keys_is_told_how_to_state_them(tmp_path):
    with pytest.raises(kdplan.KdplanError, match="State the keys"):
        kdplan.read(folder(tmp_path, shop(), None), target="customers.left")


def test_a_duplicate_primary_key_is_named():
    tables = tiny(customer=[1, 1, 2])
    tables["customers"]["id"] = ["a", "b", "a "]
    with pytest.raises(
        kdplan.KdplanError, match="'id' of the table 'customers' has duplicates: 'a"
    ):
        read_shop(tables)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"tables": \n{,}}', "not valid JSON.*line 2"),
        ('{"tables": ["orders"]}', "must have the form"),
        ('{"tables": {"a": {"file": "../orders.csv"}}}', "outside its folder"),
        ('{"target": "a", "tables": {"a": {}}}', r"Cannot read .*a\.csv"),
        ('{"tables": {"orders": {"foreign_keys": {"x": "shops.id"}}}}', "names no table"),
    ],
)
def test_a_bad_schema_file_is_refused(tmp_path, text, message):
    (folder(tmp_path, shop()) / "schema.json").write_text(text)
    with pytest.raises(kdplan.KdplanError, match=message):
        kdplan.read(tmp_path)


def test_a_target_cannot_be_changed_after_reading():
    with pytest.raises(kdplan.KdplanError, match="has been read already"):
        kdplan.run(read_shop(), "Regressor", target="customers.age")


@pytest.mark.parametrize("name", ["trains", "mutagenesis188", "carcinogenesis", "financial"])
def test_public_databases_have_their_stated_rows(shared_data, name):
    path = shared_data / "relational" / name
    stated = json.loads((path / "schema.json").read_text())["tables"]
    database = kdplan.read(path)
    assert {n: len(t) for n, t in database.tables.items()} == {
        n: t["rows"] for n, t in stated.items()
    }
    assert all((join.parents >= 0).all() for join in database.joins.values())
