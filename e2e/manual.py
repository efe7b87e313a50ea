"""Runs the examples of the manual. Tests that do so use the fixture `home`."""

import re
import subprocess

from harness import REPO, TIMEOUT


def example(
    heading: str,
    replacements: dict[str, str] | None = None,
    word: str = "",
    *,
    page: str = "connecting.md",
    language: str = "sh",
) -> str:
    """Returns the one example under a heading that has the word in it."""
    section = (REPO / "docs" / page).read_text().partition(f"\n## {heading}\n")[2].partition("\n## ")[0]
    blocks: list[str] = re.findall(rf"```{language}\n(.*?)```", section, re.DOTALL)
    [script] = [block for block in blocks if word in block]
    for old, new in (replacements or {}).items():
        assert old in script
        script = script.replace(old, new)
    return script


def run(script: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(["bash", "-ec", script], capture_output=True, text=True, timeout=TIMEOUT)
