#!/usr/bin/env python3
"""Runs clang-tidy on every file of a build, skipping those that have passed with the same content.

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
ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "davit" / "tidy"


def output_of(command: list[str]) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True, cwd=ROOT).stdout


@functools.cache
def digest_of(path: str) -> str:
    return hashlib.sha256((ROOT / path).read_bytes()).hexdigest()


def flags_of(command: str) -> list[str]:
    """What decides the meaning of the code. The precompiled header is g++'s, which clang cannot read."""
    words = shlex.split(command)
    flags = [word for word in words if word.startswith(("-D", "-I", "-std=", "-Wall", "-Wextra", "-Wno-"))]
    return flags + [f"-isystem{words[i + 1]}" for i, word in enumerate(words) if word == "-isystem"]


def check(file: str, flags: list[str], version: str) -> bool:
    included = shlex.split(output_of(["c++", "-M", *flags, file]).replace("\\\n", " "))[1:]
    parts = [version, digest_of(".clang-tidy"), digest_of("tests/.clang-tidy"), file, *flags, *map(digest_of, included)]
    passed = CACHE / hashlib.sha256("\n".join(parts).replace(str(ROOT), "").encode()).hexdigest()
    if not passed.exists():
        result = subprocess.run([TIDY, "--quiet", file, "--", *flags], check=False, capture_output=True, text=True)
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
    files = {each["file"]: flags_of(each["command"]) for each in entries if build not in Path(each["file"]).parents}
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda file: check(file, files[file], version), files))
    print(f"clang-tidy: {results.count(True)} of {len(results)} files are clean")
    sys.exit(0 if results and all(results) else 1)


if __name__ == "__main__":
    main()
