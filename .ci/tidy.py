#!/usr/bin/env python3
"""Runs clang-tidy on every unit of a build, skipping those that have passed with the same content.

A file's key covers the linter's version, its configuration, the compiler's flags and every file that it includes.
"""

from __future__ import annotations

import functools
import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TIDY = "clang-tidy-19"
# Tests put manifests together from pieces, where an allocation more is no concern.
TEST_EXCEPTIONS = "-performance-inefficient-string-concatenation,-performance-inefficient-vector-operation"
ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "davit" / "tidy"


def output_of(command: list[str]) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True, cwd=ROOT).stdout


@functools.cache
def digest_of(path: str) -> str:
    return hashlib.sha256((ROOT / path).read_bytes()).hexdigest()


def flags_of(command: str) -> list[str]:
    """What decides the meaning of the code."""
    words = shlex.split(command)
    flags = [word for word in words if word.startswith(("-D", "-I", "-std=", "-Wall", "-Wextra", "-Wno-missing"))]
    return flags + [f"-isystem{words[i + 1]}" for i, word in enumerate(words) if word == "-isystem"]


def check(file: str, flags: list[str], version: str) -> bool:
    included = shlex.split(output_of(["c++", "-M", *flags, file]).replace("\\\n", " "))[1:]
    options = [f"--config-file={ROOT / '.clang-tidy'}"]
    if "/tests/" in file.replace(str(ROOT), ""):
        options.append(f"--checks={TEST_EXCEPTIONS}")
    sources = [digest_of(each) for each in included if "/Unity/" not in each]
    parts = [version, digest_of(".clang-tidy"), *options, file, *flags, *sources]
    passed = CACHE / hashlib.sha256("\n".join(parts).replace(str(ROOT), "").encode()).hexdigest()
    if not passed.exists():
        command = [TIDY, "--quiet", *options, file, "--", *flags]
        result = subprocess.run(command, check=False, capture_output=True, text=True)
        if result.returncode != 0:
            print(result.stdout or result.stderr, flush=True)
            return False
        passed.touch()
    return True


def main() -> None:
    build = Path(sys.argv[1]).resolve()
    CACHE.mkdir(parents=True, exist_ok=True)
    version = output_of([TIDY, "--version"]).splitlines()[0]
    entries = json.loads((build / "compile_commands.json").read_text())
    files = {each["file"]: flags_of(each["command"]) for each in entries}
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda file: check(file, files[file], version), files))
    print(f"clang-tidy: {results.count(True)} of {len(results)} units are clean")
    sys.exit(0 if results and all(results) else 1)


if __name__ == "__main__":
    main()
