"""Reads the pages of the manual, and runs their examples. Tests that do so use the fixture `home`."""

import dataclasses
import re
import subprocess
from pathlib import Path

from harness import REPO, TIMEOUT

PAGES = {path.name: path for path in sorted([*REPO.glob("*.md"), *REPO.glob("docs/**/*.md")])}

FENCED = re.compile(r"^ *(?P<fence>```+|~~~+)(?P<language>.*)\n(?P<text>(?s:.*?))^ *(?P=fence)$", re.MULTILINE)


@dataclasses.dataclass(frozen=True)
class Block:
    page: str
    heading: str  # the last before it, of any level
    language: str
    text: str


def blocks(page: str) -> list[Block]:
    text, found = PAGES[page].read_text(), []
    for block in FENCED.finditer(text):
        headings = re.findall(r"^#+ (.*)", FENCED.sub("", text[: block.start()]), re.MULTILINE)
        found.append(Block(page, headings[-1], block["language"], block["text"]))
    return found


def prose(path: Path) -> str:
    return FENCED.sub("", path.read_text())


def example(
    heading: str,
    replacements: dict[str, str] | None = None,
    word: str = "",
    *,
    page: str = "connections.md",
    language: str = "sh",
) -> str:
    """Returns the one example under a heading that has the word in it."""
    [script] = [b.text for b in blocks(page) if (b.heading, b.language) == (heading, language) and word in b.text]
    for old, new in (replacements or {}).items():
        assert old in script
        script = script.replace(old, new)
    return script


def run(script: str, timeout: float = TIMEOUT) -> subprocess.CompletedProcess[str]:
    return subprocess.run(["bash", "-ec", script], capture_output=True, text=True, timeout=timeout)
