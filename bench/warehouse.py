"""Generates the tables.

ROOT/bench/clean      sales, with no deletes
ROOT/bench/position   the files of clean, and a position delete file for each
ROOT/bench/vector     the same rows deleted by vectors
ROOT/bench/equality   the same rows deleted by id, over many commits
ROOT/exported         the rows that those three leave, as plain Parquet
ROOT/bench/sparse     the files of clean, with one row in 100,000 deleted by vectors
ROOT/exported-sparse  the rows that it leaves
ROOT/bench/appended   the files of clean, and one more in a second commit
ROOT/bench/many       one-row files, partitioned by day
ROOT/bench/tenth      a tenth as many
ROOT/bench/small      small files, all different
ROOT/bench/large      one large file, with position deletes
ROOT/bench/avro       the rows of one file of clean, as Avro
ROOT/bench/orc        the same as ORC, with a copy in Parquet beside it
"""

import dataclasses
import itertools
import sys
from pathlib import Path
from typing import Any

import fastavro
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.orc
import pyarrow.parquet as pq
from pyiceberg import types as t
from pyiceberg.schema import Schema
from pyiceberg.utils.schema_conversion import AvroSchemaConversion
from tablewriter import File, Table, arrow_schema, long_bounds

SALES = ("clean", "position", "vector", "sparse", "equality")
DELETED, SPARSE_PERIOD = 0.01, 100_000
GROUP_ROWS = 500_000
LARGE_GROUP_ROWS = 4_000_000  # about 128 MiB, Iceberg's default
SMALL_ROWS = 1000
EQUALITY_COMMITS, EQUALITY_FILES = 10, 100
FILES_A_DAY, FILES_A_MANIFEST = 100, 1000
FIRST_DAY = 20_089  # 2025-01-01
DAY = 86_400 * 10**6  # microseconds

_TYPES: dict[str, t.IcebergType] = {
    "id": t.LongType(),
    "ts": t.TimestampType(),
    "account": t.LongType(),
    "item": t.IntegerType(),
    "seller": t.IntegerType(),
    "units": t.IntegerType(),
    "price": t.DoubleType(),
    "rebate": t.DoubleType(),
    "weight": t.DoubleType(),
    "gift": t.BooleanType(),
    "channel": t.StringType(),
    "currency": t.StringType(),
    "town": t.StringType(),
    "due": t.DateType(),
    "paid": t.DateType(),
    "remark": t.StringType(),
}
SCHEMA = Schema(*(t.NestedField(i, name, kind) for i, (name, kind) in enumerate(_TYPES.items(), 1)))
ARROW = arrow_schema(SCHEMA)
_WRITE = {"compression": "zstd", "store_schema": False, "write_page_index": True}


@dataclasses.dataclass(frozen=True)
class Sizes:
    files: int = dataclasses.field(default=8, metadata={"help": "data files in the sales tables"})
    rows: int = dataclasses.field(default=1_000_000, metadata={"help": "rows in each of them"})
    many: int = dataclasses.field(default=100_000, metadata={"help": "files in the table many"})
    small: int = dataclasses.field(default=5000, metadata={"help": "files in the table small"})
    large: int = dataclasses.field(default=2048, metadata={"help": "MiB in the file of the table large"})
    huge: int = dataclasses.field(default=1_000_000, metadata={"help": "files in the section scale"})
    commits: int = dataclasses.field(default=2000, metadata={"help": "commits in upserts; history has half as many"})
    snapshots: int = dataclasses.field(default=10_000, metadata={"help": "snapshots in the section scale"})


@dataclasses.dataclass(frozen=True)
class Warehouse:
    root: Path
    sizes: Sizes

    def table(self, name: str) -> Path:
        """Returns a table's directory, generating the table if it is not there."""
        path = self.root / "bench" / name
        # The sales tables are made together, and equality is the last to be published.
        witness = path.with_name("equality") if name in SALES else path
        if not (witness / "metadata/version-hint.text").exists():
            print(f"generating {path}", file=sys.stderr)
            match name:
                case "appended":
                    _write_appended(path, self.plain("clean"))
                case "many":
                    _write_many(path, self.sizes.many)
                case "tenth":
                    _write_many(path, max(1, self.sizes.many // 10))
                case "small":
                    _write_small(path, self.sizes.small)
                case "large":
                    _write_large(path, self.sizes.large << 20)
                case "avro" | "orc":
                    _write_converted(path, name, self.sizes.rows)
                case _:
                    _write_sales(self.root, self.sizes)
        return path

    @property
    def some_ids(self) -> range:
        """A tenth of one file of a sales table."""
        first = self.sizes.files // 2 * self.sizes.rows + self.sizes.rows // 5
        return range(first, first + self.sizes.rows // 10)

    @property
    def some_small_ids(self) -> range:
        """A fiftieth of the table small."""
        rows = self.sizes.small * SMALL_ROWS
        return range(rows // 2, rows // 2 + rows // 50)

    def metadata(self, name: str) -> str:
        return str(self.table(name) / "metadata/v1.metadata.json")

    def plain(self, name: str) -> Path:
        """Returns a directory of ordinary Parquet files with the live rows of small or of a sales table."""
        table = self.table(name)
        if name in ("clean", "small"):
            return table / "data"
        return self.root / ("exported-sparse" if name == "sparse" else "exported")


def sales(first_id: int, count: int) -> Any:
    """Returns rows whose columns range from sorted to random, and from two distinct values to all distinct."""
    rng = np.random.default_rng(first_id)

    def below(limit: int) -> Any:
        return rng.integers(limit, size=count, dtype=np.int32)

    def one_of(choices: list[str]) -> Any:
        return pc.take(choices, below(len(choices)))

    syllables = [consonant + vowel for consonant in "klmnrt" for vowel in "aeio"]
    words = ["".join(parts) for parts in itertools.product(syllables, syllables, ["", "n"])]
    ids = first_id + np.arange(count)
    micros = FIRST_DAY * DAY + ids * 10**6
    day = (micros // DAY).astype(np.int32)
    columns = {
        "id": ids,
        "ts": micros,
        "account": below(2_000_000),
        "item": below(30_000),
        "seller": below(500),
        "units": 1 + below(24),
        "price": (99 + below(5_000_000)) / 100,
        "rebate": below(8) / 20,
        "weight": below(40) / 4,
        "gift": below(10) == 0,
        "channel": one_of(["web", "app", "shop"]),
        "currency": one_of(["EUR", "USD", "GBP", "JPY", "CHF", "SEK"]),
        "town": one_of(words),
        "due": day + 14 + below(14),
        "paid": pa.array(day + below(45), mask=below(8) == 0),
        "remark": pc.binary_join_element_wise(*(one_of(words) for _ in range(4)), " "),
    }
    return pa.table(columns).cast(ARROW)


def _data_file(path: Path, rows: Any) -> File:
    pq.write_table(rows, path, row_group_size=GROUP_ROWS, **_WRITE)
    bounds = {}
    for name in ("id", "ts"):
        ends = pc.min_max(rows[name].cast(pa.int64())).as_py()
        bounds[SCHEMA.find_field(name).field_id] = long_bounds(ends["min"], ends["max"])
    return File(
        path, len(rows), bounds=bounds, extra={"null_value_counts": [{"key": key, "value": 0} for key in bounds]}
    )


def _write_sales(root: Path, sizes: Sizes) -> None:
    rng = np.random.default_rng(0)
    clean, position, vector, sparse, equality = tables = [Table(root / "bench" / name, SCHEMA) for name in SALES]
    vector.version = sparse.version = 3
    for name in ("exported", "exported-sparse"):
        (root / name).mkdir(exist_ok=True)
    erased = np.arange(sizes.rows) % SPARSE_PERIOD == 1
    dead: list[tuple[File, list[int]]] = []
    keys = []
    for number in range(sizes.files):
        rows, name = sales(number * sizes.rows, sizes.rows), f"part-{number}.parquet"
        mask = rng.random(sizes.rows) < DELETED
        dead.append((_data_file(clean.root / "data" / name, rows), np.flatnonzero(mask).tolist()))
        keys += rows["id"].filter(mask).to_pylist()
        _data_file(root / "exported" / name, rows.filter(~mask))
        _data_file(root / "exported-sparse" / name, rows.filter(~erased))
    for table in tables:
        table.commit([file for file, _ in dead])
    position.commit([position.position_deletes(*pair) for pair in dead])
    vector.commit([vector.vector(*pair) for pair in dead])
    sparse.commit([sparse.vector(file, np.flatnonzero(erased).tolist()) for file, _ in dead])
    # Every delete file has keys from every data file, so bounds could rule out none of them.
    files = [equality.equality_deletes(str(i), "id", keys[i::EQUALITY_FILES]) for i in range(EQUALITY_FILES)]
    for batch in itertools.batched(files, EQUALITY_FILES // EQUALITY_COMMITS, strict=True):
        equality.commit(batch)
    for table in tables:
        table.publish()


def _write_appended(root: Path, old_data: Path) -> None:
    table = Table(root, SCHEMA)
    old = [File(path, pq.read_metadata(path).num_rows) for path in sorted(old_data.iterdir())]
    count = sum(file.rows for file in old)
    table.commit(old)
    table.commit([_data_file(root / "data/new.parquet", sales(count, max(1, count // 100)))])
    table.publish()


def _write_many(root: Path, count: int) -> None:
    """The files of a day are hard links to its first, which saves time and disk and leaves the metadata true."""
    table = Table(root, SCHEMA, day_of="ts")
    files = []
    for day, numbers in enumerate(itertools.batched(range(count), FILES_A_DAY, strict=False)):
        folder = root / "data" / str(day)
        folder.mkdir(exist_ok=True)
        first, *rest = (folder / f"part-{number}.parquet" for number in numbers)
        file = dataclasses.replace(_data_file(first, sales(day * DAY // 10**6, 1)), day=FIRST_DAY + day)
        for path in rest:
            path.unlink(missing_ok=True)  # left by an interrupted run
            path.hardlink_to(first)
        files += [dataclasses.replace(file, path=path) for path in (first, *rest)]
    table.commit(*itertools.batched(files, FILES_A_MANIFEST, strict=False))
    table.publish()


def _write_small(root: Path, count: int) -> None:
    table = Table(root, SCHEMA)
    rows = sales(0, count * SMALL_ROWS)
    parts = (rows.slice(number * SMALL_ROWS, SMALL_ROWS) for number in range(count))
    table.commit([_data_file(root / "data" / f"part-{number}.parquet", part) for number, part in enumerate(parts)])
    table.publish()


def _write_large(root: Path, size: int) -> None:
    table = Table(root, SCHEMA)
    path = root / "data/large.parquet"
    group, count = min(LARGE_GROUP_ROWS, size // 100), 0
    with pq.ParquetWriter(path, ARROW, **_WRITE) as writer:
        while path.stat().st_size < size:
            writer.write_table(sales(count, group), row_group_size=group)
            count += group
    file = File(path, count)
    dead = np.random.default_rng(0).choice(count, int(count * DELETED), replace=False)
    table.commit([file])
    table.commit([table.position_deletes(file, dead.tolist())])
    table.publish()


def _write_converted(root: Path, extension: str, count: int) -> None:
    """The codecs and the size of a block are the defaults of Iceberg's Java library."""
    table = Table(root, SCHEMA)
    path, rows = root / f"data/part.{extension}", sales(0, count)
    if extension == "orc":
        fields = (field.with_metadata({"iceberg.id": str(i)}) for i, field in enumerate(ARROW, 1))
        pyarrow.orc.write_table(
            rows.cast(pa.schema(fields)), path, compression="zlib", dictionary_key_size_threshold=0.8
        )
        _data_file(path.with_suffix(".parquet"), rows)
    else:
        numbers = {pa.timestamp("us"): pa.int64(), pa.date32(): pa.int32()}  # which fastavro writes far faster
        rows = rows.cast(pa.schema((field.name, numbers.get(field.type, field.type)) for field in ARROW))
        records = (record for batch in rows.to_batches(10_000) for record in batch.to_pylist())
        schema: Any = AvroSchemaConversion().iceberg_to_avro(SCHEMA, "sales")
        with path.open("wb") as out:
            fastavro.writer(out, schema, records, "deflate", sync_interval=64_000)
    table.commit([File(path, count)])
    table.publish()
