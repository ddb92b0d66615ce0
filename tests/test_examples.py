"""Every public function describes each of its parameters, and has an example that runs."""

import doctest
import inspect
import re
import shutil
from pathlib import Path

import pytest

import synth
from tests.release.material import write_inputs

STORED = Path(__file__).parent / "release" / "stored"
PUBLIC = {name: getattr(synth, name) for name in synth.__all__}
FUNCTIONS = [name for name, value in PUBLIC.items() if inspect.isfunction(value)]


@pytest.fixture(scope="module")
def material(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    write_inputs(folder)
    shutil.copy(STORED / "illusion.json", folder / "my-illusion.json")
    return shutil.copytree(STORED / "studies", folder / "studies").parent


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_public_function(name, material, tmp_path, monkeypatch):
    function = PUBLIC[name]
    for parameter in inspect.signature(function).parameters.values():
        assert parameter.kind not in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL)
        assert parameter.annotation is not parameter.empty
        assert re.search(rf"^{parameter.name}\b.*\n    \w", function.__doc__, re.MULTILINE), parameter.name

    monkeypatch.chdir(shutil.copytree(material, tmp_path / "work"))
    example = doctest.DocTestParser().get_doctest(function.__doc__, dict(PUBLIC), name, None, None)
    assert example.examples and not any(doctest.SKIP in line.options for line in example.examples)
    assert doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(example).failed == 0
