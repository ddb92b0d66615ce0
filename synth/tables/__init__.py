"""Delimited text as people save it: the one reader of users' tables, and the one writer of ours."""

from synth.tables.layout import read_table
from synth.tables.names import first_spellings, name_key
from synth.tables.table import Table
from synth.tables.write import write_csv, write_numbers

__all__ = ["Table", "first_spellings", "name_key", "read_table", "write_csv", "write_numbers"]
