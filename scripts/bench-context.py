#!/usr/bin/env python3
"""Measures how often the two sides of a known fault meet in one prompt of an audit.

    scripts/bench-context.py WIKI FAULTS.json [--fanaudit BINARY] [--arms shard+hops=1]

FAULTS.json is a list of {"real": [true, true], "findings": [...]}, with findings as `score` reads
them. A fault counts if it is real and each of its findings cites another note. The prompts are read
from an inbox, so no model is asked. Exits 1 if a target is missed.
"""

import argparse
import json
import random
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Place = tuple[str, int]
# The cited line of a finding, and a line in another note that it gives as evidence.
Pair = tuple[Place, Place]

SINCE_TOKENS = 30_000
EDITS = 30
NEW_NOTES = 10


@dataclass
class Prompt:
    text: str
    judged: set[Place]
    shown: set[Place]

    @property
    def tokens(self) -> int:
        return len(self.text.encode()) // 4

    def holds(self, pair: Pair) -> bool:
        return self.shown.issuperset(pair) and not self.judged.isdisjoint(pair)

    def holds_notes_of(self, pair: Pair) -> bool:
        """It judges one side, and shows some part of the other's note."""
        files = {file for file, _ in self.shown}
        return any(
            here in self.judged and there[0] in files
            for here, there in (pair, pair[::-1])
        )


def read_prompt(packet: Path) -> Prompt:
    text = packet.read_text()
    # What follows is for whoever answers the packet.
    prompt = Prompt(text[: text.rindex("\n# How to reply\n")], set(), set())
    file, is_judged = "", True
    for line in prompt.text.split("\n"):
        if header := re.match(r"=== (.*) ===", line):
            file = header[1]
        elif numbered := re.match(r"(\d+)\| ", line):
            prompt.shown.add((file, int(numbered[1])))
            if is_judged:
                prompt.judged.add((file, int(numbered[1])))
        elif line == "# Files for context only":
            is_judged = False
    return prompt


def prompts(fanaudit: str, wiki: Path, flags: list[str]) -> list[Prompt]:
    with tempfile.TemporaryDirectory() as work:
        command = [fanaudit, "audit", str(wiki), "--model", "inbox/none"]
        command += ["--max-output-tokens", "4000", "--inbox", "inbox", *flags]
        ran = subprocess.run(
            command, cwd=work, capture_output=True, text=True, check=False
        )
        if ran.returncode != 3:
            sys.exit(f"{' '.join(command)} exited {ran.returncode}:\n{ran.stderr}")
        return [
            read_prompt(packet) for packet in sorted(Path(work, "inbox").glob("*.md"))
        ]


def read_faults(file: Path, wiki: Path) -> list[list[Pair]]:
    def filled(name: str, line: int) -> Place:
        lines = (wiki / name).read_text().split("\n")
        numbers = [n for n, text in enumerate(lines, 1) if text.strip()]
        return name, min(numbers, key=lambda n: abs(n - line))

    def pairs_of(found: dict[str, Any]) -> list[Pair]:
        others = [
            other
            for other in found.get("related", [])
            if other["file"] != found["file"]
        ]
        here = filled(found["file"], found["line"])
        return [
            (here, filled(other["file"], other.get("line") or 1)) for other in others
        ]

    real = [
        fault["findings"]
        for fault in json.loads(file.read_text())
        if all(fault["real"])
    ]
    cited = [[pairs_of(found) for found in findings] for findings in real]
    return [
        [pair for pairs in fault for pair in pairs] for fault in cited if all(fault)
    ]


def copied(wiki: Path, work: Path) -> Path:
    copy = work / "wiki"
    for file in filter(Path.is_file, wiki.rglob("*")):
        (copy / file.relative_to(wiki)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy / file.relative_to(wiki))
    return copy


def corpus_of(prompt: Prompt) -> str:
    """As reuse compares it: without the line numbers of its context."""
    corpus = prompt.text[prompt.text.index("# Documents to judge") :]
    judged, _, context = corpus.partition("# Files for context only")
    return judged + re.sub(r"(?m)^\d+\| ", "", context)


def asked_after_new_note(
    fanaudit: str, wiki: Path, flags: list[str]
) -> Iterator[float]:
    """The share of an audit's tokens that is paid again when one of its notes is new."""
    for note in random.Random(1).sample(sorted(wiki.rglob("*.md")), NEW_NOTES):
        with tempfile.TemporaryDirectory() as work:
            copy, reuse = copied(wiki, Path(work)), ["--reuse", f"{work}/replies"]
            (copy / note.relative_to(wiki)).unlink()
            known = set(map(corpus_of, prompts(fanaudit, copy, flags + reuse)))
            shutil.copyfile(note, copy / note.relative_to(wiki))
            sent = prompts(fanaudit, copy, flags + reuse)
            paid = sum(it.tokens for it in sent if corpus_of(it) not in known)
            yield paid / sum(it.tokens for it in sent)


def asked_again(
    fanaudit: str, wiki: Path, flags: list[str]
) -> Iterator[tuple[int, int]]:
    """After a sentence joins one paragraph: the changed prompts that show or showed it, and others."""
    with tempfile.TemporaryDirectory() as work:
        copy = copied(wiki, Path(work))
        before = prompts(fanaudit, copy, [*flags, "--reuse", f"{work}/first"])
        known = {corpus_of(prompt) for prompt in before}
        places = sorted(place for prompt in before for place in prompt.judged)
        lines = {name: (copy / name).read_text().split("\n") for name in dict(places)}
        prose = [
            (name, at)
            for name, at in places
            if re.match(r"\w.{80,}\.$", lines[name][at - 1])
        ]
        for name, at in random.Random(1).sample(prose, EDITS):
            edited = lines[name].copy()
            edited[at - 1] += " This no longer applies in staging after 30 days."
            (copy / name).write_text("\n".join(edited))
            reuse = tempfile.mkdtemp(dir=work)
            shutil.copytree(f"{work}/first", reuse, dirs_exist_ok=True)
            new = [
                it
                for it in prompts(fanaudit, copy, [*flags, "--reuse", reuse])
                if corpus_of(it) not in known
            ]
            (copy / name).write_text("\n".join(lines[name]))
            showed = {min(it.judged) for it in before if (name, at) in it.shown}
            due = sum((name, at) in it.shown or min(it.judged) in showed for it in new)
            yield due, len(new) - due


def git(folder: Path, *words: str) -> None:
    identity = ["-c", "user.name=bench", "-c", "user.email=bench@example.org"]
    subprocess.run(
        ["git", *identity, *words], cwd=folder, check=True, capture_output=True
    )


def after_adding(
    fanaudit: str, copy: Path, place: Place, flags: list[str]
) -> list[Prompt]:
    """The prompts of `--since` when that line is all that is new."""
    file = copy / place[0]
    whole = file.read_text()
    lines = whole.split("\n")
    file.write_text("\n".join(lines[: place[1] - 1] + lines[place[1] :]))
    git(copy, "commit", "--all", "--allow-empty", "--message", "without the line")
    file.write_text(whole)
    return prompts(fanaudit, copy, [*flags, "--since", "HEAD"])


def since(
    fanaudit: str, wiki: Path, faults: list[list[Pair]], flags: list[str]
) -> Iterator[tuple[bool, int]]:
    """For each side of each fault's first pair: whether the other is shown, and the tokens."""
    with tempfile.TemporaryDirectory() as work:
        copy = copied(wiki, Path(work))
        git(copy, "init")
        git(copy, "add", ".")
        for pairs in faults:
            for side in pairs[0]:
                sent = after_adding(fanaudit, copy, side, flags)
                own = [pair for pair in pairs if side in pair]
                met = any(prompt.holds(pair) for prompt in sent for pair in own)
                yield met, sum(prompt.tokens for prompt in sent)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("wiki", type=Path)
    parser.add_argument("faults", type=Path)
    parser.add_argument("--fanaudit", default="target/release/fanaudit", type=Path)
    parser.add_argument("--arms", default="solo")
    parser.add_argument("--window", default="50000")
    parser.add_argument(
        "--shards-only", action="store_true", help="skip reuse and --since"
    )
    args = parser.parse_args()
    fanaudit, wiki = str(args.fanaudit.resolve()), args.wiki.resolve()
    flags = ["--arms", args.arms, "--window", args.window]
    faults = read_faults(args.faults, wiki)

    [whole] = prompts(fanaudit, wiki, [])
    sent = prompts(fanaudit, wiki, flags)
    met = sum(
        any(prompt.holds(pair) for prompt in sent for pair in pairs) for pairs in faults
    )
    near = sum(
        any(it.holds_notes_of(pair) for it in sent for pair in pairs)
        for pairs in faults
    )
    tokens = sum(prompt.tokens for prompt in sent)
    print(
        f"{len(sent)} shards, {tokens} tokens: {tokens / whole.tokens:.2f} times one prompt of all"
    )
    print(
        f"the two cited lines meet for {met} of {len(faults)} faults, and their notes for {near}"
    )
    is_reached = met >= 0.9 * len(faults) and tokens <= 3 * whole.tokens
    if not args.shards_only:
        due, others = zip(*asked_again(fanaudit, wiki, flags), strict=True)
        print(
            f"{EDITS} edits of one paragraph change {sum(due)} prompts that show or showed it"
        )
        print(
            f"  and {sum(others)} others, after {sum(map(bool, others))} of the edits"
        )
        paid = sum(asked_after_new_note(fanaudit, wiki, flags)) / NEW_NOTES
        print(f"a new note costs {paid:.0%} of a whole audit, over {NEW_NOTES} notes")
        sides = list(since(fanaudit, wiki, faults, flags))
        good = [met and tokens <= SINCE_TOKENS for met, tokens in sides]
        both = sum(a and b for a, b in zip(good[::2], good[1::2], strict=True))
        costs = sorted(tokens for _, tokens in sides)
        print(
            f"--since: within {SINCE_TOKENS} tokens, {sum(good)} of {len(sides)} sides bring in the other"
        )
        print(
            f"  at any cost, {sum(met for met, _ in sides)}; both ways, {both} of {len(faults)} faults"
        )
        print(f"  tokens: median {costs[len(costs) // 2]}, most {costs[-1]}")
        is_reached &= sum(good) >= 0.8 * len(sides)
    sys.exit(0 if is_reached else 1)


if __name__ == "__main__":
    main()
