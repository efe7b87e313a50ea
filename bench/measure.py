"""What the sections share: workloads, clocks, the comparison of answers, and Markdown."""

import contextlib
import dataclasses
import json
import math
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import IO, Any

import duckdb
import pyarrow.compute as pc
import pyarrow.parquet as pq
from harness import BINARY, REPO

from bench.warehouse import Warehouse

MIB = 1 << 20
ICEBERG_GO = REPO / "bin/peer"
PYICEBERG = sys.executable, "-P", str(REPO / "bench/pyiceberg_peer.py")

ONE_COLUMN = "count(*), sum(price)"
ALL_COLUMNS = "count(*), bit_xor(hash(columns(*)))"

type Answer = Sequence[float]


@dataclasses.dataclass(frozen=True)
class Setup:
    warehouse: Warehouse
    runs: int
    only: str
    days: int | None


@dataclasses.dataclass(frozen=True)
class Sample:
    answer: Answer
    seconds: float
    peak: int = 0  # resident bytes, where they were measured
    cpu: float = 0  # seconds, likewise


def timed[**P](work: Callable[P, Answer], *args: P.args, **kwargs: P.kwargs) -> Sample:
    start = time.perf_counter()
    answer = work(*args, **kwargs)
    return Sample(answer, time.perf_counter() - start)


def peer(*command: str | Path, timeout: float | None = None) -> Sample:
    """Runs a program that measures itself, so that starting it is not counted."""
    return Sample(**json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE, timeout=timeout).stdout))


def command(output: IO[Any], *args: str | Path) -> Sample:
    """Runs a bergfs command. Its peak is polled, since the one that wait4 gives is at least this process's."""
    start, before, peak = time.perf_counter(), os.times(), 0
    with subprocess.Popen([BINARY, *args], stdout=output) as process:
        while process.poll() is None:
            with contextlib.suppress(ValueError):  # it has just ended
                peak = peak_rss(process.pid)
            time.sleep(0.005)
    seconds, after = time.perf_counter() - start, os.times()
    if process.returncode:
        raise SystemExit(f"bergfs {args[0]} exited with {process.returncode}")
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return Sample((), seconds, peak, cpu)


def agree(what: str, got: Answer, want: Answer) -> None:
    """Ends the run if two answers differ by more than the order of a floating-point sum explains."""
    for a, b in zip(got, want, strict=True):
        if not (math.isclose(a, b, rel_tol=1e-10) if isinstance(a, float) else a == b):
            raise SystemExit(f"{what}: the answer is {got}, but the other side's is {want}")


def sql(query: str) -> Answer:
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as db:
        db.execute("set enable_progress_bar = false")
        return db.sql(query).fetchall()[0]


def literal(path: Path) -> str:
    return "'" + str(path).replace("'", "''") + "'"


def parquet(directory: Path) -> str:
    return literal(directory / "*.parquet")


def select(columns: str, directory: Path, where: str = "true") -> Answer:
    return sql(f"select {columns} from {parquet(directory)} where {where}")


def read_ids(directory: Path, ids: range) -> Answer:
    """Has pyarrow read a range of ids."""
    return totals(pq.read_table(directory, filters=[("id", ">=", ids.start), ("id", "<", ids.stop)]))


def totals(table: Any) -> Answer:
    """Returns for an Arrow table what ONE_COLUMN does."""
    return len(table), pc.sum(table["price"]).as_py()


def ls_long(directory: Path) -> Answer:
    """Runs `ls -l` through the link `current`, and counts the files."""
    output = subprocess.run(["ls", "-lH", directory], check=True, stdout=subprocess.PIPE, text=True).stdout
    return (sum(line.endswith(".parquet") for line in output.splitlines()),)


def peak_rss(pid: int | str) -> int:
    (kib,) = re.findall(r"VmHWM:\s+(\d+) kB", Path(f"/proc/{pid}/status").read_text())
    return int(kib) << 10


def daemon_peak(point: Path) -> int:
    """Returns the peak resident set of the process that serves a mount."""
    return peak_rss(json.loads((point / ".bergfs/status.json").read_text())["pid"])


def daemon_cpu(point: Path) -> float:
    """Returns the seconds of CPU that the process which serves a mount has used."""
    pid = json.loads((point / ".bergfs/status.json").read_text())["pid"]
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def mib(size: float) -> str:
    return f"{size / MIB:,.1f} MiB"


def heading(title: str, *columns: str) -> None:
    print(f"\n### {title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)
