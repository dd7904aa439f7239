#!/usr/bin/env python3
"""Times whole `chiaro dxc` processes on a suite, beside warm compiles inside DXC's library.

Usage: benches/hlsl.py SUITE CHIARO [--dxil] [ARGUMENT]...    (after ../shared/tools/setup)
"""

import json
import os
import statistics
import subprocess
import sys
from pathlib import Path

ROUNDS = 5


def cpu_milliseconds(command: list[str], folder: str) -> float:
    _, status, usage = os.wait4(subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL).pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(command)}")
    return 1000 * (usage.ru_utime + usage.ru_stime)


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    suite, chiaro, *added = sys.argv[1:]
    folder = subprocess.check_output(["unpack", suite], text=True).strip()
    cases = [json.loads(line) for line in Path(suite, "cases.jsonl").read_text().splitlines()]
    ours = theirs = 0.0
    for case in cases:
        for_vulkan = ("--dxil", "-spirv", "-fspv-", "-fvk-") if "--dxil" in added else ()
        arguments = [word for word in [*case["args"], *added] if not word.startswith(for_vulkan)]
        command = [os.path.abspath(chiaro), "dxc", *arguments, "-Fo", os.devnull]
        ours += statistics.median(cpu_milliseconds(command, folder) for _ in range(ROUNDS))
        timed = ["dxc-reference", "--time", str(ROUNDS), *arguments]
        theirs += float(subprocess.check_output(timed, cwd=folder, stderr=subprocess.DEVNULL).split()[0])
    print(f"{len(cases)} shaders: DXC {theirs:.0f} ms, chiaro {ours:.0f} ms, {theirs / ours:.1f}x")


if __name__ == "__main__":
    main()
