"""A researcher's table of facts about listeners, such as mother tongue or musical training."""

import logging

import pandas as pd

from synth.errors import SynthError
from synth.files import PathLike
from synth.tables import first_spellings, name_key, read_table
from synth.tables.table import is_missing

log = logging.getLogger(__name__)

MAX_GROUPS = 8

#: For each column, the listeners with each value.
Groups = dict[str, dict[str, list[str]]]


def read_groups(path: PathLike, participants: pd.DataFrame) -> Groups:
    """The groups of each column but ``listener``. An empty cell, or NA, is in no group.

    A listener is named as in the study's tables, or by the recruiter's id.
    """
    table = read_table(path, columns=["listener"])
    names = table.text("listener", required=True)
    known = participants[["listener", "person"]].map(lambda name: name_key(str(name)))
    records: list[list[str]] = []
    for row, name in enumerate(names):
        own = participants["listener"][known.eq(name_key(name)).any(axis=1)]
        if own.empty or any(set(own) & set(other) for other in records):
            raise table.error(
                row, f"{name[:40]!r} is not a listener of this study, or comes twice; correct it"
            )
        records.append(list(own))
    groups = {}
    for index, column in enumerate(table.header):
        if index == table.index("listener"):
            continue
        values = first_spellings(cell.rstrip(".") for cell in table.text(index))
        members: dict[str, list[str]] = {value: [] for value in sorted(values, key=name_key)}
        for value, record in zip(values, records, strict=True):
            members[value] += record
        members = {value: listeners for value, listeners in members.items() if not is_missing(value)}
        if 2 <= len(members) <= MAX_GROUPS:
            groups[column] = members
        else:
            log.warning(f"{path}: {column} is not compared, since it does not have 2 to {MAX_GROUPS} values")
    if not groups:
        raise SynthError(
            f"{path}: no column sorts the listeners into groups; add one, such as musician (yes or no)"
        )
    return groups
