"""Saved results and experiment databases that are damaged, edited or made to run code."""

import io
import json
import pickle
import shutil
import sqlite3
import zipfile
from contextlib import closing, suppress
from dataclasses import replace
from hashlib import sha256

import pandas as pd
import pytest
import skops.io

import kdplan
from tests.experience.handmade import numbered
from tests.fuzz.harness import fuzz, no_network, refused, seeds
from tests.fuzz.structures import change_bytes, change_json, reshaped

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    table = pd.DataFrame({"x": [i % 7 for i in range(30)], "y": [i % 7 + 0.5 for i in range(30)]})
    folder = tmp_path_factory.mktemp("saved")
    kdplan.run(table, "Regressor", target="y", use=["Ridge"], folds=0).save(folder)
    return folder


@pytest.fixture
def folder(saved, tmp_path):
    return shutil.copytree(saved, tmp_path / "copy")


def model_file(folder):
    return next(folder.glob("model-*.skops"))


def sign(folder):
    """Make the checksum fit, as someone who edits the model would."""
    manifest, model = json.loads((folder / "kdplan.json").read_text()), model_file(folder)
    manifest["files"][model.name] = sha256(model.read_bytes()).hexdigest()
    (folder / "kdplan.json").write_text(json.dumps(manifest))
    return folder


@seeds(3, 5)
@pytest.mark.parametrize("misshapen", [False, True])
def test_damaged_manifests(misshapen, seeds, folder):
    stated = json.loads((folder / "kdplan.json").read_text())
    sample = json.dumps({key: stated[key] for key in ("format", "version", "model", "files")})
    pack = reshaped(sample, change_json) if misshapen else bytes
    fuzz(lambda _: kdplan.load_result(folder), sample, folder / "kdplan.json", seeds, pack=pack)


@seeds(3, 5)
def test_damaged_models(seeds, folder):
    path = model_file(folder)
    fuzz(lambda _: kdplan.load_result(sign(folder)), path.read_bytes(), path, seeds)


@seeds(2, 5)
def test_edited_models(seeds, folder):
    with zipfile.ZipFile(path := model_file(folder)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}

    def change(_, rng):
        schema = change_json(members["schema.json"], rng)
        with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
            for name, member in (members | {"schema.json": schema}).items():
                archive.writestr(name, member)
        return content.getvalue()

    sample = path.read_bytes()
    pack = reshaped(sample, change)
    fuzz(lambda _: kdplan.load_result(sign(folder)), sample, path, seeds, pack=pack)


class Marks:
    """Rebuilding this makes a file."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return io.FileIO, (self.path, "w")


@pytest.mark.parametrize("form", ["pickle", "skops"])
def test_a_model_that_asks_for_a_call_is_refused_and_the_call_is_not_made(form, folder, tmp_path):
    marker = tmp_path / "marker"
    content = pickle.dumps(Marks(str(marker)))
    if form == "skops":
        with zipfile.ZipFile(io.BytesIO(skops.io.dumps((str(marker), "w")))) as archive:
            arguments = json.loads(archive.read("schema.json"))
        call = {"__module__": "io", "__class__": "FileIO", "content": arguments, "__id__": 1}
        with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
            call["__loader__"] = "ConstructorFromReduceNode"
            archive.writestr("schema.json", json.dumps(arguments | call))
        content = file.getvalue()
    model_file(folder).write_bytes(content)
    (folder / "pipeline.py").write_text(f"open({str(marker)!r}, 'w')")

    with no_network(), pytest.raises(kdplan.StorageError, match=r"not a zip|trust: io\.FileIO"):
        kdplan.load_result(sign(folder))

    assert not marker.exists()
    (pickle.loads(content) if form == "pickle" else skops.io.loads(content, ["io.FileIO"])).close()
    assert marker.exists()


@pytest.mark.parametrize("value", [7, {}, {"outputs": (), "probes": (), "versions": {}}])
def test_a_skops_file_of_something_else_is_refused(value, folder):
    skops.io.dump(value, model_file(folder))
    with pytest.raises(kdplan.StorageError, match="does not hold a result"):
        kdplan.load_result(sign(folder))


@pytest.mark.thorough
def test_a_model_that_unpacks_too_far_is_refused_within_bounds(folder):
    with (
        zipfile.ZipFile(model_file(folder), "w", zipfile.ZIP_DEFLATED) as archive,
        archive.open("schema.json", "w") as member,
    ):
        for _ in range(300):
            member.write(b" " * 2**20)
    statement = f"kdplan.load_result({str(sign(folder))!r})"
    (message,) = refused(statement, setup="import kdplan.execution.storage.values", megabytes=200)
    assert "over 100 times its size" in message


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    path = tmp_path_factory.mktemp("experience") / "lab.db"
    with kdplan.Experience(path) as experience:
        planned = kdplan.plan("Table and format value CSV", "AssociationRuleSet")
        experience.record(*(replace(numbered(i), abstract=planned) for i in range(3)))
        experience.rate(experience.runs()["run"][0], 4, user="lab")
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript("PRAGMA journal_mode = DELETE; PRAGMA page_size = 512; VACUUM")
    return path.read_bytes()


def use(path):
    with kdplan.Experience(path, create=False) as experience:
        experience.find(numbered(0).setup)
        experience.compare(*(names := experience.runs()["run"]))
        [experience.workflow(name) for name in names[:1]]
        experience.datasets()
        experience.history("accuracy")
        experience.record(numbered(9))


@seeds(3, 10)
def test_damaged_experiment_databases(seeds, database, tmp_path):
    fuzz(use, database, tmp_path / "lab.db", seeds, pack=reshaped(database, change_bytes))


@seeds(3, 10)
def test_edited_experiment_databases(seeds, database, tmp_path):
    def change(sample, rng):
        with closing(sqlite3.connect(":memory:")) as connection:
            connection.deserialize(sample)
            listing = "SELECT m.name, c.name FROM sqlite_master m, pragma_table_info(m.name) c"
            table, column = rng.choice(connection.execute(listing).fetchall())
            value = rng.choice(["NULL", "''", "'x'", "-1", "1e999", "x'ff'", "'[]'", "'{}'"])
            edits = [f'UPDATE OR IGNORE {table} SET "{column}" = {value}'] * 6
            edits += [f"DELETE FROM {table}", f"DROP TABLE {table}"]
            with suppress(sqlite3.IntegrityError):
                connection.executescript(rng.choice(edits))
            return connection.serialize()

    fuzz(use, database, tmp_path / "lab.db", seeds, pack=reshaped(database, change))


def test_a_trigger_in_a_database_can_load_no_code(database, tmp_path):
    (path := tmp_path / "lab.db").write_bytes(database)
    with closing(sqlite3.connect(path)) as connection:
        call = f"SELECT load_extension('{tmp_path / 'absent'}')"
        connection.execute(f"CREATE TRIGGER t AFTER INSERT ON runs BEGIN {call}; END")
    with pytest.raises(kdplan.StorageError, match=r"unsafe use|not authorized|no such function"):
        use(path)
