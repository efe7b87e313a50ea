"""explorer.html in Chromium, over file:// from real mounts. Each test demands a silent console and no network."""

import json
import re
import shutil
import urllib.parse
from pathlib import Path

import duckdb
import pandas as pd
import pyarrow as pa
import pytest
import tablewriter
from harness import REPO, bergfs, eventually
from pyiceberg.schema import Schema
from pyiceberg.types import LongType, NestedField, StringType
from selenium.webdriver import Keys

from bench import bigtables

WAREHOUSE = REPO / "testdata/warehouse"
VIEWS = ["snapshot", "manifests", "files", "health", "schema", "table"]
FIRST, LAUNCH, DELETE = "3326913797893184193", "7067375867486096047", "817560169941682816"
UPSERT, MAIN = "5955780824053358860", "3168115077802113204"


@pytest.fixture
def page(chromium):
    chromium.resize(1440, 900)
    chromium.prefer("light")
    chromium.requests()
    yield chromium
    console, requests = chromium.console(), chromium.requests()
    assert console == []
    assert {url.partition(":")[0] for url in requests} - {"data"} == {"file"}


def view(path):
    return json.loads(path.read_text())


def numbers(text):
    return [int(n.replace(",", "")) for n in re.findall(r"\d[\d,]*", text)]


def fragment(page):
    return dict(urllib.parse.parse_qsl(page.evaluate("location.hash")[1:]))


def run_recipes(page, scope):
    """Runs the first lines to copy, and returns their path and how many rows each gives."""
    path, sql, python = (page.texts(f'{scope} [data-recipe="{name}"]')[0] for name in ("Path", "DuckDB", "pandas"))
    return Path(path), len(duckdb.sql(sql).to_arrow_table()), len(eval(python, {"pd": pd}))


@pytest.mark.parametrize("name", ["orders", "events"])
def test_each_commit_matches_the_views(page, db, name):
    table = db / name
    log = view(table / "metadata/log.json")
    page.open(table / "explorer.html")
    assert page.each(".commit", "e.dataset.id") == [commit["snapshot_id"] for commit in reversed(log)]

    def sources(id):
        files = view(table / f"metadata/snapshots/{id}/files.json") if id else []
        return {file["source"]: file["source_rows"] for file in files}

    for commit in log:
        id = commit["snapshot_id"]
        page.click(f'.commit[data-id="{id}"]')
        assert page.text("#selected") == fragment(page)["snapshot"] == id
        assert sorted(page.texts(".heading .ref")) == sorted(commit["branches"] + commit["tags"])
        now, before = sources(id), sources(commit["parent_id"])
        for tile, paths in (
            ("added", now.keys() - before.keys()),
            ("removed", before.keys() - now.keys()),
            ("reused", now.keys() & before.keys()),
        ):
            rows = sum((now | before)[path] for path in paths)
            shown = [numbers(text)[0] for text in page.texts(f"#{tile} p:not(.amber)")]
            assert shown == ([len(paths), rows] if paths else [0]), (id, tile)
        added_deletes = [numbers(text)[0] for text in page.texts("#added .amber")]
        assert sum(added_deletes) == (commit["counts"]["added_delete_files"] or 0)


def test_the_tree_matches_the_views(page, db):
    views = db / f"orders/metadata/snapshots/{UPSERT}"
    manifests, files = view(views / "manifest-list.json"), view(views / "files.json")
    page.open(db / "orders/explorer.html", f"snapshot={UPSERT}")
    page.click(".tabs a", "Manifests")
    assert page.each(".level4 .clip", "e.title") == [manifest["path"] for manifest in manifests]
    assert page.texts(".level5") == []

    page.click(".tabs a", "Files")
    entries = [entry for manifest in manifests for entry in view(views / "manifests" / manifest["name"])]
    assert page.each(".level5 .name", "e.title") == [entry["path"] for entry in entries]
    by_source = {file["source"]: file for file in files}
    assert {len(file["deletes"]) for file in files} > {0, 1}
    for row, entry in zip(page.each(".level5", "e.id"), entries, strict=True):
        page.click(f"#{row}")
        facts = page.facts("#inspector")
        assert numbers(facts["Holds"])[0] == entry["rows"]
        assert facts["Partition"] == f"region={entry['partition']['region']}"
        bounds = page.each(
            "#inspector tbody tr", "[...e.querySelectorAll('td:first-child, bdi')].map((c) => c.textContent)"
        )
        assert bounds == [
            [name, *dict.fromkeys(str(stats[end]) for end in ("lower_bound", "upper_bound") if stats[end] is not None)]
            for name, stats in entry["columns"].items()
        ]
        linked = page.each("#inspector .files .clip", "e.title")
        if file := by_source.get(entry["path"]):
            assert linked == [delete["path"] for delete in file["deletes"]]
            assert page.text('#inspector [data-recipe="Path"]') == str(db / "orders/snapshots" / UPSERT / file["name"])
        else:
            applies = [f["source"] for f in files if entry["path"] in [delete["path"] for delete in f["deletes"]]]
            assert sorted(linked) == sorted(applies)


def test_a_delete_leads_to_its_file_and_back(page, db):
    page.open(db / "orders/explorer.html", f"snapshot={DELETE}&view=files")
    page.click(".level6")
    assert page.texts("#inspector h3")[:2] == ["Position deletes", "Applies to"]
    page.click("#inspector .files a")
    assert page.texts("#inspector h3")[:2] == ["Data file", "Deletes that apply"]


def test_health_matches_the_views(page, db):
    views = db / f"orders/metadata/snapshots/{DELETE}"
    files = view(views / "files.json")
    page.open(db / "orders/explorer.html", f"snapshot={DELETE}&view=health")
    assert sorted(page.texts(".bar")) == sorted(
        f"region={p['partition']['region']}{p['source_rows']}" for p in view(views / "partitions.json")
    )
    assert sum(int(text) for text in page.texts(".pillar b")) == len(files)
    stored, live = sum(file["source_rows"] for file in files), len(pd.read_parquet(db / "orders/snapshots" / DELETE))
    assert page.text("#deleted") == f"At most {1 - live / stored:.0%}"
    assert page.texts(".trend strong")[0] == str(stored)
    assert "Rewriting the files with deletes would help" in page.text("#hints")

    page.click(f'.commit[data-id="{FIRST}"]')
    assert page.text("#deleted") == "None"
    assert page.text("#hints").startswith("No upkeep is needed")


def test_schema_and_partition_history(page, catalog, warehouse, mount):
    table = catalog.create_table("db.t", pa.schema([("id", pa.int32()), ("a", pa.string()), ("b", pa.string())]))
    with table.update_spec() as spec:
        spec.add_identity("a")
    with table.update_schema() as schema:
        schema.rename_column("a", "city").delete_column("b").add_column("note", StringType())
    with table.update_spec() as spec:
        spec.remove_field("a").add_field("id", "bucket[4]", "shard")
    page.open(mount(warehouse / "catalog.db") / "db/t/explorer.html", "view=schema")
    assert page.texts("#schemas .diff") == [
        "~a renamed to city",
        "+note added, of type string",
        "−b dropped, of type string",
    ]
    assert page.texts("#specs .diff") == [
        "~now split by id in 4 buckets, instead of by city",
        "~now split by city",
        "·not split",
    ]

    page.click(".tabs a", "Snapshot")
    assert "This table is empty" in page.text("#view")
    assert run_recipes(page, "#view")[1:] == (0, 0)


def test_the_lines_to_copy_run(page, tmp_path):
    point = tmp_path / 'it\'s [a] "lake" 100%\\é#?*'
    point.mkdir()
    bergfs("mount", WAREHOUSE, point, "--cache-dir", tmp_path / "cache")
    try:
        table = point / "db/orders"
        page.open(table / "explorer.html", f"snapshot={DELETE}")
        assert run_recipes(page, "#view") == (table / "snapshots" / DELETE, 61, 61)
        assert Path(page.texts('[data-recipe="Path"]')[1]) == table / f"changes/{LAUNCH}..{DELETE}/removed"
        page.click(".tabs a", "Files")
        for row in page.each(".row:not(.level6)", "e.id"):
            page.click(f"#{row} .badge")
            path, in_duckdb, in_pandas = run_recipes(page, "#inspector")
            assert path.exists()
            assert in_duckdb == (1 if path.name == "table.json" else in_pandas) > 0
            page.open(table / "explorer.html", f"snapshot={DELETE}&view=files")  # a click may have folded a manifest
    finally:
        bergfs("unmount", "--lazy", point)


def test_copy_takes_the_chosen_line(page, db):
    page.open(db / "orders/explorer.html", "view=table")
    page.evaluate("navigator.clipboard.writeText = async (text) => { window.copied = text; }")
    page.click(".recipes button", "pandas")
    page.click(".copy")
    assert page.evaluate("window.copied") == f'pd.read_parquet("{db}/orders/current")'


def test_keyboard_and_fragment(page, db):
    page.open(db / "orders/explorer.html")
    assert page.text("#selected") == MAIN
    page.press("/", "2024-03-04", Keys.ENTER)
    assert page.text("#selected") == DELETE
    page.press(Keys.DOWN)
    assert page.text("#selected") == LAUNCH
    page.press("k", "k", "2")
    assert fragment(page) == {"snapshot": UPSERT, "view": "manifests"}

    page.press(Keys.END, Keys.RIGHT, Keys.RIGHT)
    chosen = page.text('.level5[aria-selected="true"]'), page.text("#inspector")
    assert fragment(page)["file"] == "0"

    page.open(db / "orders/explorer.html", page.evaluate("location.hash")[1:])
    assert (page.text('.level5[aria-selected="true"]'), page.text("#inspector")) == chosen
    page.press("5")
    page.driver.back()
    page.settle()
    assert page.text("#inspector") == chosen[1]


@pytest.mark.parametrize("junk", ["snapshot=1", "view=__proto__&theme=x", "view=files&manifest=%&file=-1&node=<b>"])
def test_a_stale_or_mangled_fragment(page, db, junk):
    page.open(db / "orders/explorer.html", junk)
    assert page.text("#selected") == MAIN
    assert ("The table has no snapshot 1" in page.text("#view")) == (junk == "snapshot=1")


# The part that it names now waits for release().
HOLD = """(() => {
  const [real, held] = [load, new Promise((resolve) => { window.release = resolve; })];
  window.load = (name) => (name === arguments[0] ? held.then(() => real(name)) : real(name));
})()"""
KEY = "(e, key, more) => e.dispatchEvent(new KeyboardEvent('keydown', {key, bubbles: true, cancelable: true, ...more}))"


def at_once(page, script):
    """Acts faster than the page can answer. The script has key(element, name) and click(selector)."""
    page.evaluate(f"((key, click) => {{ {script} }})({KEY}, (s) => document.querySelector(s).click())")
    page.settle()


def test_the_last_of_quick_actions_wins(page, db):
    page.open(db / "orders/explorer.html", f"snapshot={UPSERT}")
    at_once(page, f"key(document.body, 'j'); click('[data-id=\"{UPSERT}\"]')")
    assert page.each('.commit[aria-selected="true"]', "e.dataset.id") == [page.text("#selected")] == [UPSERT]

    at_once(page, f"click('[data-id=\"{FIRST}\"]'); key(document.body, '5')")
    assert fragment(page) == {"snapshot": FIRST, "view": "schema"}
    at_once(page, f"click('[data-id=\"{DELETE}\"]'); click('[data-focus=tab-health]')")
    assert fragment(page) == {"snapshot": DELETE, "view": "health"}


def test_a_snapshot_that_comes_late_leaves_the_tree_alone(page, db):
    page.open(db / "orders/explorer.html", f"snapshot={UPSERT}&view=manifests")
    page.evaluate(HOLD, f"snapshot.{FIRST}")
    page.evaluate("travel(arguments[0])", FIRST)
    page.click(f'.commit[data-id="{UPSERT}"]')
    page.driver.execute_async_script(f"release(); load('snapshot.{FIRST}').then(() => setTimeout(arguments[0]))")
    page.click(".level4")
    assert page.texts(".level5")


def test_the_tree_keeps_the_keys_place_and_leaves_them_back(page, db):
    page.open(db / "orders/explorer.html", f"snapshot={DELETE}&view=files&node=metadata")
    rows = page.each(".row", "e.className")
    steps = next(i for i, row in enumerate(rows) if "level6" in row)
    at_once(page, f"for (let i = 0; i < {steps}; i++) key(byId('tree'), 'ArrowDown')")
    assert page.each('.row[aria-selected="true"]', "e.id") == [f"row-{steps}"]
    assert page.facts("#inspector")["Stored at"] == page.each(f"#row-{steps - 1} .name", "e.title")[0]
    assert page.evaluate(f"({KEY})(byId('tree'), 'ArrowLeft', {{altKey: true}})"), "the key was swallowed"


def test_a_commit_while_the_page_is_open(page, catalog, warehouse, mount):
    table = catalog.create_table("db.t", pa.schema([("id", pa.int64())]))
    for id in (1, 2):
        table.append(pa.table({"id": [id]}))
    first, second = (snapshot.snapshot_id for snapshot in table.snapshots())
    page.open(mount(warehouse / "catalog.db", "--refresh", "0s") / "db/t/explorer.html")
    table.append(pa.table({"id": [3]}))
    table.maintenance.expire_snapshots().by_id(first).commit()
    page.press("3")
    assert len(page.texts(".level5")) == 2
    page.press("j")
    assert "if it has just expired, reload the page" in page.text(".notice.bad")

    page.press("k", "1")
    page.driver.refresh()
    page.settle()
    assert (page.text("#selected"), page.each(".commit", "e.dataset.id")[1:]) == (str(second), [str(second)])
    # PyIceberg has erased the parent's id, but the rows from before are still not this commit's.
    assert "The parent snapshot cannot be read" in page.text("#view")
    assert page.texts("#rows-added, #rows-removed") == []


def edited_orders(tmp_path, edit):
    """Returns a page of the sample's db.orders, whose metadata edit has changed."""
    document = shutil.copytree(WAREHOUSE / "db/orders", tmp_path / "orders") / "metadata/v12.metadata.json"
    metadata = view(document)
    edit(metadata)
    document.write_text(json.dumps(metadata))
    bergfs("explore", document, "-o", tmp_path / "page.html")
    return tmp_path / "page.html"


def test_branches_that_share_a_lane_are_not_joined(page, tmp_path):
    def branch_out(metadata):
        root, *_ = metadata["snapshots"]
        tips = [root | {"snapshot-id": id, "parent-snapshot-id": int(FIRST)} for id in range(1, 9)]
        metadata |= {"snapshots": [root, *tips], "current-snapshot-id": 8, "refs": {}, "snapshot-log": []}

    page.open(edited_orders(tmp_path, branch_out))
    assert (len(page.texts(".graph path")), len(page.texts(".graph .muted"))) == (5, 3)
    assert "share the last lane" in page.text("#history")
    page.click('.commit[data-id="2"]')
    assert (len(page.texts(".graph path")), len(page.texts(".graph .muted"))) == (6, 2)


@pytest.mark.parametrize("keep", [1, 7])
def test_the_hint_on_expiry(page, tmp_path, keep):
    policy = {"history.expire.max-snapshot-age-ms": "0", "history.expire.min-snapshots-to-keep": str(keep)}
    page.open(edited_orders(tmp_path, lambda metadata: metadata["properties"].update(policy)), "view=health")
    assert ("Expiring snapshots would help" in page.text("#hints")) == (keep == 1)


def test_the_hints_on_manifests_and_left_over_deletes(page, mount, tmp_path):
    table = tablewriter.Table(tmp_path / "t", Schema(NestedField(1, "id", LongType())))
    gone, *files = (tablewriter.File(table.root / f"data/{n}.parquet", 10) for n in range(204))
    for file in (gone, *files):
        file.path.touch()
    table.commit(*([file] for file in files[:99]))
    table.commit([table.position_deletes(files[0], [0])])
    table.commit([table.position_deletes(gone, [0])], *([file] for file in files[99:]))
    table.publish()
    always, merge = ["Compaction would help. "], ["Merging manifests would help. "]
    page.open(mount(table.root) / "explorer.html", "view=health")
    assert "1 delete file applies to no live data file" in page.text("#hints")
    for id, hints in ((1, always), (2, always + merge), (3, [*always, "Some deletes are left over. ", *merge])):
        page.click(f'.commit[data-id="{id}"]')
        assert page.texts("#hints strong") == hints

    page.press("2")
    page.evaluate("byId('tree').focus()")
    page.press(Keys.END, Keys.ENTER)
    assert page.each('.row[aria-selected="true"]', "[e.id, e.ariaLevel]") == [["row-203", "4"]]
    assert len(page.texts(".level4")) == 205


def test_themes(page, db):
    def is_dark():
        return max(numbers(page.evaluate("getComputedStyle(document.body).backgroundColor"))) < 64

    page.open(db / "orders/explorer.html")
    assert not is_dark()
    page.prefer("dark")
    page.open(db / "orders/explorer.html")
    assert is_dark()
    page.click("#theme")
    page.click(".tabs a", "Health")
    assert not is_dark()


def test_a_narrow_window_never_scrolls_sideways(page, db):
    page.resize(360, 700)
    for name in VIEWS:
        page.open(db / "events/explorer.html", f"view={name}")
        assert set(page.each("html, #main, .card", "e.scrollWidth - e.clientWidth")) == {0}, name


MARKUP = '</script><img src=//x.invalid/a onerror="window.ran=1"><script>window.ran=1</script><!--\'&amp;\u202e'
SHOWN = MARKUP.replace("\u202e", r"\u202e")


@pytest.mark.parametrize("kind", ["mount", "bundle"])
def test_markup_stays_text(page, catalog, warehouse, mount, tmp_path, kind):
    name = "<b onclick=alert(1)>t"
    properties = {
        MARKUP: MARKUP,
        "__proto__": "kept",
        "s3.secret-access-key": "hunter2",
        "write.metadata.metrics.default": "full",
    }
    table = catalog.create_table(
        ("db", name), pa.schema([("id", pa.int64()), ("<i>", pa.string())]), properties=properties
    )
    with table.update_schema() as schema:
        schema.update_column("<i>", doc=MARKUP)
    with table.update_spec() as spec:
        spec.add_identity("<i>")
    table.append(pa.table({"id": [2**63 - 1], "<i>": [MARKUP]}), snapshot_properties={MARKUP: MARKUP})
    table.manage_snapshots().create_tag(table.current_snapshot().snapshot_id, MARKUP).commit()

    file = tmp_path / "page.html"
    if kind == "mount":
        [file] = (mount(warehouse / "catalog.db") / "db").glob("*/explorer.html")
    else:
        bergfs("explore", warehouse / "catalog.db", f"db.{name}", "-o", file)
    page.open(file)
    assert page.text("#name") == f"db.{name}"
    for i, title in enumerate(VIEWS, 1):
        page.press(str(i))
        if title == "files":
            page.click(".level5")
            assert {SHOWN, str(2**63 - 1)} <= set(page.texts("#inspector td"))
        assert SHOWN in page.text("#main" if title == "manifests" else "#view"), title
        assert page.evaluate("[window.ran, document.images.length]") == [None, 0]
    assert page.facts("#properties").items() >= {SHOWN: SHOWN, "__proto__": "kept"}.items()
    assert "hunter2" not in page.driver.page_source


def test_a_bundle_shows_what_the_mount_does(page, db, tmp_path):
    bundle = tmp_path / "orders.html"
    bergfs("explore", WAREHOUSE, "db.orders", "-o", bundle)

    def everything(file):
        page.open(file)
        for id in (UPSERT, MAIN):
            page.click(f'.commit[data-id="{id}"]')
            for key in "123456":
                page.press(key)
                page.each(".recipes + .note, .effect .note", "e.remove()")  # These say where the rows are.
                yield page.text("#main").replace(str(db / "orders"), "lake")

    in_mount = list(everything(db / "orders/explorer.html"))
    page.requests()
    assert list(everything(bundle)) == in_mount
    page.open(bundle)
    assert {url for url in page.requests() if url.startswith("file:")} == {bundle.as_uri()}
    page.open(bundle)


def test_a_lost_manifest_is_named_and_the_rest_works(page, db, mount, tmp_path):
    table = shutil.copytree(WAREHOUSE / "db/orders", tmp_path / "orders")
    lost = Path(view(db / f"orders/metadata/snapshots/{UPSERT}/manifest-list.json")[0]["path"]).name
    (table / "metadata" / lost).rename(tmp_path / lost)
    page.open(mount(table, "--refresh", "1h") / "explorer.html", f"snapshot={UPSERT}&view=files")
    assert lost in page.texts("#view .notice.bad")[0]
    page.click(".level4 + .level4")
    assert page.texts(".level5 .name")

    (tmp_path / lost).rename(table / "metadata" / lost)

    def recovers():
        page.click(".notice button", "Try again")
        return page.texts(".notice.bad") == []

    eventually(recovers)


def test_a_copy_of_the_page_says_what_it_lacks(page, db, tmp_path):
    page.open(Path(shutil.copy(db / "orders/explorer.html", tmp_path)))
    assert "bergfs explore" in page.text(".notice.bad")
    [message] = page.console()
    assert "ERR_FILE_NOT_FOUND" in message


def test_many_files_are_summarised_and_paged(page, mount, tmp_path):
    bigtables.write("files", 20_000, tmp_path / "t")
    table = mount(tmp_path / "t")
    page.open(table / "explorer.html", "view=health")
    assert "These are the largest 16 of 20 partitions" in page.text("#view")
    assert "20,000 small files in 20 partitions" in page.text("#hints")

    page.press("3")
    page.click(".more", "Show files from 101 of 2,000")
    snapshot = page.text("#selected")
    manifest = view(table / f"metadata/snapshots/{snapshot}/manifest-list.json")[0]["name"]
    paths = [entry["path"] for entry in view(table / f"metadata/snapshots/{snapshot}/manifests/{manifest}")]
    assert page.each(".level5 .name", "e.title")[:200] == paths[:200]
    page.open(table / "explorer.html", f"view=files&manifest={manifest}&file=1999")
    assert page.facts("#inspector")["Stored at"] == paths[1999]
    assert page.evaluate("document.querySelectorAll('*').length") < 5000


def test_a_long_history_draws_only_what_is_in_sight(page, mount, tmp_path):
    bigtables.write("snapshots", 300, tmp_path / "t")
    table = mount(tmp_path / "t")
    oldest, untagged = (commit["snapshot_id"] for commit in view(table / "metadata/log.json")[:2])
    page.open(table / "explorer.html")
    page.click(".commit")
    page.press(Keys.END)
    assert page.text("#selected") == page.each(".commit", "e.dataset.id")[-1] == oldest
    assert len(page.texts(".commit")) < 40

    bergfs("explore", tmp_path / "t", "-o", tmp_path / "t.html")
    page.open(tmp_path / "t.html", f"snapshot={untagged}")
    assert "To stay small, this file leaves out" in page.text("#view")
