"""Where a progress bar is written."""

import sys
from typing import Any


class _CellLine:
    """A line under a notebook cell, which is replaced by each write and gone once it is blank.

    What is written to stderr stays in the notebook, as an empty red box.
    """

    encoding = "utf-8"

    def __init__(self) -> None:
        self._handle: Any = None

    def write(self, text: str) -> None:
        from IPython.display import display

        if not text.startswith("\r"):  # The cursor's moves between nested bars.
            return
        shown = {"text/plain": text.strip()}
        if self._handle is not None:
            self._handle.update(shown, raw=True)
        elif text.strip():
            self._handle = display(shown, raw=True, display_id=True)


def status_line() -> Any:
    """Return a file for tqdm: a passing line in a notebook, and stderr elsewhere."""
    shell = getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()
    return _CellLine() if hasattr(shell, "kernel") else sys.stderr
