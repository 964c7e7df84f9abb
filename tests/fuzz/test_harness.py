"""The harness must notice each kind of fault, or the tests that rest on it show nothing."""

import socket
from contextlib import suppress

import pytest

from tests.fuzz.harness import TooSlow, cpu_bound, fuzz, mutate, no_network, refused


def test_mutants_are_varied_and_repeatable():
    mutants = [mutate(b"a,b\n1,2\n3,4\n", seed) for seed in range(50)]

    assert mutants == [mutate(b"a,b\n1,2\n3,4\n", seed) for seed in range(50)]
    assert len(set(mutants)) > 35


def test_a_foreign_error_fails_with_its_seed(tmp_path):
    with pytest.raises(pytest.fail.Exception, match=r"(?s)ValueError at .* seed \d+, kept as"):
        fuzz(lambda path: int(path.read_bytes()), "12", tmp_path / "number", range(20))


def test_an_endless_loop_is_stopped():
    with pytest.raises(TooSlow), cpu_bound(0.01):
        while True:
            pass


def test_a_hushed_up_connection_is_noticed():
    with socket.create_server(("127.0.0.1", 0)) as server, socket.socket() as client:
        with pytest.raises(AssertionError, match="network"), no_network(), suppress(OSError):
            client.connect(server.getsockname())
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("statement", "sign"),
    [("bytearray(2**28)", "MemoryError"), ("while True: pass", "status -"), ("1", "DID NOT RAISE")],
)
def test_a_capped_process_fails_unless_it_refuses_cheaply(statement, sign):
    with pytest.raises(AssertionError, match=sign):
        refused(statement, megabytes=50, seconds=0.2)
