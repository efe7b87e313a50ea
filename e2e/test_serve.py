"""`bergfs serve` gives real S3 clients the right rows, or an error, starting from the lines that it prints."""

import contextlib
import datetime
import json
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import urllib.error
import urllib.request
from pathlib import Path

import boto3
import botocore.exceptions
import dask.dataframe as dd
import dask.distributed
import duckdb
import mixed_table
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import s3fs
import small_table
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from harness import BINARY, REPO, TIMEOUT, bergfs, comparable, eventually, rows_in
from manual import example, run
from s3_server import ACCESS_KEY, REGION, SECRET_KEY
from serving import KEYS, S3_READERS, arrow_filesystem, connect_duckdb, polars_options, s3fs_options, served

pytestmark = pytest.mark.usefixtures("home")

FIRST = 'a/it\'s "$(one)" é'  # the table that the printed lines name
# A table's directory, and its path in the tree.
ODD = {
    "odd/a b+c&d#e": "odd/a b+c&d#e",
    "odd/100% id=7?": "odd/100%25 id%3D7%3F",
    "odd/日本": "odd/日本",
}
FAILURES = (duckdb.Error, pl.exceptions.PolarsError, pa.ArrowException, OSError, ValueError)
NOBODY = 65534


@pytest.fixture(scope="module")
def scratch():
    """A directory that any user can read, as pytest's own are not."""
    with tempfile.TemporaryDirectory() as path:
        os.chmod(path, 0o755)
        yield Path(path)


@pytest.fixture(scope="module")
def tables(scratch):
    root = scratch / "tables"
    for name in FIRST, "db/t", *ODD, "lost/data", "lost/manifest":
        small_table.write(root / name)
    (root / "lost/data/data/second.parquet").unlink()
    max(set((root / "lost/manifest/metadata").glob("*.avro")) - set(root.rglob("snap-*"))).unlink()
    return root


@pytest.fixture(scope="module")
def mixed_rows(tables):
    return mixed_table.write(tables / "db/mixed")


@pytest.fixture(scope="module")
def server(tables, mixed_rows):
    with served(tables) as server:
        yield server


@pytest.fixture(params=S3_READERS)
def read(request, server, monkeypatch):
    monkeypatch.setattr(s3fs.S3FileSystem, "retries", 1)
    return lambda path: comparable(S3_READERS[request.param](server, path))


def run_python(lines):
    """Returns the value of the last line, as a notebook shows it."""
    names = {}
    exec("\n".join(lines[:-1]), names)
    return eval(lines[-1], names)


def assert_pasted_lines_work(server, table, db):
    want = comparable(small_table.rows(table))
    titles = [title for title in ("DuckDB", "DuckDB's shell") if f"\n{title}:\n" in server.welcome]
    db.create_function("getenv", lambda name: os.environ[name], ["VARCHAR"], "VARCHAR")  # as in DuckDB's shell
    assert comparable(db.sql("\n".join(server.pasted(*titles))).to_arrow_table().to_pylist()) == want
    assert comparable(run_python(server.pasted("pandas, with s3fs installed")).to_dict("records")) == want
    assert comparable(run_python(server.pasted("Polars")).to_dicts()) == want

    [listing] = server.pasted("The AWS command line")
    done = run(f"{listing}\n{listing.replace(' s3 ls ', ' s3 cp --quiet --recursive ')} copy")
    assert done.returncode == 0, done.stderr
    assert sorted(line.split()[-1] for line in done.stdout.splitlines()) == sorted(os.listdir("copy"))
    assert rows_in(Path("copy")) == want


@pytest.fixture(scope="module")
def without_fuse(scratch):
    """The command that starts bergfs as an ordinary user who has no /dev/fuse, and that user's environment."""
    program, home = shutil.copy(BINARY, scratch), scratch / "home"
    (home / "empty").mkdir(parents=True)
    drop = []
    if os.geteuid() == 0:
        for path in home, home / "empty":
            os.chown(path, NOBODY, NOBODY)
        drop = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
    # Copies of other tests' mounts would keep their processes running.
    hide = "umount --all --types fuse.bergfs --lazy --no-mtab --no-canonicalize; mount -t tmpfs none /dev"
    unshare = ["unshare", "--mount", "--propagation=private", *([] if drop else ["--map-root-user"])]
    env = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME"], str(home))
    return [*unshare, "sh", "-c", f'cd /; {hide} && exec "$@"', "sh", *drop, program], env


def test_an_ordinary_user_without_fuse_pastes_what_was_printed(tables, without_fuse):
    program, env = without_fuse

    def as_user(*args):
        return subprocess.run([*program, *args], capture_output=True, text=True, timeout=TIMEOUT, env=os.environ | env)

    refused = as_user("mount", tables, f"{env['HOME']}/empty")
    assert refused.returncode == 1
    assert "/dev/fuse" in refused.stderr
    assert f"`bergfs serve {tables}`" in refused.stderr
    assert " serve " in as_user("demo").stdout

    with served(tables, "--log-level", "debug", env=env, program=program) as server:
        assert_pasted_lines_work(server, tables / FIRST, connect_duckdb())

        export, views = server.pasted("A DuckDB view for each table")
        sql = run(f"duckdb() {{ cat; }}\n{export}\n{views}").stdout
        assert 'CREATE OR REPLACE VIEW "db"."t" AS SELECT * FROM read_parquet(' in sql

        [link] = server.pasted("A browser")
        with urllib.request.build_opener(urllib.request.HTTPCookieProcessor()).open(link) as page:
            assert page.headers.get_content_type() == "text/html"

        status = as_user("status").stdout
        assert f"{server.url}\n  source    {tables}\n" in status
        files = [path.read_text(errors="replace") for path in Path(env["HOME"]).rglob("*") if path.is_file()]
        for secret in export.rpartition("=")[2], link.removeprefix(server.url):
            assert not any(secret in text for text in [server.log.read_text(), status, *files])


def test_keys_of_the_environment_are_named_and_not_printed(server, tables, monkeypatch):
    assert not any(secret in server.welcome for secret in (ACCESS_KEY, SECRET_KEY, "A browser"))
    for name, value in KEYS.items():
        monkeypatch.setenv(name, value)
    assert_pasted_lines_work(server, tables / FIRST, connect_duckdb())
    with contextlib.ExitStack() as restore:
        restore.callback(duckdb.set_default_connection, duckdb.default_connection())
        duckdb.set_default_connection(connect_duckdb())
        got = run_python(server.pasted("DuckDB in Python")).to_arrow_table().to_pylist()
    assert comparable(got) == comparable(small_table.rows(tables / FIRST))


def test_every_kind_of_page_and_delete(read, mixed_rows):
    want = [(row["id"], row["name"], row["note"], row["flag"]) for row in mixed_rows]
    for path in "db/mixed/current", "db/mixed/current/packed":
        got = [dict(row) for row in read(path)]
        assert [(row["id"], row["name"], row["note"], row["flag"]) for row in got] == want
        assert list(got[0]) == mixed_table.COLUMNS


def test_unlisted_names_and_links(read, tables):
    for path, ids in {
        "current/where/id.gte.4": range(4, 10),
        "current/where/id.in.1,2,7/packed": [2, 7],
        "current/where/id.gt.99": [],
        "current/packed": small_table.LIVE,
        "snapshots/1": range(5),
        "as-of/2026-01-01T00:02:30Z": range(10),
        "changes/1..main/added": range(5, 10),
        "changes/1..main/removed": small_table.DELETED,
    }.items():
        assert read(f"db/t/{path}") == comparable(small_table.rows(tables / "db/t", ids)), path


def test_odd_names(read, tables):
    for name, path in ODD.items():
        assert read(f"{path}/current") == comparable(small_table.rows(tables / name)), name


@pytest.mark.parametrize("lost", ["data", "manifest"])
def test_a_lost_file_is_an_error(read, server, lost):
    for path in "current", "current/packed":
        with pytest.raises(FAILURES):
            pytest.fail(f"{path} gave {read(f'lost/{lost}/{path}')}")
    errors = json.loads(bergfs("status", server.url, "--json"))["errors"]
    assert any(f"lost/{lost}/{'data' if lost == 'data' else 'metadata'}/" in error["message"] for error in errors)


def recursive_readers(server):
    def count(query):
        return connect_duckdb(server).sql(query).fetchone()[0]

    def polars(path):
        return pl.scan_parquet(path, storage_options=polars_options(server)).collect().height

    return {
        "DuckDB": lambda path: count(f"SELECT count(*) FROM 's3://lake/{path}/**/*.parquet'"),
        "Polars": lambda path: polars(f"s3://lake/{path}/"),
        "Polars with a pattern": lambda path: polars(f"s3://lake/{path}/**/*.parquet"),
        "pyarrow": lambda path: len(pq.read_table(f"lake/{path}", filesystem=arrow_filesystem(server))),
        "pandas": lambda path: len(pd.read_parquet(f"s3://lake/{path}", storage_options=s3fs_options(server))),
        "Dask": lambda path: len(dd.read_parquet(f"s3://lake/{path}", storage_options=s3fs_options(server))),
    }


@pytest.mark.parametrize("path", ["db/t", "db/t/snapshots", "db/t/changes/1..main"])
def test_a_directory_of_several_datasets_never_gives_their_union(server, path):
    for name, count in recursive_readers(server).items():
        assert count("db/t/current") == len(small_table.LIVE), name
        with contextlib.suppress(*FAILURES):
            rows = count(path)
            assert (path, rows) == ("db/t", len(small_table.LIVE)), name


def test_a_pattern_over_tables_fails_with_a_broken_one(server):
    db = connect_duckdb(server)
    assert db.sql("SELECT count(*) FROM 's3://lake/odd/*/current/*.parquet'").fetchone() == (3 * len(small_table.LIVE),)
    with pytest.raises(duckdb.Error):
        db.sql("SELECT count(*) FROM 's3://lake/lost/*/current/*.parquet'").fetchall()

    options = s3fs_options(server)
    assert len(dd.read_parquet("s3://lake/odd/*/current/*.parquet", storage_options=options)) == 3 * len(
        small_table.LIVE
    )
    for pattern, cause in ("*", "lost/"), ("data", "second.parquet"), ("manifest", ".avro"):
        with pytest.raises(ValueError, match=cause):
            dd.read_parquet(f"s3://lake/lost/{pattern}/current/*.parquet", storage_options=options)


def test_boto3(server, tables):
    s3 = server.client()
    assert [bucket["Name"] for bucket in s3.list_buckets()["Buckets"]] == ["lake"]
    pages = s3.get_paginator("list_objects_v2").paginate(
        Bucket="lake", Prefix="db/t/current/", PaginationConfig={"PageSize": 1}
    )
    parts = []
    for entry in pages.search("Contents"):
        body = s3.get_object(Bucket="lake", Key=entry["Key"], IfMatch=entry["ETag"])["Body"].read()
        assert len(body) == entry["Size"]
        assert s3.get_object(Bucket="lake", Key=entry["Key"], Range="bytes=-9")["Body"].read() == body[-9:]
        parts += pq.read_table(pa.BufferReader(body)).to_pylist()
    assert comparable(parts) == comparable(small_table.rows(tables / "db/t"))
    with pytest.raises(botocore.exceptions.ClientError, match="AccessDenied"):
        s3.put_object(Bucket="lake", Key="db/t/current/new.parquet", Body=b"x")


def test_rclone(server, tables, monkeypatch):
    for name, value in KEYS.items():
        monkeypatch.setenv(name, value)
    remote = example("rclone", {"http://127.0.0.1:9000": server.url}, "RCLONE_CONFIG", page="deployment.md")
    done = run(
        f"{remote}\nrclone ls bergfs:lake/db/t/current\nrclone copy bergfs:lake/db/t/current copy\n"
        "rclone check bergfs:lake/db/t/current copy\nrclone check --download bergfs:lake/db/t/current copy"
    )
    assert done.returncode == 0, done.stderr
    listed = [line.split() for line in done.stdout.splitlines()]
    assert {name: int(size) for size, name in listed} == {f.name: f.stat().st_size for f in Path("copy").iterdir()}
    assert rows_in(Path("copy")) == comparable(small_table.rows(tables / "db/t"))
    assert run(f"{remote}\nrclone copy --retries 1 --low-level-retries 1 bergfs:lake/lost/data/current lost").returncode


def test_dask_workers_share_one_server(mount, monkeypatch):
    for name, value in KEYS.items():
        monkeypatch.setenv(name, value)
    local = {"host": "127.0.0.1", "dashboard_address": None}
    with served(REPO / "testdata/warehouse") as server, dask.distributed.Client(n_workers=2, **local):
        names = {}
        exec(
            example("One server for a cluster", {"https://head:9000": server.url}, page="guide.md", language="python"),
            names,
        )
    orders = pd.read_parquet(mount(REPO / "testdata/warehouse") / "db/orders/current")
    assert names["totals"] == orders.groupby("region")["amount"].sum().to_dict()


def test_no_key_and_wrong_keys_are_refused(server):
    for path in "", "lake?list-type=2", "lake/db/t/metadata/table.json":
        with pytest.raises(urllib.error.HTTPError, match="403") as refusal:
            urllib.request.urlopen(f"{server.url}/{path}")
        refusal.value.close()
    for key, secret, code in ("other", SECRET_KEY, "InvalidAccessKeyId"), (ACCESS_KEY, "x", "SignatureDoesNotMatch"):
        keys = {"aws_access_key_id": key, "aws_secret_access_key": secret}
        s3 = boto3.client("s3", endpoint_url=server.url, region_name=REGION, **keys)
        with pytest.raises(botocore.exceptions.ClientError, match=code):
            s3.get_object(Bucket="lake", Key="db/t/metadata/table.json")


def write_certificate(directory):
    key = ec.generate_private_key(ec.SECP256R1())
    name, now = x509.Name.from_rfc4514_string("CN=localhost"), datetime.datetime.now(datetime.UTC)
    day = datetime.timedelta(days=1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    certificate = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), False)
    pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
    (directory / "cert.pem").write_bytes(certificate.sign(key, hashes.SHA256()).public_bytes(pem))
    (directory / "key.pem").write_bytes(key.private_bytes(pem, serialization.PrivateFormat.PKCS8, plain))
    return directory / "cert.pem", directory / "key.pem"


def test_tls(tables, home, monkeypatch):
    cert, key = write_certificate(home)
    for name, value in {"SSL_CERT_FILE": cert, "AWS_CA_BUNDLE": cert, **KEYS}.items():
        monkeypatch.setenv(name, str(value))
    with served(tables, "--tls-cert", cert, "--tls-key", key) as server:
        url = f"https://localhost:{server.port}"  # the name that the certificate has
        assert f" at {url}\n" in server.welcome
        db = connect_duckdb()
        db.execute("SET ca_cert_file = ?", [str(cert)])
        assert_pasted_lines_work(server, tables / FIRST, db)
        assert "USE_SSL true" in bergfs("views", f"{url}/lake/db/t")


def test_as_a_service(tables, scratch):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as supervisor:
        supervisor.settimeout(TIMEOUT)
        supervisor.bind(str(scratch / "notify"))
        env = KEYS | {"NOTIFY_SOCKET": str(scratch / "notify")}
        with served(tables, "--metrics-address", "0", "--log-level", "info", "--log-format", "json", env=env) as server:
            assert supervisor.recv(64) == b"READY=1\n"
            assert json.loads(server.log.read_text().splitlines()[0])["url"] == server.url
            [status] = [s for s in json.loads(bergfs("status", "--json")) if s.get("url") == server.url]
            with urllib.request.urlopen(status["metrics_url"]) as metrics:
                assert b"\nbergfs_errors_total 0\n" in metrics.read()
    assert server.url not in bergfs("status")


def test_status_of_another_machine_takes_the_keys(server, tables, home, monkeypatch):
    for name, value in {"XDG_STATE_HOME": home, "TMPDIR": home, **KEYS}.items():
        monkeypatch.setenv(name, str(value))
    assert server.url not in bergfs("status")
    assert bergfs("status", server.url).startswith(f"{server.url}\n  source    {tables}\n  state     serving")


def test_sigterm_lets_a_download_finish(catalog, warehouse):
    rows = pa.table({"noise": [os.urandom(1 << 20) for _ in range(24)]})  # more than the sockets hold
    catalog.create_table("db.t", rows.schema).append(rows)
    with served(warehouse / "catalog.db", "--log-level", "info") as server:
        s3 = server.client()
        [entry] = s3.list_objects_v2(Bucket="lake", Prefix="db/t/current/")["Contents"]
        body = s3.get_object(Bucket="lake", Key=entry["Key"])["Body"]
        server.process.send_signal(signal.SIGTERM)
        eventually(lambda: "stopping" in server.log.read_text())
        assert pq.read_table(pa.BufferReader(body.read()))["noise"].to_pylist() == rows["noise"].to_pylist()
        server.process.wait(TIMEOUT)
