"""No container engine runs in CI, so these read the files."""

import re

import pytest

from harness.programs import CHECKOUT, run

INSTRUCTIONS = {"FROM", "WORKDIR", "COPY", "RUN", "ENTRYPOINT"}


@pytest.mark.parametrize(
    "name", ["Containerfile", "packaging/gcsd.Containerfile", "packaging/ray.Containerfile"]
)
def test_a_containerfile_is_well_formed(name):
    lines = re.findall(r"^([^#\s]\S*) *(.*)$", (CHECKOUT / name).read_text(), re.MULTILINE)
    assert lines[0][0] == "FROM"
    stages = []
    for instruction, rest in lines:
        assert instruction in INSTRUCTIONS
        if instruction == "FROM":
            image = re.fullmatch(r"(?:scratch|[\w/]+:\d[\w.-]*)(?: AS (\w+))?", rest)
            assert image, f"{rest} has no version"
            stages.append(image[1])
        elif instruction == "COPY":
            assert set(re.findall(r"--from=(\w+)", rest)) <= set(stages[:-1])
            assert rest.endswith(("/", " ."))
        elif instruction == "RUN":
            run("shellcheck", "--shell=sh", "-", input=rest)


def test_the_manual_shows_the_example_as_it_is():
    example = (CHECKOUT / "packaging/ray.Containerfile").read_text()
    assert f"```dockerfile\n{example}```" in (CHECKOUT / "docs/how-to/install.md").read_text()
