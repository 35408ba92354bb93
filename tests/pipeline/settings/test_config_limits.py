"""A config that would never end is refused, with its file and line."""

from pathlib import Path

import pytest

from crawlrank import InputError
from crawlrank.pipeline.settings.config import read_schedule, resolve


def chained(first, later, count):
    """Lines that each hold the one before."""
    return f"a0: &a0 {first}\n" + "".join(f"a{n}: &a{n} {later.replace('@', f'*a{n - 1}')}\n" for n in range(1, count))


CASES = {
    "lists": (chained("x", "[@, @, @, @, @, @, @, @, @, @]", 12) + "inputs: *a11", "line 6: .* aliases written out"),
    "long text": (chained("x" * 100_000, "[@, @, @, @, @, @, @, @]", 4), "line 3: .* aliases written out"),
    "deep aliases": (chained("x", "[@]", 2000), "line 21: .* nested"),
    "own list": ("out: x\ninputs: &a [*a]", r"line 2: the alias \*a stands inside"),
    "own section": ("schedule: &a\n  out: *a", r"line 2: the alias \*a stands inside"),
    "deep": ("\ninputs: " + "[" * 100_000, "line 2: .* nested"),
    "huge": ("\n#" + "x" * (5 << 20), "line 2: .* 4 MiB"),
}


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("read", [lambda path: resolve(path, {}), read_schedule], ids=["run", "schedule"])
def test_refusals(here, case, read):
    text, message = CASES[case]
    Path("config.yaml").write_text(text)
    with pytest.raises(InputError, match=rf"^config\.yaml, {message}"):
        read("config.yaml")


def test_ordinary_anchors_work(here):
    Path("config.yaml").write_text(
        "inputs: &all [a, b]\nnodes: &list c\nseeds: *list\nschedule: {out: d, inputs: *all}"
    )
    settings = resolve("config.yaml", {})
    assert (settings.inputs, settings.nodes, settings.seeds) == (["a", "b"], "c", "c")
    assert read_schedule("config.yaml").inputs == ["a", "b"]
