"""Parquet files."""

from pathlib import Path

import pyarrow as pa

from kdplan.data import files
from kdplan.data.options import Options
from kdplan.data.table import Table, check_names
from kdplan.errors import DataError

# The notes that pandas keeps in a file are JSON, which Arrow follows without checking it.
_FAULTS = (pa.ArrowException, OSError, ValueError, LookupError, TypeError, AttributeError)


def read_parquet(path: Path, options: Options) -> Table:
    """Read a Parquet file."""
    import pyarrow.parquet

    content = files.read_bytes(path)
    try:
        file = pyarrow.parquet.ParquetFile(pa.py_buffer(content))
        about = file.metadata
        files.check_cells(about.num_rows, about.num_columns, path.name)
        unpacked = sum(about.row_group(at).total_byte_size for at in range(about.num_row_groups))
        files.check_unpacked_size(unpacked, len(content), path)
        check_names(file.schema_arrow.names, path.name)
        table = file.read()
        table.validate(full=True)
        cells = table.to_pandas(split_blocks=about.num_columns <= 100)  # Without copies.
    except DataError:
        raise
    except _FAULTS as error:
        raise files.damaged(path, "Parquet", error) from error
    return Table(cells=cells, name=path.name)
