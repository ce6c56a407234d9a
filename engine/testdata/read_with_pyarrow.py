"""Prints what pyarrow makes of the files that TestPyarrowReadsWhatWeWrite leaves in the working directory."""

import json

import pyarrow.csv as csv
import pyarrow.dataset as dataset
import pyarrow.json as jsonl
import pyarrow.parquet as parquet


def main() -> None:
    file = parquet.ParquetFile("none.parquet", page_checksum_verification=True)
    table = file.read()
    table.validate(full=True)
    for name in table.column_names:
        column = table[name]
        # Python's own times have no nanoseconds.
        shown = column.cast("int64") if name in ("clock", "nanos") else column
        print(name, column.type, column.null_count, shown[6].as_py(), sep=" | ")
    for codec in ("snappy", "gzip", "zstd", "lz4", "brotli"):
        print(codec, parquet.read_table(f"{codec}.parquet").equals(table))
    group = file.metadata.row_group(0)
    chunk = group.column(table.column_names.index("i32"))
    print(group.sorting_columns, chunk.statistics.min, chunk.statistics.max, chunk.has_column_index, chunk.has_offset_index)
    print(csv.read_csv("rows.csv.gz").num_rows, jsonl.read_json("rows.jsonl.zst").num_rows)
    print(json.dumps(dataset.dataset("parts", partitioning="hive").to_table().sort_by("n")["v"].to_pylist()))


main()
