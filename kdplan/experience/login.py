"""Keep a database's password out of every pickle but those that carry work to another process."""

from multiprocessing.reduction import ForkingPickler
from typing import Any, Self

from joblib.externals.loky.backend import reduction


class Login(str):
    """A URL without its password. `whole` has it, and is lost when this is saved."""

    whole: str

    def __reduce__(self) -> tuple[Any, ...]:
        return str, (str(self),)

    def __deepcopy__(self, _: object) -> Self:
        return self


def login(public: str, whole: str) -> Login:
    made = Login(public)
    made.whole = whole
    return made


def _for_a_worker(sent: Login) -> tuple[Any, ...]:
    return login, (str(sent), sent.whole)


# These two picklers write only to the pipes of this machine's worker processes.
reduction.register(Login, _for_a_worker)
ForkingPickler.register(Login, _for_a_worker)
