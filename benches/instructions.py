#!/usr/bin/env python3
"""Counts the instructions of some compiles with Valgrind, and fails if one has grown by a tenth.

Usage: benches/instructions.py CHIARO [--record]    (a release build, after ../shared/tools/setup)
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

RECORD = Path(__file__).with_suffix(".json")
CORPUS = Path(__file__).resolve().parents[2] / "shared/corpus"
EVERY = {"ggml": 200, "fsr2-glsl": 20, "fsr2-hlsl": 10}
MARGIN = 1.1


def thousands(suite: str, chiaro: str) -> int:
    folder = subprocess.check_output(["unpack", CORPUS / suite], text=True).strip()
    total = 0
    for line in (CORPUS / suite / "cases.jsonl").read_text().splitlines()[:: EVERY[suite]]:
        case = json.loads(line)
        command = [chiaro, case["tool"], *case["args"], "-Fo" if case["tool"] == "dxc" else "-o", os.devnull]
        valgrind = ["valgrind", "--tool=cachegrind", "--cache-sim=no", f"--cachegrind-out-file={os.devnull}"]
        said = subprocess.run([*valgrind, *command], cwd=folder, capture_output=True, text=True, check=True).stderr
        total += int(re.findall(r"I +refs: +([\d,]+)", said)[0].replace(",", ""))
    return total // 1000


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    counts = {suite: thousands(suite, os.path.abspath(sys.argv[1])) for suite in EVERY}
    if "--record" in sys.argv:
        RECORD.write_text(json.dumps(counts, indent=2) + "\n")
    recorded = json.loads(RECORD.read_text())
    for suite, count in counts.items():
        print(f"{suite}: {count} thousand instructions, recorded {recorded[suite]}")
    if any(count > MARGIN * recorded[suite] for suite, count in counts.items()):
        sys.exit("a compile has become slower")


if __name__ == "__main__":
    main()
