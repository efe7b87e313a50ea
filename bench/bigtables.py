"""Writes a table of very many files, or of very many snapshots, in seconds.

    PYTHONPATH=e2e python -m bench.bigtables files 100000 DIR
    PYTHONPATH=e2e python -m bench.bigtables snapshots 10000 DIR

The files of a partition are hard links to one, so their manifest entries are encoded once, and differ only in the
path. DIR/model.json has the files, rows and sum(units) of each snapshot and day, counted here and not read back.
"""

import argparse
import dataclasses
import datetime
import functools
import io
import itertools
import json
import os
import random
import struct
import uuid
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import fastavro
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyiceberg import manifest
from pyiceberg import types as t
from pyiceberg.conversions import to_bytes
from pyiceberg.schema import Schema
from pyiceberg.utils.schema_conversion import AvroSchemaConversion
from tablewriter import DATA, FILE_PATH_ID, POS_ID, POSITION_DELETES, Record, arrow_schema

from bench.warehouse import DAY, FIRST_DAY, SCHEMA, sales

ROWS = 20  # in a data file
FILES_A_DAY = 1000
FILES_A_COMMIT = 2000  # of the table of many files; each commit is one manifest
DELETE_EVERY = 10  # files
DELETED_ROW = 3
MERGE_AT = 100  # Java's commit.manifest.min-count-to-merge
METADATA_LOG = 100  # Java's write.metadata.previous-versions-max
TAG_EVERY = 500  # snapshots

COLUMNS = SCHEMA.select("id", "ts", "account", "item", "seller", "units", "price", "channel", "town", "remark")
SPEC = [{"field-id": 1000, "source-id": 2, "name": "ts_day", "transform": "day"}]
_POSITIONS = Schema(
    t.NestedField(FILE_PATH_ID, "file_path", t.StringType(), required=True),
    t.NestedField(POS_ID, "pos", t.LongType(), required=True),
)
_SYNC = b"sixteen of these"


def _long(number: int) -> bytes:
    """Encodes a number that is not negative, as Avro does."""
    rest, out = number << 1, bytearray()
    while rest > 0x7F:
        out.append(rest & 0x7F | 0x80)
        rest >>= 7
    return bytes([*out, rest])


class _Avro:
    """Writes files of records that are already encoded."""

    def __init__(self, schema: Schema, name: str, /, **header: str) -> None:
        avro: Any = AvroSchemaConversion().iceberg_to_avro(schema, name)
        self._schema = fastavro.parse_schema(avro)
        out = io.BytesIO()
        fastavro.writer(out, avro, [], "deflate", metadata={"format-version": "2", **header}, sync_marker=_SYNC)
        self._header = out.getvalue()

    def encode(self, record: Record) -> bytes:
        out = io.BytesIO()
        fastavro.schemaless_writer(out, self._schema, record)
        return out.getvalue()

    def write(self, path: str, records: Sequence[bytes]) -> int:
        with open(path, "wb") as out:
            out.write(self._header)
            for block in itertools.batched(records, 100, strict=False):  # about Java's 64 kB
                packed = zlib.compress(b"".join(block), 1, -15)
                out.write(_long(len(block)) + _long(len(packed)) + packed + _SYNC)
            return out.tell()


@functools.cache
def _manifests(content: int) -> _Avro:
    partition = t.StructType(t.NestedField(1000, "ts_day", t.DateType()))
    schema = manifest.manifest_entry_schema_with_data_file(2, manifest.data_file_with_partition(partition, 2))
    header = {
        "content": "deletes" if content else "data",
        "schema": COLUMNS.model_dump_json(),
        "partition-spec-id": "0",
        "partition-spec": json.dumps(SPEC),
    }
    return _Avro(schema, "manifest_entry", **header)


def _describe(path: str, day: int, content: int, schema: Schema, rows: Any) -> bytes:
    """Returns the data_file of a manifest entry, with every statistic that Java records."""
    ends = {}
    for field in schema.fields:
        column = rows[field.name].cast(pa.int64()) if field.name == "ts" else rows[field.name]
        assert isinstance(field.field_type, t.PrimitiveType)
        ends[field.field_id] = [to_bytes(field.field_type, end) for end in pc.min_max(column).as_py().values()]
    file = {
        "content": content,
        "file_path": path,
        "file_format": "PARQUET",
        "partition": {"ts_day": FIRST_DAY + day},
        "record_count": len(rows),
        "file_size_in_bytes": os.path.getsize(path),
        "column_sizes": [{"key": f.field_id, "value": rows[f.name].nbytes} for f in schema.fields],
        "value_counts": [{"key": key, "value": len(rows)} for key in ends],
        "null_value_counts": [{"key": key, "value": 0} for key in ends],
        "lower_bounds": [{"key": key, "value": low} for key, (low, _) in ends.items()],
        "upper_bounds": [{"key": key, "value": high} for key, (_, high) in ends.items()],
        "split_offsets": [4],
        "sort_order_id": 0,
    }
    return _manifests(content).encode({"status": 0, "data_file": file})[4:]  # past the status and three nulls


@dataclasses.dataclass(frozen=True)
class _File:
    path: str
    day: int
    record: bytes


class _Day:
    """A partition. Its paths are all of one length, so one can take the place of another in any encoding."""

    def __init__(self, root: Path, day: int) -> None:
        self._day, self._random = day, random.Random(day)
        self._folder = f"{root}/data/ts_day={day_name(day)}"
        os.makedirs(self._folder)
        rows = sales(first_id(day), ROWS).select(COLUMNS.column_names)
        self.units: list[int] = rows["units"].to_pylist()
        self._data, self._deletes = self._path(""), self._path("-deletes")
        pq.write_table(rows, self._data, compression="zstd", store_schema=False)
        self._data_record = _describe(self._data, day, DATA, COLUMNS, rows)
        positions = pa.table([[self._data], [DELETED_ROW]], schema=arrow_schema(_POSITIONS))
        pq.write_table(positions, self._deletes, compression="none", store_schema=False)
        self._delete_record = _describe(self._deletes, day, POSITION_DELETES, _POSITIONS, positions)
        self._delete_bytes = Path(self._deletes).read_bytes()

    def _path(self, suffix: str) -> str:
        task, name = self._random.randrange(200), uuid.UUID(int=self._random.getrandbits(128), version=4)
        return f"{self._folder}/{task:05}-{1000 + task}-{name}-0-00001{suffix}.parquet"

    def data(self) -> _File:
        path = self._path("")
        os.link(self._data, path)
        return _File(path, self._day, self._data_record.replace(self._data.encode(), path.encode()))

    def deletes(self, target: _File) -> _File:
        path, names = self._path("-deletes"), (self._data.encode(), target.path.encode())
        with open(path, "wb") as out:
            out.write(self._delete_bytes.replace(*names))
        record = self._delete_record.replace(*names).replace(self._deletes.encode(), path.encode())
        return _File(path, self._day, record)


def first_id(day: int) -> int:
    return day * DAY // 10**6


def day_name(day: int) -> str:
    return str(datetime.date(1970, 1, 1) + datetime.timedelta(FIRST_DAY + day))


class _Writer:
    """Commits as Iceberg's Java library does, and counts what a reader must find."""

    def __init__(self, root: Path, merge: bool) -> None:
        (root / "metadata").mkdir(parents=True)
        self._root, self._merge, self._random = root, merge, random.Random(-1)
        self._lists = _Avro(manifest.MANIFEST_LIST_FILE_SCHEMAS[2], "manifest_file")
        self._days: list[_Day] = []
        self._snapshots: list[Record] = []
        self._listed: dict[int, list[bytes]] = {DATA: [], POSITION_DELETES: []}  # newest first
        self._existing: dict[int, list[bytes]] = {DATA: [], POSITION_DELETES: []}  # entries, for the next merge
        self._counts = {DATA: 0, POSITION_DELETES: 0}
        self._model: Record = {"snapshots": {}, "days": []}  # each as files, rows and sum(units)

    def commit(self, count: int) -> None:
        """Adds count data files, and position deletes for those whose turn it is."""
        data, deletes = [], []
        totals = list(next(reversed(self._model["snapshots"].values()), (0, 0, 0)))
        for number in range(self._counts[DATA], self._counts[DATA] + count):
            if number % FILES_A_DAY == 0:
                self._days.append(_Day(self._root, len(self._days)))
                self._model["days"].append([0, 0, 0])
            day = self._days[-1]
            data.append(day.data())
            adds = 1, ROWS, sum(day.units)
            if number % DELETE_EVERY == DELETE_EVERY - 1:
                deletes.append(day.deletes(data[-1]))
                adds = 1, ROWS - 1, sum(day.units) - day.units[DELETED_ROW]
            for i, more in enumerate(adds):
                totals[i] += more
                self._model["days"][-1][i] += more

        seq, snapshot = len(self._snapshots) + 1, self._random.getrandbits(63)
        self._model["snapshots"][snapshot] = totals
        for content, files in (DATA, data), (POSITION_DELETES, deletes):
            if files:
                self._add_manifest(snapshot, seq, content, files)
        path = f"{self._root}/metadata/snap-{snapshot}-1-{self._uuid()}.avro"
        self._lists.write(path, self._listed[DATA] + self._listed[POSITION_DELETES])
        summary = {
            "operation": "overwrite" if deletes else "append",
            "flink.job-id": "5f0c9a7d3e8b4c21a6d47e90b1c3f852",
            "flink.max-committed-checkpoint-id": seq,
            "added-data-files": len(data),
            "added-records": len(data) * ROWS,
            "added-delete-files": len(deletes),
            "added-position-deletes": len(deletes),
            "changed-partition-count": len({file.day for file in data}),
            "total-records": self._counts[DATA] * ROWS,
            "total-data-files": self._counts[DATA],
            "total-delete-files": self._counts[POSITION_DELETES],
            "total-position-deletes": self._counts[POSITION_DELETES],
            "total-equality-deletes": 0,
        }
        self._snapshots.append(
            {
                "sequence-number": seq,
                "snapshot-id": snapshot,
                **({"parent-snapshot-id": self._snapshots[-1]["snapshot-id"]} if self._snapshots else {}),
                "timestamp-ms": FIRST_DAY * DAY // 1000 + 60_000 * seq,
                "summary": {key: str(value) for key, value in summary.items()},
                "manifest-list": path,
                "schema-id": 0,
            }
        )

    def _uuid(self) -> uuid.UUID:
        return uuid.UUID(int=self._random.getrandbits(128), version=4)

    def _add_manifest(self, snapshot: int, seq: int, content: int, files: list[_File]) -> None:
        present, null = _long(1), _long(0)  # the branches of an optional field
        added = _long(manifest.ManifestEntryStatus.ADDED) + present + _long(snapshot) + null + null
        existing = _long(manifest.ManifestEntryStatus.EXISTING) + present + _long(snapshot) + (present + _long(seq)) * 2
        older = []
        if self._merge and len(self._listed[content]) + 1 >= MERGE_AT:
            older, self._listed[content] = self._existing[content], []
        path, rows = f"{self._root}/metadata/{self._uuid()}-m{content}.avro", 1 if content else ROWS
        low, high = (struct.pack("<i", FIRST_DAY + day) for day in (0 if older else files[0].day, files[-1].day))
        row = {
            "manifest_path": path,
            "manifest_length": _manifests(content).write(path, [added + file.record for file in files] + older),
            "partition_spec_id": 0,
            "content": content,
            "sequence_number": seq,
            "min_sequence_number": 1 if older else seq,
            "added_snapshot_id": snapshot,
            "partitions": [{"contains_null": False, "contains_nan": False, "lower_bound": low, "upper_bound": high}],
        }
        for status, count in ("added", len(files)), ("existing", len(older)), ("deleted", 0):
            row |= {f"{status}_files_count": count, f"{status}_rows_count": count * rows}
        self._listed[content].insert(0, self._lists.encode(row))
        self._counts[content] += len(files)
        if self._merge:
            self._existing[content] += [existing + file.record for file in files]

    def publish(self) -> None:
        head, folder, version = self._snapshots[-1], self._root / "metadata", len(self._snapshots) + 1
        tags = {
            f"checkpoint-{s['sequence-number']}": {"snapshot-id": s["snapshot-id"], "type": "tag"}
            for s in self._snapshots[::TAG_EVERY]
        }
        metadata = {
            "format-version": 2,
            "table-uuid": str(uuid.uuid4()),
            "location": str(self._root),
            "last-updated-ms": head["timestamp-ms"],
            "last-sequence-number": head["sequence-number"],
            "schemas": [json.loads(COLUMNS.model_dump_json())],
            "current-schema-id": 0,
            "last-column-id": COLUMNS.highest_field_id,
            "partition-specs": [{"spec-id": 0, "fields": SPEC}],
            "default-spec-id": 0,
            "last-partition-id": 1000,
            "sort-orders": [{"order-id": 0, "fields": []}],
            "default-sort-order-id": 0,
            "current-snapshot-id": head["snapshot-id"],
            "refs": {"main": {"snapshot-id": head["snapshot-id"], "type": "branch"}, **tags},
            "snapshots": self._snapshots,
            "snapshot-log": [{key: s[key] for key in ("timestamp-ms", "snapshot-id")} for s in self._snapshots],
            "metadata-log": [
                {
                    "timestamp-ms": s["timestamp-ms"],
                    "metadata-file": f"{folder}/v{s['sequence-number'] + 1}.metadata.json",
                }
                for s in self._snapshots[-METADATA_LOG - 1 : -1]
            ],
        }
        (self._root / "model.json").write_text(json.dumps(self._model))
        (folder / f"v{version}.metadata.json").write_text(json.dumps(metadata, indent=2))
        (folder / "version-hint.text").write_text(str(version))


def write(kind: str, count: int, root: Path) -> None:
    """Writes a table of count files, as batch jobs leave it, or of count snapshots, as a streaming job does."""
    writer = _Writer(root, merge=kind == "snapshots")
    if kind == "files":
        for first in range(0, count, FILES_A_COMMIT):
            writer.commit(min(FILES_A_COMMIT, count - first))
    else:
        for number in range(count):
            writer.commit(2 if number % 7 == 6 else 1)
    writer.publish()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("kind", choices=("files", "snapshots"))
    parser.add_argument("count", type=int)
    parser.add_argument("dir", type=Path, help="where to make the table")
    args = parser.parse_args()
    if args.count < 1 or (args.dir / "metadata").exists():
        parser.error("give a positive count, and a directory that holds no table")
    write(args.kind, args.count, args.dir.resolve())
