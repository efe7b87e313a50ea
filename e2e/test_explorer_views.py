"""The explorer's Schema, Files and Changes views, in Chromium."""

import datetime
import json
import re
import shutil
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from encrypted_table import EncryptedTable, seal, text
from harness import REPO, bergfs, eventually
from pyiceberg.schema import Schema
from pyiceberg.types import LongType, NestedField, StringType
from selenium.webdriver import Keys
from serving import served
from tablewriter import File, arrow_schema

from bench import bigtables

WAREHOUSE = REPO / "testdata/warehouse"
LAUNCH, DELETE, UPSERT = "7067375867486096047", "817560169941682816", "5955780824053358860"


def steps(page, card):
    return page.each(f"{card} .step", "[...e.querySelectorAll('h4, .diff > span')].map((c) => c.textContent)")


def test_changes_of_schema_and_partitioning_have_dates(page, db):
    page.open(db / "orders/explorer.html", "view=schema")
    assert steps(page, "#schemas") == [
        ["5 March 2024, 10:05", "quantity widened from int to long", "coupon added, of type string"],
        ["5 March 2024, 10:00", "qty renamed to quantity"],
        ["On or before 1 March 2024, 00:00"],
    ]
    page.open(db / "events/explorer.html", "view=schema")
    assert steps(page, "#specs")[0] == ["4 March 2024, 09:05", "split by day of ts, now also by kind"]


def test_a_rename_and_its_revert_show_before_and_after_an_expiry(page, catalog, warehouse, tmp_path):
    table = catalog.create_table("db.t", pa.schema([("a", pa.int64())]))
    table.append(pa.table({"a": [1]}))
    times = []
    for old, new in ("ab", "ba"):
        table.update_schema().rename_column(old, new).commit()
        times.insert(0, table.metadata.last_updated_ms)
    table.append(pa.table({"a": [2]}))
    table.maintenance.expire_snapshots().by_id(table.snapshots()[0].snapshot_id).commit()

    def spell(ms):
        return f"{datetime.datetime.fromtimestamp(ms / 1000, datetime.UTC):%-d %B %Y, %H:%M}"

    def shown():
        bergfs("explore", warehouse / "catalog.db", "db.t", "-o", tmp_path / "page.html")
        page.open(tmp_path / "page.html", "view=schema")
        return steps(page, "#schemas")[:2]

    assert shown() == [[spell(times[0]), "b renamed to a"], [spell(times[1]), "a renamed to b"]]
    for entry in table.metadata.metadata_log:
        Path(entry.metadata_file.removeprefix("file://")).unlink()
    before = f"On or before {spell(table.metadata.last_updated_ms)}"
    assert shown() == [[before, "b renamed to a"], [before, "a renamed to b"]]


def filter_files(page, typed):
    page.evaluate("byId('filter').focus() ?? byId('filter').select()")
    page.press(typed + Keys.ENTER)
    return page.texts("#matches")


def where(page):
    return Path(page.text('#where [data-recipe="Path"]'))


def test_one_days_files_are_found_among_many(page, mount, tmp_path):
    bigtables.write("files", 4000, tmp_path / "t")
    table = mount(tmp_path / "t")
    page.open(table / "explorer.html", "view=health")
    day = page.texts(".bar bdi")[1]
    page.click(".bar", day)
    found = "1,000 of 4,000 data files"
    assert page.text("#matches").startswith(found)
    assert where(page) == table / f"snapshots/{page.text('#selected')}/where/ts_day.eq.{day}"
    assert len(list(where(page).glob("*.parquet"))) == 1000
    for typed in (day, f"TS_DAY = {day}"):
        assert filter_files(page, typed)[0].startswith(found)
        assert where(page).name.lower() == f"ts_day.eq.{day}"

    page.click(".more")
    assert page.texts(".row .partition") == [f"ts_day={day}"] * 200
    page.click("#row-150")
    [stored] = page.each("#row-150 .name", "e.title")
    served_as = page.texts('[data-recipe="Path"]')[1]
    for typed in (stored, served_as):
        assert filter_files(page, typed)[0].startswith("1 of 4,000")
        assert page.facts("#inspector")["Stored at"] == stored

    assert filter_files(page, "ts_day=2024-13-45") == []
    assert "2024-13-45" in page.text(".notice.warn")
    assert filter_files(page, "no-such-name")[0].startswith("No file")

    page.click("#matches a")
    page.click(".level4 .badge", "manifest")
    page.click("#inspector .grid a")
    assert page.text("#matches").startswith("2,000 of 4,000")


def test_counts_under_a_data_file_say_whose_they_are(page, db):
    page.open(db / "orders/explorer.html", f"snapshot={UPSERT}&view=files")
    keys = [amount for amount in page.texts(".level6 .amount") if "key" in amount]
    assert {re.sub(r"\d+ keys?", "N", amount) for amount in keys} == {
        "delete file\N{RIGHT SINGLE QUOTATION MARK}s total: N"
    }
    page.open(db / "events/explorer.html", "view=files")
    page.click(".level5:has(+ .level6)")
    [lost] = re.fullmatch(r"(\d+) positions? of this file", page.text("#inspector .files .amount")).groups()
    held = page.facts("#inspector")["Holds"].split()[0]
    assert len(pd.read_parquet(page.text('#inspector [data-recipe="Path"]'))) == int(held) - int(lost)


def counts(page):
    eventually(lambda: not page.texts("#working"))
    page.settle()
    return [int(page.text(f"#count-{kind} .big").split()[0]) for kind in ("added", "removed", "updated")]


def sample(page, kind):
    rows = page.each(f"#sample-{kind} tbody tr", "[...e.cells].map((c) => c.textContent)")
    return [dict(zip(page.texts(f"#sample-{kind} th"), row, strict=True)) for row in rows]


def test_changes_are_read_only_when_their_view_is_opened(page, db):
    page.open(db / "orders/explorer.html", f"snapshot={DELETE}")
    page.press(*"23456")
    assert not [url for url in page.requests() if "/changes" in url]
    page.press("7")
    assert counts(page) == [0, 19, 0]
    assert [url for url in page.requests() if "/changes" in url]
    before, after = (set(pd.read_parquet(db / "orders/snapshots" / id).order_id) for id in (LAUNCH, DELETE))
    assert {int(row["order_id"]) for row in sample(page, "removed")} == before - after

    page.press("k")
    assert counts(page) == [0, 0, 7]
    assert {row["status"] for row in sample(page, "updated")} == {"pending → shipped"}
    page.press("k")
    assert (counts(page), len(sample(page, "added"))) == ([40, 0, 0], 20)
    page.press("k")
    assert counts(page) == [0, 0, 0]
    assert "changed no row" in page.text("#view")


def test_updates_that_were_not_paired_are_not_called_none(page, db):
    page.open(db / "orders/explorer.html", f"snapshot={UPSERT}")
    many = {"count": 600_000, "items": []}
    part = {"tooManyToPair": True, "columns": {"count": 0}, "added": many, "removed": many, "updated": {"count": 0}}
    page.evaluate(f"parts.set('changes.{UPSERT}', Promise.resolve(arguments[0])) && 0", {"data": part})
    page.press("7")
    assert page.texts(".counts .big") == ["Not counted", "600,000 rows", "600,000 rows"]


def test_changes_behind_serve_stay_text(page, catalog, warehouse):
    markup = '</script><img src=x onerror="window.ran=1">'
    table = catalog.create_table("db.t", pa.schema([("id", pa.int64()), ("<i>", pa.string())]))
    table.append(pa.table({"id": [2**63 - 1, 2, 3], "<i>": [None, "kept", markup]}))
    table.delete("id == 3")
    with served(warehouse / "catalog.db", env={}) as server:
        [index] = server.pasted("A browser")
        page.open(f"{index}db/t/explorer.html", "view=changes")
        assert (counts(page), sample(page, "removed")) == ([0, 1, 0], [{"id": "3", "<i>": markup}])
        page.press("j")
        assert counts(page) == [3, 0, 0]
        assert {"id": str(2**63 - 1), "<i>": "null"} in sample(page, "added")
        assert page.evaluate("[window.ran, document.images.length]") == [None, 0]


def test_changes_say_that_they_are_at_work_and_why_they_failed(page, mount, tmp_path):
    table = shutil.copytree(WAREHOUSE / "db/orders", tmp_path / "orders")
    (table / "data").rename(tmp_path / "data")
    page.open(mount(table) / "explorer.html", f"snapshot={UPSERT}")
    page.evaluate(
        f"parts.set('changes.{UPSERT}', new Promise((go) => {{ window.release = go; }}).then(runScript)) && 0"
    )
    page.press("7")
    assert "Comparing" in page.text("#working")
    page.evaluate(f"release('changes.{UPSERT}')")
    eventually(lambda: any("/data/" in said for said in page.texts(".notice.bad")))

    (tmp_path / "data").rename(table / "data")

    def recovers():
        page.click(".notice button", "Try again")
        eventually(lambda: not page.texts("#working"))
        return page.texts(".notice.bad") == []

    eventually(recovers)
    assert counts(page) == [0, 0, 7]


def test_an_encrypted_table_shows_rows_in_a_mount_and_none_in_one_file(page, mount, tmp_path):
    master = bytes(range(32))
    (tmp_path / "keys.json").write_text(json.dumps({"master": text(master)}))
    keys = ("--property", f"encryption.key-file={tmp_path}/keys.json")
    schema = Schema(NestedField(1, "id", LongType(), required=True), NestedField(2, "note", StringType()))
    table = EncryptedTable(tmp_path / "t", schema, "master", lambda key: seal(master, key))

    def data(name, *notes):
        path = table.root / f"data/confidential-{name}.parquet"
        pq.write_table(pa.table([range(len(notes)), notes], schema=arrow_schema(schema)), path)
        return table.encrypt(File(path, len(notes)))

    old = data("old", "confidential before", "confidential kept")
    table.commit([old])
    table.commit([data("new", "confidential after")], [table.encrypt(table.vector(old, [0]))])
    table.publish()
    page.open(mount(table.root, *keys) / "explorer.html", "view=changes")
    assert counts(page) == [1, 1, 0]  # The new row has a new row id.
    page.click("#key option", "id")
    assert counts(page) == [0, 0, 1]
    assert sample(page, "updated") == [{"id": "0", "note": "confidential before → confidential after"}]
    page.evaluate("byId('key').focus()")
    page.press("1")  # The list takes what is typed, to find a column by it.
    assert page.text(".tabs [aria-current]") == "Changes"

    bergfs("explore", table.root, *keys, "-o", tmp_path / "page.html")
    assert "confidential" not in (tmp_path / "page.html").read_text()
    page.open(tmp_path / "page.html", "view=changes")
    assert "This file holds no rows" in page.text("#view")
