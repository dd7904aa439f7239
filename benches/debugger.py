#!/usr/bin/env python3
"""Time `chiaro dap` on llama.cpp's matrix product: debugger.py CHIARO GGML_SUITE. Needs the environment of tools/setup."""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

SIZE, TILE, DEPTH = 1024, 64, 32
STEPS = 200

Json = dict[str, Any]


class Adapter:
    def __init__(self, chiaro: str) -> None:
        self.process = subprocess.Popen([chiaro, "dap"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def receive(self) -> Json:
        length = int(self.process.stdout.readline().split()[1])
        return json.loads(self.process.stdout.read(length + 2))

    def request(self, command: str, **arguments: Any) -> Json:
        text = json.dumps({"seq": 1, "type": "request", "command": command, "arguments": arguments}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(text), text))
        self.process.stdin.flush()
        while (message := self.receive())["type"] != "response":
            pass
        return message.get("body", {}) if message["success"] else sys.exit(message["message"])

    def move(self, command: str, reason: str) -> float:
        """The seconds until an editor has what it shows at the next stop."""
        start = time.perf_counter()
        self.request(command, threadId=1)
        if (stop := self.receive())["body"].get("reason") != reason:
            sys.exit(f"{command} ends in {stop}")
        frame = self.request("stackTrace", threadId=1)["stackFrames"][0]
        self.request("variables", variablesReference=self.request("scopes", frameId=frame["id"])["scopes"][0]["variablesReference"])
        return time.perf_counter() - start

    def stop_at(self, source: Path, *breakpoints: Json) -> None:
        self.request("setBreakpoints", source={"path": str(source)}, breakpoints=breakpoints)


def main(chiaro: str, suite: Path, scene: Path) -> None:
    source = Path(subprocess.check_output(["unpack", suite], text=True).strip()) / "mul_mm.comp"
    cases = map(json.loads, (suite / "cases.jsonl").read_text().splitlines())
    defines = [word for case in cases if case["name"] == "ggml/matmul_f32_f32_fp32" for word in case["args"] if word.startswith("-D")]
    lines = source.read_text().splitlines()
    loop = next(number for number, line in enumerate(lines, 1) if "for (uint block = start_k" in line)
    barriers = [number for number, line in enumerate(lines, 1) if number > loop and line == "        barrier();"][:2]
    push = dict.fromkeys(["M", "N", "K", "stride_a", "stride_b", "stride_d", "k_split"], SIZE)
    push |= dict.fromkeys(["num_batches", "ne02", "ne12", "broadcast2", "broadcast3"], 1)
    buffers = {name: {"count": SIZE * SIZE} for name in ("data_a_scalar", "data_b_scalar", "data_d")}
    scene.write_text(json.dumps({"groups": [SIZE // TILE] * 2, "constants": {"0": 128}, "push": push, "buffers": buffers}))
    for level in ("-O0", "-O"):
        start, adapter = time.perf_counter(), Adapter(chiaro)
        adapter.request("initialize", adapterID="chiaro")
        adapter.request("launch", program=str(source), scene=str(scene), args=[level, *defines])
        adapter.stop_at(source, {"line": barriers[1]})
        adapter.move("configurationDone", "breakpoint")
        print(f"{level}: the first breakpoint, after the first tile, in {1e3 * (time.perf_counter() - start):.0f} ms")
        # The last tile has the longest history, and the steps around its barriers run the other subgroups.
        times: dict[str, list[float]] = {"next": [], "stepBack": []}
        for barrier in barriers:
            adapter.stop_at(source, {"line": barrier, "condition": f"block == {SIZE - 2 * DEPTH}"})
            adapter.move("continue", "breakpoint")
            adapter.stop_at(source)
            for command, count in (("stepBack", STEPS), ("next", 2 * STEPS), ("stepBack", STEPS)):
                times[command] += [adapter.move(command, "step") for _ in range(count)]
        for command, seconds in times.items():
            print(f"  {command}: median {1e3 * statistics.median(seconds):.1f} ms, slowest of {len(seconds)} {1e3 * max(seconds):.1f} ms")
        adapter.request("disconnect")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(sys.argv[1], Path(sys.argv[2]), Path(folder) / "scene.json")
