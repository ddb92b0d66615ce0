"""Finding the commands, running one, and turning its errors into lines."""

import pkgutil
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated

import typer

from synth import __version__, cli
from synth.cli._command import Command, Group
from synth.cli._output import complain, own_stdout, reporting, wording
from synth.errors import BatchError, SynthError


def _root(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version and stop.")] = False,
) -> None:
    """Stimuli, models and listening studies for musical surprisal, attention and speech-to-song.

    Start with: synth generate --D short
    """
    if version or context.invoked_subcommand is None:
        typer.echo(f"synth {__version__}" if version else context.get_help())
        raise typer.Exit


def _add(app: typer.Typer, name: str, command: Command | Group, words: Sequence[str]) -> None:
    """Add a command. Its flags need the library imported, so it gets them only if ``words`` name it."""
    is_named = words[:1] == [name]
    if isinstance(command, Command):
        app.command(name, help=command.help)(command.callback() if is_named else lambda: None)
        return
    group = typer.Typer(help=command.help, rich_markup_mode=None)
    for member in command.commands.items():
        _add(group, *member, words[1:] if is_named else [])
    app.add_typer(group, name=name)


def build_app(arguments: Sequence[str]) -> typer.Typer:
    """The program, as far as these arguments need it."""
    app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
    app.callback(invoke_without_command=True)(_root)
    words = [argument for argument in arguments if not argument.startswith("-")]
    names = [module.name for module in pkgutil.iter_modules(cli.__path__) if not module.name.startswith("_")]
    for name in set(words[:1]) & set(names) or names:
        _add(app, name, import_module(f"{cli.__name__}.{name}").COMMAND, words)
    return app


def run(arguments: Sequence[str] | None) -> int:
    """Run the program and return its exit code. Whatever the user can put right comes out as one line."""
    arguments = sys.argv[1:] if arguments is None else arguments
    wording.set(str)
    try:
        with own_stdout(), reporting():
            code = build_app(arguments)(arguments, prog_name="synth", standalone_mode=False) or 0
    except typer.TyperException as error:
        complain(f"{error.format_message()} (see --help)")
        return error.exit_code
    except BatchError as error:
        for failure in error.failures:
            complain(str(failure))
    except SynthError as error:
        complain(str(error))
    except BrokenPipeError:  # The reader, such as head, has all that it wants.
        pass
    except OSError as error:
        complain(f"{error.filename}: {error.strerror}" if error.filename else error.strerror or str(error))
    except MemoryError:
        complain("ran out of memory; use a smaller input or fewer --jobs")
    else:
        if code == 130:  # Typer's word for it.
            raise KeyboardInterrupt
        return int(code)
    return 1
