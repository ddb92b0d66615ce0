"""An option's one declaration gives its checks, its flag and its wording."""

import ast
import re
from pathlib import Path

import numpy as np
import pytest

import synth
from synth import SynthError


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"instrumnet": "flute"}, "render has no option 'instrumnet'; did you mean 'instrument'?"),
        ({"colour": 1}, "render has no option 'colour'; see help(synth.render)"),
        ({"sample_rate": 10}, "`sample_rate` cannot be 10: use a value from 8,000 to 192,000"),
        ({"sample_rate": "fast"}, "`sample_rate` cannot be 'fast': use a whole number"),
        ({"keep_rhythm": "no"}, "`keep_rhythm` cannot be 'no': use True or False"),
        ({"out": 3}, "`out` cannot be 3: use text or a path"),
    ],
)
def test_a_bad_option_is_named(options, message):
    with pytest.raises(SynthError, match=f"^{re.escape(message)}$"):
        synth.render("chorales/7", **options)


def test_a_typo_is_a_type_error_too_and_a_choice_gets_a_suggestion():
    with pytest.raises(TypeError):
        synth.score("chorales/7", job=1)
    with pytest.raises(SynthError, match=r"did you mean 'stable'\?"):
        synth.transcribe("a.wav", method="stabel")


def test_numpys_numbers_and_whole_floats_are_taken():
    assert synth.render_melody([60], sample_rate=np.int32(8000)).rate == 8000
    assert synth.render_melody([60], sample_rate=16e3).rate == 16_000


def test_the_command_line_shows_parameters_as_its_flags(cli):
    assert (
        "--repetitions and --pause shape the exported loops; add --out"
        in cli("find", "a", "--pause", 1).error
    )
    cli("render", "chorales/7", "--out", "`a`.wav")
    assert cli("render", "chorales/7", "--out", "`a`.wav").error == (
        "error: `a`.wav: exists already; choose another name, or replace it with --force"
    )


def test_no_message_below_the_command_line_names_a_flag():
    package, named = Path(synth.__file__).parent, []
    for path in set(package.rglob("*.py")) - set(package.glob("cli/*.py")):
        for call in (
            node for node in ast.walk(ast.parse(path.read_text("utf-8"))) if isinstance(node, ast.Call)
        ):
            if re.fullmatch(r"\w*Error|log\w*\.(info|warning)|check_\w+", ast.unparse(call.func)):
                # Another program's flags follow its name, as in "pip install --upgrade".
                ours = re.sub(r"(pip|dask|synth) [a-z ]+ --.*", "", ast.unparse(call))
                named += [(path.name, flag) for flag in re.findall(r"(?<![\w-])--[a-zA-Z][\w-]*", ours)]
    assert named == []
