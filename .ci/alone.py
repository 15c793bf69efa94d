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
import threading
from pathlib import Path

from units import Flags, check_all, included_by, passes, units_of

COMPILER = "clang++-19"
# Most of the time goes to these headers, the largest first. A file gets the first that it includes
# anyway as a precompiled header, so no missing #include is hidden.
COSTLY_HEADERS = [
    "deploy/prepare.hpp",
    "plan/plan.hpp",
    "plan/cluster_state.hpp",
    "object/object.hpp",
    "nlohmann/json.hpp",
]


def sources_of(unit: str) -> list[str]:
    return re.findall(r'#include "(.+)"', Path(unit).read_text()) if "/Unity/" in unit else [unit]


class Precompiled:
    """Each header is compiled when it is first needed."""

    def __init__(self, folder: Path, flags: Flags) -> None:
        self.folder = folder
        self.flags = flags
        self.lock = threading.Lock()

    def of(self, header: str) -> str:
        source = self.folder / Path(header).name
        result = source.with_suffix(".pch")
        with self.lock:
            if not result.exists():
                source.write_text(f"#include <{header}>\n")
                options = ["-fpch-instantiate-templates", "-xc++-header", str(source), "-o", str(result)]
                subprocess.run([COMPILER, *self.flags, *options], check=True)
        return str(result)


def check(precompiled: Precompiled, file: str, flags: Flags) -> bool:
    included = included_by(file, flags)

    def arguments() -> Flags:
        usable = [header for header in COSTLY_HEADERS if any(each.endswith(f"/{header}") for each in included)]
        return ["-fsyntax-only", "-w", *(["-include-pch", precompiled.of(usable[0])] if usable else []), *flags, file]

    return passes("alone", [file, *flags], included, COMPILER, arguments)


def main() -> None:
    files = {source: flags for unit, flags in units_of(sys.argv[1]).items() for source in sources_of(unit)}
    shared_flags = [flag for flag in next(iter(files.values())) if all(flag in flags for flags in files.values())]
    with tempfile.TemporaryDirectory() as folder:
        precompiled = Precompiled(Path(folder), shared_flags)
        check_all(files, functools.partial(check, precompiled), "{} of {} files compile alone")


if __name__ == "__main__":
    main()
