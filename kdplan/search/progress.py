"""The progress bar of a run."""

import sys
from time import monotonic

from tqdm import tqdm

from kdplan.display.status import status_line


class Progress:
    """Follows the candidates or the clock, whichever is further on.

    Unless it is `wanted` or not, it shows only to a person, and only for long work.
    """

    def __init__(self, wanted: bool | None, deadline: float) -> None:
        watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
        self._candidates, self._done = 1.0, 0.0
        self._began, self._deadline = monotonic(), deadline
        self._bar = tqdm(
            total=1,
            file=status_line(),
            disable=not (watched if wanted is None else wanted),
            delay=0 if wanted else 2,
            leave=False,
            miniters=0,
            bar_format="{l_bar}{bar}| {elapsed}{postfix}",
        )

    def expect(self, candidates: float) -> None:
        """Say how many candidates may be tried."""
        self._candidates = candidates + 1  # The final fit counts as one.

    def advance(self, doing: str, candidates: float = 0) -> None:
        self._done += candidates
        spent = (monotonic() - self._began) / max(self._deadline - self._began, 1e-9)
        self._bar.set_description(doing, refresh=False)
        self._bar.update(min(max(self._done / self._candidates, spent), 1 - 1e-9) - self._bar.n)

    def lead(self, text: str) -> None:
        """Show how good the best candidate is."""
        self._bar.set_postfix_str(text, refresh=False)

    def close(self) -> None:
        self._bar.close()
