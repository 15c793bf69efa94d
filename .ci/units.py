"""What the checks of C++ files share: a build's flags, and a cache of the files that have passed.

A file's key covers the checker's version and options, the compiler's flags and every file that it includes.
"""

from __future__ import annotations

import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "davit"

Flags = list[str]


def output_of(command: list[str]) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True, cwd=ROOT).stdout


@functools.cache
def version_of(program: str) -> str:
    return output_of([program, "--version"]).splitlines()[0]


@functools.cache
def digest_of(path: str) -> str:
    return hashlib.sha256((ROOT / path).read_bytes()).hexdigest()


def flags_of(command: str) -> Flags:
    """What decides the meaning of the code."""
    words = shlex.split(command)
    flags = [word for word in words if word.startswith(("-D", "-I", "-std=", "-Wall", "-Wextra", "-Wno-missing"))]
    return flags + [f"-isystem{words[i + 1]}" for i, word in enumerate(words) if word == "-isystem"]


def units_of(build: str) -> dict[str, Flags]:
    entries = json.loads((Path(build) / "compile_commands.json").read_text())
    return {each["file"]: flags_of(each["command"]) for each in entries}


@functools.cache
def includes_in(file: str) -> list[str]:
    return re.findall(r'^#include ["<](.+?)[">]', Path(file).read_text(), re.MULTILINE)


@functools.cache
def files_of_system_header(header: str) -> list[str]:
    rule = output_of(["c++", "-M", "-std=c++20", "-xc++", "-include", header, "/dev/null"])
    return rule.replace("\\\n", " ").split()[2:]


def included_by(file: str, flags: Flags) -> list[str]:
    """The file and all that it may include, without CMake's unity files. To preprocess each would take minutes."""
    folders = [flag.removeprefix("-I") for flag in flags if flag.startswith("-I")]
    own = [file]
    of_system: set[str] = set()
    for each in own:
        for name in includes_in(each):
            places = (Path(folder, name) for folder in (os.path.dirname(each), *folders))
            path = next((os.path.normpath(place) for place in places if place.is_file()), None)
            if path is None:
                of_system.update(files_of_system_header(name))
            elif path not in own:
                own.append(path)
    return [each for each in own if "/Unity/" not in each] + sorted(of_system)


def passes(check: str, key: list[str], included: list[str], program: str, arguments: Callable[[], Flags]) -> bool:
    """Runs the program, unless it has passed with the same key and the same content of the included files."""
    parts = [version_of(program), *key, *map(digest_of, included)]
    passed = CACHE / check / hashlib.sha256("\n".join(parts).replace(str(ROOT), "").encode()).hexdigest()
    if not passed.exists():
        result = subprocess.run([program, *arguments()], check=False, capture_output=True, text=True)
        if result.returncode != 0:
            print(result.stdout or result.stderr, flush=True)
            return False
        passed.parent.mkdir(parents=True, exist_ok=True)
        passed.touch()
    return True


def check_all(files: dict[str, Flags], check: Callable[[str, Flags], bool], summary: str) -> None:
    """Checks on every core, prints the summary with the numbers of passed and of all files, and exits."""
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(check, files.keys(), files.values()))
    print(summary.format(results.count(True), len(results)))
    sys.exit(0 if results and all(results) else 1)
