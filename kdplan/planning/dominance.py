"""Which states can stand in for which, whatever steps come after them."""

from kdplan.planning.graph import Graph


class Dominance:
    """One state serves for another if each port that takes the other takes it too, and the same
    holds again after any transformation."""

    def __init__(self, graph: Graph, tests: list[int]) -> None:
        """Take the sets of states that matter besides those of the ports."""
        self._masks = {*tests, *(port for move in graph.moves for port in move.ports)}
        self._images = [move.images for move in graph.moves if move.images]
        self._accepted_with: dict[int, int] = {}
        self._known: dict[tuple[int, int], bool] = {}

    def candidates(self, state: int) -> int:
        """Return the states that every port which takes this one takes."""
        if state not in self._accepted_with:
            common = -1
            for mask in self._masks:
                if mask >> state & 1:
                    common &= mask
            self._accepted_with[state] = common
        return self._accepted_with[state]

    def serves(self, stand_in: int, state: int) -> bool:
        if (stand_in, state) not in self._known:
            self._known[stand_in, state] = self._search(stand_in, state)
        return self._known[stand_in, state]

    def _search(self, stand_in: int, state: int) -> bool:
        pairs, seen = [(stand_in, state)], {(stand_in, state)}
        while pairs:
            new, old = pair = pairs.pop()
            if new == old or self._known.get(pair):
                continue
            if pair in self._known or not self.candidates(old) >> new & 1:
                return False
            for images in self._images:
                if old in images:
                    if new not in images:
                        return False
                    fresh = set(zip(images[new], images[old], strict=True)) - seen
                    seen |= fresh
                    pairs += fresh
        return True
