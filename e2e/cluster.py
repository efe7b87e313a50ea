"""Stands in for the machines of a cluster: each is a mount namespace, with a home directory of its own."""

import contextlib
import dataclasses
import json
import os
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from harness import TIMEOUT, eventually

DEADLINE = 5 * TIMEOUT  # seconds for a step, which may start several JVMs on a busy machine

# When the first process of a PID namespace ends, the kernel ends all the others, and their mounts go with the last.
# So nothing outlives the test, even if that is killed.
_ISOLATE = ["setpriv", "--pdeathsig=KILL", "unshare", "--mount", "--propagation=private"]
_ISOLATE += ["--pid", "--mount-proc", "--kill-child", *(["--map-root-user"] if os.geteuid() else [])]

# A new namespace has a copy of every mount, which would keep the process of an unrelated one from ending.
_DROP_COPIES = "umount --all --types fuse.bergfs --lazy --no-mtab --no-canonicalize || true"


@dataclasses.dataclass
class Node:
    home: Path
    process: subprocess.Popen[bytes]

    @property
    def log(self) -> str:
        return (self.home / "log").read_text(errors="replace")

    @property
    def namespace(self) -> str:
        return os.readlink(f"/proc/{self.process.pid}/ns/mnt")

    def sees(self, path: Path) -> Path:
        """Returns a path that leads, from outside, to what the node has at path."""
        return Path(f"/proc/{self.process.pid}/root{path}")

    def status(self, point: Path) -> Any:
        return json.loads((self.sees(point) / ".bergfs/status.json").read_bytes())

    def wait_for(self, condition: Callable[[], bool]) -> None:
        deadline = time.monotonic() + DEADLINE
        while not condition():
            assert self.process.poll() is None, f"{self.home.name} exited with {self.process.returncode}"
            assert time.monotonic() < deadline, f"still waiting for {self.home.name} after {DEADLINE} s"
            time.sleep(0.1)


def processes_in(namespace: str) -> list[str]:
    found = []
    for link in Path("/proc").glob("[0-9]*/ns/mnt"):
        with contextlib.suppress(OSError):  # It has just ended, or is another user's.
            if os.readlink(link) == namespace:
                found.append(link.parts[2])
    return found


@contextlib.contextmanager
def node(home: Path, script: str, env: dict[str, str]) -> Iterator[Node]:
    """Runs a shell script as the first process of a node. Its log is printed at the end, for a test that fails."""
    home.mkdir()
    own = dict.fromkeys(["HOME", "TMPDIR", "XDG_CACHE_HOME", "XDG_STATE_HOME"], str(home))
    command = [*_ISOLATE, "bash", "-ec", f"{_DROP_COPIES}\ntouch started\n{script}"]
    with (home / "log").open("wb") as log:
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, cwd=home, env={**os.environ, **own, **env}
        )
    started, namespace = Node(home, process), ""
    try:
        started.wait_for((home / "started").exists)
        namespace = started.namespace
        yield started
    finally:
        process.kill()
        process.wait()
        print(f"--- {home.name}\n{started.log[-6000:]}")
        eventually(lambda: not processes_in(namespace))
