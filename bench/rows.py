"""`bergfs rows` to a file, against DuckDB copying the same table from a mount."""

import statistics
import tempfile
from pathlib import Path

import duckdb
from harness import mounted

from bench import measure
from bench.measure import Sample, Setup

# What DuckDB calls each format, if it writes it.
FORMATS = {"csv": "csv", "jsonl": "json", "parquet": "parquet, compression zstd", "arrow": None, "table": None}


def run(setup: Setup) -> None:
    table = setup.warehouse.table("position")
    measure.heading("Writing all rows to a file", "Format", "Time", "DuckDB", "Ratio", "CPU time", "Peak RSS")
    for name, copy_format in FORMATS.items():
        if setup.only.lower() not in name:
            continue
        ours, theirs = [], []
        with tempfile.TemporaryDirectory() as scratch:
            out = Path(scratch, f"out.{name}")
            for _ in range(setup.runs):
                ours.append(_rows(table, name, out))
                if copy_format:
                    got = _totals(out)
                    out.unlink()  # or DuckDB's time would include removing it
                    theirs.append(_copy(table, copy_format, out))
                    measure.agree(name, got, _totals(out))
        seconds = statistics.median(s.seconds for s in ours)
        peer = statistics.median(s.seconds for s in theirs) if theirs else None
        measure.row(
            name,
            f"{seconds:.2f} s",
            *((f"{peer:.2f} s", f"{seconds / peer:.2f}") if peer else ("", "")),
            f"{statistics.median(s.cpu for s in ours):.2f} s",
            measure.mib(max(s.peak for s in ours)),
        )


def _rows(table: Path, name: str, out: Path) -> Sample:
    with tempfile.TemporaryDirectory() as cache, out.open("wb") as file:
        return measure.command(file, "rows", table, "--format", name, "--cache-dir", cache)


def _copy(table: Path, copy_format: str, out: Path) -> Sample:
    with mounted(table) as point:
        source = measure.parquet(point / "current")
        return measure.timed(_execute, f"copy (from {source}) to {measure.literal(out)} (format {copy_format})")


def _execute(statement: str) -> measure.Answer:
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as db:
        db.execute("set enable_progress_bar = false")
        return db.execute(statement).fetchall()[0]


def _totals(file: Path) -> measure.Answer:
    return measure.sql(f"select count(*), sum(id), sum(price::double) from {measure.literal(file)}")
