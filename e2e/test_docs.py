"""The manual's examples work as they are written, and its links lead somewhere.

A page's console and pycon blocks run in order, in a directory that has the sample warehouse where a clone has it, and
must print what the page shows. The examples in commands.md that read the sample must succeed. Every other block is a
recipe, or is in RUN_BY or in NOT_RUN.
"""

import doctest
import gzip
import os
import re
import shutil
import subprocess
from pathlib import Path

import pyarrow as pa
import pytest
import s3_server
from harness import BINARY, REPO, bergfs, rows_in, scan
from manual import FENCED, PAGES, blocks, example, prose, run
from pyiceberg.catalog.sql import SqlCatalog
from servers import free_port

# A block is given by its page, its heading and a word that no other block there has.
RUN_BY = {
    ("README.md", "Install and try", "go install"): "test_docs.py",
    ("README.md", "Build and test", "make demo"): "test_docs.py",
    ("connections.md", "Configuration", "catalog:"): "test_docs.py",
    ("connections.md", "REST catalogs", "http:"): "test_rest.py",
    ("connections.md", "SQL catalogs", "postgresql:"): "test_catalogs.py",
    ("connections.md", "SQL catalogs", "mysql:"): "test_catalogs.py",
    ("connections.md", "AWS Glue", "glue:"): "test_catalogs.py",
    ("connections.md", "Hive Metastore", "thrift:"): "test_catalogs.py",
    ("connections.md", "S3", "s3://"): "test_docs.py",
    ("connections.md", "S3", "s3.endpoint"): "test_docs.py",
    ("connections.md", "Google Cloud Storage", "gs:"): "test_stores.py",
    ("connections.md", "Azure", "abfss:"): "test_stores.py",
    ("connections.md", "HDFS", "hdfs:"): "test_stores.py",
    ("connections.md", "Encrypted tables", "kms-type"): "test_encryption.py",
    ("deployment.md", "With Go", "GOPRIVATE"): "test_install.py",
    ("deployment.md", "Completion", "source"): "test_docs.py",
    ("deployment.md", "Profiles", "/pprof"): "test_docs.py",
    ("deployment.md", "rclone", "RCLONE_CONFIG"): "test_serve.py",
    ("guide.md", "Connect", "bergfs mount"): "test_docs.py",
    ("guide.md", "Connect something else", "--relocate"): "test_docs.py",
    ("guide.md", "Work without FUSE", "bergfs serve"): "test_docs.py",
    ("guide.md", "Work without FUSE", "pandas"): "test_docs.py",
    ("guide.md", "Read on a cluster", "bergfs mount"): "test_cluster.py",
    ("guide.md", "Pin a snapshot", "log.json"): "test_cluster.py",
    ("guide.md", "Spark", "spark-class"): "test_cluster.py",
    ("guide.md", "Spark", "SparkSession"): "test_cluster.py",
    ("guide.md", "Dask", "dask worker"): "test_cluster.py",
    ("guide.md", "Dask", "Client"): "test_cluster.py",
    ("guide.md", "One server for a cluster", "dask"): "test_serve.py",
    ("guide.md", "Run as a service", "/metrics"): "test_docs.py",
    ("guide.md", "Share a mount", "--confine"): "test_docs.py",
}

# Go tests take the YAML under each heading of hosted.md, and fail if they do not know the heading.
# One of them also takes the guide's.
RECIPES = "hosted.md"
GUIDES_RECIPE = ("guide.md", "Connect", "catalog:")
RECIPES_RUN_BY = {
    "internal/catalog/rest/recipes_test.go": [RECIPES, "guide.md"],
    "internal/catalog/glue/recipe_test.go": [RECIPES],
}

NOT_RUN = {
    ("deployment.md", "From the .deb", "apt"): "needs sudo and a terminal; test_install.py installs it with dpkg",
    ("deployment.md", "From the tarball", "tar"): "writes to /usr/local; test_install.py installs it in a home",
    ("deployment.md", "/etc/fstab", "fuse.bergfs"): "a file of the machine; cmd/bergfs mounts from an fstab of its own",
    ("deployment.md", "rclone", "nfsmount"): "needs a Mac",
    ("design.md", "Splicing", "PAR1"): "a drawing",
    ("guide.md", "R", "library(arrow)"): "needs R, which CI does not install",
    ("guide.md", "Read from a container", "--tls-cert"): "listens beyond loopback; test_serve.py has TLS on loopback",
    ("guide.md", "Read from a container", "containers:"): "needs Kubernetes",
    ("guide.md", "Start a mount at boot", "systemctl"): "needs systemd; make bootcheck runs it",
    ("performance.md", "Running it", "make bench"): "takes longer than CI may",
    ("tree.md", "Layout", "branches/"): "a drawing",
}

BLOCKS = [block for page in PAGES for block in blocks(page)]
SESSIONS = [block for block in BLOCKS if block.language in ("console", "pycon")]
COMMANDS = [block for block in BLOCKS if block.page == "commands.md"]

# An example in commands.md is left out if it needs a server or a program that is not here, or runs until it is stopped.
NEEDS_MORE = re.compile(r"://|catalog\.db|duckdb|python|\.metadata\.json|/scratch|\$TOKEN|^bergfs (serve|demo)")

COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
BUILD_TIMEOUT = 1800  # seconds; enough for an empty build cache


def test_every_block_is_run_or_excused():
    left = [block for block in BLOCKS if block not in SESSIONS + COMMANDS]
    recipes = {(block.page, block.heading, "catalog:") for block in left if block.page == RECIPES}
    assert all(f"/{page}" in (REPO / file).read_text() for file, pages in RECIPES_RUN_BY.items() for page in pages)
    for page, heading, word in [*RUN_BY, *NOT_RUN, *recipes, GUIDES_RECIPE]:
        found = [block for block in left if (block.page, block.heading) == (page, heading) and word in block.text]
        assert len(found) == 1, (page, heading, word)
        left.remove(found[0])
    assert left == [], "make each a console or pycon block, or add it to RUN_BY or NOT_RUN"

    for (_, heading, _), file in RUN_BY.items():
        tests = (REPO / "e2e" / file).read_text().partition("\ndef ")[2]
        assert re.search(rf"(example|Engine)\(\s*.{re.escape(heading)}\b", tests), (file, heading)


def test_each_section_of_the_guide_opens_with_an_example_that_runs():
    sections = PAGES["guide.md"].read_text().split("\n## ")[1:]
    assert sections
    for section in sections:
        heading, first = section.partition("\n")[0], FENCED.search(section)
        assert first, heading
        assert "\n### " not in section[: first.start()], heading
        assert ("guide.md", heading) not in {block[:2] for block in NOT_RUN}


@pytest.fixture
def clone(tmp_path, monkeypatch):
    (tmp_path / "testdata").symlink_to(REPO / "testdata")
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/bergfs").symlink_to(BINARY.resolve())
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    yield tmp_path
    for point in filter(Path.is_mount, tmp_path.iterdir()):
        bergfs("unmount", "--lazy", point)


@pytest.mark.parametrize("page", sorted({block.page for block in SESSIONS}))
def test_sessions(clone, page):
    names = {}
    for block in (block for block in SESSIONS if block.page == page):
        if block.language == "console":
            assert block.text.startswith("$ ")
            for command, want in COMMAND.findall(block.text):
                # Spacing does not count, since ls prints columns only to a terminal.
                assert output(command).replace(f"{clone}/", "/home/me/bergfs/").split() == want.split(), command
        else:
            session = doctest.DocTestParser().get_doctest(block.text, names, page, page, 0)
            result = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(session, clear_globs=False)
            assert result.attempted > 0
            assert result.failed == 0, block.text
            names = session.globs


def output(command):
    done = run(command)
    if command.startswith("ls ") and done.returncode:  # the guide shows how a read fails
        return done.stderr
    differs = command.startswith("bergfs diff")  # which then exits with 1
    assert (done.returncode, done.stderr) == (int(differs), ""), command
    return done.stdout


def test_install_and_try(tmp_path, monkeypatch):
    """Runs in the clone itself, where Go has compiled everything before."""
    demo = REPO / "bergfs-demo"
    assert not demo.is_mount(), "this would remove your mount; first run `bergfs unmount bergfs-demo`"
    monkeypatch.chdir(REPO)
    monkeypatch.setenv("GOCACHE", output("go env GOCACHE").strip())
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("GOBIN", str(tmp_path))
    script = example("Install and try", page="README.md") + example("Build and test", page="README.md")
    try:
        done = run(script, BUILD_TIMEOUT)
        assert done.returncode == 0, done.stderr
        assert f"is mounted at {demo}." in done.stdout
        assert not demo.is_mount()
    finally:
        if demo.is_mount():
            bergfs("unmount", "--lazy", demo)
    assert output(f"{tmp_path}/bergfs --version").startswith("bergfs ")


@pytest.fixture
def sample(home):
    """A home with the sample warehouse in ./warehouse, and as the catalog prod."""
    shutil.copytree(REPO / "testdata/warehouse", home / "warehouse")
    (home / ".pyiceberg.yaml").write_text(f"catalog:\n  prod:\n    type: hadoop\n    warehouse: {home}/warehouse\n")
    return home


def local_examples(block):
    return [command for command in block.text.splitlines() if not NEEDS_MORE.search(command)]


@pytest.mark.parametrize("block", [*filter(local_examples, COMMANDS)], ids=lambda block: block.heading)
def test_commands(sample, block):
    if "/mnt/lake" in block.text and block.heading != "mount":
        bergfs("mount", "warehouse", "lake")
    for command in local_examples(block):
        done = run("set -o pipefail; " + command.replace("/mnt/lake", str(sample / "lake")))
        differs = block.heading == "diff" and "No differences" not in done.stdout
        assert done.returncode == int(differs), (command, done.stderr)
        assert "bergfs:" not in done.stderr, command
        if block.heading == "mount":
            bergfs("unmount", "lake")


def test_completion(home):
    assert "bergfs" in run(example("Completion", page="deployment.md") + "complete -p").stdout


def test_metrics_and_profiles(sample):
    port = {"9464": str(free_port())}
    here = port | {"/mnt/lake": str(sample / "lake")}
    assert "\nbergfs_errors_total 0\n" in run(example("Run as a service", here, page="guide.md")).stdout
    assert run(example("Profiles", port, page="deployment.md")).returncode == 0
    assert b"inuse_space" in gzip.decompress((sample / "heap.pprof").read_bytes())


def test_work_without_fuse(clone, monkeypatch):
    port = {"9000": str(free_port())}
    script = example("Work without FUSE", port | {"bergfs serve": "exec bergfs serve"}, page="guide.md")
    for name, value in re.findall(r"(BERGFS_\w+)=(\S+)", script):
        monkeypatch.setenv(name, value)
    names = {}
    with subprocess.Popen(["bash", "-ec", script], stdout=subprocess.PIPE, text=True) as server:
        try:
            assert any(line.startswith("Ctrl-C") for line in server.stdout)
            exec(example("Work without FUSE", port, page="guide.md", language="python"), names)
        finally:
            server.terminate()
    assert names["orders"].shape == (101, 8)


def test_configuration(home, warehouse, catalog):
    """Of its catalogs, only the local one is opened."""
    local = SqlCatalog("local", **catalog.properties)
    local.create_namespace("sales")
    local.close()
    (home / ".pyiceberg.yaml").write_text(example("Configuration", {"/data/": f"{warehouse}/"}, language="yaml"))
    assert bergfs("ls", "local") == "sales\n"


def test_examples_in_s3(home, monkeypatch):
    def check(script):
        done = run(script)
        assert done.returncode == 0, done.stderr
        assert rows_in(home / "lake/db/trips/current") == want
        bergfs("unmount", "lake")

    with s3_server.minio() as minio:
        s3, uri = minio.client(), f"sqlite:///{home}/catalog.db"
        for bucket in ("old-bucket", "lake"):
            s3.create_bucket(Bucket=bucket)
        catalog = SqlCatalog("prod", uri=uri, warehouse="s3://old-bucket/warehouse", **minio.properties)
        catalog.create_namespace("db")
        rows = pa.table({"id": [1, 2, 3]})
        table = catalog.create_table("db.trips", rows.schema)
        table.append(rows)
        want = scan(table)
        for key in [entry["Key"] for entry in s3.list_objects_v2(Bucket="old-bucket")["Contents"]]:
            s3.copy_object(Bucket="lake", Key=key, CopySource={"Bucket": "old-bucket", "Key": key})
            s3.delete_object(Bucket="old-bucket", Key=key)

        monkeypatch.setenv("AWS_ENDPOINT_URL", minio.url)
        monkeypatch.setenv("AWS_ACCESS_KEY_ID", s3_server.ACCESS_KEY)
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", s3_server.SECRET_KEY)
        check(example("Connect something else", page="guide.md"))
        check(example("S3", word="s3://"))

        catalog.drop_table("db.trips")
        catalog.register_table("db.trips", table.metadata_location.replace("old-bucket", "lake"))
        catalog.close()
        (home / ".pyiceberg.yaml").write_text(f"catalog:\n  prod:\n    uri: {uri}\n")
        check(example("Connect", page="guide.md"))
        check(example("Share a mount", page="guide.md"))

        for name in ("AWS_ENDPOINT_URL", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
            monkeypatch.delenv(name)
        keys = {"ID=...": f"ID={s3_server.ACCESS_KEY}", "KEY=...": f"KEY={s3_server.SECRET_KEY}"}
        check(example("S3", keys | {"http://localhost:9000": minio.url}, "s3.endpoint"))


def anchors(path):
    """Spells a page's headings as GitHub does, which numbers those that repeat."""
    headings = re.findall(r"^#+ (.*)", prose(path), re.MULTILINE)
    plain = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
    return [name + (f"-{n}" if (n := plain[:i].count(name)) else "") for i, name in enumerate(plain)]


def targets(path):
    text = re.sub(r"`[^`\n]*`", "", prose(path))
    return re.findall(r"\]\(([^)\s]+)", text) + re.findall(r'\b(?:src|srcset|href)="([^"]+)"', text)


@pytest.mark.parametrize("page", PAGES)
def test_links(page):
    for target in targets(PAGES[page]):
        if "://" not in target:
            file, _, anchor = target.partition("#")
            path = PAGES[page].parent / (file or page)
            assert path.exists(), target
            assert not anchor or anchor in anchors(path), target


def test_readme_leads_to_every_page():
    linked = {(REPO / target.partition("#")[0]).name for target in targets(PAGES["README.md"])}
    assert set(PAGES) - linked <= {"README.md"}


def test_the_map_has_every_internal_folder():
    mapped = re.findall(r"^\| `internal/(\w+)`", PAGES["CONTRIBUTING.md"].read_text(), re.MULTILINE)
    assert {path.name for path in (REPO / "internal").iterdir()} == set(mapped)


def test_flags_in_the_manual_exist():
    """commands.md is generated, so it has every flag."""
    flags = set(re.findall(r"--[\w-]+", PAGES["commands.md"].read_text()))
    others = {"--help", "--device", "--many", "--small", "--commits", "--dir"}  # cobra's, Docker's and the benchmark's
    for page, path in PAGES.items():
        assert set(re.findall(r"`(--[\w-]+)", prose(path))) - flags - others == set(), page


def test_every_promise_names_a_test_that_exists():
    tables = re.findall(r"\| Test \|\n\|.*\n((?:\|.*\n)+)", PAGES["testing.md"].read_text())
    rows = "".join(tables).splitlines()
    assert rows
    for row in rows:
        named = re.search(r"\| `(\S+) (\w+)` \|$", row)
        assert named, row
        place, name = named.groups()
        files = [REPO / "e2e" / place] if place.endswith(".py") else (REPO / place).glob("*_test.go")
        assert any(re.search(rf"^(def|func) {name}\(", file.read_text(), re.MULTILINE) for file in files), row
