"""Runs the benchmarks and prints Markdown tables. Start it with `make bench ARGS='...'`."""

import argparse
import dataclasses
import os
import tempfile
from pathlib import Path

from harness import REPO

from bench import (
    changes,
    convert,
    explorer,
    filters,
    history,
    listing,
    memory,
    packed,
    read,
    rows,
    s3,
    scale,
    serve,
    upserts,
)
from bench.measure import Setup
from bench.warehouse import Sizes, Warehouse

SECTIONS = {
    "read": read.run,
    "list": listing.run,
    "where": filters.run,
    "changes": changes.run,
    "upserts": upserts.run,
    "history": history.run,
    "convert": convert.run,
    "rows": rows.run,
    "s3": s3.run,
    "serve": serve.run,
    "packed": packed.run,
    "memory": memory.run,
    "scale": scale.run,
    "explorer": explorer.run,
}


def positive(text: str) -> int:
    if (number := int(text)) < 1:
        raise argparse.ArgumentTypeError(f"{text} is not positive")
    return number


def main() -> None:
    parser = argparse.ArgumentParser("bench", description=__doc__)
    parser.add_argument("sections", nargs="*", choices=SECTIONS, help="all of them by default")
    parser.add_argument("--runs", type=positive, default=5, help="how many timings go into a median (default 5)")
    parser.add_argument("--only", default="", metavar="TEXT", help="the rows or sizes that have TEXT")
    parser.add_argument("--days", type=positive, metavar="N", help="in scale, read the files of only N days")
    parser.add_argument("--dir", type=Path, help="a warehouse to use; tables that it lacks are added to it")
    fields = dataclasses.fields(Sizes)
    for field in fields:
        about = f"{field.metadata['help']} (default {field.default})"
        parser.add_argument(f"--{field.name}", type=positive, default=field.default, metavar="N", help=about)
    args = parser.parse_args()

    sizes = Sizes(**{field.name: getattr(args, field.name) for field in fields})
    root = args.dir or REPO / "bench/_data" / "-".join(map(str, dataclasses.astuple(sizes)))
    setup = Setup(Warehouse(root.expanduser().resolve(), sizes), args.runs, args.only, args.days)
    with tempfile.TemporaryDirectory() as state:
        os.environ |= {"XDG_STATE_HOME": state, "AWS_EC2_METADATA_DISABLED": "true"}
        for name in args.sections or SECTIONS:
            SECTIONS[name](setup)


main()
