"""Encrypted tables read as any other, only with their keys, and leave no plaintext on disk."""

import contextlib
import json
import os
import subprocess
import tempfile
from pathlib import Path

import boto3
import fastavro
import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet as pq
import pytest
import variant_table
from catalog_servers import moto
from encrypted_table import EncryptedTable, seal, text
from harness import BINARY, PLACEHOLDER, READERS, TIMEOUT, bergfs, comparable, eventually, rows_in
from manual import example, run
from pyiceberg.schema import Schema
from pyiceberg.types import LongType, NestedField, StringType
from tablewriter import File, arrow_schema

SCHEMA = Schema(NestedField(1, "id", LongType(), required=True), NestedField(2, "note", StringType()))
MARK = "confidential"
MASTER = bytes(range(32))

# How each data file is written: its format, and then pyarrow's options for the writer and for encryption.
PAGES = {"row_group_size": 60, "data_page_size": 200, "write_batch_size": 10, "write_page_checksum": True}
KINDS = [
    ("parquet", PAGES, {}),  # as Java encrypts
    ("parquet", {**PAGES, "data_page_version": "2.0", "use_dictionary": False}, {"store_aad_prefix": True}),
    ("parquet", {"compression": "zstd"}, {"plaintext_footer": True}),
    ("parquet", PAGES, {"encryption_algorithm": "AES_GCM_CTR_V1"}),
    ("avro", None, {}),
    ("orc", None, {}),
]


def rows(ids):
    return [{"id": i, "note": None if i % 7 == 0 else f"{MARK} {i}"} for i in ids]


def data_file(table, ids, suffix="parquet"):
    path = table.root / f"data/{ids[0]}.{suffix}"
    if suffix == "avro":
        fields = [
            {"field-id": 1, "name": "id", "type": "long"},
            {"field-id": 2, "name": "note", "type": ["null", "string"]},
        ]
        with path.open("wb") as out:
            fastavro.writer(out, {"type": "record", "name": "row", "fields": fields}, rows(ids))
    elif suffix == "orc":
        pyarrow.orc.write_table(pa.Table.from_pylist(rows(ids)), path)
    else:
        pq.write_table(pa.Table.from_pylist(rows(ids), arrow_schema(SCHEMA)), path)
    return File(path, len(ids))


def write_story(table):
    """Commits a file of each kind and then a delete of each kind, and returns the rows of both snapshots."""
    files = [
        table.encrypt(data_file(table, range(100 * i, 100 * i + 100), suffix), writer, **encryption)
        for i, (suffix, writer, encryption) in enumerate(KINDS)
    ]
    table.commit(files)
    deletes = [
        table.vector(files[0], [1, 70]),
        table.position_deletes(files[1], [2]),
        table.equality_deletes("keys", "id", [303, 404]),
    ]
    table.commit([table.encrypt(file) for file in deletes])
    table.publish()
    ids = range(100 * len(KINDS))
    return comparable(rows(ids)), comparable(rows(i for i in ids if i not in (1, 70, 102, 303, 404)))


@pytest.fixture
def table(home):
    """An empty table, whose master key is in ~/keys.json."""
    (home / "keys.json").write_text(json.dumps({"master": text(MASTER)}))
    return EncryptedTable(home / "table", SCHEMA, "master", lambda key: seal(MASTER, key))


KEY_FILE = ("--property", "encryption.key-file=~/keys.json")


def refusal(*args):
    done = subprocess.run([BINARY, *args], capture_output=True, text=True, timeout=TIMEOUT)
    assert done.returncode != 0
    return done.stderr


def assert_no_keys(table, shown):
    for secret in [*table.secrets, MASTER]:
        assert not any(form in shown for form in (secret, secret.hex().encode(), text(secret).encode()))


@pytest.mark.parametrize("layout", ["lazy", "compact"])
def test_every_kind_of_file(table, mount, layout):
    before, after = write_story(table)
    point = mount(table.root, *KEY_FILE, "--layout", layout)
    assert rows_in(point / "snapshots/1") == before
    for name, reader in READERS.items():
        assert comparable(reader(point / "current")) == after, name
    assert rows_in(point / "changes/1..2/removed") == [row for row in before if row not in after]
    assert rows_in(point / "current/where/id.lt.3") == comparable(rows([0, 2]))


@pytest.mark.parametrize("layout", ["lazy", "compact"])
def test_version_3_types_in_encrypted_and_plain_files(table, mount, layout):
    table = EncryptedTable(table.root, variant_table.SCHEMA, "master", lambda key: seal(MASTER, key))
    documents, each = list(variant_table.DOCUMENTS.items()), len(variant_table.SHAPES)
    files = [
        variant_table.shredded(table.root / f"data/{i}.parquet", documents[i * each :][:each], shredding)
        for i, shredding in enumerate(variant_table.SHREDDINGS)
    ]
    table.commit([*(table.encrypt(file, PAGES) for file in files[:-1]), files[-1]])
    table.commit([table.encrypt(table.vector(files[0], [variant_table.DELETED]))])
    variant_table.publish(table)

    current = mount(table.root, *KEY_FILE, "--layout", layout) / "current"
    assert variant_table.documents(current) == list(variant_table.LIVE.items())
    plain = mount(table.root, *KEY_FILE, "--layout", layout, "--plain-types") / "current"
    got = pq.read_table(plain / "with-lineage/where/g.bbox.1,0,25,2").sort_by("id").to_pylist()
    assert [(row["_row_id"], json.loads(row["v"])) for row in got] == [
        (key, document) for key, document in variant_table.LIVE.items() if 1 <= key <= 25
    ]


def test_opens_only_with_the_key_in_kms(home, mount, monkeypatch):
    with moto() as url:
        login = {"region_name": "eu-west-1", "aws_access_key_id": "id", "aws_secret_access_key": "secret"}
        kms = boto3.client("kms", endpoint_url=url, **login)
        master = kms.create_key()["KeyMetadata"]["Arn"]
        table = EncryptedTable(
            home / "table", SCHEMA, master, lambda key: kms.encrypt(KeyId=master, Plaintext=key)["CiphertextBlob"]
        )
        _, want = write_story(table)
        settings = ["encryption.kms-type=aws", f"kms.endpoint={url}", "client.access-key-id=id"]
        flags = [f"--property={setting}" for setting in [*settings, "client.secret-access-key=secret"]]
        prod = {"TYPE": "hadoop", "WAREHOUSE": str(table.root), "KMS__ENDPOINT": url}
        for name, value in (prod | {"CLIENT__ACCESS_KEY_ID": "id", "CLIENT__SECRET_ACCESS_KEY": "secret"}).items():
            monkeypatch.setenv(f"PYICEBERG_CATALOG__PROD__{name}", value)
        done = run(example("Encrypted tables"))
        assert done.returncode == 0, done.stderr
        assert rows_in(home / "lake/current") == want

        # From a bucket, the block cache gets each file as it is stored.
        s3 = boto3.client("s3", endpoint_url=url, **login)
        s3.create_bucket(Bucket="lake", CreateBucketConfiguration={"LocationConstraint": "eu-west-1"})
        for path in table.root.glob("*/*"):
            s3.put_object(Bucket="lake", Key=str(path.relative_to(home)), Body=path.read_bytes())
        remote = [f"--property=s3.endpoint={url}", "--property=client.region=eu-west-1", f"--cache-dir={home}/kept"]
        point = mount("s3://lake/table", *flags, *remote, f"--relocate={table.root}=s3://lake/table")
        assert rows_in(point / "current") == want
        eventually(lambda: (table.root / "data/400.avro").read_bytes() in b"".join(on_disk(home / "kept")))
        assert not any(MARK.encode() in data for data in on_disk(home / "kept"))

        # The key is not in this region, and the one in its ARN is not followed.
        said = refusal("rows", table.root, "current", *flags, "--property=client.region=us-west-2")
        assert "AWS KMS refused to unwrap a key" in said
        assert "needs the key's region" in refusal("rows", table.root, "current", *flags)

    point = mount(table.root)
    assert os.listdir(point / "current") == [PLACEHOLDER]
    assert "no key service is set; set the property encryption.kms-type" in bergfs("status", point)
    assert sorted(os.listdir(point / "snapshots")) == ["1", "2"]


def test_a_table_cannot_name_its_key_file(table, home):
    write_story(table)
    path = table.root / "metadata/v1.metadata.json"
    document = json.loads(path.read_text())
    document["properties"]["encryption.key-file"] = str(home / "keys.json")
    path.write_text(json.dumps(document))
    assert "no key service is set" in refusal("rows", table.root, "current")


def test_faults_are_named_and_spare_other_snapshots(table, home):
    before, _ = write_story(table)

    def check(path, content, want, spares_the_first=True):
        sound = path.read_bytes()
        path.write_bytes(content(sound))
        # A cached copy of the sound file would rightly still be read.
        said = refusal("rows", table.root, "current", *KEY_FILE, "--cache-dir", tempfile.mkdtemp(dir=home))
        assert want in said
        assert_no_keys(table, said.encode())
        if spares_the_first:
            first = bergfs("rows", table.root, "snapshots/1", *KEY_FILE, "--format", "csv")
            assert len(first.splitlines()) == 1 + len(before)
        path.write_bytes(sound)
        return said

    def flip(data):
        return data[:40] + bytes([data[40] ^ 1]) + data[41:]

    for name in (
        "metadata/snap-2.avro",
        "metadata/manifest-2-0.avro",
        "data/0-vector.puffin",
        "data/keys-keys.parquet",
    ):
        assert name in check(table.root / name, flip, "authentication tag does not match")
        assert name in check(table.root / name, lambda data: data[:-30], "cut short")

    for name in ("data/0.parquet", "data/400.avro", "data/500.orc"):
        assert name in check(table.root / name, flip, "authentication tag does not match", False)
        assert name in check(table.root / name, lambda data: data[:-30], "cut short", False)

    def change_keys(change):
        def content(data):
            document = json.loads(data)
            change(document["encryption-keys"])
            return json.dumps(document).encode()

        return content

    metadata = table.root / "metadata/v1.metadata.json"
    check(metadata, change_keys(lambda keys: keys.pop(2)), "not among the table's encryption-keys")
    check(metadata, change_keys(lambda keys: keys.pop(3)), "not among the table's encryption-keys")
    check(metadata, change_keys(lambda keys: keys[3]["properties"].update(KEY_TIMESTAMP="1")), "metadata was changed")
    check(home / "keys.json", lambda _: json.dumps({"master": text(bytes(32))}).encode(), "is the wrong one", False)


def test_no_view_shows_a_key(table, mount, tmp_path_factory):
    write_story(table)
    point = mount(table.root, *KEY_FILE)
    views = {path: path.read_bytes() for path in (point / "metadata").rglob("*.json")}
    assert {
        key["encrypted-key-metadata"] for key in json.loads(views[point / "metadata/table.json"])["encryption-keys"]
    } == {"***"}
    assert any(b"0-vector.puffin" in view for view in views.values())
    logs = [path.read_bytes() for path in Path(os.environ["XDG_STATE_HOME"]).rglob("*") if path.is_file()]
    assert_no_keys(table, b"".join([*views.values(), *logs, bergfs("status", point, "--json").encode()]))


def on_disk(directory):
    return [path.read_bytes() for path in directory.rglob("*") if path.is_file()]


def scratch_files(process, directory):
    """Returns the content of the files without a name that a process holds in a directory."""
    found = []
    for link in Path(f"/proc/{process.pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            target = os.readlink(link)
            if target.startswith(str(directory)) and target.endswith("(deleted)"):
                found.append(link.read_bytes())
    return found


def test_nothing_decrypted_reaches_the_disk(table, home, mount):
    ids = range(200_000)
    files = [table.encrypt(data_file(table, ids[:120_000])), table.encrypt(data_file(table, ids[120_000:], "avro"))]
    files[0].bounds = {2: (MARK.encode() * 100_000,) * 2}  # makes its views too large for memory
    table.commit(files)
    added = table.encrypt(data_file(table, [200_000]))
    table.commit([table.encrypt(table.vector(files[0], range(100_000)))], [added])
    table.publish()
    cache = home / "kept"
    flags = (*KEY_FILE, "--memory", "16MiB", "--cache-dir", str(cache))

    def grown(by):
        nonlocal size
        kept = on_disk(cache)
        assert not any(MARK.encode() in data for data in kept)
        # Compression alone would hide the mark.
        assert all(b"AGS1" in data[:100] for data in kept if len(data) > 1000)
        assert sum(map(len, kept)) > size + by
        size = sum(map(len, kept))

    size = 0
    for layout, least in (("lazy", 2_000_000), ("compact", 100_000)):  # rebuilt chunks, then rewritten files
        point = mount(table.root, *flags, "--layout", layout)
        assert pq.read_table(point / "snapshots/1").sort_by("id").to_pylist() == rows(ids)
        grown(least)
    assert any(MARK.encode() in path.read_bytes() for path in (point / "metadata/snapshots/1").rglob("*.json"))
    grown(2_000_000)

    # Nobody reads what this prints, so it stops with its sorted rows still on disk.
    command = [BINARY, "diff", table.root, "1..2", "--key", "id", "--format", "csv", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as diff:
        try:
            assert MARK.encode() in diff.stdout.read(1000)
            spilled = b"".join(scratch_files(diff, cache))
        finally:
            diff.kill()
    assert len(spilled) > 1_000_000
    assert MARK.encode() not in spilled

    # What is kept is of no use without the key, and export is the one way out.
    assert "no key service is set" in refusal("rows", table.root, "current", "--cache-dir", cache)
    bergfs("export", table.root, "current", home / "out", *flags)
    assert pq.read_table(home / "out").sort_by("id").to_pylist() == rows(range(100_000, 200_001))


def test_check_reads_every_kind_of_file(table):
    write_story(table)
    for depth in ([], ["--pages"]):
        [report] = json.loads(bergfs("check", table.root, *KEY_FILE, "--json", *depth))
        assert (report["snapshots"], report["errors"]) == (2, [])
        assert [warning for warning in report["warnings"] if warning["kind"] != "metadata"] == []
    done = subprocess.run([BINARY, "check", table.root], capture_output=True, text=True, timeout=TIMEOUT)
    assert done.returncode == 1
    assert "master key" in done.stdout


def test_explore_leaves_values_out_unless_asked(table):
    write_story(table)
    for flags, withheld in (([], True), (["--include-values"], False)):
        command = [BINARY, "explore", table.root, *KEY_FILE, "-o", "-", *flags]
        done = subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT, check=True)
        assert ("--include-values" in done.stderr) == withheld
        assert ("data/100." not in done.stdout) == withheld
