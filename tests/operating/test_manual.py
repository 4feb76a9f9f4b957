"""The manual's links lead somewhere, and its tutorials print what they show.

Each page of docs/tutorials runs from top to bottom, in a new folder that holds the Python examples.
A page with a `ray` command is left out. To write a page that runs:

- Put shell commands in `console` blocks, after `$ `, and Python in `pycon` blocks, after `>>> `.
  One shell and one interpreter last for the whole page. Other blocks are not run.
- Follow each command with all that it prints. One that shows no output must succeed in silence.
- Write `...` for any text, or on a line of its own for any lines. Spacing, `0x` ids, times of day
  and durations such as `3s` may differ anyway.
- Give ports as `127.0.0.1:PORT`. They are replaced by free ones, also where 7379 is the default.
- Never sleep. A command that ends in `&` is awaited until it has printed the lines shown, and one
  that only reads (see READS) is repeated until it prints them.
"""

import contextlib
import functools
import os
import re
import shutil
import signal
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import pytest

from harness.programs import CHECKOUT, LIMIT_S, free_port, run, wait_until

FENCED = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)
COMMANDS = {
    "console": re.compile(r"^\$ ((?:.*\\\n)*.*\n)", re.MULTILINE),
    "pycon": re.compile(r"^>>> (.*\n(?:\.\.\. .*\n)*)", re.MULTILINE),
}
READS = re.compile(r"(cat|curl|grep|tail) |gcsctl .*\b(describe|get|list|status|timeline)\b")
VARIABLE = re.compile(
    r"0x[0-9a-f]{6,}"
    r"|(?:\d{4}-\d\d-\d\d[T ])?\d\d:\d\d:\d\d(?:\.\d+)?Z?"
    r"|\b(?:\d+(?:\.\d+)?(?:ms|s|m|h))+\b"
)
# What the shell says when it notices the end of a background job.
JOB_NOTICE = re.compile(r"^bash: line \d+: +\d+ (Killed|Terminated).*\n", re.MULTILINE)


def anchors(page):
    """Those that GitHub makes of the headings."""
    found = set()
    for heading in re.findall(r"^#+ (.*)", FENCED.sub("", page.read_text()), re.MULTILINE):
        anchor = name = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
        repeats = 0
        while anchor in found:
            repeats += 1
            anchor = f"{name}-{repeats}"
        found.add(anchor)
    return found


def links(page):
    """The file and the anchor of each relative link."""
    prose = re.sub(r"`[^`\n]*`", "", FENCED.sub("", page.read_text()))
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)", prose):
        path, _, anchor = link.partition("#")
        yield (page.parent / path if path else page).resolve(), anchor


def pages_under(root):
    for folder, folders, files in os.walk(root):
        folders[:] = [name for name in folders if name != "dist" and not name.startswith(".")]
        yield from (Path(folder, name) for name in files if name.endswith(".md"))


def dead_links(root):
    found = [(page, *link) for page in pages_under(root) for link in links(page)]
    assert len(found) > 100
    return [
        f"{page.relative_to(root)}: {target}#{anchor}"
        for page, target, anchor in found
        if not target.exists()
        or (anchor and target.suffix == ".md" and anchor not in anchors(target))
    ]


def test_no_link_in_the_repository_is_dead():
    assert dead_links(CHECKOUT) == []


def test_no_link_in_the_installed_manual_is_dead(prefix):
    assert dead_links(prefix / "share/doc/gcsd") == []


def test_the_index_links_to_every_page():
    listed = {target for target, _ in links(CHECKOUT / "docs/README.md")}
    assert set(CHECKOUT.glob("docs/*/*.md")) - listed == set()


def steps(text):
    """The language of each command, the command, and the output that the page shows."""
    for _, language, block in FENCED.findall(text):
        if language in COMMANDS:
            before, *parts = COMMANDS[language].split(textwrap.dedent(block))
            assert not before, f"this block does not begin with a command:\n{block}"
            for command, shown in zip(parts[::2], parts[1::2], strict=True):
                yield language, command.replace("\n... ", "\n").strip(), shown


def normal_lines(text):
    lines = (" ".join(line.split()) for line in VARIABLE.sub("*", text).splitlines())
    return [line + "\n" for line in lines if line]


def matches(shown, printed):
    pattern = "".join(
        r"(?:.*\n)*" if line == "...\n" else ".*".join(map(re.escape, line.split("...")))
        for line in normal_lines(shown)
    )
    return re.fullmatch(pattern, "".join(normal_lines(printed))) is not None


@pytest.mark.parametrize(
    ("shown", "printed", "expected"),
    [
        ("a  0x12345678  3s", "a 0xabcdef0123 1m20s\n", True),
        ("a ...\n...\nd", "a b\nc\nc\nd\n", True),
        ("a ...", "a b\nc\n", False),
        ("revision 3", "revision 4\n", False),
        ("", "a warning\n", False),
    ],
)
def test_only_ids_times_and_dots_may_differ(shown, printed, expected):
    assert matches(shown, printed) == expected


class Terminal:
    """A shell or an interpreter, which is typed into."""

    def __init__(self, command, env, transcript):
        self._transcript = transcript
        self._count = 0
        with transcript.open("w") as output:
            self._process = subprocess.Popen(
                command,
                env=env,
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                text=True,
                start_new_session=True,
            )

    def close(self):
        """Also ends its background jobs, which are in its process group."""
        os.killpg(self._process.pid, signal.SIGKILL)
        self._process.communicate()

    def type(self, text):
        """The text must print `<end>` and a status last. Returns the rest, and that status."""
        start = len(self._transcript.read_text())
        print(text, file=self._process.stdin, flush=True)

        def find_end():
            printed = self._transcript.read_text()[start:]
            assert self._process.poll() is None, f"it has exited:\n{text}\n{printed}"
            return re.match(r"(.*)<end>(\d+)\n", printed, re.DOTALL)

        printed, status = wait_until(find_end).groups()
        return JOB_NOTICE.sub("", printed), int(status)

    def start_job(self, command):
        """Returns the file to which it prints, so that it disturbs no later command."""
        self._count += 1
        output = self._transcript.with_suffix(f".{self._count}")
        self.type(f"{{ {command}\n}} >'{output}' 2>&1; echo '<end>0'")
        return output


def check(command, shown, observe, waits):
    deadline = time.monotonic() + (LIMIT_S if waits else 0)

    def is_as_shown():
        printed, status = observe()
        is_right = matches(shown, printed) and (status == 0 or shown.strip() != "")
        assert is_right or time.monotonic() < deadline, (
            f"{command}\nThe page shows:\n{shown}\nIt printed, with status {status}:\n{printed}"
        )
        return is_right

    wait_until(is_as_shown)


def follow(language, command, shown, shell, python):
    if language == "pycon":
        check(command, shown, lambda: python.type(f"{command}\n\nprint('<end>0')"), waits=False)
    elif command.endswith("&"):
        output = shell.start_job(command)
        check(command, shown + "...", lambda: (output.read_text(), 0), waits=True)
    else:
        text = f'{{ {command}\n}} </dev/null; echo "<end>$?"'
        check(command, shown, lambda: shell.type(text), waits=READS.match(command))


def needs_ray(page):
    return re.search(r"^ *\$ (\w+=\S+ |gcsctl )*ray ", page.read_text(), re.MULTILINE)


@pytest.fixture(scope="module")
def python_client(tmp_path_factory):
    folder = tmp_path_factory.mktemp("python")
    run(CHECKOUT / "packaging/make_python", folder)
    return folder


@pytest.mark.parametrize(
    "page",
    [page for page in sorted(CHECKOUT.glob("docs/tutorials/*.md")) if not needs_ray(page)],
    ids=lambda page: page.stem,
)
def test_a_tutorial_prints_what_it_shows(page, prefix, python_client, tmp_path_factory):
    for example in prefix.glob("share/doc/gcsd/examples/*.py"):
        shutil.copy(example, ".")
    in_place_of = functools.cache(lambda _: f"127.0.0.1:{free_port()}")
    text = re.sub(r"127\.0\.0\.1:\d+", lambda found: in_place_of(found[0]), page.read_text())
    # The server warns of the GCS_ variables that only the tests read.
    env = {name: value for name, value in os.environ.items() if not name.startswith("GCS_")} | {
        "GCS_LISTEN": in_place_of("127.0.0.1:7379"),
        "GCS_SERVER": in_place_of("127.0.0.1:7379"),
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
        "PYTHONPATH": str(python_client),
    }
    transcripts = tmp_path_factory.mktemp("transcripts")
    interpreter = [sys.executable, "-uic", "import sys; sys.ps1 = sys.ps2 = ''"]
    with (
        contextlib.closing(Terminal(["bash"], env, transcripts / "shell")) as shell,
        contextlib.closing(Terminal(interpreter, env, transcripts / "python")) as python,
    ):
        commands = list(steps(text))
        assert commands, "the page has no `console` or `pycon` block"
        for step in commands:
            follow(*step, shell, python)
