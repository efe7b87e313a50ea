"""bergfs, installed as docs/reference/deployment.md says, works for an ordinary user who has no checkout.

`make installcheck` writes the packages to dist/ and runs this, as root.
"""

import contextlib
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from harness import REPO, TIMEOUT
from manual import example

MODULE = "github.com/bergfs/bergfs"
NOBODY = 65534
BUILD_TIMEOUT = 1800  # seconds; enough for an empty build cache

# Holds a mount namespace open, in which /dev/fuse has the mode that it has on most machines. The namespace's copies of
# other mounts would keep their processes from ending.
NAMESPACE = """
umount --all --types fuse.bergfs --lazy --no-mtab --no-canonicalize || true
mkdir dev
mount -t tmpfs tmpfs dev
cp -a /dev/fuse dev/fuse
chmod 666 dev/fuse
mount --bind dev/fuse /dev/fuse
echo ready
exec cat
"""

# Python may be installed where only root can read it, so this becomes the user after its imports.
READER = f"""
import os, sys, duckdb
db = duckdb.connect()
os.setgid({NOBODY})
os.setuid({NOBODY})
for region, count in db.sql("SELECT region, count(*) FROM '" + sys.argv[1] + "' GROUP BY ALL ORDER BY ALL").fetchall():
    print(region, count)
"""


def run(*args, timeout=TIMEOUT, **options):
    done = subprocess.run(args, capture_output=True, text=True, timeout=timeout, **options)
    assert done.returncode == 0, f"{args} exited with {done.returncode}: {done.stdout}{done.stderr}"
    return done.stdout


class User:
    """Has an empty home, and only the system's programs and ~/bin on PATH."""

    def __init__(self, home, namespace):
        self.home = home
        self._enter = ["nsenter", f"--target={namespace}", "--mount", "--wd"]
        self._env = {"HOME": str(home), "PATH": f"{home}/bin:/usr/bin:/bin", "LC_ALL": "C.UTF-8"}

    def run(self, *args):
        return run(*self._enter, f"--setuid={NOBODY}", f"--setgid={NOBODY}", *args, env=self._env)

    def count_by_region(self, glob):
        return run(*self._enter, sys.executable, "-c", READER, glob, env=self._env).splitlines()


@pytest.fixture
def user():
    assert os.geteuid() == 0, "only root can install a package and act as another user"
    with tempfile.TemporaryDirectory(prefix="bergfs-user-") as home:  # tmp_path is closed to other users
        os.chown(home, NOBODY, NOBODY)
        hold = ["unshare", "--mount", "--propagation=private", "sh", "-ec", NAMESPACE]
        with subprocess.Popen(hold, cwd=home, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
            assert holder.stdout.readline() == b"ready\n"
            yield User(Path(home), holder.pid)


def check_demo(user):
    printed = user.run("bergfs", "demo")
    try:
        assert f"user_id={NOBODY}," in user.run("findmnt", "--types", "fuse.bergfs", "--output", "OPTIONS", "--raw")
        (glob,) = re.findall(r"FROM '(.*?)'", printed)
        assert user.count_by_region(glob) == ["apac 22", "eu 43", "us 36"]
    finally:
        user.run("bergfs", "unmount", "bergfs-demo")
    assert user.run("ls", "bergfs-demo") == ""


@pytest.fixture(scope="module")
def version():
    return json.loads((REPO / "dist/metadata.json").read_text())["version"]


def package(name):
    path = REPO / "dist" / name
    assert f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {name}\n" in (REPO / "dist/SHA256SUMS").read_text()
    return path


@pytest.fixture(scope="module")
def arch():
    return run("go", "env", "GOARCH").strip()


class TestDeb:
    @pytest.fixture(scope="class", autouse=True)
    @classmethod
    def installed(cls, version, arch):
        assert not Path("/usr/bin/bergfs").exists(), "this would replace your bergfs; first run `dpkg --purge bergfs`"
        try:
            # Slim images tell dpkg to leave documentation out.
            run("dpkg", "--path-include=*", "--install", package(f"bergfs_{version}_{arch}.deb"))
            files = [path for path in run("dpkg", "--listfiles", "bergfs").splitlines() if "bergfs" in path]
            yield
        finally:
            run("dpkg", "--purge", "bergfs")
        assert not list(filter(os.path.lexists, files))

    def test_demo(self, user, version):
        assert user.run("bergfs", "--version") == f"bergfs v{version}\n"
        check_demo(user)

    def test_man_pages_say_what_help_says(self, user):
        commands = re.findall(r"^(\w+)\t", user.run("bergfs", "__complete", ""), re.MULTILINE)
        assert {"mount", "diff", "cache"} <= set(commands)
        for words in [["bergfs"], *(["bergfs", command] for command in commands if command != "help")]:
            name = "-".join(words)
            page = user.run("sh", "-c", 'man --warnings "$0" 2>&1', name)
            assert page.startswith(f"{name.upper()}(1)"), page  # and not with a warning
            text, _, usage = user.run(*words, "--help").partition("\nUsage:\n")
            examples = usage.partition("\nExamples:\n")[2].partition("\n\n")[0]
            flags = re.findall(r"^ +(?:-\w, )?(--[\w-]+)", usage, re.MULTILINE)
            for part in [text, examples, *flags]:
                assert "".join(part.split()) in "".join(page.split()), name

    def test_bash_completes(self, user):
        script = """
            source /usr/share/bash-completion/bash_completion
            _completion_loader bergfs
            COMP_LINE='bergfs unm' COMP_POINT=10 COMP_WORDS=(bergfs unm) COMP_CWORD=1
            [[ $(complete -p bergfs) =~ -F\\ ([^ ]+) ]] && "${BASH_REMATCH[1]}"
            echo "${COMPREPLY[@]}"
        """
        assert user.run("bash", "-c", script).split() == ["unmount"]

    def test_fish_completes(self, user):
        assert user.run("fish", "-c", "complete --do-complete 'bergfs unm'").startswith("unmount\t")

    def test_zsh_completes(self, user):
        # zsh completes only at a terminal. Each read waits for its pattern.
        script = """
            zmodload zsh/zpty
            zpty shell TERM=xterm zsh -f
            zpty -w shell 'autoload compinit; compinit -D; echo $((6 * 7))x'
            zpty -r shell line '*42x*'
            zpty -w shell $'bergfs unm\\t--help'
            zpty -r shell line '*(Usage:*bergfs *DIR|unknown)*'
            print -r -- $line
        """
        assert "bergfs unmount " in user.run("zsh", "-fc", script).partition("Usage:")[2]

    def test_unit_and_licences(self):
        unit = Path("/usr/lib/systemd/system/bergfs@.service")
        assert unit.read_text() == (REPO / "packaging/bergfs@.service").read_text()
        assert "Apache-2.0" in Path("/usr/share/doc/bergfs/copyright").read_text()
        licences = Path("/usr/share/doc/bergfs/THIRD-PARTY-LICENSES").read_text()
        linked = re.findall(r"^\tdep\t(\S+)\t(\S+)", run("go", "version", "-m", "/usr/bin/bergfs"), re.MULTILINE)
        assert linked
        assert [path for path, version in linked if f"======== {path}@{version}: " not in licences] == []


def test_tarball(user, version, arch):
    name = f"bergfs_{version}_linux_{arch}"
    shutil.copy(package(f"{name}.tar.gz"), user.home)
    user.run("tar", "xf", f"{name}.tar.gz")
    for file in ["LICENSE", "THIRD-PARTY-LICENSES", "systemd/bergfs@.service", "completions/bergfs.bash"]:
        assert user.run("cat", f"{name}/{file}")
    # In a root that holds nothing else, only a static program can start.
    assert run("chroot", user.home / name, "/bergfs", "--version") == f"bergfs v{version}\n"
    assert user.run("man", "-M", f"{name}/man", "bergfs-mount").startswith("BERGFS-MOUNT(1)")
    user.run("install", "-D", f"{name}/bergfs", "bin/bergfs")
    check_demo(user)


@contextlib.contextmanager
def module_forgotten():
    """Keeps our made-up release out of the module cache, which is shared so that only bergfs itself is compiled."""
    cache = Path(run("go", "env", "GOMODCACHE").strip())

    def forget():
        clones = [info.with_suffix("") for info in cache.glob("cache/vcs/*.info") if MODULE in info.read_text()]
        beside = [clone.with_suffix(suffix) for clone in clones for suffix in (".info", ".lock")]
        run("rm", "-rf", *clones, *beside, *cache.glob(f"{MODULE}@*"), cache / "cache/download" / MODULE)

    forget()
    try:
        yield
    finally:
        forget()


def test_go_install(user, tmp_path):
    origin = tmp_path / "origin"
    env = os.environ | {
        "GIT_CONFIG_GLOBAL": str(tmp_path / "gitconfig"),
        "GIT_ALLOW_PROTOCOL": "file",
        "GOSUMDB": "off",  # the build has checked the same modules against go.sum
        "GOBIN": str(user.home / "bin"),
    }
    run("git", "init", "--bare", origin, env=env)
    git = ["git", f"--git-dir={origin}", f"--work-tree={REPO}", "-c", "user.name=test", "-c", "user.email=test@invalid"]
    run(*git, "add", "--all", env=env, cwd=REPO)
    run(*git, "commit", "--message=release", env=env)
    # Go's build cache trusts that a version's files never change.
    tag = "v0.0.1-tree" + run(*git, "write-tree", env=env)[:12]
    run(*git, "tag", tag, env=env)

    with module_forgotten():
        script = example("With Go", {"file:///srv/git/bergfs": origin.as_uri()}, page="deployment.md")
        run("bash", "-ec", script, env=env, cwd=tmp_path, timeout=BUILD_TIMEOUT, umask=0o022)
    assert user.run("bergfs", "--version") == f"bergfs {tag}\n"
    check_demo(user)
