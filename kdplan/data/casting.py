"""Numbers and dates as programs write them, which Arrow reads without a closer look."""

import re
from contextlib import suppress
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_COMMON_GAPS = pa.array(["", " ", "NA", "N/A", "?", "null", "NULL"], pa.large_string())
_NULL = pa.scalar(None, pa.large_string())
_PLAIN_START = re.compile(r"[-+.\d ?]|(?i:inf|nan|n/?a|null)")  # It rules out words at once.


def cast_plainly(texts: pa.Array, dtype: str) -> np.ndarray | None:
    """Read numbers or dates that are all as programs write them, or return None.

    >>> cast_plainly(pa.array(["1.5", "NA"]), "float64").tolist()
    [1.5, nan]
    """
    if not all(map(_PLAIN_START.match, filter(None, texts[:3].to_pylist()))):
        return None
    values = np.empty(len(texts), dtype)
    kind = pa.from_numpy_dtype(values.dtype)
    # A cast is slow for each cell that fails, so it takes a few cells first and then slices.
    cuts = [0, *range(8, len(texts), 2**15), len(texts)]
    for has_gaps in (False, True):
        with suppress(pa.ArrowInvalid):
            for start, stop in pairwise(cuts):
                part = texts[start:stop]
                part = pc.if_else(pc.is_in(part, _COMMON_GAPS), _NULL, part) if has_gaps else part
                values[start:stop] = part.cast(kind).to_numpy(zero_copy_only=False)
            return values
    return None
