#!/usr/bin/env python3
"""Sets fanaudit against a file of recorded claims, each with its findings and two verdicts.

  bench-real-faults.py merge CLAIMS CORPUS ARM         how the arm's findings merge into faults
  bench-real-faults.py judge CLAIMS CORPUS MODEL RUN   how often a judge agrees with the verdicts
  bench-real-faults.py known CLAIMS CORPUS RUN         which of the confirmed claims a run found

`merge` and `judge` replay the recorded findings through a stand-in auditor. `judge` resumes RUN if
it is there. FANAUDIT names the program.
"""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any

Json = dict[str, Any]


def fanaudit(*arguments: str) -> Json:
    command = [os.environ.get("FANAUDIT", "fanaudit"), *arguments, "--format", "json"]
    result: Json = json.loads(
        subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout
    )
    return result


def replay(findings: list[Json], corpus: str, folder: Path, *flags: str) -> Json:
    reply = folder.with_suffix(".reply.json")
    reply.write_text(json.dumps({"findings": findings}))
    model = (
        f"command/sh -c {shlex.quote(f'cat >/dev/null; cat {shlex.quote(str(reply))}')}"
    )
    place = ["--out", str(folder), "--verdicts", str(folder.with_suffix(".toml"))]
    return fanaudit(
        "compare", corpus, "--arms", "solo", "--model", model, *place, *flags
    )


def claims_of(fault: Json, claims: list[Json]) -> list[Json]:
    """The recorded claims with a finding that the fault shows, or else at one of its places."""
    shown = [
        c for c in claims if any(f["claim"] == fault["claim"] for f in c["findings"])
    ]
    places = {(at["file"], at["line"]) for at in fault["at"]}
    own = {(f["file"], f["line"]) for claim in shown for f in claim["findings"]}
    others = places - own
    return shown + [
        c
        for c in claims
        if any((f["file"], f["line"]) in others for f in c["findings"])
    ]


def merge(claims: list[Json], corpus: str, arm: str) -> None:
    findings = [
        f for claim in claims for f in claim["findings"] if arm in ("all", f["arm"])
    ]
    distinct = sum(any(f in findings for f in claim["findings"]) for claim in claims)
    with tempfile.TemporaryDirectory() as scratch:
        faults = replay(findings, corpus, Path(scratch) / "run", "--no-judge")["faults"]
    joining = sum(len(claims_of(fault, claims)) > 1 for fault in faults)
    print(
        f"{len(findings)} findings of {distinct} claims merge into {len(faults)} faults"
    )
    print(f"{joining} of those join claims that differ, at most")


def judge(claims: list[Json], corpus: str, model: str, run: str) -> None:
    folder = Path(run).absolute()
    findings = [claim["findings"][0] for claim in claims]
    if folder.exists():
        report = fanaudit("resume", run)
    else:
        report = replay(findings, corpus, folder, "--judge", model)
    status = {
        c["id"]: f["status"] for f in report["faults"] for c in claims_of(f, claims)
    }
    print("controls:", report["judge"]["controls"])
    for verdict, name in [(True, "confirmed"), (False, "dismissed")]:
        agreed = [
            status.get(c["id"]) == name for c in claims if c["real"] == [verdict] * 2
        ]
        print(
            f"of {len(agreed)} claims that both verdicts {name}, the judge {name} {sum(agreed)}"
        )


def words(finding: Json, corpus: str) -> range:
    """Where the quote stands nearest to its line, counted without white space."""
    lines = [
        "".join(it.split())
        for it in Path(corpus, finding["file"]).read_text().split("\n")
    ]
    text, quote = "".join(lines), "".join(finding["quote"].split())
    near = sum(map(len, lines[: finding["line"] - 1]))
    starts = [text.rfind(quote, 0, near + len(quote)), text.find(quote, near)]
    start = min(
        (it for it in starts if it >= 0), key=lambda it: abs(it - near), default=None
    )
    return range(0) if start is None else range(start, start + len(quote))


def is_same(one: Json, other: Json) -> bool:
    def cites(a: Json, b: Json) -> bool:
        return {"file": b["file"], "line": b["line"]} in a.get("related", [])

    a, b = one["words"], other["words"]
    overlap = one["file"] == other["file"] and a.start < b.stop and b.start < a.stop
    return overlap or (cites(one, other) and cites(other, one))


def known(claims: list[Json], corpus: str, run: str) -> None:
    by_arm: dict[str, list[Json]] = defaultdict(list)
    for line in Path(run, "journal.jsonl").read_text().splitlines():
        answered = json.loads(line).get("answered", {})
        if "reply" in answered and answered["agent"].startswith("trial-"):
            findings = json.loads(answered["reply"]["text"])["findings"]
            by_arm[answered["agent"].split("/")[1]] += findings
    confirmed = [claim["findings"] for claim in claims if all(claim["real"])]
    dismissed = [
        f for claim in claims if not any(claim["real"]) for f in claim["findings"]
    ]
    for findings in [*by_arm.values(), *confirmed, dismissed]:
        for finding in findings:
            finding["words"] = words(finding, corpus)
    shown = {
        finding["claim"]: finding for found in by_arm.values() for finding in found
    }
    faults = fanaudit("report", run, "--no-html")["faults"]
    for arm, found in by_arm.items():
        hits = sum(
            any(is_same(a, b) for a in claim for b in found) for claim in confirmed
        )
        kept = [f for f in faults if f["status"] == "confirmed" and arm in f["arms"]]
        wrong = sum(
            any(is_same(shown[f["claim"]], it) for it in dismissed) for f in kept
        )
        print(f"{arm} found {hits} of the {len(confirmed)} confirmed claims;", end=" ")
        print(
            f"of the {len(kept)} faults that the judge kept, {wrong} are dismissed claims"
        )


if __name__ == "__main__":
    commands: dict[str, Any] = {"merge": merge, "judge": judge, "known": known}
    if len(sys.argv) < 5 or sys.argv[1] not in commands:
        sys.exit(__doc__)
    commands[sys.argv[1]](json.loads(Path(sys.argv[2]).read_text()), *sys.argv[3:])
