"""What a command answers."""

from typing import NamedTuple


class Reply(NamedTuple):
    """One answer in two forms: text for people, and data that `--json` prints instead."""

    text: str
    data: object
    status: int = 0
    error: str = ""  # What went wrong after the answer was ready.
