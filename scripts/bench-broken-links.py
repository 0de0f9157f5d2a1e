#!/usr/bin/env python3
"""Breaks links at random on public sites, and counts how many `fanaudit lint` reports.

CHECKOUTS holds a checkout of each site in docs/sites.md, as OWNER/NAME. They are copied, and never
changed. FANAUDIT names the program. Each miss and each break that is set aside is printed on stderr,
and the rows of the table on stdout.

Links are drawn by the patterns here, and a break is set aside before fanaudit sees it.
"""

import argparse
import json
import os
import random
import re
import shutil
import string
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

Json = dict[str, Any]


@dataclass(frozen=True)
class Site:
    repository: str
    folder: str
    url: str = ""
    ignored: tuple[str, ...] = ()
    # A pattern of its wikilinks, if it has any.
    wikilink: str = ""
    makes_named_pages: bool = False


# The page comes after its label, and an image before.
LABEL_FIRST = r"\[\[(?:(?![^|\n]*\.(?:png|jpe?g|gif|svg)\|)[^\[\]|\n]*\|)?([^\[\]|\n]+)(?:\||\]\])"
SITES = [
    Site(
        "squidfunk/mkdocs-material",
        "docs",
        "https://squidfunk.github.io/mkdocs-material/",
    ),
    Site("gohugoio/hugoDocs", "content/en", "https://gohugo.io/"),
    Site("rust-lang/rustc-dev-guide", "src", "https://rustc-dev-guide.rust-lang.org/"),
    Site("reduxjs/redux-toolkit", "docs", "https://redux-toolkit.js.org/"),
    Site(
        "alphagov/govuk-developer-docs",
        "source",
        "https://docs.publishing.service.gov.uk/",
        ("/repos/*", "/apps/*", "/document-types/*", "/content-schemas/*"),
    ),
    Site("jekyll/jekyll", "docs", "https://jekyllrb.com/"),
    Site("vuejs/vitepress", "docs", "https://vitepress.dev/"),
    Site("executablebooks/MyST-Parser", "docs", ignored=("#usage/*",)),
    Site(
        "Ash-2k3/oppia-web-developer-docs",
        ".",
        "https://github.com/oppia/oppia/wiki/",
        wikilink=LABEL_FIRST,
    ),
    Site("OPALX-project/OPALX-project.github.io", ".", wikilink=LABEL_FIRST),
    Site("logseq/docs", ".", wikilink=r"\[\[([^\[\]\n]+)\]\]", makes_named_pages=True),
    Site("astral-sh/uv", "docs"),
    Site("etcd-io/website", "content/en"),
    Site("rust-lang/mdBook", "guide/src"),
    Site("reduxjs/react-redux", "docs"),
    Site("just-the-docs/just-the-docs", "docs"),
    Site("pypa/pip", "docs/html"),
]

PAGE = re.compile(r"\.(md|markdown|mdx)(\.erb)?$")
NOT_PROSE = re.compile(
    r"\A---\n.*?\n---\n"
    r"|^[ \t>-]*(?P<fence>`{3,}|~{3,})[^`\n]*\n.*?^[ \t>]*(?P=fence)[`~]*[ \t]*$"
    r"|<!--.*?-->|\{/\*.*?\*/\}|<(?P<tag>script|style|pre)\b.*?</(?P=tag)>"
    r"|\{%-? *(?P<block>highlight|comment|raw)\b.*?end(?P=block) *-?%\}"
    r"|#\+BEGIN_(?:SRC|QUERY|EXAMPLE).*?#\+END_"
    r"|(?<![`}])(?P<ticks>`+)(?!`)[^\n]*?(?<!`)(?P=ticks)(?!`)"
    r"|(?P<role>\{(?:doc|ref)\}`[^`]*`)|\}`[^`\n]*`",
    re.DOTALL | re.MULTILINE,
)
LINKS = [
    r"\]\(<?((?:[^\s(){}<>\[\]]|\([^\s()]*\))+)>?(?: +\"[^\"\n]*\")?\)(?!\{\.external)",
    r"(?m)^[ \t]*\[(?!\^)[^\[\]\n]+\]: +([^\s{}<>]+)[ \t]*$",
    r"<(?:a|img) [^<>]*?\b(?:href|src)=\"([^\"{}<>]+)\"",
    r"\{\{[<%] *(?:rel)?ref +\"([^\"]+)\"",
    r"\{\{ *[\"']([^\"']+)[\"'] *\| *(?:relative|absolute)_url",
    r"\{% *(?:link|post_url) +(\S+) *%\}",
    r"\{(?:doc|ref)\}`(?:[^`<]*<)?([^`<>]+)>?`",
]
# A link is reported where its label starts.
LINES_OF_LABEL = 4
EXTENSION = re.compile(r"(\.[A-Za-z][A-Za-z0-9]{1,7})+$")
HEADING_OR_ID = re.compile(r"(?m)^[ \t-]*#+ (.*)|<[^<>]* id=\"([^\"]+)")
INDEXES = ("index", "_index", "README")
NAMING = re.compile(r"(?mi)^(?:title|alias)::? (.*)")
OWN_ADDRESS = re.compile(r"(?mi)^(?:permalink|slug|url|id) *[:=].*")


@dataclass(frozen=True)
class Link:
    page: Path
    start: int
    line: int
    target: str
    is_wikilink: bool
    is_label: bool

    def __str__(self) -> str:
        return f"{self.page}:{self.line} {self.target}"

    @property
    def path(self) -> str:
        return unquote(re.split(r"[#?]", self.target)[0])


@dataclass
class Tally:
    found: int = 0
    breaks: int = 0
    set_aside: int = 0

    def __str__(self) -> str:
        return f"{self.found}/{self.breaks}" if self.breaks else "none"


def add_two(word: str, rng: random.Random) -> str | None:
    at = rng.randint(1, len(word))
    return word[:at] + "".join(rng.choices(string.ascii_lowercase, k=2)) + word[at:]


def drop_one(word: str, rng: random.Random) -> str | None:
    at = rng.randrange(len(word))
    return word[:at] + word[at + 1 :] or None


def swap_two(word: str, rng: random.Random) -> str | None:
    unlike = [i for i in range(len(word) - 1) if word[i].lower() != word[i + 1].lower()]
    if not unlike:
        return None
    at = rng.choice(unlike)
    return word[:at] + word[at + 1] + word[at] + word[at + 2 :]


def plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", unquote(name).lower())


def stem(name: str) -> str:
    return EXTENSION.sub("", name.rstrip("/").rsplit("/", 1)[-1])


def given_names(text: str) -> set[str]:
    return {plain(it) for names in NAMING.findall(text) for it in names.split(",")}


def read(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="surrogateescape")


def write(path: Path, text: str) -> None:
    path.write_text(text, encoding="utf-8", errors="surrogateescape")


class Trial:
    """One site, in a copy that is broken and mended again."""

    def __init__(self, site: Site, top: Path) -> None:
        self.site, self.top, self.root = site, top, top / site.folder
        everything = sorted(path.relative_to(top) for path in top.rglob("*"))
        self.files = [
            path
            for path in everything
            if (top / path).is_file() and not any(p[0] == "." for p in path.parts)
        ]
        self.texts = {
            (top / path).relative_to(self.root): read(top / path)
            for path in self.files
            if PAGE.search(path.name)
            and (top / path).is_relative_to(self.root)
            and not (top / path).is_symlink()
        }
        self.folders: dict[Path, set[str]] = defaultdict(set)
        for path in everything:
            self.folders[path.parent].add(plain(stem(path.name)))
        self.headings = [
            {plain("".join(groups)) for groups in HEADING_OR_ID.findall(text)}
            for text in self.texts.values()
        ]
        # Where pages go by name, all are side by side.
        everything_written = "\n".join(self.texts.values())
        self.pages = (
            given_names(everything_written) if site.makes_named_pages else set()
        )
        self.pages |= {plain(stem(it.name)) for it in self.files}
        self.pages |= {plain(it.name.split("___")[0]) for it in self.files}
        self.git("init", "--quiet")
        self.before = self.fanaudit("lint")
        links = [link for page in self.texts for link in self.links_of(page)]
        self.uses = Counter(plain(link.target) for link in links)
        reported = {"findings": self.before["findings"]}
        self.links = [
            it
            for it in links
            if self.outcome(reported, it.page, it.line, it.target) != "found"
        ]
        if site.makes_named_pages:
            self.git("add", "--all")
            self.git(
                "-c", "user.name=a", "-c", "user.email=a@example.org", "commit", "-qm."
            )

    def git(self, *arguments: str) -> None:
        subprocess.run(["git", *arguments], cwd=self.top, check=True)

    def fanaudit(self, command: str, *flags: str) -> Json:
        line = [os.environ.get("FANAUDIT", "fanaudit"), command, str(self.root), *flags]
        line += ["--site-url", self.site.url] if self.site.url else []
        line += [f"--ignore-links={glob}" for glob in self.site.ignored]
        ran = subprocess.run([*line, "--format=json"], capture_output=True, check=False)
        if ran.returncode not in (0, 1):
            sys.exit(f"{' '.join(line)}: {ran.stderr.decode()}")
        report: Json = json.loads(ran.stdout)
        return report

    def links_of(self, page: Path) -> Iterator[Link]:
        text = self.texts[page]
        prose = NOT_PROSE.sub(lambda it: it["role"] or re.sub(r".", "\0", it[0]), text)
        for pattern in [*LINKS, *filter(None, [self.site.wikilink])]:
            for found in re.finditer(pattern, prose):
                start, target = found.start(1), found[1]
                if self.site.url and target.startswith(self.site.url):
                    start += len(self.site.url) - 1
                    target = target[len(self.site.url) - 1 :]
                if not re.search(r"^([\w+.-]+:(?! )|//|www\.)|\0", target):
                    line = text.count("\n", 0, start) + 1
                    is_label = found[0].startswith("{ref}")
                    yield Link(
                        page, start, line, target, pattern not in LINKS, is_label
                    )

    def why_no_link(self, link: Link) -> str | None:
        """Why no change to this link breaks anything."""
        text = self.texts[link.page]
        line = text.split("\n")[link.line - 1]
        if definition := re.match(r"[ \t]*\[([^\[\]]+)\]: ", line):
            words = map(re.escape, definition[1].split())
            label = r"\[" + r"[\s>]+".join(words) + r"\]"
            if not re.search(rf"(?im){label}(?![(]|\[[^\]]|: +\S+[ \t]*$)", text):
                return "no link in the page uses the definition"
            if len(re.findall(rf"(?im)^[ \t]*{label}: ", text)) > 1:
                return "the label has another definition"
        if self.site.makes_named_pages and link.is_wikilink:
            if NAMING.match(line):
                return "it gives a name to its own page"
            if (
                plain(link.target) not in self.pages
                and self.uses[plain(link.target)] == 1
            ):
                return "it opened an empty page before"
        return None

    def mistype(
        self,
        link: Link,
        slip: Callable[[str, random.Random], str | None],
        rng: random.Random,
    ) -> tuple[str, str | None] | None:
        """The mistyped target, and why it is no break. The slip is in the last name or the anchor."""
        path, _, anchor = link.target.partition("#")
        path = path.split("?")[0].rstrip("/")
        name_start = path.rfind("/") + 1
        parts = [(name_start, name_start + len(stem(path)), False)]
        parts.append((len(link.target) - len(anchor), len(link.target), True))
        # A word is drawn by its length. An escape, such as %C3, is no word.
        words = [
            (word, start, end, in_anchor)
            for start, end, in_anchor in parts
            for word in re.compile(r"%..|[^\W\d_]+").finditer(link.target, start, end)
            if word[0].isalpha()
        ]
        if not words:
            return None
        weights = [len(word[0]) for word, *_ in words]
        word, start, end, in_anchor = rng.choices(words, weights)[0]
        if (mistyped := slip(word[0], rng)) is None:
            return None
        target = link.target[: word.start()] + mistyped + link.target[word.end() :]
        both = {
            plain(it[start : end + len(it) - len(link.target)])
            for it in (link.target, target)
        }
        if in_anchor and re.search(r"\.(png|svg|gif|jpe?g|pdf)$", path):
            return target, "the file opens whatever its anchor"
        groups: Iterable[set[str]] = (
            self.headings if in_anchor else self.folders.values()
        )
        if link.is_wikilink and not in_anchor:
            groups = [self.pages | {plain(link.target)}]
        if len(both) == 2 and any(both <= names for names in groups):
            return (
                target,
                "a file or heading beside the right one has the mistyped name",
            )
        return target, self.why_no_link(link)

    def file_of(self, link: Link) -> Path | None:
        """The file or index's folder that a link names: from its page, or else by its ending."""
        ending = EXTENSION.search(link.path)
        is_page = (
            link.is_wikilink
            or not ending
            or ending[0] == ".html"
            or PAGE.search(ending[0])
        )
        name = plain(stem(link.path))
        files = [
            it.parent
            if stem(it.name) in INDEXES and name not in map(plain, INDEXES)
            else it
            for it in self.files
            if (
                PAGE.search(it.name) if is_page else it.suffix == Path(link.path).suffix
            )
        ]
        named = [self.top / it for it in files if name and plain(stem(it.name)) == name]
        beside = Path(os.path.normpath(self.root / link.page.parent / link.path))
        tail = plain(EXTENSION.sub("", link.path))
        for candidates in (
            [it for it in named if it.parent == beside.parent],
            [it for it in named if plain(EXTENSION.sub("", str(it))).endswith(tail)],
        ):
            if len(candidates) == 1:
                return candidates[0]
        return None

    def why_rename_keeps(self, link: Link, file: Path) -> str | None:
        pages = (
            [it for it in file.glob("*") if stem(it.name) in INDEXES]
            if file.is_dir()
            else [file]
        )
        if PAGE.search(pages[0].name) and not PAGE.search(link.path):
            opening = re.match(
                r"(?s)(---|\+\+\+)\n.*?\n\1|.*?(\n\n|\Z)", read(pages[0])
            )
            head = opening[0] if opening else ""
            if self.site.makes_named_pages:
                if plain(link.target) in given_names(head):
                    return "the page keeps that name, as its title or alias"
            elif own := OWN_ADDRESS.search(head):
                return f"the page keeps its address, by `{own[0]}`"
        return self.why_no_link(link)

    def outcome(self, report: Json, page: Path, line: int, target: str) -> str:
        def lists(name: str, key: str) -> bool:
            return any(
                it["file"] == page.as_posix()
                and line - LINES_OF_LABEL < it["line"] <= line
                and target.strip() in it[key]
                for it in report.get(name, [])
            )

        if lists("findings", "claim"):
            return "found"
        return "not checked" if lists("not_checked", "target") else "passed"

    def note(self, tally: Tally, outcome: str, what: str) -> None:
        if outcome.startswith("set aside"):
            tally.set_aside += 1
        else:
            tally.breaks += 1
            tally.found += outcome == "found"
        if outcome != "found":
            print(f"{self.site.repository}: {outcome}: {what}", file=sys.stderr)

    def typos(self, count: int, rng: random.Random) -> Tally:
        tally = Tally()
        for slip in (add_two, drop_one, swap_two):
            # They are made at once, so no two are alike.
            broken: dict[Link, str] = {}
            for link in rng.sample(self.links, len(self.links)):
                if len(broken) == count:
                    break
                if drawn := self.mistype(link, slip, rng):
                    target, why = drawn
                    if why:
                        self.note(tally, f"set aside, as {why}", f"{link} -> {target}")
                    elif target.lower() not in map(str.lower, broken.values()):
                        broken[link] = target
            for link in sorted(broken, key=lambda it: -it.start):
                text = read(self.root / link.page)
                end = link.start + len(link.target)
                write(
                    self.root / link.page,
                    text[: link.start] + broken[link] + text[end:],
                )
            report = self.fanaudit("lint")
            for link, target in broken.items():
                write(self.root / link.page, self.texts[link.page])
                outcome = self.outcome(report, link.page, link.line, target)
                self.note(tally, outcome, f"{link} -> {target}")
        return tally

    def renames(self, count: int, rng: random.Random) -> tuple[Tally, Tally]:
        """What `lint` finds, and what `audit --since` does where naming a page makes it."""
        tally, since = Tally(), Tally()
        for link in rng.sample(self.links, len(self.links)):
            if tally.breaks == count:
                break
            file = None if link.is_label else self.file_of(link)
            if file is None or (self.root / link.page).is_relative_to(file):
                continue
            what = f"{link}, renaming {file.relative_to(self.top)}"
            if why := self.why_rename_keeps(link, file):
                self.note(tally, f"set aside, as {why}", what)
                continue
            moved = file.with_name("moved" + file.name[len(stem(file.name)) :])
            file.rename(moved)
            place = (link.page, link.line, link.target)
            self.note(tally, self.outcome(self.fanaudit("lint"), *place), what)
            if self.site.makes_named_pages:
                report = self.fanaudit("audit", "--arms=lint", "--since=HEAD")
                self.note(since, self.outcome(report, *place), f"{what}, with --since")
            moved.rename(file)
        return tally, since


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("checkouts", type=Path, metavar="CHECKOUTS")
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--typos", type=int, default=20, help="of each of three kinds")
    parser.add_argument("--renames", type=int, default=20)
    parser.add_argument(
        "--site", action="append", choices=[it.repository for it in SITES]
    )
    args = parser.parse_args()
    print(
        "| Site | Documents | Not read | Reports | Not checked | Typos found | Renames found | Set aside |"
    )
    for site in SITES:
        if args.site and site.repository not in args.site:
            continue
        with tempfile.TemporaryDirectory() as scratch:
            top = Path(scratch).resolve() / "site"
            without_history = shutil.ignore_patterns(".git")
            shutil.copytree(
                args.checkouts / site.repository, top, True, without_history
            )
            trial = Trial(site, top)
            seed = f"{args.seed} {site.repository}"
            typos = trial.typos(args.typos, random.Random(f"{seed} typos"))
            renames, since = trial.renames(
                args.renames, random.Random(f"{seed} renames")
            )
        counts = [
            len(trial.before[it]) for it in ("not_read", "findings", "not_checked")
        ]
        renamed = f"{renames}; {since} with `--since`" if since.breaks else renames
        cells = [site.repository, trial.before["documents"], *counts, typos, renamed]
        cells.append(typos.set_aside + renames.set_aside)
        print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    main()
