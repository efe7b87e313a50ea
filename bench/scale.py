"""A table of very many files and one of very many snapshots, at a tenth of their size and whole."""

import collections
import dataclasses
import itertools
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from harness import mounted

from bench import bigtables, measure
from bench.measure import Answer, Sample, Setup, mib

TABLE_ENTRIES = 8  # current, branches and so on
TOTALS = "count(*), sum(units)"
WALKED = 200  # snapshots; all 10,000 together have 57 million names

type Steps = Iterator[tuple[str, Sample]]


def run(setup: Setup) -> None:
    sizes = setup.warehouse.sizes
    for kind, full, steps in ("files", sizes.huge, _files), ("snapshots", sizes.snapshots, _snapshots):
        for size, count in ("tenth", max(1, full // 10)), ("full", full):
            if setup.only not in f"{kind} {size}":
                continue
            table = big_table(setup, kind, count)
            measure.heading(f"{count:,} {kind}", "Work", "Time", "CPU time", "Peak RSS")
            for work, sample in steps(setup, table, json.loads((table / "model.json").read_text())):
                measure.row(work, f"{sample.seconds:.2f} s", f"{sample.cpu:.2f} s", mib(sample.peak))


def big_table(setup: Setup, kind: str, count: int) -> Path:
    # As deep as a table in a bucket, since paths are much of what a listing holds.
    path = setup.warehouse.root / "bench/analytics_production.db" / f"{kind}-{count}"
    if not (path / "metadata/version-hint.text").exists():
        print(f"generating {path}", file=sys.stderr)
        shutil.rmtree(path, ignore_errors=True)  # left by an interrupted run
        bigtables.write(kind, count, path)
    return path


def _files(setup: Setup, table: Path, model: Any) -> Steps:
    ids, totals, days = list(model["snapshots"]), list(model["snapshots"].values()), model["days"]
    head, day, earlier = totals[-1], len(days) // 2, max(0, len(ids) - 2)
    one_day = f"where/ts.gte.{bigtables.day_name(day)}/where/ts.lt.{bigtables.day_name(day + 1)}"
    read_days = days[: setup.days]
    read = [sum(column) for column in zip(*read_days, strict=True)]
    with mounted(table) as point:
        daemon, current, views = _Daemon(point), point / "current", point / "metadata/snapshots" / ids[-1]
        yield daemon.step("`ls -l` of the table", [TABLE_ENTRIES], _ls, "-l", point)
        yield daemon.step("DuckDB, `where/` one day", days[day][1:], measure.select, TOTALS, current / one_day)
        yield daemon.step("`ls -f current`", head[:1], _ls, "-f", current)
        yield daemon.step("`find current/`", head[:1], _find, current)
        yield daemon.step("`ls -l current`", head[:1], _ls, "-l", current)
        yield daemon.step(f"Read {read[0]:,} files", read, _read, current, bigtables.day_name(len(read_days)))
        second = point / "snapshots" / ids[earlier]
        yield daemon.step("`ls -f` of a second snapshot", totals[earlier][:1], _ls, "-f", second)
        yield daemon.step("`partitions.json`", [len(days)], _count, views / "partitions.json", "files")
        yield daemon.step("`files.json`", head[:1], _count, views / "files.json", "source")
        if len(ids) > 1:
            added = [new - old for new, old in zip(head, totals[-2], strict=True)]
            commit = point / f"changes/{ids[-2]}..{ids[-1]}/added"
            yield daemon.step("DuckDB, `changes/` of a commit", added[1:], measure.select, TOTALS, commit)
        one_id = current / f"where/id.eq.{bigtables.first_id(day)}"  # only the bounds of each file can tell
        yield daemon.step("DuckDB, `where/` one id", days[day][:1], measure.select, "count(*)", one_id)
    yield "`bergfs check`", _check(table, len(ids))


def _snapshots(_: Setup, table: Path, model: Any) -> Steps:
    ids, totals = list(model["snapshots"]), list(model["snapshots"].values())
    with mounted(table) as point:
        daemon = _Daemon(point)
        yield daemon.step("`ls -l` of the table", [TABLE_ENTRIES], _ls, "-l", point)
        for name in ("snapshots", "as-of", "changes"):
            yield daemon.step(f"`ls -l {name}`", [len(ids)], _ls, "-l", point / name)
        yield daemon.step("`log.json`", [len(ids)], _count, point / "metadata/log.json", "snapshot_id")
        yield daemon.step("`table.json`", [len(ids)], _snapshots_in, point / "metadata/table.json")
        yield daemon.step("`ls -l current`", totals[-1][:1], _ls, "-l", point / "current")
        yield daemon.step("DuckDB, `current`", totals[-1][1:], measure.select, TOTALS, point / "current")
        spread, last = slice(0, None, max(1, len(ids) // WALKED)), slice(-WALKED, None)
        for which, some in ("spread over the history", spread), ("in a row", last):
            counts = [files for files, _, _ in totals[some]]
            work = f"List {len(counts)} snapshots {which}"
            yield daemon.step(work, counts, _walk, point / "snapshots", ids[some])
        pairs = list(itertools.pairwise(ids[-WALKED - 1 :]))
        added = [new - old for new, old in zip(totals[-1], totals[-len(pairs) - 1], strict=True)]
        yield daemon.step(f"Read `changes/` of {len(pairs)} commits", added, _follow, point / "changes", pairs)
    output, sample = _command("log", table)
    measure.agree("log", [len(output.splitlines())], [len(ids)])
    yield "`bergfs log`", sample
    yield "`bergfs check`", _check(table, len(ids))


class _Daemon:
    """Measures the process that serves a mount, one step after another."""

    def __init__(self, point: Path) -> None:
        self._pid = json.loads((point / ".bergfs/status.json").read_text())["pid"]

    def step(self, name: str, want: Answer, work: Callable[..., Answer], *args: Any) -> tuple[str, Sample]:
        Path(f"/proc/{self._pid}/clear_refs").write_text("5")  # starts the peak anew, from what is resident now
        before = self._cpu()
        sample = measure.timed(work, *args)
        measure.agree(name, sample.answer, want)
        return name, dataclasses.replace(sample, peak=measure.peak_rss(self._pid), cpu=self._cpu() - before)

    def _cpu(self) -> float:
        user, system = Path(f"/proc/{self._pid}/stat").read_text().rpartition(")")[2].split()[11:13]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def _command(*args: str | Path) -> tuple[str, Sample]:
    """Returns what a bergfs command printed, and what it cost."""
    with tempfile.TemporaryFile("w+") as output:
        sample = measure.command(output, *args)
        output.seek(0)
        return output.read(), sample


def _check(table: Path, snapshots: int) -> Sample:
    output, sample = _command("check", "--json", table)
    (report,) = json.loads(output)
    measure.agree("check", [report["ok"], report["snapshots"], len(report["warnings"])], [True, snapshots, 0])
    return sample


def _ls(flag: str, directory: Path) -> Answer:
    output = subprocess.run(["ls", flag, f"{directory}/"], check=True, stdout=subprocess.PIPE).stdout
    return [output.count(b"\n") - {"-f": 2, "-l": 1}[flag]]  # . and .., or the total


def _find(directory: Path) -> Answer:
    found = subprocess.run(["find", f"{directory}/", "-name", "*.parquet"], check=True, stdout=subprocess.PIPE)
    return [found.stdout.count(b"\n")]


def _snapshots_in(view: Path) -> Answer:
    return [len(json.loads(view.read_bytes())["snapshots"])]


def _follow(changes: Path, pairs: list[tuple[str, str]]) -> Answer:
    each = (_read(changes / f"{old}..{new}/added") for old, new in pairs)
    return [sum(column) for column in zip(*each, strict=True)]


def _walk(snapshots: Path, ids: list[str]) -> Answer:
    return [len(os.listdir(snapshots / name)) for name in ids]


def _count(view: Path, key: str) -> Answer:
    """Counts the elements of a JSON view by a key that each has, without holding them all."""
    start = f'    "{key}":'.encode()
    with view.open("rb") as lines:
        return [sum(line.startswith(start) for line in lines)]


def _read(directory: Path, before: str = "9999") -> Answer:
    """Reads every byte of the files before a day, and returns files, rows and sum(units).

    Equal bytes are decoded only once.
    """
    copies: collections.Counter[bytes] = collections.Counter()
    folder = os.open(directory, os.O_RDONLY)
    try:
        for name in os.listdir(folder):
            if name >= f"ts_day={before}":
                continue
            with open(os.open(name, os.O_RDONLY, dir_fd=folder), "rb", buffering=0) as file:
                copies[file.readall()] += 1
    finally:
        os.close(folder)
    rows = units = 0
    for content, count in copies.items():
        values = pq.ParquetFile(pa.BufferReader(content)).read()["units"].to_pylist()
        rows, units = rows + count * len(values), units + count * sum(values)
    return copies.total(), rows, units
