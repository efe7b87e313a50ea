"""A real S3 server for tests, and a proxy that shows what a client asks of it."""

import contextlib
import dataclasses
import http.client
import http.server
import os
import tempfile
import threading
import time
import urllib.parse
from collections.abc import Callable, Iterator
from typing import Any

import boto3
from harness import TIMEOUT
from servers import answers, free_port, running

ACCESS_KEY, SECRET_KEY, REGION = "testkey", "testsecret123", "us-east-1"


@dataclasses.dataclass
class Endpoint:
    """A loopback port that speaks S3."""

    port: int

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    @property
    def properties(self) -> dict[str, str]:
        return {
            "s3.endpoint": self.url,
            "s3.region": REGION,
            "s3.access-key-id": ACCESS_KEY,
            "s3.secret-access-key": SECRET_KEY,
        }

    @property
    def flags(self) -> list[str]:
        """The properties, as arguments of bergfs."""
        return [f"--property={name}={value}" for name, value in self.properties.items()]

    def client(self) -> Any:
        keys = {"aws_access_key_id": ACCESS_KEY, "aws_secret_access_key": SECRET_KEY}
        return boto3.client("s3", endpoint_url=self.url, region_name=REGION, **keys)


@contextlib.contextmanager
def minio() -> Iterator[Endpoint]:
    """Runs MinIO from PATH, with no buckets."""
    port = free_port()
    env = os.environ | {"MINIO_ROOT_USER": ACCESS_KEY, "MINIO_ROOT_PASSWORD": SECRET_KEY}
    env |= dict.fromkeys(["MINIO_UPDATE", "MINIO_BROWSER", "MINIO_CALLHOME_ENABLE"], "off")
    with tempfile.TemporaryDirectory() as data, tempfile.TemporaryDirectory() as certs:
        command = ["minio", "server", data, "--address", f"127.0.0.1:{port}", "--certs-dir", certs, "--quiet"]
        with running(command, lambda: answers(f"http://127.0.0.1:{port}/minio/health/cluster"), env=env):
            yield Endpoint(port)


def _connect(port: int) -> contextlib.closing[http.client.HTTPConnection]:
    return contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=TIMEOUT))


@dataclasses.dataclass(frozen=True)
class Request:
    path: str  # /bucket/key, decoded
    size: int  # of the reply's body
    concurrent: int  # requests in flight when it arrived, itself included


@dataclasses.dataclass
class Proxy(Endpoint):
    """Passes reads on to a server. Tests may set the latency and the hook, and clear the requests."""

    latency: float = 0  # seconds added to each request
    hook: Callable[[], None] = lambda: None  # each request waits for a call of it
    requests: list[Request] = dataclasses.field(default_factory=list)

    def fetched(self, suffix: str) -> list[Request]:
        return [request for request in self.requests if request.path.endswith(suffix)]


class _Server(http.server.ThreadingHTTPServer):
    request_queue_size = 256  # a client's burst of connections must not wait for TCP to try again


@contextlib.contextmanager
def counting_proxy(upstream: Endpoint) -> Iterator[Proxy]:
    in_flight: set[object] = set()

    class Handler(http.server.BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_GET(self) -> None:
            in_flight.add(self)
            concurrent = len(in_flight)
            time.sleep(proxy.latency)
            proxy.hook()
            with _connect(upstream.port) as connection:
                # The Host header goes along unchanged, because it is signed.
                connection.request(self.command, self.path, headers=dict(self.headers))
                reply = connection.getresponse()
                body = reply.read()
            in_flight.remove(self)
            proxy.requests.append(Request(urllib.parse.unquote(self.path.partition("?")[0]), len(body), concurrent))
            self.send_response_only(reply.status)
            for name, value in reply.getheaders():
                if name.lower() != "transfer-encoding":
                    self.send_header(name, value)
            if reply.getheader("Content-Length") is None:
                self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        do_HEAD = do_GET

        def handle(self) -> None:
            with contextlib.suppress(ConnectionError):  # clients drop the requests that they cancel
                super().handle()

    with _Server(("127.0.0.1", 0), Handler) as server:
        proxy = Proxy(server.server_port)
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            yield proxy
        finally:
            server.shutdown()
