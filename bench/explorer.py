"""How soon explorer.html shows a large table, and what `bergfs explore` makes of one."""

import json
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from browser import Browser
from harness import bergfs, mounted

from bench import measure
from bench.measure import Setup
from bench.scale import big_table


def run(setup: Setup) -> None:
    sizes = setup.warehouse.sizes
    measure.heading("The explorer", "Table", "Opening", "Files", "Health", "Parent", "`explore`", "Its file")
    browser = Browser()
    try:
        for kind, count in ("files", sizes.many), ("files", sizes.huge), ("snapshots", sizes.snapshots):
            name = f"{count:,} {kind}"
            if setup.only in name:
                table = big_table(setup, kind, count)
                rounds = [_round(browser, table) for _ in range(setup.runs)]
                *seconds, size = map(statistics.median, zip(*rounds, strict=True))
                measure.row(name, *(f"{s:.2f} s" for s in seconds), measure.mib(size))
    finally:
        browser.driver.quit()


def _round(browser: Browser, table: Path) -> list[float]:
    *_, (files, _, _) = json.loads((table / "model.json").read_text())["snapshots"].values()
    with mounted(table) as point:
        figures = [_seconds(browser.open, point / "explorer.html")]
        shown = browser.facts("#view")["Data files"].split()[0].replace(",", "")
        measure.agree("the explorer", [int(shown)], [files])
        figures += [_seconds(browser.press, key) for key in "34j"]
    with tempfile.TemporaryDirectory() as scratch:
        bundle = Path(scratch, "page.html")
        return [*figures, _seconds(bergfs, "explore", table, "-o", bundle), bundle.stat().st_size]


def _seconds(work: Callable[..., object], *args: str | Path) -> float:
    start = time.perf_counter()
    work(*args)
    return time.perf_counter() - start
