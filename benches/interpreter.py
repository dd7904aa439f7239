#!/usr/bin/env python3
"""Time `chiaro run` beside lavapipe on arithmetic.comp: interpreter.py CHIARO. Needs the environment of tools/setup."""

import json
import os
import resource
import runpy
import shutil
import struct
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

GROUPS, ROUNDS = 256, 5


def cpu_seconds(work: Callable[[], object]) -> float:
    """The least CPU time that the child processes of `work` take."""

    def once() -> float:
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        work()
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

    return min(once() for _ in range(ROUNDS))


def main(chiaro: str, scratch: Path) -> None:
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    execute = runpy.run_path(shutil.which("execute") or sys.exit("`execute` is not on PATH"))
    buffer = {"set": 0, "binding": 0, "kind": "storage", "type": "f32", "values": [0] * 64 * GROUPS}
    case = {"entry": "main", "groups": [GROUPS, 1, 1], "buffers": [buffer]}
    module, scene, runner = scratch / "module.spv", scratch / "scene.json", execute["build_runner"]()
    scene.write_text(json.dumps(case))
    for level in ("-O0", "-O"):
        subprocess.run([chiaro, "compile", Path(__file__).with_name("arithmetic.comp"), level, "-o", module], check=True)

        def interpret() -> int:
            command = [chiaro, "run", str(module), "--scene", str(scene), "--save", str(scratch), "--stats"]
            return int(subprocess.run(command, check=True, capture_output=True).stderr.split()[0])

        def drive(groups: int) -> bytes:
            return execute["dispatch"](runner, case | {"groups": [groups, 1, 1]}, module.read_bytes())[0]

        count = interpret()
        pairs = zip(*(struct.iter_unpack("<f", data) for data in ((scratch / "0.bin").read_bytes(), drive(GROUPS))))
        if any(abs(ours - theirs) > 1e-4 * theirs for (ours,), (theirs,) in pairs):
            sys.exit("the results differ")
        ours, theirs, start = cpu_seconds(interpret), cpu_seconds(lambda: drive(GROUPS)), cpu_seconds(lambda: drive(1))
        print(f"{level}: {count / 1e6:.0f} million lane-instructions in {ours:.3f} s, {count / ours / 1e6:.0f} million a second")
        print(f"  lavapipe: {theirs:.3f} s, of which {start:.3f} s are its start and its compiler")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(sys.argv[1], Path(folder))
