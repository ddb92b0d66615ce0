"""The listening tasks. Each is one folder, and only this table names them."""

from importlib import import_module
from typing import TYPE_CHECKING

from synth.errors import check_choice

if TYPE_CHECKING:
    from synth.study.task import Task

#: For each task, the module that has its ``TASK``.
TASKS = {
    "dichotic": "synth.study.tasks.dichotic",
    "illusion": "synth.study.tasks.illusion",
    "intonation": "synth.study.tasks.intonation",
    "rating": "synth.study.tasks.rating",
}


def task_named(name: object, what: str = "the study's task") -> "Task":
    """The task called ``name``. The error for an unknown one begins with ``what``."""
    check_choice(what, name, list(TASKS))
    task: Task = import_module(TASKS[str(name)]).TASK
    return task
