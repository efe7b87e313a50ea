"""The first open of an Avro or ORC file, against pyarrow turning the ORC form into Parquet."""

import json
import os
import statistics
import sys
from pathlib import Path

from harness import REPO, mounted

from bench import measure
from bench.measure import Sample, Setup

PYARROW = sys.executable, "-P", str(REPO / "bench/pyarrow_peer.py")


def run(setup: Setup) -> None:
    warehouse = setup.warehouse
    title = f"Converting {warehouse.sizes.rows:,} rows"
    measure.heading(title, "Format", "Time", "pyarrow", "Ratio", "Ratio of CPU time", "Peak RSS", "pyarrow's")
    orc = warehouse.table("orc") / "data/part.orc"
    want = measure.select(measure.ALL_COLUMNS, orc.parent)
    for name in ("Avro", "ORC"):
        if setup.only.lower() not in name.lower():
            continue
        table = warehouse.table(name.lower())
        rounds = [(_convert(table), measure.peer(*PYARROW, orc)) for _ in range(setup.runs)]
        for ours, theirs in rounds:
            measure.agree(name, ours.answer, want)
            measure.agree("pyarrow", theirs.answer, want[:1])
        sides = list(zip(*rounds, strict=True))
        measure.row(
            name,
            *(f"{statistics.median(s.seconds for s in side):.2f} s" for side in sides),
            f"{statistics.median(ours.seconds / theirs.seconds for ours, theirs in rounds):.2f}",
            f"{statistics.median(ours.cpu / theirs.cpu for ours, theirs in rounds):.2f}",
            *(measure.mib(max(s.peak for s in side)) for side in sides),
        )


def _convert(table: Path) -> Sample:
    """Times the first byte on a new mount, which takes the whole conversion, and then reads the rows."""
    with mounted(table) as point:
        before = _cpu(point)
        seconds = measure.timed(_first_bytes, point / "current").seconds
        cpu, peak = _cpu(point) - before, measure.daemon_peak(point)
        answer = measure.select(measure.ALL_COLUMNS, point / "current")
    return Sample(answer, seconds, peak, cpu)


def _first_bytes(folder: Path) -> measure.Answer:
    """Reads one byte of each file, and counts the files."""
    files = list(folder.iterdir())
    for file in files:
        with file.open("rb") as opened:
            opened.read(1)
    return (len(files),)


def _cpu(point: Path) -> float:
    pid = json.loads((point / ".bergfs/status.json").read_text())["pid"]
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")
