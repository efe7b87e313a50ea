"""Fixtures for tests that mount for real. `make e2e` builds the binary first; BERGFS names another."""

import contextlib
import os
import urllib.parse
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest
from browser import Browser
from harness import BINARY, READERS, REPO, bergfs, comparable, mounted
from pyiceberg.catalog.sql import SqlCatalog


@pytest.fixture(scope="session", autouse=True)
def private_state(tmp_path_factory: pytest.TempPathFactory) -> Iterator[None]:
    """Keeps the mounts' logs out of the user's home directory."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")  # no SDK may look for a cloud around the tests
        yield


@pytest.fixture
def mount() -> Iterator[Callable[..., Path]]:
    """mount(source, *flags) returns a mount point that lasts until the test ends."""
    with contextlib.ExitStack() as mounts:
        yield lambda source, *flags: mounts.enter_context(mounted(source, *flags))


@pytest.fixture
def home(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Iterator[Path]:
    """A home and working directory with an empty `lake`, bergfs on PATH, and none of the user's settings."""
    settings = ("PG", "MYSQL_", "PYICEBERG_", "AWS_", "AZURE_", "HADOOP_", "GOOGLE_", "STORAGE_EMULATOR_")
    for name in list(os.environ):
        if name.startswith(settings) and name != "AWS_EC2_METADATA_DISABLED":
            monkeypatch.delenv(name)
    # Each ends a chain of credentials before it comes to a metadata service.
    monkeypatch.setenv("AZURE_TOKEN_CREDENTIALS", "EnvironmentCredential")
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", os.devnull)
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/bergfs").symlink_to(BINARY.resolve())
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "lake").mkdir()
    yield tmp_path
    if (tmp_path / "lake").is_mount():
        bergfs("unmount", "--lazy", tmp_path / "lake")


@pytest.fixture(scope="module")
def chromium() -> Iterator[Browser]:
    browser = Browser()
    yield browser
    browser.driver.quit()


@pytest.fixture
def page(chromium: Browser) -> Iterator[Browser]:
    """The browser, for a page that must log nothing and ask no other machine."""
    chromium.resize(1440, 900)
    yield chromium
    console, requests = chromium.console(), chromium.requests()
    assert console == []
    assert {urllib.parse.urlsplit(url).hostname for url in requests} <= {None, "127.0.0.1"}


@pytest.fixture(scope="module")
def db() -> Iterator[Path]:
    """The namespace db of the sample warehouse, in a mount."""
    with mounted(REPO / "testdata/warehouse") as point:
        yield point / "db"


@pytest.fixture(params=READERS)
def read(request: pytest.FixtureRequest) -> Callable[[Path], object]:
    """Runs the test once per reader; read(directory) returns comparable rows."""
    return lambda directory: comparable(READERS[request.param](directory))


@pytest.fixture
def warehouse(tmp_path: Path) -> Path:
    """The directory of `catalog`: its tables, and catalog.db."""
    path = tmp_path / "warehouse"
    path.mkdir()
    return path


@pytest.fixture
def catalog(warehouse: Path) -> Iterator[SqlCatalog]:
    """A SQLite catalog as PyIceberg's own guide sets it up, with the namespace db."""
    catalog = SqlCatalog("default", uri=f"sqlite:///{warehouse}/catalog.db", warehouse=f"file://{warehouse}")
    catalog.create_namespace("db")
    yield catalog
    catalog.close()
