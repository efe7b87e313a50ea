"""One table cannot keep another from being read, and the limits on memory, disk and descriptors hold."""

import concurrent.futures
import contextlib
import json
import os
import random
import re
import resource
import shutil
import subprocess
import sys
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import s3_server
from fault_mount import at_once
from fault_proxy import Fault, fault_proxy
from harness import eventually, mounted
from pyiceberg import types as t
from pyiceberg.schema import Schema
from tablewriter import File, Table, arrow_schema

SCHEMA = Schema(t.NestedField(1, "text", t.BinaryType()))
MIB = 1 << 20


def write(root, values, files=1, deleted=False):
    """Writes a table of equal files, from each of which the second row may be deleted."""
    table, first = Table(root, SCHEMA), root / "data/0.parquet"
    pq.write_table(pa.table([values], schema=arrow_schema(SCHEMA)), first, compression="zstd", store_schema=False)
    data = [File(first.with_stem(str(i)), len(values)) for i in range(files)]
    for file in data[1:]:
        file.path.hardlink_to(first)
    table.commit(data)
    if deleted:
        table.commit([table.position_deletes(file, [1]) for file in data])
    table.publish()


def noise(rows, width):
    rng = random.Random(0)
    return [rng.randbytes(width) for _ in range(rows)]


def status(point):
    return json.loads((point / ".bergfs/status.json").read_text())


@contextlib.contextmanager
def mounted_from_s3(root, *flags):
    """Copies a warehouse to a bucket, and yields its mount with the proxy in between. No request times out."""
    with s3_server.minio() as minio, fault_proxy(minio.port) as proxy:
        client = minio.client()
        client.create_bucket(Bucket="lake")
        for path in filter(Path.is_file, root.rglob("*")):
            client.put_object(Bucket="lake", Key=str(path.relative_to(root)), Body=path.read_bytes())
        flags += *proxy.flags, f"--relocate={root}=s3://lake", "--property=s3.request-timeout=600"
        with mounted("s3://lake", *flags) as point:
            yield point, proxy


READ_ALL_AT_ONCE = """
import pathlib, sys, threading
for file in pathlib.Path(sys.argv[1]).iterdir():
    threading.Thread(target=file.read_bytes).start()
"""


@pytest.mark.parametrize("deleted", [False, True])
def test_a_stalled_table_holds_up_no_other(tmp_path, deleted):
    stalled = 80  # more than the kernel's default of requests in the background
    write(tmp_path / "db/sick", noise(2000, 200), stalled, deleted)
    write(tmp_path / "db/healthy", noise(2000, 200), 2, deleted)
    # Replies as short as a footer get through.
    with mounted_from_s3(tmp_path) as (point, proxy), proxy.failing(Fault("freeze", "/sick/", after=20_000)) as fault:
        with subprocess.Popen([sys.executable, "-c", READ_ALL_AT_ONCE, point / "db/sick/current"]) as readers:
            try:
                eventually(lambda: len(set(fault.hits)) >= stalled * 3 // 4)
                [rows] = at_once(pq.read_table, [point / "db/healthy/current"])
            finally:
                readers.kill()
                proxy.fault = None
                proxy.hang_up()
        assert len(rows) == 2 * (2000 - deleted)


def test_a_stalled_comparison_holds_up_no_other(tmp_path):
    for name, rows in {"large": 200_000, "small": 10}.items():
        table, values = Table(tmp_path / "db" / name, SCHEMA), noise(rows + 1, 8)
        old, new = (File(table.root / f"data/{side}.parquet", rows) for side in ("old", "new"))
        for file, kept in (old, values[:-1]), (new, values[1:]):
            pq.write_table(pa.table([kept], schema=arrow_schema(SCHEMA)), file.path, store_schema=False)
        table.commit([old])
        table.commit([new], [table.position_deletes(old, range(rows))])
        table.publish()

    def changed_rows(name):
        return [len(pq.read_table(point / "db" / name / "changes/1..2" / side)) for side in ("added", "removed")]

    def comparing():
        return [
            Path(j["table"]).name
            for j in status(point)["cache"].get("jobs", [])
            if j["kind"] == "compare" and j["running"]
        ]

    # With so little memory, the large comparison takes all that one may have.
    with (
        mounted_from_s3(tmp_path, "--memory=64MiB") as (point, proxy),
        proxy.failing(Fault("freeze", "/large/data/new", after=100_000)) as fault,
        concurrent.futures.ThreadPoolExecutor() as pool,
    ):
        large = pool.submit((point / "db/large/changes/1..2/summary.json").read_text)
        try:
            eventually(lambda: fault.hits and comparing() == ["large"])
            assert at_once(changed_rows, ["small"]) == [[1, 1]]
            assert comparing() == ["large"]
        finally:
            proxy.fault = None
            proxy.hang_up()
        large.result()
        assert changed_rows("large") == [1, 1]


def test_large_pages_stay_within_the_memory(tmp_path, mount):
    filler = b"the same words " * 4500
    write(tmp_path / "t", [text + filler for text in noise(2048, 1000)], files=4, deleted=True)
    point = mount(tmp_path / "t", "--memory=256MiB")
    with duckdb.connect(config={"threads": 4}) as db:
        assert db.sql(f"select count(text) from '{point}/current/*.parquet' where text > ''").fetchall() == [
            (4 * 2047,)
        ]
    [peak] = re.findall(r"VmHWM:\s+(\d+) kB", Path(f"/proc/{status(point)['pid']}/status").read_text())
    assert int(peak) << 10 < (256 + 100) * MIB


def test_what_is_too_large_for_the_cache_is_counted_and_let_go(tmp_path, mount):
    write(tmp_path / "t", noise(4000, 1000), deleted=True)
    point = mount(tmp_path / "t", "--cache-size=1MiB", "--layout=compact")
    [file] = (point / "current").iterdir()
    with file.open("rb"):
        assert status(point)["cache"]["disk_bytes"] > 3 * MIB
    eventually(lambda: status(point)["cache"]["disk_bytes"] <= MIB)


def test_many_open_files_leave_descriptors_for_other_tables(tmp_path):
    write(tmp_path / "db/many", noise(3, 10), files=520, deleted=True)
    write(tmp_path / "db/other", noise(3, 10), deleted=True)
    with mounted(tmp_path, under=["prlimit", "--nofile=512:512"]) as point, contextlib.ExitStack() as stack:
        held = [stack.enter_context(file.open("rb")) for file in (point / "db/many/current").iterdir()]
        assert resource.prlimit(status(point)["pid"], resource.RLIMIT_NOFILE) == (512, 512)
        assert len(pq.read_table(point / "db/other/current")) == 2
        assert [len(pq.read_table(file)) for file in held] == [2] * 520


def test_df_shows_the_mount(tmp_path, mount):
    write(tmp_path / "t", noise(1, 1))
    point = mount(tmp_path / "t")
    assert os.fspath(point) in subprocess.run(["df", "-h"], capture_output=True, text=True).stdout
    assert shutil.disk_usage(point).used == 0
