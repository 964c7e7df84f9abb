"""Reading from SQLite files, and from a PostgreSQL server that the tests start."""

import traceback
import zipfile

import pandas as pd
import pytest
import sqlalchemy as sa

import kdplan
from kdplan.cli import main

from .shop import features, read_shop, shop, sqlite_file

ODD_TABLE = 'or"ders; -- 100%'
ODD_COLUMN = "it's :a (state)"


def fill(url, tables, orders="orders", state="state"):
    schema = sa.MetaData()
    customers = sa.Table(
        "customers",
        schema,
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("age", sa.Integer),
        sa.Column("left", sa.Text),
    )
    made = sa.Table(
        orders,
        schema,
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("customer", sa.ForeignKey(customers.c.id)),
        sa.Column("total", sa.Numeric(8, 2)),
        sa.Column(state, sa.Text, key="state"),
        sa.Column("receipt", sa.JSON),
    )
    with sa.create_engine(url, poolclass=sa.NullPool).begin() as connection:
        schema.create_all(connection)
        connection.execute(customers.insert(), tables["customers"][::-1].to_dict("records"))
        connection.execute(made.insert(), tables["orders"].to_dict("records"))
    return url


@pytest.fixture(params=["sqlite", "postgresql"])
def url(request, tmp_path):
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path / 'my shop #1.db'}"
    return request.getfixturevalue("postgresql_url")


def test_keys_are_reflected_and_rows_come_in_key_order(url):
    database = kdplan.read(fill(url, shop()), target="customers.left")
    pd.testing.assert_frame_equal(features(database), features(read_shop()))
    assert "Left out of 'orders' as nested or binary: 'receipt'." in database.notes
    engine = sa.create_engine(url, poolclass=sa.NullPool)
    assert len(kdplan.read(engine, target="customers.left")) == 60


def test_names_with_punctuation_stay_names(url):
    database = kdplan.read(fill(url, shop(), ODD_TABLE, ODD_COLUMN), target="customers.left")
    found = features(database)[f"count({ODD_TABLE}.{ODD_COLUMN} = paid)"]
    assert found.tolist() == features(read_shop())["count(orders.state = paid)"].tolist()


def test_an_sqlite_file_is_neither_changed_nor_made(tmp_path):
    path = tmp_path / "shop.sqlite"
    with pytest.raises(kdplan.KdplanError, match="no SQLite file"):
        kdplan.read(f"sqlite:///{path}", target="customers.left")
    assert not path.exists()
    fill(f"sqlite:///{path}", shop())
    before = path.read_bytes()
    kdplan.read(path, target="customers.left")
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (before, [path])
    path.write_text("id,left\n" * 100)
    with pytest.raises(kdplan.KdplanError, match="not a database"):
        kdplan.read(path, target="customers.left")


def test_sqlite_as_people_write_it(tmp_path):
    script = """
        create table Shops (Id integer primary key, opened date, good);
        create table sales (shop references SHOPS (id), price);
        insert into shops values (9007199254740992, '2020-01-01', 1), (9007199254740993, '', 0);
        insert into sales values (9007199254740993, 2.5), (9007199254740993, '3.5'), (null, '');
    """
    database = kdplan.read(sqlite_file(tmp_path / "a.db", script), target="Shops.good")
    assert features(database)["sum(sales.price)"].fillna(0).tolist() == [0, 6]


def test_a_reflected_key_that_names_no_table_is_refused(tmp_path):
    script = "create table sales (shop references shop (id), price); create table shops (id)"
    with pytest.raises(kdplan.KdplanError, match=r"sales\.shop refers to 'shop'.*no table.*shops"):
        kdplan.read(sqlite_file(tmp_path / "a.db", script), target="sales.price")


def test_postgresql_is_read_in_a_read_only_transaction(postgresql_url):
    engine, modes = sa.create_engine(fill(postgresql_url, shop()), poolclass=sa.NullPool), set()

    @sa.event.listens_for(engine, "before_cursor_execute")
    def ask(connection, cursor, *_):
        modes.add(cursor.connection.execute("show transaction_read_only").fetchone()[0])

    kdplan.read(engine, target="customers.left")
    assert modes == {"on"}


def test_the_password_reaches_no_output(postgresql_url, tmp_path, capsys, caplog):
    caplog.set_level("DEBUG")
    url, out = fill(postgresql_url, shop()), tmp_path / "result"
    goal = ["--goal", "ClassificationRuleSet", "--target", "customers.left"]
    assert main(["run", url, *goal, "--out", str(out), "--json"]) == 0
    assert main(["predict", str(out), url]) == 0
    written = [repr(capsys.readouterr()).encode(), caplog.text.encode()]
    for path in filter(lambda path: path.is_file(), out.rglob("*")):
        written.append(path.read_bytes())
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                written += map(archive.read, archive.namelist())
    password = sa.make_url(url).password.encode()
    assert len(written) > 8
    assert not any(password in content for content in written)


@pytest.mark.parametrize(
    ("form", "message"),
    [
        ("postgresql://{user}:{secret}@{place}", "authentication failed"),
        ("postgres://{user}@{place}?password={secret}", "authentication failed"),
        ("postgresql://{user}:x@{secret}@{place}", "%40"),
        ("postgresql://{user}:{secret}", "URL cannot be read"),
        ("postgresql+absent://{user}:{secret}@{place}", "Cannot load a driver"),
        ("postgersql://{user}:{secret}@{place}", "is a URL"),
    ],
)
def test_the_password_reaches_no_error(postgresql_url, form, message):
    url, secret = sa.make_url(postgresql_url), "wrong-" + "word"
    place = f"{url.host}:{url.port}/{url.database}"
    with pytest.raises(kdplan.KdplanError, match=message) as caught:
        kdplan.read(form.format(user=url.username, secret=secret, place=place), target="a.b")
    assert secret not in "".join(traceback.format_exception(caught.value))
    assert caught.value.__context__ is None
