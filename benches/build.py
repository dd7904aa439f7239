#!/usr/bin/env python3
"""Times `chiaro build` on all permutations of `ggml`, and on ten times as many, beside every 20th in glslc.

Usage: benches/build.py CHIARO    (after ../shared/tools/setup; needs GNU time)
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from peers import Command, cases, seconds


def entry(name: str, folder: str, command: Command) -> str:
    flags = ["--stage", "comp", *(word.replace("--target-env", "--env") for word in command if word.startswith(("--target", "-O", "-g")))]
    defines = (word[2:].partition("=") for word in command if word.startswith("-D"))
    table = ", ".join(f"{key} = {json.dumps(value)}" for key, _, value in defines)
    file = json.dumps(f"{folder}/{next(word for word in command if word.endswith('.comp'))}")
    return f'[[shader]]\nname = "{name}"\nfile = {file}\nflags = {json.dumps(flags)}\ndefines = {{ {table} }}\n'


def build(title: str, chiaro: str, scratch: str) -> None:
    timed = ["/usr/bin/time", "-f", "%e %U %S %M", chiaro, "build"]
    said = subprocess.run(timed, cwd=scratch, capture_output=True, check=True).stderr
    elapsed, user, system, kilobytes = map(float, said.split()[-4:])
    print(f"{title}: {user + system:.2f} s of CPU, {elapsed:.2f} s in all, {kilobytes / 1024:.0f} MB", flush=True)


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    chiaro, (folder, commands) = os.path.abspath(sys.argv[1]), cases("ggml", 1)
    sample = [seconds([*command, "-o", os.devnull], folder) for command in commands[::20]]
    print(f"glslc, scaled from {len(sample)} permutations: {sum(sample) * len(commands) / len(sample):.0f} s of CPU")
    for copies in (1, 10):
        with tempfile.TemporaryDirectory() as scratch:
            entries = (entry(str(number), folder, command) for number, command in enumerate(commands * copies))
            Path(scratch, "chiaro.toml").write_text("".join(entries))
            build(f"{copies * len(commands)} permutations", chiaro, scratch)
            build("  with nothing to do", chiaro, scratch)


if __name__ == "__main__":
    main()
