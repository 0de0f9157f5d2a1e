#!/usr/bin/env python3
"""Measures how planning an audit, planting and listing findings grow with the corpus.

    scripts/bench-scale.py [--fanaudit BINARY]

No model is asked. Exits 1 if a target is missed.
"""

import argparse
import itertools
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

# The index of 10,000 notes has to fit.
WINDOW = "--model inbox/none --window 200000 --max-output-tokens 4000"
COMMON = [
    "the",
    "a",
    "of",
    "in",
    "with",
    "after",
    "is",
    "are",
    "to",
    "and",
    "for",
    "when",
    "should",
    "we",
    "it",
    "on",
]
ROUNDS = 21
UNITS = ["days", "hosts", "minutes", "copies"]


@dataclass
class Measured:
    seconds: float
    megabytes: float
    output: str


def write_wiki(root: Path, count: int) -> None:
    """Notes of 2 kB in folders of 100, and an index of all. Each links to it and to five others."""
    chance = random.Random(1)
    syllables = [a + b for a in "bdfgklmnprstvz" for b in "aeiou"]
    words = ["".join(chance.choices(syllables, k=3)) for _ in range(30_000)]
    zipf = list(itertools.accumulate(1 / rank for rank in range(1, len(words) + 1)))

    def sentence() -> str:
        rare = chance.choices(words, cum_weights=zipf, k=7)
        body = " ".join(f"{chance.choice(COMMON)} {word}" for word in rare)
        return (
            f"{body.capitalize()} for {chance.randrange(2, 90)} {chance.choice(UNITS)}."
        )

    def path(number: int) -> str:
        return f"topic-{number // 100}/note-{number}.md"

    for number in range(count):
        parts = [f"# Note {number}", "Back to the [index](../index.md)."]
        for _ in range(5):
            other = chance.randrange(count)
            link = f"See [note {other}](../{path(other)})."
            parts += [
                f"## {chance.choice(words)}",
                " ".join(sentence() for _ in range(4)) + " " + link,
            ]
        # Something said twice, for `plant` to contradict.
        parts.append(
            f"The {words[number // 2]} {words[-(number // 2)]} backup job is always encrypted."
        )
        file = root / path(number)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("\n\n".join(parts) + "\n")
    entries = (f"- [Note {number}]({path(number)})\n" for number in range(count))
    (root / "index.md").write_text("# Index\n\n" + "".join(entries))


def measure(command: list[str], work: Path, expected: int, typed: str = "") -> Measured:
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as log:
        with tempfile.TemporaryFile("w+") as keys:
            keys.write(typed)
            keys.seek(0)
            start = time.monotonic()
            child = subprocess.Popen(
                command, cwd=work, stdin=keys, stdout=out, stderr=log
            )
            _, status, usage = os.wait4(child.pid, 0)
        seconds = time.monotonic() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        log.seek(0)
        if child.returncode != expected:
            sys.exit(
                f"{' '.join(command)} exited {child.returncode}:\n{log.read()[-2000:]}"
            )
        return Measured(seconds, usage.ru_maxrss / 1000, out.read())


def reviewable(fanaudit: str, work: Path, count: int) -> None:
    """Leaves in `run-COUNT` an audit with that many made-up findings, ten to a note."""
    scenario = {"input": "A reader trusts it.", "observed_break": "They err."}
    common = {"rule": "contradiction", "claim": "No.", "failure_scenario": scenario}
    findings: list[dict[str, object]] = []
    (work / f"long-{count}").mkdir()
    for note in range(count // 10):
        lines = [
            f"Host {note}-{number} has {number * 7} disks." for number in range(10)
        ]
        (work / f"long-{count}/{note}.md").write_text("\n\n".join(lines) + "\n")
        for at, line in enumerate(lines):
            findings.append(
                {**common, "file": f"{note}.md", "line": 2 * at + 1, "quote": line}
            )
    run = f"run-{count}"
    measure(
        [fanaudit, "audit", f"long-{count}", "--model", "inbox/none", "--out", run],
        work,
        3,
    )
    [packet] = (work / run / "inbox").glob("*.md")
    packet.with_suffix(".reply.json").write_text(json.dumps({"findings": findings}))
    measure([fanaudit, "resume", run], work, 1)


class Targets:
    def __init__(self) -> None:
        self.missed = 0

    def check(self, what: str, figure: float, most: float, detail: str = "") -> None:
        self.missed += figure > most
        verdict = "MISSED" if figure > most else "ok"
        print(f"{what}: {figure:.2f} {detail}(at most {most}: {verdict})", flush=True)

    def growth(self, what: str, small: float, large: float) -> None:
        self.check(
            f"{what}, times", large / small, 12, f"from {small:.2f} to {large:.2f} "
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--fanaudit", default="target/release/fanaudit", type=Path)
    fanaudit, targets = str(parser.parse_args().fanaudit.resolve()), Targets()
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)

        def run(line: str, expected: int, typed: str = "") -> Measured:
            return measure([fanaudit, *line.split()], work, expected, typed)

        def typical(
            count: int, once: Callable[[int], Measured]
        ) -> tuple[Measured, Measured]:
            """The median runs at a size and ten times it. They alternate, as a machine's speed drifts."""
            rounds = [(once(count), once(10 * count)) for _ in range(ROUNDS)]
            small, large = (
                sorted(runs, key=lambda it: it.seconds)[ROUNDS // 2]
                for runs in zip(*rounds)
            )
            return small, large

        for count in (1_000, 10_000):
            write_wiki(work / f"wiki-{count}", count)
        small, large = typical(
            1_000,
            lambda count: run(
                f"audit wiki-{count} {WINDOW} --dry-run --format json", 0
            ),
        )
        bills = [json.loads(it.output)["total"] for it in (small, large)]
        if any(bill["too_long"] for bill in bills):
            sys.exit("a prompt does not fit, so its tokens were not counted")
        tokens = [sum(bill["tokens"].values()) / 1e6 for bill in bills]
        targets.growth("audit of 1,000 and 10,000 notes: million tokens", *tokens)
        targets.growth("planning them: seconds", small.seconds, large.seconds)
        targets.growth("planning them: MB", small.megabytes, large.megabytes)
        targets.check("planning 10,000 notes: seconds", large.seconds, 10)

        planted = run("plant wiki-10000 --seed 1 --out planted --key key.toml", 0)
        targets.check("plant in 10,000 notes: seconds", planted.seconds, 10)
        forecast = run(f"run --plant wiki-10000 {WINDOW} --dry-run", 0)
        targets.check("run --plant --dry-run on them: seconds", forecast.seconds, 10)

        for count in (2_000, 20_000):
            (work / f"line-{count}").mkdir()
            links = " ".join(f"[x](missing-{number}.md)" for number in range(count))
            (work / f"line-{count}/a.md").write_text(f"# Links\n\n{links}\n")
        small, large = typical(
            2_000, lambda count: run(f"audit line-{count} --arms lint", 1)
        )
        what = "2,000 and 20,000 dangling links on one line: seconds"
        targets.growth(what, small.seconds, large.seconds)

        for count in (200, 2_000):
            reviewable(fanaudit, work, count)

        def review(count: int) -> Measured:
            (work / "verdicts.toml").unlink(missing_ok=True)
            return run(f"review run-{count} --verdicts verdicts.toml", 0, "n\n" * count)

        small, large = typical(200, review)
        targets.growth(
            "piped review of 200 and 2,000 findings: seconds",
            small.seconds,
            large.seconds,
        )
    sys.exit(1 if targets.missed else 0)


if __name__ == "__main__":
    main()
