"""What the tests of careless input share: damaged files, caps on resources, and no network.

KDPLAN_FUZZ_CASES sets the number of cases for a long run, and KDPLAN_FUZZ_SEED the first seed.
"""

import json
import os
import random
import re
import resource
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from kdplan.errors import KdplanError

ODD_NUMBERS = [
    *("0", "-0", "-1", "007", "0x10", "1e400", "1e-400", "1e99999999999", "nan", "inf", "-inf"),
    *("1_000", "1,5", "1.2.3", ".", "-", "²", "٣", "½"),
    *(str(2**bits) for bits in (31, 53, 63, 64)),
    "9" * 400,
    "9" * 5000,  # More digits than int() takes.
]
ODD_TEXTS = [
    *"\"'\\,;|:#%?*@&<>()[]{}\0\t\r\n é\u0301\xa0\x85\u2028\u202e\ufeff\uffffİß漢😀",
    *("", "\r\n", '""', "\\u", "\\ud800", "%s", "{0}", "null", "true", "[]", "{}", "x" * 5000),
]
_SLIPS = ["truncate", "cut", "repeat", "swap", "splice", "number", "insert", "replace", "byte"]
_TOKEN = re.compile(rb"[\w\x80-\xff]+|\s+|.", re.DOTALL)


def mutate(sample, seed):
    """Return the bytes with one to three slips, each in single bytes, tokens or lines."""
    rng = random.Random(seed)
    for _ in range(rng.choice([1, 1, 2, 3])):
        pieces = rng.choice([_bytes, _TOKEN.findall, _TOKEN.findall, _lines])(sample) or [b""]
        _slip(pieces, rng)
        sample = b"".join(pieces)
    return sample


def _bytes(sample):
    return [sample[at : at + 1] for at in range(len(sample))]


def _lines(sample):
    return sample.splitlines(keepends=True)


def _slip(pieces, rng):
    at, other = rng.randrange(len(pieces)), rng.randrange(len(pieces))
    span = slice(at, at + rng.choice([1, 1, 2, 8]))
    match rng.choice(_SLIPS):
        case "truncate":
            del pieces[at:]
        case "cut":
            del pieces[span]
        case "repeat":
            pieces[span] *= rng.choice([2, 3, 300])
        case "swap":
            pieces[at], pieces[other] = pieces[other], pieces[at]
        case "splice":
            pieces[other:other] = pieces[span]
        case "number":
            numbers = [at for at, piece in enumerate(pieces) if piece.isdigit()]
            pieces[rng.choice(numbers or [at])] = rng.choice(ODD_NUMBERS).encode()
        case "insert":
            pieces.insert(at, rng.choice(ODD_TEXTS).encode())
        case "replace":
            pieces[at] = rng.choice(ODD_TEXTS).encode()
        case "byte":
            pieces[at] = rng.randbytes(1)


def seeds(few, many):
    """Give a test the argument `seeds`: a few by default, and many others when it is thorough."""
    first = int(os.environ.get("KDPLAN_FUZZ_SEED", 0))
    if cases := int(os.environ.get("KDPLAN_FUZZ_CASES", 0)):
        return pytest.mark.parametrize("seeds", [range(first, first + cases)], ids=["long"])
    quick, thorough = range(first, first + few), range(first + few, first + few + many)
    marked = pytest.param(thorough, marks=pytest.mark.thorough)
    return pytest.mark.parametrize("seeds", [quick, marked], ids=["quick", "thorough"])


def fuzz(read, sample, path, seeds, *, pack=bytes, seconds=20):
    """Check that `read(path)` takes the sample, and takes or refuses each mutant of it in time.

    `pack` makes the file from the mutated bytes, for a format that lies inside an archive.
    The first file that shows each fault is kept beside `path`.
    """
    sample = sample.encode() if isinstance(sample, str) else sample
    path.write_bytes(pack(sample))
    read(path)
    faults = {}
    for seed in seeds:
        path.write_bytes(content := pack(mutate(sample, seed)))
        try:
            with no_network(), cpu_bound(seconds):
                read(path)
        except KdplanError:
            pass
        except KeyboardInterrupt:
            raise
        except BaseException as error:  # A panic in Rust is no Exception.
            if (place := _place(error)) not in faults:
                (kept := path.with_name(f"seed-{seed}-{path.name}")).write_bytes(content)
                faults[place] = f"{place}: {str(error)[:200]}\n    seed {seed}, kept as {kept}"
    if faults:
        advice = "To repeat one, set KDPLAN_FUZZ_SEED to its seed and KDPLAN_FUZZ_CASES to 1."
        pytest.fail("\n".join([*faults.values(), advice]), pytrace=False)


def _place(error):
    """Name the kind of error, and the last line of kdplan that it passed."""
    entries = pytest.ExceptionInfo.from_exception(error).traceback
    own = [entry for entry in entries if entry.frame.f_globals.get("__name__", "")[:6] == "kdplan"]
    last = (own or entries)[-1]
    return f"{type(error).__name__} at {last.path}:{last.lineno + 1}"


class TooSlow(BaseException):
    """Not an Exception, so that the code under test cannot take it for a fault of its input."""


@contextmanager
def cpu_bound(seconds):
    """Stop the block after this much CPU time, which a busy machine does not stretch."""

    def stop(*_):
        raise TooSlow(f"still running after {seconds} s of CPU time")

    before = signal.signal(signal.SIGPROF, stop)
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, before)


_LOOKUPS = {f"socket.get{what}" for what in ("addrinfo", "hostbyname", "hostbyaddr", "nameinfo")}
_SENDS = {"socket.connect", "socket.sendto", "socket.sendmsg"}
_guards = []  # For each open guard, the attempts that it stopped.


def _audit(event, arguments):
    if _guards and (
        event in _LOOKUPS or (event in _SENDS and arguments[0].family != socket.AF_UNIX)
    ):
        _guards[-1].append(f"{event}{arguments}")
        raise PermissionError("The tests allow no use of the network.")


sys.addaudithook(_audit)


@contextmanager
def no_network():
    """Stop every use of Python's sockets before it happens, and fail even if that is hushed up."""
    _guards.append(attempts := [])
    try:
        yield
    finally:
        _guards.pop()
        assert not attempts, f"The network was used: {attempts}"


def refused(*statements, setup="", megabytes=1000, seconds=20):
    """Return the message of the KdplanError that each statement must raise.

    They run in one new process, after `import kdplan` and `setup`, with no network. That process
    may allocate so many megabytes beyond what it had by then, and each statement has so many
    seconds of CPU time.
    """
    done = subprocess.run(
        [sys.executable, "-P", __file__],
        input=json.dumps([statements, setup, megabytes, seconds]),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, f"Exit status {done.returncode}:\n{done.stderr[-3000:]}"
    return json.loads(done.stdout.splitlines()[-1])


def _run_capped(statements, setup, megabytes, seconds):
    names, messages = {}, []
    exec(f"import kdplan\n{setup}", names)
    status = Path("/proc/self/status")
    held = int(re.search(r"VmData:\s*(\d+)", status.read_text())[1]) if status.exists() else 0
    resource.setrlimit(resource.RLIMIT_DATA, (held * 1024 + megabytes * 2**20,) * 2)
    for statement in statements:
        print(statement, file=sys.stderr, flush=True)
        # With no handler the signal ends the process, even inside compiled code.
        signal.setitimer(signal.ITIMER_PROF, seconds)
        with no_network(), pytest.raises(KdplanError) as caught:
            exec(statement, names)
        messages.append(str(caught.value))
    print(json.dumps(messages))


if __name__ == "__main__":
    os.environ["ARROW_DEFAULT_MEMORY_POOL"] = "system"  # The others reserve a gigabyte at once.
    _run_capped(*json.load(sys.stdin))
