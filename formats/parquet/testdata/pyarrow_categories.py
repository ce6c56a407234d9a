"""Makes pyarrow_N_categories.parquet with version N of pyarrow: text that is dictionary-coded in memory, as pandas' categories are."""

import pyarrow as pa
import pyarrow.parquet as pq

coded = pa.array(["b", "c", None, "a", "d"]).dictionary_encode()
table = pa.table({"s": pa.chunked_array([coded[:2], coded[2:]])})
pq.write_table(table, f"pyarrow_{pa.__version__.split('.')[0]}_categories.parquet", compression="none")
