#!/usr/bin/env python3
"""Checks that every source of a build compiles by itself, skipping those that have passed with the same content.

In a unity build a file sees what the files before it include, so a missing #include goes unnoticed.
"""

from __future__ import annotations

import functools
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from units import Flags, check_all, included_by, passes, units_of

COMPILER = "clang++-19"
# Most of the time goes to these headers, each of which includes the next. A file gets the first that it includes
# anyway as a precompiled header, so no missing #include is hidden.
COSTLY_HEADERS = ["plan/plan.hpp", "object/object.hpp", "nlohmann/json.hpp"]


def sources_of(unit: str) -> list[str]:
    return re.findall(r'#include "(.+)"', Path(unit).read_text()) if "/Unity/" in unit else [unit]


def precompile(header: str, folder: Path, flags: Flags) -> Path:
    source = folder / Path(header).name
    precompiled = source.with_suffix(".pch")
    source.write_text(f"#include <{header}>\n")
    command = [COMPILER, *flags, "-fpch-instantiate-templates", "-xc++-header", str(source), "-o", str(precompiled)]
    subprocess.run(command, check=True)
    return precompiled


def check(precompiled: dict[str, Path], file: str, flags: Flags) -> bool:
    included = included_by(file, flags)
    usable = [path for header, path in precompiled.items() if any(each.endswith(f"/{header}") for each in included)]
    shortcut = ["-include-pch", str(usable[0])] if usable else []
    return passes("alone", [file, *flags], included, [COMPILER, "-fsyntax-only", "-w", *shortcut, *flags, file])


def main() -> None:
    files = {source: flags for unit, flags in units_of(sys.argv[1]).items() for source in sources_of(unit)}
    shared_flags = [flag for flag in next(iter(files.values())) if all(flag in flags for flags in files.values())]
    with tempfile.TemporaryDirectory() as folder:
        precompiled = {header: precompile(header, Path(folder), shared_flags) for header in COSTLY_HEADERS}
        check_all(files, functools.partial(check, precompiled), "{} of {} files compile alone")


if __name__ == "__main__":
    main()
