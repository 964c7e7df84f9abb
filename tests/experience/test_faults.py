"""Many writers, killed writers, a full disk and a server that is not there."""

import copy
import multiprocessing
import pickle
import random
import resource
import socket
import time
import traceback
from itertools import count

import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_html_repr

from kdplan import Experience, KdplanError, StorageError, WorkflowClassifier

from .handmade import numbered
from .postgres import PASSWORD

# Forking spares each writer the imports.
FORK = multiprocessing.get_context("fork")
pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


def assert_whole(place, reported):
    with Experience(place) as experience:
        counts = experience.query(
            """SELECT seed, (SELECT count(*) FROM fold_scores WHERE run_id = r.id) AS folds,
            (SELECT count(*) FROM sealed WHERE run_id = r.id) AS sealed FROM runs r"""
        )
        assert set(reported) <= set(counts["seed"]) and counts["seed"].is_unique
        assert (counts["folds"] == 3).all() and (counts["sealed"] == 1).all()
        assert len(experience.query("SELECT * FROM scores")) == len(counts)
    return len(counts)


def test_eight_processes_create_and_write_at_once(place):
    together = FORK.Barrier(8)

    def write(first):
        together.wait()
        with Experience(place) as experience:
            for number in range(first, first + 20):  # Half of these are a neighbour's too.
                experience.record(numbered(number))

    writers = [FORK.Process(target=write, args=(10 * i,)) for i in range(8)]
    for writer in writers:
        writer.start()
    for writer in writers:
        writer.join()
    assert [writer.exitcode for writer in writers] == [0] * 8
    assert assert_whole(place, range(90)) == 90


def test_a_forked_writer_goes_on_after_its_parent_closes(experience, place):
    turn = FORK.Barrier(2, timeout=60)

    def write():
        experience.record(numbered(1))
        turn.wait()
        turn.wait()
        experience.record(numbered(2))

    experience.record(numbered(0))
    writer = FORK.Process(target=write)
    writer.start()
    turn.wait()
    experience.close()
    turn.wait()
    writer.join()
    assert assert_whole(place, range(3)) == 3


def test_a_killed_writer_loses_no_run_that_it_reported(place):
    def write(first, report):
        experience = Experience(place)
        for number in count(first):
            experience.record(numbered(number))
            report.send(number)

    chance, reported = random.Random(0), []
    for attempt in range(12):
        reports, report = FORK.Pipe(duplex=False)
        writer = FORK.Process(target=write, args=(attempt * 10_000, report))
        writer.start()
        if attempt >= 4:  # The first are killed while they set up the database.
            assert reports.poll(60)
        time.sleep(chance.uniform(0, 0.06))
        writer.kill()
        writer.join()
        assert writer.exitcode == -9
        while reports.poll():
            reported.append(reports.recv())
        if attempt >= 3:
            assert_whole(place, reported)
    assert len(reported) >= 8


def test_a_full_disk_is_a_clear_error_and_loses_nothing(tmp_path):
    def write(report):
        experience = Experience(tmp_path / "lab.db")
        resource.setrlimit(resource.RLIMIT_FSIZE, (600_000, 600_000))
        for number in count():
            try:
                experience.record(numbered(number))
            except StorageError as error:
                return report.send((number, str(error)))

    reports, report = FORK.Pipe(duplex=False)
    writer = FORK.Process(target=write, args=(report,))
    writer.start()
    writer.join()
    assert reports.poll()
    recorded, message = reports.recv()
    assert "disk" in message and "safe" in message
    assert assert_whole(tmp_path / "lab.db", range(recorded)) == recorded > 0


def refusal(call, *arguments):
    """Return all that a user would see of the error."""
    with pytest.raises(StorageError) as caught:
        call(*arguments)
    shown = "".join(traceback.format_exception(caught.value))
    assert PASSWORD not in shown and "Pa55" not in shown
    return str(caught.value)


def test_a_server_that_goes_away_is_a_clear_error_and_may_come_back(server):
    with Experience(server.new_database()) as experience:
        assert PASSWORD not in repr(experience)
        experience.record(numbered(0))
        server.stop()
        try:
            assert "Check that the server runs" in refusal(experience.record, numbered(1))
        finally:
            server.start()
        experience.record(numbered(2))
        assert sorted(experience.runs()["seed"]) == [0, 2]


def test_a_wrong_login_or_anothers_database_is_refused(server):
    import psycopg

    url = server.new_database()
    assert "authentication failed" in refusal(Experience, url.replace(PASSWORD, PASSWORD + "x"))
    assert "does not exist" in refusal(Experience, server.url("absent"))
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute("CREATE TABLE orders (x int)")
        assert "not an experiment database" in refusal(Experience, url)
        tables = "SELECT tablename FROM pg_tables WHERE schemaname = current_schema"
        assert connection.execute(tables).fetchall() == [("orders",)]


@pytest.mark.parametrize(
    "form",
    [
        "postgresql://lab:{password}@{host}/runs",
        "postgres://lab@{host}/runs?password={password}",
        "postgresql://lab:x@{password}@{host}/runs",
        "postgresql://lab:{password}/runs",
        "postgresql:/lab:{password}@{host}/runs",
        "postgresql//lab:{password}@{host}/runs",
        "lab:{password}@{host}/runs",
        "mysql://lab:{password}@{host}/runs",
        "host=127.0.0.1 password={password}",
    ],
)
def test_no_message_shows_a_password(form, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with socket.socket() as deaf:  # Our own port, on which nothing listens.
        deaf.bind(("127.0.0.1", 0))
        refusal(
            Experience, form.format(password=PASSWORD, host=f"127.0.0.1:{deaf.getsockname()[1]}")
        )
    assert not list(tmp_path.iterdir())


def test_no_pickle_holds_the_password_but_workers_get_it(server, monkeypatch):
    url, hours = server.new_database(), [[h % 10] for h in range(40)]
    passed = [h > 4 for (h,) in hours]
    in_query = url.replace(f":{PASSWORD}", "") + f"&password={PASSWORD}"
    with Experience(url) as experience:
        model = WorkflowClassifier(max_evaluations=1, folds=2, use=["LogisticRegression"])
        for place in (experience, url, in_query):
            assert PASSWORD.encode() not in pickle.dumps(model.set_params(experience=place))
        cross_val_score(model, hours, passed, cv=2, n_jobs=2, error_score="raise")
        assert len(experience.runs()) >= 1
        saved = pickle.dumps(copy.deepcopy(model).fit(hours, passed))
        alone = pickle.dumps(experience)
    assert PASSWORD.encode() not in saved + alone
    assert pickle.loads(saved).predict([[1], [8]]).tolist() == [False, True]
    monkeypatch.setenv("PGPASSWORD", PASSWORD)
    with pickle.loads(alone) as again:
        assert len(again.runs()) >= 2


@pytest.mark.parametrize(
    "form", ["lab:{}@host/runs", "host/runs?password={}", "lab:{}@x@host/runs"]
)
def test_no_display_of_an_estimator_shows_the_password(form):
    url = "postgresql://" + form.format(PASSWORD)
    for model in (
        WorkflowClassifier(experience=url),
        WorkflowClassifier().set_params(experience=url),
    ):
        for shown in (model, clone(model), make_pipeline(model), GridSearchCV(model, {})):
            assert PASSWORD not in f"{shown!r} {shown.get_params()} {estimator_html_repr(shown)}"


@pytest.mark.parametrize("method", ["record", "find", "query", "history", "ranks", "merge"])
def test_an_argument_of_the_wrong_type_is_refused(method, local):
    with pytest.raises(KdplanError):
        getattr(local, method)(["rmse"])
