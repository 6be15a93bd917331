"""A Spark data source with one partition for each group of files that share workers.

spark.dataSource.register(statwire.spark.StatwireDataSource)
spark.read.format("statwire").option("table", "tensors").load("/shared/runs")
"""

import json
import warnings
from collections.abc import Iterator, Mapping
from typing import Any

import pyarrow as pa
from pyspark.sql.datasource import DataSource, DataSourceReader, InputPartition
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import StructType

from . import _native
from ._problems import StatwireWarning
from ._read import Table, read, select

__all__ = ["StatwireDataSource"]


class StatwireDataSource(DataSource):
    """The options are `table`, `session`, `worker`, `kind`, `name`, `tag`, `iterations` and `abandoned`.

    `iterations` is `FIRST:LAST`. Every executor has to see the files at the same paths.
    """

    @classmethod
    def name(cls) -> str:
        return "statwire"

    def schema(self) -> StructType:
        empty = Table(_native.Source([], select()), self.options.get("table", "scalars"), [])
        return from_arrow_schema(_plain(pa.RecordBatchReader.from_stream(empty).schema))

    def reader(self, schema: StructType) -> DataSourceReader:
        return _Reader({key.lower(): value for key, value in self.options.items()})


class _Reader(DataSourceReader):
    def __init__(self, options: Mapping[str, str]) -> None:
        self._paths = json.loads(options["paths"]) if "paths" in options else [options["path"]]
        keys = ("table", "session", "worker", "kind", "name", "tag")
        self._arguments: dict[str, Any] = {key: options[key] for key in keys if key in options}
        self._arguments["abandoned"] = options.get("abandoned", "").lower() == "true"
        if ends := options.get("iterations"):
            first, _, last = ends.partition(":") if ":" in ends else (ends, "", ends)
            self._arguments["iterations"] = (int(first) if first else None, int(last) if last else None)

    def partitions(self) -> list[InputPartition]:
        return [InputPartition(files) for files in _native.Source(self._paths, select()).independent_files()]

    def read(self, partition: InputPartition) -> Iterator[Any]:
        with warnings.catch_warnings():
            # Another partition may have what a filter asks for.
            warnings.filterwarnings("ignore", "no ", StatwireWarning)
            batches = pa.RecordBatchReader.from_stream(read(partition.value, **self._arguments))
        schema = _plain(batches.schema)
        return (batch.cast(schema) for batch in batches)


def _plain(schema: Any) -> Any:
    """Spark has no dictionaries, and keeps times in microseconds."""

    def plain(kind: Any) -> Any:
        if pa.types.is_dictionary(kind):
            return kind.value_type
        return pa.timestamp("us", "UTC") if pa.types.is_timestamp(kind) else kind

    return pa.schema([field.with_type(plain(field.type)) for field in schema])
