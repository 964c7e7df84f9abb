"""A cluster of real worker processes, on loopback."""

import os
import pickle

import pytest
from sklearn.base import clone

import kdplan

from .checks import assert_same, fits, has_ended, wait_until

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with (
        distributed.LocalCluster(
            n_workers=2, scheduler_kwargs={"dashboard_address": "127.0.0.1:0"}, **options
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


def test_a_cluster_gives_the_result_of_one_core(client, data, table):
    serial = kdplan.run(data, "Classifier", random_state=5)

    assert_same(kdplan.run(data, "Classifier", random_state=5, client=client), serial, table)
    logs = client.run(lambda dask_worker: list(dask_worker.transfer_incoming_log))
    for log in logs.values():
        assert sum("kdplan-data" in str(key) for entry in log for key in entry["keys"]) <= 1


def test_an_estimator_with_a_client_can_be_cloned_and_pickled(client, table):
    model = kdplan.WorkflowClassifier(client=client, max_evaluations=1, folds=2)
    fitted = clone(model).fit(table.drop(columns="buys"), table["buys"])

    assert (pickle.loads(pickle.dumps(fitted)).predict(table) == fitted.predict(table)).all()
    assert fitted.client is client


@pytest.mark.thorough
def test_killing_a_worker_loses_no_result_and_a_hang_harms_no_worker(client, data, acting, log):
    workflows = [acting(C=0.1), acting("kill parent once", C=0.5), acting("hang"), acting(C=2.0)]
    before = set(client.run(os.getpid).values())
    result = kdplan.run(data, workflows, client=client, folds=2, fold_timeout=2)

    hung = workflows.pop(2)
    serial = kdplan.run(data, workflows, folds=2)
    assert [c.scores for c in result.candidates if not c.error] == [
        c.scores for c in serial.candidates
    ]
    assert [c.workflow for c in result.candidates if "fold_timeout" in c.error] == [hung]
    assert sum(has_ended(str(pid)) for pid in before) == 1
    wait_until(lambda: all(map(has_ended, [fits(log, "kill")[0], *fits(log, "hang")])))
