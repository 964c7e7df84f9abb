"""Sets of items."""

from dataclasses import dataclass

from scipy import sparse


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Baskets:
    matrix: sparse.csr_array
    items: tuple[str, ...]
    notes: tuple[str, ...] = ()
    name: str = "data"

    def __len__(self) -> int:
        return self.matrix.shape[0]

    def describe(self) -> str:
        return "Transactions and format value InMemory"
