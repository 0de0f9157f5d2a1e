"""The server and the measurements of scripts/bench-orchestration. Linux only."""

import argparse
import asyncio
import json
import math
import os
import re
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

CALLS, JOBS, LATENCY = 1_200, 64, 0.2
FLOOR = math.ceil(CALLS / JOBS) * LATENCY
LENSES, MANY_CALLS = 5, 10_000


def write_experiment(folder: Path) -> None:
    """Five notes, five lenses, and a defect for each."""
    (folder / "corpus").mkdir()
    (folder / "lenses").mkdir()
    key = "version = 1\n"
    for n in range(LENSES):
        text = f"# Kiln {n}\n\nFired twice.\n\n" + "The glaze ran. " * 40
        (folder / f"corpus/note-{n}.md").write_text(text)
        (folder / f"lenses/lens-{n}.toml").write_text(
            f"version = 1\nname = 'lens-{n}'\n"
            f"[[rule]]\nid = 'rule-{n}'\nholds = 'A kiln is fired once.'\n"
        )
        key += (
            f"[[defect]]\nid = 'D{n}'\nrule = 'rule-{n}'\nnote = 'Twice.'\n"
            f"at = [{{ file = 'note-{n}.md', lines = [3, 3] }}]\n"
        )
    (folder / "key.toml").write_text(key)


def completion(body: bytes) -> tuple[str, str]:
    """The content type and text of a reply with one valid finding."""
    rule = re.findall(rb"breach as `rule-(\d)`", body)[0].decode()
    finding = {
        "rule": f"rule-{rule}",
        "file": f"note-{rule}.md",
        "line": 3,
        "quote": "Fired twice.",
        "claim": "The note says that this kiln was fired twice. " * 3,
        "failure_scenario": {"input": "One firing.", "observed_break": "It differs."},
    }
    message = {"role": "assistant", "content": json.dumps({"findings": [finding]})}
    is_stream = re.search(rb'"stream": ?true', body) is not None
    part = "delta" if is_stream else "message"
    reply = {
        "id": "1",
        "object": "chat.completion.chunk" if is_stream else "chat.completion",
        "created": 0,
        "model": "simulated",
        "choices": [{"index": 0, part: message, "finish_reason": "stop"}],
        "usage": {"prompt_tokens": 1200, "completion_tokens": 99, "total_tokens": 1299},
    }
    if is_stream:
        return "text/event-stream", f"data: {json.dumps(reply)}\n\ndata: [DONE]\n\n"
    return "application/json", json.dumps(reply)


def memory_mb(pid: int, name: str) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    found = re.search(rf"{name}:\s*(\d+)", status)
    return int(found[1]) * 1024 / 1e6 if found else 0.0


@dataclass
class Server:
    """Chat Completions, after a fixed wait. It notes its client's memory as calls arrive."""

    latency: float
    client: int = 0
    calls: int = 0
    last_body: bytes = b""
    client_mb: dict[int, float] = field(default_factory=dict)

    async def serve(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        try:
            while True:
                head = await reader.readuntil(b"\r\n\r\n")
                length = re.findall(rb"(?i)content-length: (\d+)", head)[0]
                body = self.last_body = await reader.readexactly(int(length))
                self.calls += 1
                if self.calls % 1_000 == 0:
                    self.client_mb[self.calls] = memory_mb(self.client, "VmRSS")
                kind, text = completion(body)
                await asyncio.sleep(self.latency)
                fields = f"content-type: {kind}\r\ncontent-length: {len(text)}"
                writer.write(f"HTTP/1.1 200 OK\r\n{fields}\r\n\r\n{text}".encode())
        except (asyncio.IncompleteReadError, ConnectionError):
            writer.close()


@dataclass
class Cost:
    seconds: float
    cpu_seconds: float
    peak_mb: float

    @classmethod
    def median_of(cls, costs: list["Cost"]) -> "Cost":
        return cls(
            median(it.seconds for it in costs),
            median(it.cpu_seconds for it in costs),
            median(it.peak_mb for it in costs),
        )

    def __str__(self) -> str:
        return f"{self.seconds:6.2f} s {self.cpu_seconds:6.2f} s CPU {self.peak_mb:5.0f} MB"


async def measure(command: list[str], folder: Path, server: Server, calls: int) -> Cost:
    """Runs the whole command, with the server's address for `{url}`.

    The kernel never reports a peak below the size of the parent, which is about 20 MB.
    """
    listener = await asyncio.start_server(server.serve, "127.0.0.1", 0, backlog=JOBS)
    url = f"http://127.0.0.1:{listener.sockets[0].getsockname()[1]}/v1"
    with tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        child = await asyncio.to_thread(
            subprocess.Popen,
            [url if word == "{url}" else word for word in command],
            cwd=folder,
            env={"HOME": str(folder)},
            stdout=subprocess.DEVNULL,
            stderr=errors,
        )
        server.client = child.pid
        _, child.returncode, used = await asyncio.to_thread(os.wait4, child.pid, 0)
        seconds = time.perf_counter() - start
        listener.close()
        if child.returncode != 0 or server.calls != calls:
            errors.seek(0)
            sys.exit(f"{errors.read()}{command[0]} failed after {server.calls} calls")
    return Cost(seconds, used.ru_utime + used.ru_stime, used.ru_maxrss * 1024 / 1e6)


def run_command(fanaudit: str, out: str, arm: str, trials: int) -> list[str]:
    flags = (
        "run --corpus corpus --key key.toml --lenses lenses --model compat/simulated "
        f"--base-url {{url}} --jobs {JOBS} --out {out} --arms {arm} --trials {trials}"
    )
    return [fanaudit, *flags.split()]


async def compare(fanaudit: str, python: str | None, runs: int, folder: Path) -> None:
    costs = []
    for run in range(runs):
        server = Server(LATENCY)
        command = run_command(fanaudit, f"timed-{run}", "solo", CALLS)
        costs.append(await measure(command, folder, server, CALLS))
    ours = Cost.median_of(costs)
    print(
        f"{CALLS} calls of {len(server.last_body) / 1e3:.1f} kB, {JOBS} at a time, "
        f"{LATENCY} s each: the floor is {FLOOR:.1f} s. Medians of {runs}."
    )
    print(f"  fanaudit    {ours}   {ours.seconds / FLOOR:.2f} times the floor")
    if python is None:
        return
    messages = json.loads(server.last_body)["messages"]
    (folder / "messages.json").write_text(json.dumps(messages))
    script = str(Path(__file__).absolute().with_name("bench-orchestration-peer.py"))
    command = [python, script, "{url}", "messages.json", str(CALLS), str(JOBS)]
    peer = Cost.median_of(
        [await measure(command, folder, Server(LATENCY), CALLS) for _ in range(runs)]
    )
    print(
        f"  Inspect AI  {peer}   {peer.cpu_seconds / ours.cpu_seconds:.0f} times the "
        f"CPU, {peer.peak_mb / ours.peak_mb:.1f} times the memory"
    )


async def scale(fanaudit: str, runs: int, folder: Path) -> None:
    server = Server(latency=0)
    command = run_command(fanaudit, "large", "panel", MANY_CALLS // LENSES)
    whole = await measure(command, folder, server, MANY_CALLS)
    print(f"{MANY_CALLS} agents, answered at once")
    for call in (1_000, MANY_CALLS // 2, MANY_CALLS):
        print(f"  resident at call {call:<6}{server.client_mb[call]:6.1f} MB")
    print(f"  run         {whole}   its report included")
    command = [fanaudit, "report", "large"]
    reports = [await measure(command, folder, Server(0), 0) for _ in range(runs)]
    print(f"  report      {Cost.median_of(reports)}")


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fanaudit", required=True, type=os.path.abspath)
    parser.add_argument("--peer-python", required=True, type=os.path.abspath)
    parser.add_argument("--runs", type=int, default=3, choices=range(1, 21))
    parser.add_argument("--no-peer", action="store_true")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        write_experiment(Path(name))
        python = None if args.no_peer else args.peer_python
        await compare(args.fanaudit, python, args.runs, Path(name))
        await scale(args.fanaudit, args.runs, Path(name))


if __name__ == "__main__":
    asyncio.run(main())
