"""What PyIceberg commits through PostgreSQL, MariaDB, Glue and Hive is mounted by the commands in the manual."""

import contextlib
import dataclasses
import os

import catalog_servers
import pyarrow as pa
import pytest
import s3_server
import sqlalchemy
from catalog_servers import ADMIN, PASSWORD
from harness import bergfs, eventually, rows_in, scan
from hive_metastore import ttypes
from manual import example, run
from pyiceberg.catalog import Catalog, load_catalog
from s3_server import ACCESS_KEY, REGION, SECRET_KEY

SCHEMA = pa.schema([("id", pa.int64()), ("city", pa.string())])
READER_PASSWORD = "hunter2"

pytestmark = pytest.mark.usefixtures("home")


@dataclasses.dataclass
class Lake:
    writer: Catalog
    properties: dict[str, str]  # the writer's
    example: str  # the manual's command, with the address and secrets of this server


def rows(ids):
    return pa.Table.from_pylist([{"id": i, "city": ["São Paulo", "a+b", "50%"][i % 3]} for i in ids], SCHEMA)


def populate(properties):
    writer = load_catalog("prod", **properties)
    writer.create_namespace("db")
    writer.create_namespace("empty")
    trips = writer.create_table("db.trips", SCHEMA)
    with trips.update_spec() as spec:
        spec.add_identity("city")
    trips.append(rows(range(100)))
    trips.delete("id = 7")
    return writer


@contextlib.contextmanager
def sql_lake(uri, warehouse, create_reader, script):
    properties = {"type": "sql", "uri": uri, "warehouse": f"file://{warehouse}"}
    with contextlib.closing(populate(properties)) as writer:
        with writer.engine.begin() as db:
            db.execute(sqlalchemy.text(f"{create_reader} '{READER_PASSWORD}'"))
            for table in "iceberg_tables", "iceberg_namespace_properties":
                db.execute(sqlalchemy.text(f"GRANT SELECT ON {table} TO reader"))
        yield Lake(writer, properties, script)


@pytest.fixture(scope="module")
def postgres(tmp_path_factory):
    with catalog_servers.postgres() as address:
        script = example("SQL catalogs", {"db.example.com": address, "...": READER_PASSWORD}, "postgresql:")
        uri = f"postgresql+psycopg2://{ADMIN}:{PASSWORD}@{address}/iceberg"
        with sql_lake(uri, tmp_path_factory.mktemp("postgres"), "CREATE USER reader PASSWORD", script) as lake:
            yield lake


@pytest.fixture(scope="module")
def mariadb(tmp_path_factory):
    with catalog_servers.mariadb() as address:
        script = example("SQL catalogs", {"db.example.com": address, "...": READER_PASSWORD}, "mysql:")
        uri = f"mysql+pymysql://{ADMIN}:{PASSWORD}@{address}/iceberg"
        with sql_lake(uri, tmp_path_factory.mktemp("mariadb"), "CREATE USER reader IDENTIFIED BY", script) as lake:
            yield lake


@pytest.fixture(scope="module")
def glue():
    with catalog_servers.moto() as url, s3_server.minio() as s3:
        s3.client().create_bucket(Bucket="lake")
        properties = {"type": "glue", "glue.endpoint": url, "s3.endpoint": s3.url, "warehouse": "s3://lake/wh"}
        properties |= {"client.region": REGION, "client.access-key-id": ACCESS_KEY}
        properties |= {"client.secret-access-key": SECRET_KEY}
        writer = populate(properties)
        for name, parameters in {"csv": {}, "view": {"table_type": "iceberg-view"}}.items():
            writer.glue.create_table(DatabaseName="db", TableInput={"Name": name, "Parameters": parameters})
        login = f"export AWS_ACCESS_KEY_ID={ACCESS_KEY} AWS_SECRET_ACCESS_KEY={SECRET_KEY}\n"
        login += f"export AWS_ENDPOINT_URL={s3.url} AWS_ENDPOINT_URL_GLUE={url}\n"
        yield Lake(writer, properties, login + example("AWS Glue"))


def create_in_hive(writer, database, name, parameters):
    storage = ttypes.StorageDescriptor([ttypes.FieldSchema("x", "int")], serdeInfo=ttypes.SerDeInfo())
    with writer._client as client:
        client.create_table(ttypes.Table(name, database, sd=storage, parameters=parameters, tableType="MANAGED_TABLE"))


@pytest.fixture(scope="module")
def hive():
    with catalog_servers.hive() as address:
        properties = {"uri": f"thrift://{address}"}
        writer = populate(properties)
        view = {"table_type": "ICEBERG-VIEW", "metadata_location": "file:/view.json"}
        for name, parameters in {"csv": {}, "view": view}.items():
            create_in_hive(writer, "db", name, parameters)
        script = example("Hive Metastore", {"hms1:9083": "127.0.0.1:1", "hms2:9083": address})
        yield Lake(writer, properties, script)


@pytest.fixture(params=["postgres", "mariadb", "glue", "hive"])
def lake(request):
    return request.getfixturevalue(request.param)


def test_example_in_the_manual(lake, home):
    done = run(lake.example)
    assert done.returncode == 0, done.stderr
    assert set(os.listdir(home / "lake")) >= {"db", "empty"}
    assert os.listdir(home / "lake/db") == ["trips"]
    assert os.listdir(home / "lake/empty") == []
    assert os.readlink(home / "lake/DB") == "db"  # a directory has one path, whatever the catalog makes of case
    assert rows_in(home / "lake/db/trips/current") == scan(lake.writer.load_table("db.trips"))


def test_named_catalog_follows_commits(lake, home, mount):
    settings = "".join(f"    {name}: {value}\n" for name, value in lake.properties.items())
    (home / ".pyiceberg.yaml").write_text(f"catalog:\n  prod:\n{settings}")
    point = mount("prod", "--refresh", "100ms")
    assert not (point / "live").exists()
    lake.writer.create_namespace("live")
    table = lake.writer.create_table("live.t", SCHEMA)
    eventually((point / "live/t").exists)
    for ids in range(3), range(3, 5):
        table.append(rows(ids))
        eventually(lambda: os.listdir(point / "live/t/current") and rows_in(point / "live/t/current") == scan(table))
    lake.writer.drop_table("live.t")
    eventually(lambda: os.listdir(point / "live") == [])
    assert PASSWORD not in bergfs("status", point)


@pytest.mark.parametrize("server", ["postgres", "mariadb"])
@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (READER_PASSWORD, "hunter3", "rejected the login"),
        ("~/lake", "~/lake --property catalog-name=Prod", 'no catalog named "Prod", only ["prod"]'),
        ("~/lake", "~/lake --property catalog-timeout=never", "catalog-timeout must be"),
    ],
    ids=["password", "name", "timeout"],
)
def test_sql_mistakes(request, server, old, new, message):
    done = run(request.getfixturevalue(server).example.replace(old, new))
    assert done.returncode == 1
    assert message in done.stderr
    assert "hunter" not in done.stdout + done.stderr


def test_glue_in_wrong_region(glue):
    done = run(glue.example.replace(REGION, "eu-west-1"))
    assert done.returncode == 1
    assert "shows no database; check glue.region" in done.stderr


def test_hive_table_types(hive, mount):
    trips = hive.writer.load_table("db.trips")
    for database, kinds in {"mixed": ["iceberg", "IceBerg", "delta"], "plain": ["delta"]}.items():
        hive.writer.create_namespace(database)
        for i, kind in enumerate(kinds):
            parameters = {"table_type": kind, "metadata_location": trips.metadata_location}
            create_in_hive(hive.writer, database, f"t{i}", parameters)
    point = mount(hive.properties["uri"], "--property", "ugi=me:staff")
    assert sorted(os.listdir(point / "mixed")) == ["t0", "t1"]
    assert os.listdir(point / "plain") == []
    assert rows_in(point / "mixed/t1/current") == scan(trips)
