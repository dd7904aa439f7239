#!/usr/bin/env python3
"""Times `chiaro inspect` beside ddbug as both find one function, and compares their reports of all functions.

Usage: benches/inspect.py BINARY NAME CHIARO DDBUG
"""

import os
import re
import statistics
import subprocess
import sys

ROUNDS = 5
REPORT = ["-p", "all", "-c", "function"]
# The differences that docs/inspect.md lists.
NOT_COMPARED = re.compile(
    r"^\t(instructions|call sites|calls):\n(\t\t.*\n)*|^\t+(symbol name: .*|location: <other>|.*\t<unknown>)\n",
    re.MULTILINE,
)


def cost(command: list[str]) -> tuple[float, float]:
    """Seconds of CPU time, and the peak of resident memory in MiB."""
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(command)}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def functions(command: list[str]) -> dict[tuple[str, str], set[str]]:
    """The lines of the entries that have a source and code, by their names and addresses."""
    entries = NOT_COMPARED.sub("", subprocess.check_output(command, text=True, errors="replace")).split("\n\n")
    found = ((re.match(r"(fn .*)\n(?:\t.*\n)*?\tsource: .*\n\taddress: (.*)", entry), entry) for entry in entries)
    return {(match[1], match[2]): set(entry.splitlines()) for match, entry in found if match}


def main() -> None:
    if len(sys.argv) != 5:
        sys.exit(__doc__)
    binary, name, chiaro, ddbug = sys.argv[1:]
    programs = {"chiaro": [chiaro, "inspect"], "ddbug": [ddbug]}
    rounds = [[cost([*one, *REPORT, "-f", f"name={name}", binary]) for one in programs.values()] for _ in range(ROUNDS)]
    print(f"{binary}: {os.path.getsize(binary) / 1e6:.0f} MB")
    for program, costs in zip(programs, zip(*rounds)):
        seconds, memory = map(statistics.median, zip(*costs))
        print(f"{program}: {seconds:.3f} s, {memory:.0f} MiB")
    ours, theirs = (functions([*one, *REPORT, binary]) for one in programs.values())
    print(f"{sum(ours.get(key) == entry for key, entry in theirs.items())} of ddbug's {len(theirs)} functions are the same")


if __name__ == "__main__":
    main()
