"""The words that could mean many things in this package mean one."""

import ast
from collections import defaultdict
from pathlib import Path

import synth

RESERVED = {"Model", "Task", "Row", "Settings", "Objective", "Prediction"}


def defined_in(path):
    for statement in ast.parse(path.read_text(encoding="utf-8")).body:
        if isinstance(statement, ast.ClassDef):
            yield statement.name
        elif isinstance(statement, ast.Assign | ast.AnnAssign):
            names = (node for node in ast.walk(statement) if isinstance(node, ast.Name))
            yield from (name.id for name in names if isinstance(name.ctx, ast.Store))


def test_no_reserved_name_is_defined_twice():
    package, homes = Path(synth.__file__).parent, defaultdict(list)
    for path in package.rglob("*.py"):
        for name in RESERVED.intersection(defined_in(path)):
            homes[name].append(path.relative_to(package).as_posix())
    assert homes["Model"] == ["drex/model.py"]
    assert {name: paths for name, paths in homes.items() if len(paths) > 1} == {}
