"""Parquet files."""

import io
import json
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute, csv, parquet

from svmbench.data.readers.document import CELL_BYTES, ONE_LINE, Document, csv_cell
from svmbench.data.readers.numerals import ZERO_PADDED
from svmbench.data.readers.options import ReadOptions
from svmbench.data.readers.text import check_size
from svmbench.errors import InputError


def read_parquet(path: Path, stored: bytes, options: ReadOptions) -> Document:
    frame, categorical = _frame(path, stored)
    categories = {at: () for at, name in enumerate(frame) if name in categorical}
    unused = {}
    literal = set()
    columns = []
    mark = options.decimal or "."
    settled: dict[str, Any] = {"header": True, "skip": 0}
    for at, (_, series) in enumerate(frame.items()):
        first = next(iter(series.dropna()), None)
        if series.dtype.kind == "f" or isinstance(first, Decimal):
            settled["decimal"] = mark
        if series.dtype.kind in "iuf":
            columns.append(_numbers(series, mark))
            continue
        if isinstance(first, dict | list | np.ndarray):
            unused[at] = "nested values"
        if series.dtype == object:
            series = series.map(partial(_spelt, mark=mark), na_action="ignore")
        codes, distinct = series.factorize()
        spellings = [cell.translate(ONE_LINE) for cell in distinct.astype(str)]
        check_size(path, int(np.array([*map(len, spellings), 0])[codes].sum()))
        if any(map(ZERO_PADDED.fullmatch, spellings)):
            categories[at] = ()
        literal |= {"NA"}.intersection(spellings)
        cells = pa.array([cell or None for cell in spellings], pa.large_string())
        columns.append(cells.take(pa.array(codes, mask=codes < 0)))
    text = io.BytesIO()
    text.write(",".join(csv_cell(str(name)) for name in frame.columns).encode() + b"\n")
    table = pa.table(columns, names=list(map(str, range(len(columns)))))
    csv.write_csv(table, text, csv.WriteOptions(include_header=False))
    check_size(path, text.tell())
    return Document(path, text.getvalue(), "Parquet", settled, categories, unused=unused, literal=literal)


def _frame(path: Path, stored: bytes) -> tuple[pd.DataFrame, set[Any]]:
    """The table, with any named index as its first columns, and the names of its categorical columns."""
    try:
        file = parquet.ParquetFile(pa.BufferReader(stored))
        facts = file.metadata
        unpacked = sum(facts.row_group(at).total_byte_size for at in range(facts.num_row_groups))
        check_size(path, max(unpacked, CELL_BYTES * facts.num_rows * facts.num_columns))
        frame = pd.read_parquet(pa.BufferReader(stored), engine="pyarrow", dtype_backend="numpy_nullable")
    except (InputError, MemoryError):
        raise
    except (pa.ArrowException, OSError, ValueError, TypeError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"{path}: this Parquet file is damaged, or pandas cannot read it: {cause}") from None
    if named := [name for name in frame.index.names if name is not None and name not in frame.columns]:
        frame = frame.reset_index(named)
    # Categories that are numbers come back as plain numbers. Only pandas' notes in the file tell them.
    described = (file.schema_arrow.pandas_metadata or {}).get("columns", ())
    categorical = {column["name"] for column in described if column["pandas_type"] == "categorical"}
    return frame, categorical | set(frame.select_dtypes("category").columns)


def _numbers(series: pd.Series, mark: str) -> pa.Array:
    """The column for Arrow to write, which is many times quicker than pandas, and spelt as pandas would."""
    if series.dtype.kind != "f":
        return pa.array(series)
    values = series.to_numpy(np.float64 if series.dtype.itemsize == 8 else np.float32, na_value=np.nan)
    column = pa.array(values, from_pandas=True)
    present = values[~np.isnan(values)]
    if (abs(present) < 2**53).all() and (present == present.round()).all():
        whole = column.cast(pa.int64(), safe=False).cast(pa.string())
        return compute.binary_join_element_wise(whole, "0", mark)
    return column if mark == "." else compute.replace_substring(column.cast(pa.string()), ".", mark)


def _spelt(value: Any, mark: str) -> str:
    if isinstance(value, dict | list | np.ndarray):
        return json.dumps(value, default=lambda part: part.tolist() if hasattr(part, "tolist") else str(part))
    if isinstance(value, bytes):  # some writers store text so
        return value.decode(errors="backslashreplace")
    return f"{value:f}".replace(".", mark) if isinstance(value, Decimal) else str(value)
