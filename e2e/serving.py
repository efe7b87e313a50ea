"""Runs `bergfs serve`, and reads an S3 server with the programs that people use."""

import contextlib
import dataclasses
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import duckdb
import pandas as pd
import polars as pl
import pyarrow.fs
import pyarrow.parquet as pq
from harness import BINARY, TIMEOUT, Row
from s3_server import ACCESS_KEY, REGION, SECRET_KEY, Endpoint

KEYS = {"BERGFS_ACCESS_KEY_ID": ACCESS_KEY, "BERGFS_SECRET_ACCESS_KEY": SECRET_KEY}


@dataclasses.dataclass
class Server(Endpoint):
    process: subprocess.Popen[str]
    welcome: str
    log: Path

    def pasted(self, title: str) -> list[str]:
        """Returns the lines that the server printed under a title."""
        [block] = [block.splitlines() for block in self.welcome.split("\n\n") if block.startswith(f"{title}:\n")]
        return block[1:]


@contextlib.contextmanager
def served(
    source: str | Path, *flags: str | Path, env: dict[str, str] = KEYS, program: Iterable[str | Path] = (BINARY,)
) -> Iterator[Server]:
    """Serves source on a free port with an empty cache. The server must end well on SIGTERM."""
    with tempfile.TemporaryDirectory() as scratch, Path(scratch, "log").open("w") as log:
        inherited = {name: value for name, value in os.environ.items() if name not in KEYS}
        process = subprocess.Popen(
            [*program, "serve", source, "--listen", "0", *flags],
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
            env={**inherited, "XDG_CACHE_HOME": scratch, **env},
        )
        with process:
            try:
                assert process.stdout
                lines = []
                while not (line := process.stdout.readline()).startswith("Ctrl-C"):
                    assert line, Path(log.name).read_text()
                    lines.append(line)
                yield Server(int(lines[0].rpartition(":")[2]), process, "".join(lines), Path(log.name))
                process.terminate()
                assert process.wait(TIMEOUT) == 0, Path(log.name).read_text()
            finally:
                process.kill()


def connect_duckdb(server: Endpoint | None = None, database: str | Path = ":memory:") -> duckdb.DuckDBPyConnection:
    """Connects with conda-forge's build of httpfs, which is unsigned, and with a secret for the server if given."""
    extensions = {"extension_directory": f"{sys.prefix}/duckdb/extensions", "allow_unsigned_extensions": True}
    db = duckdb.connect(database, config={**extensions, "autoinstall_known_extensions": False})  # type: ignore[dict-item]
    db.execute("LOAD httpfs; SET enable_progress_bar = false")
    if server:
        db.execute(
            "CREATE SECRET (TYPE s3, KEY_ID ?, SECRET ?, ENDPOINT ?, URL_STYLE 'path', USE_SSL false)",
            [ACCESS_KEY, SECRET_KEY, f"127.0.0.1:{server.port}"],
        )
    return db


def arrow_filesystem(server: Endpoint) -> Any:
    once = pyarrow.fs.AwsStandardS3RetryStrategy(max_attempts=1)
    keys = {"access_key": ACCESS_KEY, "secret_key": SECRET_KEY}
    return pyarrow.fs.S3FileSystem(endpoint_override=server.url, region=REGION, retry_strategy=once, **keys)


def s3fs_options(server: Endpoint) -> dict[str, Any]:
    return {"key": ACCESS_KEY, "secret": SECRET_KEY, "endpoint_url": server.url, "use_listings_cache": False}


def polars_options(server: Endpoint) -> dict[str, Any]:
    keys = {"aws_access_key_id": ACCESS_KEY, "aws_secret_access_key": SECRET_KEY}
    return {**keys, "aws_endpoint_url": server.url, "aws_region": REGION, "max_retries": 0}


def _duckdb(server: Endpoint, path: str) -> Iterable[Row]:
    with connect_duckdb(server) as db:
        return list(db.read_parquet(f"s3://lake/{path}/*.parquet").to_arrow_table().to_pylist())


def _pyarrow(server: Endpoint, path: str) -> Iterable[Row]:
    return list(pq.read_table(f"lake/{path}", filesystem=arrow_filesystem(server)).to_pylist())


def _polars(server: Endpoint, path: str) -> Iterable[Row]:
    return pl.scan_parquet(f"s3://lake/{path}/", storage_options=polars_options(server)).collect().to_dicts()


def _pandas(server: Endpoint, path: str) -> Iterable[Row]:
    return list(pd.read_parquet(f"s3://lake/{path}/", storage_options=s3fs_options(server)).to_dict("records"))


# Each takes a directory's path in the tree.
S3_READERS: dict[str, Callable[[Endpoint, str], Iterable[Row]]] = {
    "duckdb": _duckdb,
    "pyarrow": _pyarrow,
    "polars": _polars,
    "pandas": _pandas,
}
