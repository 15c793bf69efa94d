#!/usr/bin/env python3
"""Runs clang-tidy on every unit of a build, skipping those that have passed with the same content."""

import sys

from units import ROOT, Flags, check_all, digest_of, included_by, passes, units_of

# Tests put manifests together from pieces, where an allocation more is no concern.
TEST_EXCEPTIONS = "-performance-inefficient-string-concatenation,-performance-inefficient-vector-operation"


def check(file: str, flags: Flags) -> bool:
    options = [f"--config-file={ROOT / '.clang-tidy'}"]
    if "/tests/" in file.replace(str(ROOT), ""):
        options.append(f"--checks={TEST_EXCEPTIONS}")
    key = [digest_of(".clang-tidy"), *options, file, *flags]
    return passes(
        "tidy", key, included_by(file, flags), "clang-tidy-19", lambda: ["--quiet", *options, file, "--", *flags]
    )


if __name__ == "__main__":
    check_all(units_of(sys.argv[1]), check, "clang-tidy: {} of {} units are clean")
