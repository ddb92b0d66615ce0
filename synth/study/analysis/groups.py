"""A researcher's table of facts about listeners, such as mother tongue or musical training."""

import logging
import unicodedata

import pandas as pd

from synth.errors import SynthError
from synth.files import PathLike
from synth.tables import read_table
from synth.tables.table import MISSING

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
    records: list[list[str]] = []
    for row, name in enumerate(names):
        own = participants["listener"][(participants["listener"] == name) | (participants["person"] == name)]
        if own.empty or any(set(own) & set(other) for other in records):
            raise table.error(
                row, f"{name[:40]!r} is not a listener of this study, or comes twice; correct it"
            )
        records.append(list(own))
    groups = {}
    for index, column in enumerate(table.header):
        values = [unicodedata.normalize("NFKC", cell).casefold().rstrip(".") for cell in table.text(index)]
        members = pd.Series(records).groupby(values).sum().drop(list(MISSING), errors="ignore")
        if index == table.index("listener"):
            continue
        if 2 <= len(members) <= MAX_GROUPS:
            groups[column] = members.to_dict()
        else:
            log.warning(f"{path}: {column} is not compared, since it does not have 2 to {MAX_GROUPS} values")
    if not groups:
        raise SynthError(
            f"{path}: no column sorts the listeners into groups; add one, such as musician (yes or no)"
        )
    return groups
