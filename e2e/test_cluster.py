"""The guide's examples for clusters, with a mount for the driver and for each worker, while PyIceberg commits."""

import collections
import concurrent.futures
import contextlib
import dataclasses
import functools
import json
import os
import random
import re
import threading
from pathlib import Path

import manual
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import s3_server
from cluster import DEADLINE, node
from harness import TIMEOUT
from pyiceberg import types
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.expressions import EqualTo
from pyiceberg.schema import Schema
from servers import accepts, free_port
from tablewriter import File, Table, arrow_schema

SCHEMA = Schema(
    types.NestedField(1, "id", types.LongType()),
    types.NestedField(2, "batch", types.LongType()),
    types.NestedField(3, "region", types.StringType()),
    types.NestedField(4, "amount", types.LongType()),
)
FILES, ROWS, GROUPS = 8, 12_000, 3  # at first, with the rows and the row groups of each

example = functools.partial(manual.example, page="guide.md")


class Orders:
    """db.orders: files with both kinds of delete, and one batch that each commit replaces. The data is in S3."""

    def __init__(self, root, store):
        self.totals = {}  # what a query must give, by snapshot id
        self._random = random.Random(7)
        self._batch = 0
        self._lasting = self._write_deletes(root)
        s3, bucket = store.client(), f"lake{free_port()}"
        s3.create_bucket(Bucket=bucket)
        for path in root.glob("data/*"):
            s3.put_object(Bucket=bucket, Key=path.name, Body=path.read_bytes())
            path.unlink()
        self.relocate = f"--relocate={root}/data=s3://{bucket}"
        self.uri = f"sqlite:///{root}/catalog.db"
        self.catalog = SqlCatalog("prod", uri=self.uri, **store.properties)
        self.catalog.create_namespace("db")
        self.table = self.catalog.register_table("db.orders", f"{root}/metadata/v1.metadata.json")
        self.table.transaction().set_properties({"write.data.path": f"s3://{bucket}"}).commit_transaction()
        self.commit()

    def _rows(self, ids):
        regions, draw = ["apac", "eu", "us"], self._random
        return [
            {"id": i, "batch": self._batch, "region": draw.choice(regions), "amount": draw.getrandbits(40)} for i in ids
        ]

    def _write_deletes(self, root):
        """PyIceberg writes no delete files, so the table starts with them. Returns the totals of the live rows."""
        table, files, live = Table(root, SCHEMA), [], []
        positions, keys = range(0, ROWS, 7), range(0, FILES * ROWS, 11)
        for i in range(FILES):
            rows, path = self._rows(range(i * ROWS, (i + 1) * ROWS)), root / f"data/{i}.parquet"
            pq.write_table(pa.Table.from_pylist(rows, arrow_schema(SCHEMA)), path, row_group_size=ROWS // GROUPS)
            files.append(File(path, ROWS))
            live += [row for at, row in enumerate(rows) if at not in positions and row["id"] not in keys]
        table.commit(files)
        table.commit([table.position_deletes(file, positions) for file in files])
        table.commit([table.equality_deletes("ids", "id", list(keys))])
        table.publish()
        return totals_of(live)

    @contextlib.contextmanager
    def committing(self):
        """Yields the id of the next snapshot, and then commits it."""
        with self.table.transaction() as transaction:
            if self._batch:
                with transaction.update_snapshot().delete() as delete:
                    delete.delete_by_predicate(EqualTo("batch", self._batch))
            self._batch += 1
            rows = self._rows(range(-100, 0))
            transaction.append(pa.Table.from_pylist(rows, arrow_schema(SCHEMA)))
            snapshot = str(transaction.table_metadata.current_snapshot_id)
            self.totals[snapshot] = dict(self._lasting + totals_of(rows))
            yield snapshot

    def commit(self):
        with self.committing() as snapshot:
            return snapshot


def totals_of(rows):
    totals = collections.Counter()
    for row in rows:
        totals[row["region"]] += row["amount"]
    return totals


@pytest.fixture(scope="module")
def store():
    with s3_server.minio() as minio:
        yield minio


@pytest.fixture
def proxy(store):
    with s3_server.counting_proxy(store) as proxy:
        yield proxy


@pytest.fixture
def orders(store, proxy, home, monkeypatch):
    """The table, in the catalog `prod`. Mounts reach the store through the proxy, and the writer does not."""
    orders = Orders(home / "table", store)
    settings = "".join(f"    {key}: {value}\n" for key, value in {"uri": orders.uri, **proxy.properties}.items())
    (home / ".pyiceberg.yaml").write_text(f"catalog:\n  prod:\n{settings}")
    monkeypatch.setenv("PYICEBERG_HOME", str(home))
    with contextlib.closing(orders.catalog):
        yield orders


@dataclasses.dataclass
class Engine:
    heading: str
    address: str  # of the head, in the manual
    python: str
    head: str  # its command
    joined: str  # what it logs for each worker
    worker_flags: str = ""
    check: str = ""  # run by the driver after its query
    env: dict = dataclasses.field(default_factory=dict)


def spark(home, port):
    python = Path(os.environ["BERGFS_ENGINES_PYTHON"])
    settings = {
        "master.rest.enabled": "false",
        "ui.enabled": "false",
        "driver.host": "127.0.0.1",
        "cores.max": 2,
        "scheduler.minRegisteredResourcesRatio": 1,  # or the first executor could do all the work
        "scheduler.maxRegisteredResourcesWaitingTime": f"{DEADLINE}s",
        "task.maxFailures": 1,  # A second try would hide a name that was missing at the first.
        "sql.files.maxPartitionBytes": "128k",
        "sql.shuffle.partitions": 2,
    }
    (home / "spark-defaults.conf").write_text("".join(f"spark.{key} {value}\n" for key, value in settings.items()))
    env = {
        "PATH": f"{python.parent}{os.pathsep}{os.environ['PATH']}",
        "JAVA_TOOL_OPTIONS": f"-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData -Djava.io.tmpdir={home}",
        "SPARK_CONF_DIR": str(home),
        "SPARK_LOCAL_IP": "127.0.0.1",
    }
    if (jvm := python.parent.parent / "lib/jvm").is_dir():
        env["JAVA_HOME"] = str(jvm)
    return Engine(
        "Spark",
        "head:7077",
        str(python),
        # The master's and the workers' pages cannot be turned off.
        head=f"spark-class org.apache.spark.deploy.master.Master --host 127.0.0.1 --port {port} --webui-port 0",
        joined="Registering worker",
        worker_flags="--host 127.0.0.1 --webui-port 0 --cores 1 --work-dir work",
        check="assert orders.rdd.getNumPartitions() >= 2 * len(orders.inputFiles()), 'files were not split'",
        env=env,
    )


def dask(home, port):
    local = "--host 127.0.0.1 --no-dashboard --dashboard-address 127.0.0.1:0"
    return Engine(
        "Dask",
        "head:8786",
        "python",
        head=f"dask scheduler --port {port} {local}",
        joined="Register worker",
        worker_flags=f"--nthreads 1 --no-nanny {local}",
    )


REPORT = """
Path("answer.tmp").write_text(json.dumps([snapshot, totals]))
Path("answer.tmp").rename("answer")
__import__("signal").pause()  # so that its mount can still be looked at
"""


@pytest.mark.parametrize("make_engine", [spark, dask])
def test_two_workers_read_one_snapshot_during_commits(make_engine, orders, proxy, home):
    port, lake = free_port(), home / "lake"
    engine = make_engine(home, port)
    here, head_address = {"/mnt/lake": str(lake)}, {engine.address: f"127.0.0.1:{port}"}
    # With so long a refresh, a worker can learn of the driver's snapshot only by being asked for it.
    mount = f"{example('Read on a cluster', here).strip()} {orders.relocate} --refresh 1h\n"
    work = f"{example(engine.heading, head_address).strip()} {engine.worker_flags}"
    query = example("Pin a snapshot", here, language="python") + example(
        engine.heading, head_address, language="python"
    )
    (home / "job.py").write_text(query + engine.check + REPORT)

    with contextlib.ExitStack() as stack:

        def start(name, script):
            return stack.enter_context(node(home / name, script, engine.env))

        def served():
            return [worker.status(lake)["traffic"]["bytes_read"] for worker in workers]

        head = start("head", engine.head)
        head.wait_for(lambda: accepts(port))
        workers = [start(f"worker{i}", mount + work) for i in range(2)]
        for worker in workers:
            worker.wait_for(lambda: len(re.findall(engine.joined, head.log)) >= len(workers))
        known = {name for worker in workers for name in os.listdir(worker.sees(lake) / "db/orders/snapshots")}
        orders.commit()

        def commit():
            before = sum(served())
            orders.commit()
            return before, sum(served())

        writing, commits = threading.Lock(), []
        with concurrent.futures.ThreadPoolExecutor(1) as writer:

            def hold_for_a_commit():
                """A request that finds the writer idle waits for a commit, so no query is too quick to meet one."""
                if writing.acquire(blocking=False):
                    commits.append(writer.submit(commit))
                    concurrent.futures.wait(commits)
                    writing.release()

            proxy.hook = hold_for_a_commit
            driver = start("driver", f"{mount}{engine.python} {home}/job.py")
            driver.wait_for((driver.home / "answer").exists)
            assert writing.acquire(timeout=TIMEOUT)  # No more commits.
        served_at_commits = [each.result() for each in commits]

        snapshot, totals = json.loads((driver.home / "answer").read_text())
        assert totals == orders.totals[snapshot]
        assert snapshot not in known

        statuses = [each.status(lake) for each in (driver, *workers)]
        assert [status["errors"] for status in statuses] == [[], [], []]
        assert len({status["cache"]["dir"] for status in statuses}) == 3
        assert len({driver.namespace, *(worker.namespace for worker in workers)}) == 3
        assert os.listdir(lake) == []
        amounts = 5 * ROWS // GROUPS  # in bytes, of one row group: a slow worker may get a single task
        for status in statuses[1:]:
            assert min(status["traffic"]["bytes_read"], status["cache"]["remote_bytes"]) > amounts
        total = sum(served())
        during = [1 for before, after in served_at_commits if 0 < before and after < total]
        print(f"workers served {served()} bytes; {len(during)} of {len(served_at_commits)} commits came meanwhile")
        assert during, "no commit came between the workers' first read and their last"


@pytest.fixture
def mount_orders(orders, mount):
    """Makes mounts that recheck the table only if they must."""
    return lambda refresh="1h": mount("prod", orders.relocate, "--refresh", refresh) / "db/orders"


@pytest.mark.parametrize("pattern", ["snapshots/{}", "metadata/snapshots/{}", "changes/0..{}"])
def test_new_snapshot_is_found_though_it_was_just_missing(orders, mount_orders, pattern):
    table = mount_orders()
    with orders.committing() as snapshot:
        assert not (table / pattern.format(snapshot)).exists()
    assert os.listdir(table / pattern.format(snapshot))


def test_only_a_snapshot_has_the_same_names_in_every_mount(orders, mount_orders):
    behind = mount_orders()
    os.listdir(behind / "current")
    snapshot = orders.commit()
    listed = os.listdir(mount_orders() / "current")
    orders.commit()
    ahead = mount_orders("0")
    for worker in behind, ahead:
        assert not all((worker / "current" / name).exists() for name in listed)
        assert all((worker / "snapshots" / snapshot / name).exists() for name in listed)

    orders.table.maintenance.expire_snapshots().by_id(int(snapshot)).commit()
    with pytest.raises(FileNotFoundError):
        (ahead / "snapshots" / snapshot / listed[0]).read_bytes()
