#!/usr/bin/env python3
"""Prints a table of chiaro's CPU time and peak memory beside its peers', with one process for each shader.

Usage: benches/peers.py CHIARO    (after ../shared/tools/setup; needs GNU time, spirv-cross and naga)
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

CORPUS = Path(__file__).resolve().parents[2] / "shared/corpus"
Command = list[str]


def cases(suite: str, every: int) -> tuple[str, list[Command]]:
    folder = subprocess.check_output(["unpack", CORPUS / suite], text=True).strip()
    lines = (CORPUS / suite / "cases.jsonl").read_text().splitlines()[::every]
    return folder, [[case["tool"], *case["args"]] for case in map(json.loads, lines)]


def seconds(command: Command, folder: str) -> float | None:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    failed = subprocess.run(command, cwd=folder, capture_output=True).returncode
    return None if failed else sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def megabytes(command: Command, folder: str) -> float:
    # A child of Python starts with Python's own peak.
    said = subprocess.run(["/usr/bin/time", "-f", "%M", *command], cwd=folder, capture_output=True).stderr
    return int(said.split()[-1]) / 1024


def row(title: str, folder: str, pairs: Iterator[tuple[Command, Command]]) -> None:
    """Counts the shaders that the peer accepts. Memory is that of the one that takes it longest."""
    timed = [(peer, seconds(ours, folder), theirs, ours) for theirs, ours in pairs if (peer := seconds(theirs, folder))]
    if not timed or any(entry[1] is None for entry in timed):
        sys.exit(f"{title}: the peer accepts nothing, or chiaro refuses something")
    peer, own = (sum(entry[side] for entry in timed) for side in (0, 1))
    memory = " | ".join(f"{megabytes(command, folder):.0f} MB" for command in max(timed)[2:])
    each = 1000 / len(timed)
    print(f"| {title} | {len(timed)} | {peer * each:.1f} ms | {own * each:.1f} ms | {peer / own:.1f}x | {memory} |", flush=True)


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    chiaro = os.path.abspath(sys.argv[1])
    print("| Peer and work | Shaders | Peer | chiaro | Ratio | Peer's memory | chiaro's |\n" + "|---" * 7 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        for title, suite, every, flag in [("glslc", "ggml", 20, "-o"), ("glslang", "fsr2-glsl", 4, "-o"), ("DXC", "fsr2-hlsl", 3, "-Fo")]:
            folder, commands = cases(suite, every)
            whole = [[*command, flag, f"{scratch}/out.spv"] for command in commands]
            row(f"{title}, `{suite}`", folder, ((command, [chiaro, *command]) for command in whole))
        folder, commands = cases("ggml", 20)
        stems = [f"{scratch}/{number}" for number in range(len(commands))]
        for stem, command in zip(stems, commands):
            subprocess.run([chiaro, *command, "-o", f"{stem}.spv"], cwd=folder, check=True)
        to_metal = {stem: [chiaro, "compile", f"{stem}.spv", "--target", "msl", "-o", f"{stem}.metal"] for stem in stems}
        to_metal = {stem: command for stem, command in to_metal.items() if seconds(command, scratch)}
        cross = ["spirv-cross", "--msl", "--msl-version", "30000", "--output", "out.metal"]
        row("SPIRV-Cross, `ggml` to Metal", scratch, (([*cross, f"{stem}.spv"], ours) for stem, ours in to_metal.items()))
        folder, commands = cases("run-glsl", 4)
        sources = [next(word for word in command if Path(folder, word).is_file()) for command in commands]
        naga = (["naga", "--input-kind", "glsl", "--shader-stage", "compute", source, f"{scratch}/out.spv"] for source in sources)
        row("naga, `run-glsl`", folder, zip(naga, ([chiaro, *command, "-o", f"{scratch}/out.spv"] for command in commands)))


if __name__ == "__main__":
    main()
