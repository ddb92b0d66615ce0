"""MkDocs hooks: run the tutorials for their figures and sounds, and write the two reference pages.

In a page, ``<!-- show: PATTERN | caption -->`` stands for the first such file that the commands above made.
As a plain file, the page reads the same without it.
"""

import html
import inspect
import io
import math
import pkgutil
import re
import shlex
import sys
import tempfile
import typing
from collections.abc import Iterator
from contextlib import chdir, redirect_stdout
from importlib import import_module
from pathlib import Path

import numpy as np
import soundfile
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

import synth
from synth import cli
from synth.cli._command import Command, Group
from synth.options import declaration

sys.path.insert(0, str(Path(__file__).parents[1]))

_CODE, _SHOW = (
    r"```(?P<language>sh|python)\n(?P<code>.*?)```",
    r"<!-- show: (?P<show>.*?) \| (?P<caption>.*?) -->",
)
_STEP = re.compile(f"{_CODE}|{_SHOW}", re.DOTALL)


def write_material(folder: Path) -> None:
    """What the tutorials take a reader to have: ``tunes``, a folder of MIDI files, and ``lecture.wav``."""
    from experiments.simulated_clips import RATE, write_clip

    for number, melody in enumerate(synth.load_corpus("chorales").melodies[:4], 1):
        melody.save(folder / "tunes" / f"chorale-{number}.mid")
    random, phrases = np.random.default_rng(0), []
    for steadiness in random.random(34):
        write_clip(folder / "lecture.wav", steadiness, random)
        phrases.append(np.append(soundfile.read(folder / "lecture.wav")[0], np.zeros(RATE // 2)))
    soundfile.write(folder / "lecture.wav", np.concatenate(phrases), RATE)


def run_commands(code: str) -> None:
    """Run a block's ``synth`` commands."""
    for line in code.replace("\\\n", " ").splitlines():
        program, *arguments = shlex.split(line, comments=True)
        if program == "synth" and cli.main(arguments):
            raise RuntimeError(f"this command of a tutorial failed: {line}")


def _shown(path: Path, caption: str, name: str) -> str:
    caption = html.escape(caption)
    if path.suffix == ".wav":
        media = f'<audio controls preload="none" src="{name}"></audio>'
    elif path.suffix == ".html":
        return f'<p><a href="{name}">{caption}</a></p>'
    else:
        media = f'<img src="{name}" alt="{caption}">'
    return f"<figure>{media}<figcaption>{caption}</figcaption></figure>"


def _follow(page: File, files: Files, config: MkDocsConfig) -> str:
    """Run a tutorial as far as its last figure or sound, and return its text with those in place."""
    text, names = page.content_string, {}

    def step(match: re.Match[str]) -> str:
        if match["show"]:
            path = min(Path().glob(match["show"]))
            name = f"made/{page.name}-{match.start()}{path.suffix}"
            files.append(File.generated(config, f"tutorials/{name}", content=path.read_bytes()))
            return _shown(path, match["caption"], name)
        if "<!-- show: " in text[match.end() :]:
            run_commands(match["code"]) if match["language"] == "sh" else exec(match["code"], names)
        return match[0]

    with tempfile.TemporaryDirectory() as folder, chdir(folder), redirect_stdout(io.StringIO()):
        write_material(Path())
        return _STEP.sub(step, text)


def _commands(words: list[str], command: Command | Group) -> Iterator[str]:
    if isinstance(command, Group):
        for word, member in command.commands.items():
            yield from _commands([*words, word], member)
        return
    with redirect_stdout(io.StringIO()) as printed:
        cli.main([*words, "--help"])
    yield f"## synth {' '.join(words)}\n"
    yield f"In Python: [`synth.{command.function}`](python.md#synth{command.function}).\n"
    yield f"```text\n{printed.getvalue()}```\n"


def _command_reference() -> Iterator[str]:
    for module in pkgutil.iter_modules(cli.__path__):
        if not module.name.startswith("_"):
            yield from _commands([module.name], import_module(f"synth.cli.{module.name}").COMMAND)


def _described(thing: object) -> tuple[str, str]:
    """A docstring's prose as Markdown, and its example as a block of code."""
    prose, prompt, example = (inspect.getdoc(thing) or "").partition(">>> ")
    prose = re.sub(
        r":\w+:`~?([^`]+)`", r"`\1`", prose.partition("Parameters\n---")[0].partition("Examples\n---")[0]
    )
    return prose, f"```python\n{prompt}{example}\n```" if prompt else ""


def _parameter_row(parameter: inspect.Parameter) -> str:
    option = declaration(parameter.annotation)[1]
    default = "required" if parameter.default is parameter.empty else f"`{parameter.default!r}`"
    limits = f" From {option.low:,} to {option.high:,}." if option.high < math.inf else ""
    return f"| `{parameter.name}` | {default} | {html.escape(option.description, quote=False)}{limits} |"


def _function_entry(name: str) -> Iterator[str]:
    function = getattr(synth, name)
    signature, (prose, example) = inspect.signature(function.__wrapped__), _described(function)
    yield from (f"### synth.{name}\n", prose)
    if signature.parameters:
        yield "\n| Parameter | Default | Meaning |\n|---|---|---|"
        yield from map(_parameter_row, signature.parameters.values())
    returned = typing.get_args(signature.return_annotation)[-1:] or [signature.return_annotation]
    if getattr(returned[0], "__module__", "").startswith("synth"):
        yield f"\n**`{returned[0].__name__}`**: {_described(returned[0])[0]}"
    yield f"\n{example}\n"


def _class_entry(name: str) -> Iterator[str]:
    yield from (f"### synth.{name}\n", _described(getattr(synth, name))[0], "")
    for member, value in vars(getattr(synth, name)).items():
        is_behaviour = inspect.isfunction(value) or isinstance(value, property | classmethod)
        if is_behaviour and not member.startswith("_") and value.__doc__:
            yield f"- `{member}`: {' '.join(_described(value)[0].split())}"
    yield ""


def _python_reference() -> Iterator[str]:
    classes = [name for name in synth.__all__ if inspect.isclass(getattr(synth, name))]
    yield "## Functions\n"
    yield from (line for name in synth.__all__ if name not in classes for line in _function_entry(name))
    yield "## Classes\n"
    yield from (line for name in classes for line in _class_entry(name))


def on_files(files: Files, config: MkDocsConfig) -> Files:
    """Complete the pages whose contents are made."""
    references = {"reference/commands.md": _command_reference, "reference/python.md": _python_reference}
    for page in files.documentation_pages():
        if page.src_uri in references:
            page.content_string += "\n" + "\n".join(references[page.src_uri]())
        elif page.src_uri.startswith("tutorials/"):
            page.content_string = _follow(page, files, config)
    return files
