"""The explorer as a newcomer uses it: searching, copying lines, going back, on a phone, and when things fail."""

import contextlib
import datetime
import functools
import http.server
import json
import os
import random
import subprocess
import urllib.parse

import duckdb
import fault_lake
import fsspec
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import s3_server
import small_table
from encrypted_table import EncryptedTable, seal, text
from fault_proxy import Fault, serving
from harness import BINARY, REPO, TIMEOUT, bergfs, eventually, mounted
from selenium.webdriver import Keys
from serving import connect_duckdb, served
from tablewriter import File, arrow_schema

WAREHOUSE = REPO / "testdata/warehouse"
LAUNCH, DELETE, UPSERT = "7067375867486096047", "817560169941682816", "5955780824053358860"
APPEND, MAIN = "2685650137470353302", "3168115077802113204"


def search(page, typed):
    """Returns the snapshot that is then shown, and what the page says of the search."""
    page.press("/", typed + Keys.ENTER)
    return page.text("#selected"), page.text("#found")


def test_a_time_finds_what_as_of_does(page, db):
    page.open(db / "orders/explorer.html")
    for typed in ("2024-03-03 9:00", "2024-03-07", "2024-03-03T10:00+02:00", "2024-03-03T09:30"):
        shown, said = search(page, typed)
        assert shown == (db / "orders/as-of" / typed).resolve().name, typed
    assert (shown, said) == (DELETE, "This is where main was at 2024-03-03 09:30:00 UTC.")
    page.press("j")
    assert page.text("#found") == ""

    shown, said = search(page, "2024-13-45")
    assert shown == LAUNCH
    assert "is not a time" in said


def test_the_page_reads_revisions_as_go_does(page, tmp_path):
    cases = json.loads((REPO / "internal/table/testdata/revisions.json").read_text())
    (tmp_path / "v1.metadata.json").write_text(json.dumps(cases["metadata"]))
    bergfs("explore", tmp_path / "v1.metadata.json", "-o", tmp_path / "page.html")
    page.open(tmp_path / "page.html")

    def resolve(names):
        now = datetime.datetime.fromisoformat(cases["now"]).timestamp() * 1000
        each = "arguments[0].map((name) => resolveRevision(name, arguments[1])).map((r) => r.commit?.id ?? r.problem)"
        return dict(zip(names, page.evaluate(each, list(names), now), strict=True))

    assert resolve(cases["found"]) == cases["found"]
    for name, problem in resolve(cases["refused"]).items():
        assert cases["refused"][name] in problem.lower(), name
        assert not problem.isdigit(), name

    pick, names = random.Random(0), [*cases["found"], *cases["refused"]]
    spliced = {pick.choice(names)[: pick.randrange(30)] + pick.choice(names)[pick.randrange(20) :] for _ in range(2000)}
    assert all(resolve(spliced).values()), "every text has a snapshot or a reason"


def test_each_search_stands_alone(page, db):
    page.open(db / "orders/explorer.html")
    assert search(page, "launch")[0] == LAUNCH
    assert search(page, "main~2")[0] == UPSERT
    assert "Did you mean launch?" in search(page, "LAUNCH")[1]
    page.press(DELETE[:4] + Keys.ENTER)  # The box still has the keys.
    assert page.text("#selected") == DELETE
    search(page, "nothing")
    page.press(Keys.ESCAPE)
    assert search(page, "yesterday")[0] == MAIN


def rows_read(page, scope, sql=duckdb.sql, **names):
    """Runs the first lines to copy in a part of the page, and returns how many rows they give."""
    query, python = (page.texts(f'{scope} [data-recipe="{name}"]')[0] for name in ("DuckDB", "pandas"))
    [count] = {len(sql(query).to_arrow_table()), len(eval(python, {"pd": pd, **names}))}
    return count


def test_the_lines_of_a_delete_read_the_deleted_rows(page, db):
    page.open(db / "orders/explorer.html", f"snapshot={DELETE}")
    assert (page.text("#effect"), rows_read(page, "#rows-removed")) == ("At most 19 rows deleted", 19)
    assert page.texts("#rows-added") == []
    assert "rows" not in page.text("#removed")
    page.press("k")
    assert page.text("#effect") == "7 rows added, the rows of 7 keys deleted"
    assert (rows_read(page, "#rows-added"), rows_read(page, "#rows-removed")) == (7, 7)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("events", ["−14", "+40", "−15", "−13", "+40", "+40"]),
        ("orders", ["+40", "same rows", "+40", "+7−7 keys", "≤19 deleted", "+40", "+40"]),
    ],
)
def test_counts_of_deleted_rows_are_true_or_labelled(page, db, name, expected):
    page.open(db / name / "explorer.html")
    assert page.texts(".commit span.amount") == expected
    for id, brief in zip(page.each(".commit", "e.dataset.id"), expected, strict=True):
        if brief.startswith("−"):
            [summary] = (db / name / "changes").glob(f"*..{id}/summary.json")
            page.click(f'.commit[data-id="{id}"]')
            assert page.text("#effect") == f"{json.loads(summary.read_text())['removed_rows']} rows deleted"
            assert page.text("#effect").startswith(brief[1:])


class Static(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.mark.parametrize("server", ["static", "serve"])
def test_over_http_a_reload_shows_the_commit_and_the_lines_run(page, catalog, warehouse, mount, server):
    table = catalog.create_table(("db", "it's 100% #é"), pa.schema([("id", pa.int64())]), f"{warehouse}/t")
    table.append(pa.table({"id": [1]}))
    source, directory = (warehouse / "catalog.db", "--refresh", "0s"), "db/it's 100%25 #é"
    with contextlib.ExitStack() as stack:
        if server == "static":
            port = stack.enter_context(serving(functools.partial(Static, directory=mount(*source))))
            root, sql, names = f"http://127.0.0.1:{port}/", stack.enter_context(connect_duckdb()).sql, {}
            path = root + urllib.parse.quote(directory, safe="/'")
        else:
            bucket = stack.enter_context(served(*source, env={}))
            [root], sql, names = bucket.pasted("A browser"), stack.enter_context(connect_duckdb()).sql, {}
            sql(bucket.pasted("DuckDB")[0])
            exec(bucket.pasted("pandas, with s3fs installed")[1], {}, names)
            path = f"s3://lake/{directory}"
        page.open(f"{root}{urllib.parse.quote(directory, safe="/'")}/explorer.html")
        table.append(pa.table({"id": [2, 3]}))
        page.reload()
        newest = str(table.current_snapshot().snapshot_id)
        assert page.text("#selected") == newest
        assert page.texts('[data-recipe="Path"]')[0] == f"{path}/snapshots/{newest}"

        count = functools.partial(rows_read, page, sql=sql, fsspec=fsspec, **names)
        assert (count("#view"), count("#rows-added")) == (3, 2)
        page.press("3")
        assert count("#inspector") == 2  # the rows of the new file
        page.press(Keys.UP)
        assert count("#inspector") == 1  # the entries of its manifest


def test_a_cached_page_of_another_version_is_replaced(page, db):
    class Upgraded(Static):
        def do_GET(self):
            if not self.path.endswith(".html"):
                return super().do_GET()
            self.send_response(200)
            self.end_headers()
            self.wfile.write((db / "orders/explorer.html").read_bytes().replace(b'data-version="', b'data-version="x'))

    with serving(functools.partial(Upgraded, directory=db)) as port:
        page.driver.get(f"http://127.0.0.1:{port}/orders/explorer.html#snapshot={DELETE}")
        eventually(lambda: page.texts("#selected") == [DELETE])
        assert page.evaluate("location.search") == page.evaluate("`?${document.documentElement.dataset.version}`")


def test_the_copy_says_how_to_mount_its_table(page, tmp_path, monkeypatch):
    table = tmp_path / 'it\'s $(a) "table"'
    small_table.write(table)
    monkeypatch.chdir(tmp_path)
    bergfs("explore", table.name, "-o", "page.html")
    page.open(tmp_path / "page.html")
    env = os.environ | {"PATH": f"{BINARY.parent}:{os.environ['PATH']}", "XDG_CACHE_HOME": str(tmp_path / "cache")}
    subprocess.run(page.texts('[data-recipe="mount"]')[0], shell=True, check=True, env=env, timeout=TIMEOUT)
    try:
        assert (rows_read(page, "#view"), rows_read(page, "#rows-removed")) == (8, 2)
    finally:
        bergfs("unmount", "--lazy", "lake")


def test_back_retraces_each_step(page, db):
    def shown():
        return page.texts('#selected, .tabs [aria-current], #inspector, .commit[aria-selected="true"]')

    page.open(db / "orders/explorer.html")
    steps = [
        lambda: page.press("j"),
        lambda: search(page, "launch"),
        lambda: page.press("2"),
        lambda: page.click(".level4"),
        lambda: page.click(".level5"),
        lambda: page.press(Keys.DOWN),
    ]
    seen = [shown()]
    page.click(".tabs a", "Snapshot")  # What shows nothing new is no step.
    for step in steps:
        step()
        assert shown() not in seen
        seen.append(shown())
    page.click("#theme")
    for before in reversed(seen[:-1]):
        page.back()
        assert shown() == before
    assert page.text("#theme") == "Light theme"
    page.driver.back()
    assert page.driver.current_url == "about:blank"


def test_a_phone_shows_names_and_details(page, db):
    def in_sight(selector):
        [(top, height)] = page.each(selector, "[e.getBoundingClientRect().top, e.offsetHeight]")
        return top >= 0 and top + min(height, 200) <= 844

    page.resize(390, 844)
    page.open(db / "orders/explorer.html", "view=files")
    names = page.each(".level5 .name", "e.offsetWidth > 0 && e.scrollWidth <= e.clientWidth && e.innerText")
    assert len(names) > 10
    assert names == page.each(".level5 .name", "e.title.split('/').at(-1)")
    for act in (lambda: page.click(".level5 + .level5"), lambda: page.press(Keys.HOME)):
        page.evaluate("scrollTo(0, 0)")
        act()
        assert in_sight("#inspector")
        assert in_sight('.row[aria-selected="true"]')
    assert set(page.each("html, .tabs, #tree", "e.scrollWidth - e.clientWidth")) == {0}


def test_a_chosen_view_has_the_keys(page, db):
    page.resize(1000, 400)
    page.open(db / "orders/explorer.html")
    page.click(f'.commit[data-id="{APPEND}"]')
    page.press("2", Keys.DOWN)
    assert page.texts("#inspector h3")[0] == "Manifest of data files"
    page.click(".tabs a", "Health")
    page.press(Keys.PAGE_DOWN)
    eventually(lambda: page.evaluate("byId('main').scrollTop") > 200)
    page.press(Keys.ESCAPE, Keys.DOWN)
    assert page.text("#selected") == UPSERT


def test_a_slow_and_failing_store(page, mount, tmp_path):
    with s3_server.minio() as store:
        store.client().create_bucket(Bucket=fault_lake.BUCKET)
        lake = fault_lake.Lake(tmp_path / "table", store, window=2)
        lake.advance()
        lake.advance()
        with fault_lake.proxies(lake, store) as (s3, _, source), mounted(*source) as point:
            page.open(point / "db/t/explorer.html", "view=table")
            with s3.failing(Fault("stall")) as fault:
                page.evaluate("chooseView('snapshot')")
                eventually(lambda: page.text("#waiting").startswith("Waiting"))
                fault.kind = "500"
                s3.hang_up()
                page.settle()
            assert "snap-2.avro" in page.text(".notice.bad")
            assert "InternalError" in page.text(".notice.bad")
            assert page.text("#waiting") == ""

            def recovers():
                page.click(".notice button", "Try again")
                return page.texts(".notice.bad") == []

            eventually(recovers)
            assert page.text("#effect").startswith("18,000 rows added")


def test_an_encrypted_table(page, mount, tmp_path):
    master = bytes(range(32))
    (tmp_path / "keys.json").write_text(json.dumps({"master": text(master)}))
    key_file = f"--property=encryption.key-file={tmp_path}/keys.json"
    table = EncryptedTable(tmp_path / "t", small_table.SCHEMA, "master", lambda key: seal(master, key))
    file = File(table.root / "data/salaries.parquet", 5, bounds={2: (b"Ada", b"Zoe")})
    pq.write_table(
        pa.Table.from_pylist(small_table.rows(table.root, range(5)), arrow_schema(small_table.SCHEMA)), file.path
    )
    table.commit([table.encrypt(file)])
    table.publish()

    page.open(mount(table.root, key_file) / "explorer.html", "view=files")
    assert all(word in page.text("#inspector") for word in ("salaries", "Ada", "Zoe"))
    assert rows_read(page, "#inspector") == 5

    page.open(mount(table.root) / "explorer.html")
    assert "master key" in page.text(".notice.bad")

    bergfs("explore", table.root, key_file, "-o", tmp_path / "page.html")
    page.open(tmp_path / "page.html", "view=files")
    assert "This table is encrypted" in page.text("#view")
    assert page.texts(".level5 .amount") == ["5 rows"]
    assert not any(word in page.driver.page_source for word in ("salaries", "Ada", "Zoe"))
