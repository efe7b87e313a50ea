"""ORC files that pyarrow wrote at random, read through a mount and compared with what pyarrow reads in them."""

import decimal
import json
import random
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.orc as orc
import pyarrow.parquet as pq
import pytest
from harness import BINARY, TIMEOUT
from pyiceberg import types
from pyiceberg.schema import Schema
from tablewriter import EQUALITY_DELETES, FILE_PATH_ID, POS_ID, POSITION_DELETES, File, Table

type Mount = Callable[..., Path]
type Draw = Callable[[], Any]
type Kind = tuple[Any, Any, Draw, dict[str, str]]  # types in Arrow and Iceberg, values, and ORC attributes

ROWS = 3000
CODECS = ["uncompressed", "zlib", "snappy", "zstd", "lz4"]


def field(name: str, kind: Any, field_id: int, required: bool = False, **attributes: str) -> Any:
    """Returns an Arrow field whose metadata become the ORC type's attributes."""
    attributes |= {"id": str(field_id), "required": str(required).lower()}
    return pa.field(name, kind, not required, {f"iceberg.{k.replace('_', '-')}": v for k, v in attributes.items()})


def integers(rng: random.Random, low: int, high: int) -> Draw:
    """Draws stretches that repeat, climb, fall, scatter or have outliers, since each has its own encoding."""
    pending: list[int] = []

    def draw() -> int:
        if not pending:
            count = rng.choice([1, 4, 9, 70, 600])
            spread = 1 << rng.randrange((high - low).bit_length())
            start = rng.choice([low, high, 0, rng.randint(low, high), rng.randint(-spread, spread)])
            shape = rng.choice(
                [
                    lambda i: 0,
                    lambda i: -3 * i,
                    lambda i: 7 * i + rng.randrange(7),
                    lambda i: -7 * i - rng.randrange(7),
                    lambda i: rng.randrange(spread),
                    lambda i: rng.randrange(spread if rng.random() < 0.02 else 16),
                ]
            )
            pending.extend(min(max(start + shape(i), low), high) for i in range(count))
        return pending.pop()

    return draw


class Columns:
    """Makes random columns, each as an Arrow field, an Iceberg field and a source of values."""

    def __init__(self, rng: random.Random) -> None:
        self.rng = rng
        self.last_id = 0

    def primitives(self) -> list[Kind]:
        rng = self.rng
        words = ["", "a", "naïve", "日本語", "x" * 300, *(f"word {i}" for i in range(40))]

        def signed(bits: int) -> Draw:
            return integers(rng, -(1 << bits - 1), (1 << bits - 1) - 1)

        def decimals(precision: int, scale: int) -> Kind:
            digits = integers(rng, 1 - 10**precision, 10**precision - 1)
            kinds = pa.decimal128(precision, scale), types.DecimalType(precision, scale)
            return *kinds, lambda: decimal.Decimal(f"{digits()}e-{scale}"), {}

        def real() -> float:
            return rng.choice([rng.uniform(-1e9, 1e9), rng.random(), 0.0, float("inf")])

        micros = -9 * 10**15, 9 * 10**15  # what pyarrow, which reads nanoseconds, can check
        nanos = -9 * 10**18, 9 * 10**18
        in_nanos, fixed = {"timestamp_unit": "NANOS"}, {"binary_type": "FIXED", "length": "3"}
        return [
            (pa.bool_(), types.BooleanType(), lambda: rng.random() < 0.9, {}),
            (pa.int8(), types.IntegerType(), signed(8), {}),
            (pa.int16(), types.IntegerType(), signed(16), {}),
            (pa.int32(), types.IntegerType(), signed(32), {}),
            (pa.int64(), types.LongType(), signed(64), {}),
            (pa.float32(), types.FloatType(), real, {}),
            (pa.float64(), types.DoubleType(), real, {}),
            *(decimals(*size) for size in [(1, 0), (9, 2), (18, 18), (19, 4), (38, 10)]),
            (pa.date32(), types.DateType(), integers(rng, -719_162, 2_932_896), {}),
            (pa.int64(), types.TimeType(), integers(rng, 0, 86_400 * 10**6 - 1), {"long_type": "TIME"}),
            (pa.timestamp("us"), types.TimestampType(), integers(rng, *micros), {}),
            (pa.timestamp("us", "UTC"), types.TimestamptzType(), integers(rng, *micros), {}),
            (pa.timestamp("ns"), types.TimestampNanoType(), integers(rng, *nanos), in_nanos),
            (pa.timestamp("ns", "UTC"), types.TimestamptzNanoType(), integers(rng, *nanos), in_nanos),
            (pa.string(), types.StringType(), lambda: rng.choice(words), {}),
            (pa.string(), types.StringType(), lambda: rng.randbytes(rng.randrange(20)).hex(), {}),
            (pa.binary(), types.BinaryType(), lambda: rng.randbytes(rng.randrange(9)), {}),
            (pa.binary(), types.FixedType(3), lambda: rng.randbytes(3), fixed),
            (pa.binary(), types.UUIDType(), lambda: rng.randbytes(16), {"binary_type": "UUID"}),
        ]

    def named(self, column: Kind, required: bool = False) -> tuple[Any, Any, Draw]:
        arrow, iceberg, draw, attributes = column
        self.last_id += 1
        name, nulls = f"c{self.last_id}", 0 if required else self.rng.choice([0, 0.001, 0.1, 0.5])
        required = nulls == 0 and (required or self.rng.random() < 0.5)
        return (
            field(name, arrow, self.last_id, required, **attributes),
            types.NestedField(self.last_id, name, iceberg, required),
            lambda: None if self.rng.random() < nulls else draw(),
        )

    def nested(self, shape: str, repeated: bool = False) -> Kind:
        """The shape has a letter for each list, map or struct around a primitive."""
        if not shape:
            return self.rng.choice(self.primitives())
        # Below a list or map, pyarrow writes stray values for a null struct, and then misreads its own file.
        repeated = repeated or shape[0] != "s"
        arrow, inner, draw = self.named(self.nested(shape[1:], repeated), required=repeated and shape[1:2] == "s")

        def count() -> range:
            return range(self.rng.randrange(4))

        if shape[0] == "l":
            kind = types.ListType(inner.field_id, inner.field_type, inner.required)
            return pa.list_(arrow), kind, lambda: [draw() for _ in count()], {}
        if shape[0] == "m":
            key_arrow, key, _ = self.named((pa.string(), types.StringType(), str, {}), required=True)
            entries = types.MapType(key.field_id, key.field_type, inner.field_id, inner.field_type, inner.required)
            return pa.map_(key_arrow, arrow), entries, lambda: [(f"k{i}", draw()) for i in count()], {}
        other_arrow, other, draw_other = self.named(self.nested(""))
        kinds = pa.struct([arrow, other_arrow]), types.StructType(inner, other)
        return *kinds, lambda: {inner.name: draw(), other.name: draw_other()}, {}


def write(table: Table, name: str, rows: Any, **options: Any) -> File:
    path = table.root / "data" / f"{name}.orc"
    orc.write_table(rows, path, **options)
    return File(path, len(rows))


def publish(table: Table, **metadata: Any) -> None:
    table.publish()
    path = table.root / "metadata/v1.metadata.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | metadata))


@pytest.mark.parametrize("dictionary", [0.0, 1.0])
@pytest.mark.parametrize("version", ["0.11", "0.12"])
@pytest.mark.parametrize("codec", CODECS)
def test_random_files(tmp_path: Path, mount: Mount, codec: str, version: str, dictionary: float) -> None:
    maker = Columns(random.Random(f"{codec} {version} {dictionary}"))
    shapes = ["l", "m", "s", "".join(maker.rng.choices("lms", k=2)), "".join(maker.rng.choices("lms", k=3))]
    columns = [maker.named(c) for c in [*maker.primitives(), *map(maker.nested, shapes)]]
    # The writer ends a compressed stripe only once some stream has filled a block.
    columns.append(maker.named((pa.binary(), types.BinaryType(), lambda: maker.rng.randbytes(300), {}), required=True))
    schema = pa.schema(arrow for arrow, _, _ in columns)
    rows = pa.table([[draw() for _ in range(ROWS)] for _, _, draw in columns], schema=schema)
    table = Table(tmp_path / "t", Schema(*(iceberg for _, iceberg, _ in columns)))
    table.version = 3
    options = {"compression": codec, "file_version": version, "dictionary_key_size_threshold": dictionary}
    file = write(table, "rows", rows, stripe_size=1, batch_size=maker.rng.choice([100, 333, 590]), **options)
    table.commit([file])
    table.publish()

    source = orc.ORCFile(file.path)
    assert source.nstripes >= 5
    want, got = source.read(), pq.read_table(mount(table.root) / "current", arrow_extensions_enabled=False)
    assert got.column_names == want.column_names
    for name in want.column_names:
        assert got[name].cast(want[name].type).equals(want[name]), want[name].type


def test_one_large_stripe(tmp_path: Path, mount: Mount) -> None:
    rng = random.Random(1)
    rows = pa.table({"n": range(100_000), "text": [rng.randbytes(rng.randrange(60)).hex() for _ in range(100_000)]})
    columns = types.NestedField(1, "n", types.LongType()), types.NestedField(2, "text", types.StringType())
    table = Table(tmp_path / "t", Schema(*columns))
    table.commit([write(table, codec, rows, compression=codec) for codec in CODECS])
    table.publish()
    served = list((mount(table.root) / "current").glob("*.parquet"))
    assert [pq.read_table(path).equals(rows) for path in served] == [True] * len(CODECS)


def test_imported_files(tmp_path: Path, mount: Mount) -> None:
    """Without ids, the name mapping finds columns; without a unit, timestamps keep their range or their digits."""
    far, fine = pa.array([253_402_300_799_999_999], pa.timestamp("us")), pa.array([1_000_000_001], pa.timestamp("ns"))
    rows = pa.table({"fine": fine, "old_name": [[{"x": 1}]], "far": far})
    item = types.ListType(4, types.StructType(types.NestedField(5, "y", types.LongType())), False)
    kinds = {"far": types.TimestampType(), "fine": types.TimestampNanoType(), "items": item}
    table = Table(tmp_path / "t", Schema(*(types.NestedField(i, *c) for i, c in enumerate(kinds.items(), 1))))
    table.version = 3
    table.commit([write(table, "rows", rows), write(table, "empty", rows.slice(0, 0))])
    element = {"field-id": 4, "names": ["element"], "fields": [{"field-id": 5, "names": ["x"]}]}
    mapping = [
        {"field-id": 1, "names": ["far"]},
        {"field-id": 2, "names": ["fine"]},
        {"field-id": 3, "names": ["old_name"], "fields": [element]},
    ]
    publish(table, properties={"schema.name-mapping.default": json.dumps(mapping)})
    got = pq.read_table(mount(table.root) / "current")
    assert got.to_pylist() == pa.table({"far": far, "fine": fine, "items": [[{"y": 1}]]}).to_pylist()


def test_union_fails_only_a_table_that_has_it(tmp_path: Path, mount: Mount) -> None:
    union = pa.UnionArray.from_sparse(pa.array([0, 1], pa.int8()), [pa.array([1, 2]), pa.array([["a"], ["b"]])])
    schema = pa.schema([field("u", union.type, 1), field("n", pa.int64(), 2)])
    n = types.NestedField(2, "n", types.LongType())
    u = types.NestedField(1, "u", types.StructType(types.NestedField(3, "tag", types.IntegerType())))
    for name, fields in {"without": [n], "with": [u, n]}.items():
        table = Table(tmp_path / name, Schema(*fields))
        table.commit([write(table, "rows", pa.table([union, [7, 8]], schema=schema))])
        table.publish()
    assert pq.read_table(mount(tmp_path / "without") / "current").to_pydict() == {"n": [7, 8]}
    command = [str(BINARY), "rows", str(tmp_path / "with"), "--cache-dir", str(tmp_path / "cache")]
    done = subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT)
    assert done.returncode == 1
    assert "column u is stored as an ORC union" in done.stderr


def test_variant_and_geometry(tmp_path: Path, mount: Mount) -> None:
    parts = pa.struct([("metadata", pa.binary()), ("value", pa.binary())])
    schema = pa.schema(
        [field("v", parts, 1, struct_type="VARIANT"), field("g", pa.binary(), 2, binary_type="GEOMETRY")]
    )
    point = bytes.fromhex("0101000000000000000000f03f0000000000000040")
    rows = pa.table([[{"metadata": b"\x01\x00\x00", "value": b"\x0c\x2a"}, None], [point, None]], schema=schema)
    table = Table(tmp_path / "t", Schema(types.NestedField(2, "g", types.BinaryType())))
    table.version = 3
    table.commit([write(table, "rows", rows)])
    kinds = [(1, "v", "variant"), (2, "g", "geometry")]  # which PyIceberg cannot spell
    fields = [{"id": i, "name": name, "type": kind, "required": False} for i, name, kind in kinds]
    publish(table, schemas=[{"type": "struct", "schema-id": 0, "fields": fields}])
    query = f"SELECT v::INTEGER, g::VARCHAR FROM '{mount(table.root)}/current/*.parquet'"
    assert duckdb.sql(query).fetchall() == [(42, "POINT (1 2)"), (None, None)]


def numbers(root: Path, count: int) -> tuple[Table, File]:
    table = Table(root, Schema(types.NestedField(1, "n", types.LongType())))
    rows = pa.table([range(count)], schema=pa.schema([field("n", pa.int64(), 1)]))
    file = write(table, "rows", rows, stripe_size=1, batch_size=100)
    table.commit([file])
    return table, file


def test_delete_files(tmp_path: Path, mount: Mount) -> None:
    table, file = numbers(tmp_path / "t", 300)
    schema = pa.schema([field("file_path", pa.string(), FILE_PATH_ID, True), field("pos", pa.int64(), POS_ID, True)])
    positions = write(table, "positions", pa.table([[str(file.path)] * 3, [0, 100, 299]], schema=schema))
    positions.content = POSITION_DELETES
    keys = write(table, "keys", pa.table([[7, 250]], schema=pa.schema([field("n", pa.int64(), 1)])))
    keys.content, keys.extra = EQUALITY_DELETES, {"equality_ids": [1]}
    table.commit([positions, keys])
    table.publish()
    got = pq.read_table(mount(table.root) / "current")["n"].to_pylist()
    assert got == [n for n in range(300) if n not in (0, 7, 100, 250, 299)]


def texts(root: Path, rows: int, width: int, repeat: int = 1, **options: Any) -> tuple[Table, File, list[str]]:
    rng = random.Random(0)
    values = [rng.randbytes(width).hex()[:width] for _ in range(rows)] * repeat
    table = Table(root, Schema(types.NestedField(1, "text", types.StringType())))
    file = write(table, "rows", pa.table([values], schema=pa.schema([field("text", pa.string(), 1)])), **options)
    table.commit([file])
    return table, file, values


def bytes_read(point: Path) -> int:
    """Returns how much the mount has read from files, which includes its store."""
    pid = json.loads((point / ".bergfs/status.json").read_text())["pid"]
    return int(Path(f"/proc/{pid}/io").read_text().split()[1])


@pytest.mark.parametrize("deleted", [False, True])
@pytest.mark.parametrize(("rows", "width"), [(400_000, 5), (1000, 4000), (100, 1 << 16)])
def test_sizing_reads_only_the_footer(tmp_path: Path, mount: Mount, rows: int, width: int, deleted: bool) -> None:
    table, file, values = texts(tmp_path / "t", rows, width)
    if deleted:
        table.commit([table.position_deletes(file, [0])])
    table.publish()
    point = mount(table.root)
    before = bytes_read(point)
    [served] = (point / "current").iterdir()
    size = served.stat().st_size
    assert bytes_read(point) - before < file.path.stat().st_size / 20
    copy = Path(shutil.copy(served, tmp_path))
    assert bytes_read(point) - before > file.path.stat().st_size * 0.9
    assert copy.stat().st_size == size < 3 * file.path.stat().st_size
    want = values[deleted:]
    assert pq.read_table(copy)["text"].to_pylist() == want
    assert pl.read_parquet(served)["text"].to_list() == want
    assert duckdb.read_parquet(str(served)).fetchall() == [(value,) for value in want]


def is_padded(path: Path) -> bool:
    data = path.read_bytes()
    return data[: -8 - int.from_bytes(data[-8:-4], "little")].endswith(bytes(256))


def test_every_type_fits_its_padded_size(tmp_path: Path, mount: Mount) -> None:
    """Each type has a table to itself, so that no other column's room can make up for it."""
    maker, count, want = Columns(random.Random(0)), 20_000, {}
    for kind in [*maker.primitives(), *map(maker.nested, ["l", "m", "s", "ll", "ml", "sm", "ls"])]:
        arrow, iceberg, draw = maker.named(kind)
        # This column makes the file large enough to be padded, and the table lacks it.
        ballast = field("ballast", pa.binary(), 1000), [maker.rng.randbytes(4) for _ in range(count)]
        rows = pa.table([[draw() for _ in range(count)], ballast[1]], schema=pa.schema([arrow, ballast[0]]))
        added = types.NestedField(1001, "added", types.StringType(), initial_default="x")
        table = Table(tmp_path / "db" / arrow.name, Schema(iceberg, added))
        table.version = 3
        file = write(table, "rows", rows)
        table.commit([file])
        table.publish()
        want[arrow.name] = orc.read_table(file.path)[arrow.name]
    point, unpadded = mount(tmp_path), []
    for name, column in want.items():
        [served] = (point / "db" / name / "current").iterdir()
        got = pq.read_table(served, arrow_extensions_enabled=False)
        assert got[name].cast(column.type).equals(column), column.type
        assert got["added"].to_pylist() == ["x"] * count
        if not is_padded(served):
            unpadded.append(column.type)
    # pyarrow's count of the elements of a list or map is partial, so those with null elements get no bound.
    assert all(map(pa.types.is_nested, unpadded))
    assert len(unpadded) <= 3


def understate(path: Path, true: bytes, false: bytes) -> None:
    """Changes the total length of the strings, which is the last field 3 with that varint."""
    head, found, tail = path.read_bytes().rpartition(b"\x18" + true)
    assert found
    path.write_bytes(head + b"\x18" + false + tail)


def test_statistics_below_the_stored_size_are_ignored(tmp_path: Path, mount: Mount) -> None:
    table, file, values = texts(tmp_path / "t", 2000, 500)
    table.publish()
    understate(file.path, b"\x80\x89\x7a", b"\x80\x80\x01")  # 1,000,000 becomes 8,192
    assert pq.read_table(mount(table.root) / "current")["text"].to_pylist() == values


def test_other_statistics_that_lie_are_an_error(tmp_path: Path, mount: Mount) -> None:
    table, file, values = texts(tmp_path / "t", 4000, 500, repeat=5, dictionary_key_size_threshold=1)
    table.publish()
    understate(file.path, b"\x80\xda\xc4\x09", b"\x80\x80\x80\x02")  # 10,000,000 becomes 2,097,152
    point = mount(table.root)
    [served] = (point / "current").iterdir()
    with pytest.raises(OSError, match="Input/output"):
        served.read_bytes()
    reported = (point / ".bergfs/status.json").read_text()
    for part in str(file.path), "statistics in its ORC footer", "--layout compact":
        assert part in reported
    assert pq.read_table(mount(table.root, "--layout=compact") / "current")["text"].to_pylist() == values


def test_a_file_that_compresses_well_is_not_padded(tmp_path: Path, mount: Mount) -> None:
    rng = random.Random(0)
    table = Table(tmp_path / "t", Schema(types.NestedField(1, "text", types.StringType())))
    rows = pa.table({"text": [rng.randbytes(20).hex() + " " * 1000 for _ in range(10_000)]})
    file = write(table, "rows", rows, compression="zstd")
    table.commit([file])
    table.publish()
    [served] = (mount(table.root) / "current").iterdir()
    assert not is_padded(served)


def test_compact_and_exported_files_are_not_padded(tmp_path: Path, mount: Mount) -> None:
    table, _, values = texts(tmp_path / "t", 2000, 500)
    table.publish()
    command = [BINARY, "export", table.root, ".", tmp_path / "out", "--cache-dir", tmp_path / "cache"]
    subprocess.run(command, check=True, timeout=TIMEOUT)
    for folder in tmp_path / "out", mount(table.root, "--layout=compact") / "current":
        [file] = folder.glob("*.parquet")
        assert not is_padded(file)
        assert pq.read_table(file)["text"].to_pylist() == values


def test_a_variant_that_becomes_text_is_sized_by_converting(tmp_path: Path, mount: Mount) -> None:
    parts = pa.struct([("metadata", pa.binary()), ("value", pa.binary())])
    # A short string of 63 control characters, each of which takes six bytes in JSON.
    values = [{"metadata": b"\x01\x00\x00", "value": b"\xfd" + b"\x01" * 63}] * 2000
    table = Table(tmp_path / "t", Schema(types.NestedField(1, "v", types.BinaryType())))
    table.version = 3
    schema = pa.schema([field("v", parts, 1, struct_type="VARIANT")])
    table.commit([write(table, "rows", pa.table([values], schema=schema))])
    fields = [{"id": 1, "name": "v", "type": "variant", "required": False}]
    publish(table, schemas=[{"type": "struct", "schema-id": 0, "fields": fields}])
    [stored], [text] = ((mount(table.root, *flags) / "current").iterdir() for flags in ([], ["--plain-types"]))
    assert is_padded(stored)
    assert not is_padded(text)
    assert list(map(json.loads, pq.read_table(text)["v"].to_pylist())) == ["\x01" * 63] * 2000


def test_damaged_stripe_is_an_error(tmp_path: Path) -> None:
    table, file = numbers(tmp_path / "t", 3000)
    table.publish()
    data = bytearray(file.path.read_bytes())
    source = orc.ORCFile(file.path)
    end, last = source.content_length, source.nstripes
    assert last > 1
    data[end - 40 : end] = b"\xff" * 40
    file.path.write_bytes(data)
    command = [str(BINARY), "rows", str(table.root), "--cache-dir", str(tmp_path / "cache")]
    done = subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT)
    assert done.returncode != 0
    assert f"{file.path}: ORC stripe {last} of {last}" in done.stderr
    assert "restore it" in done.stderr
