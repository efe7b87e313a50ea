"""DuckDB through `bergfs serve`, as a multiple of its time on MinIO with the same live rows as plain Parquet."""

from statistics import median

import s3_server
from serving import connect_duckdb, served

from bench import measure
from bench.measure import Answer, Sample, Setup, timed

TABLES = {"clean": "none", "position": "1%"}  # and the share of their rows that is deleted
QUERIES = {"all columns": measure.ALL_COLUMNS, "one column": measure.ONE_COLUMN}


def run(setup: Setup) -> None:
    measure.heading("DuckDB through `serve`", "Table", "Deleted", "Query", "MinIO", "First", "Repeated")
    with s3_server.minio() as minio:
        client = minio.client()
        client.create_bucket(Bucket="lake")
        for table, deleted in TABLES.items():
            for path in setup.warehouse.plain(table).glob("*.parquet"):
                client.upload_file(str(path), "lake", f"{table}/{path.name}")
            for query, columns in QUERIES.items():
                if setup.only in f"{table} {query}":
                    _select(minio, table, columns)  # loads the libraries, and MinIO's files into the page cache
                    rounds = [_round(setup, minio, table, columns) for _ in range(setup.runs)]
                    seconds, first, repeated = map(median, zip(*rounds, strict=True))
                    measure.row(table, deleted, query, f"{seconds:.3f} s", f"{first:.2f}", f"{repeated:.2f}")


def _round(setup: Setup, minio: s3_server.Endpoint, table: str, columns: str) -> tuple[float, ...]:
    """Returns MinIO's seconds, and the two reads of a new server as multiples of them."""
    baseline = _select(minio, table, columns)
    with served(setup.warehouse.table(table)) as server:
        reads = [_select(server, "current", columns) for _ in range(2)]
    for read in reads:
        measure.agree(f"{table}, {columns}", read.answer, baseline.answer)
    return baseline.seconds, *(read.seconds / baseline.seconds for read in reads)


def _select(server: s3_server.Endpoint, directory: str, columns: str) -> Sample:
    """Each query has a new connection, or DuckDB would answer from its own cache of remote files."""
    with connect_duckdb(server) as db:

        def query() -> Answer:
            return db.sql(f"select {columns} from 's3://lake/{directory}/*.parquet'").fetchall()[0]

        return timed(query)
