"""Taking someone's data out of a database, and then out of the bytes of its file."""

import sqlite3

#: The tables with a listener's answers and trials, each before any that it refers to.
_TABLES = ("responses", "plans", "checks", "questionnaires")


def delete_answers(db: sqlite3.Connection, listener: int) -> None:
    """Leave only the record of consent, with the link's ids. :func:`sweep` must follow the commit."""
    for table in _TABLES:
        db.execute(f"DELETE FROM {table} WHERE participant = ?", [listener])
    db.execute(
        "UPDATE participants SET languages = NULL, passed_checks = NULL, trials_done = 0, abandoned = 0 "
        "WHERE number = ?",
        [listener],
    )
    db.execute("UPDATE study SET unswept = 1")


def delete_record(db: sqlite3.Connection, listener: int) -> None:
    """Leave only the listener's number, so that nobody else is given it."""
    delete_answers(db, listener)
    db.execute("DELETE FROM participants WHERE number = ?", [listener])
    db.execute("INSERT OR IGNORE INTO erased VALUES (?)", [listener])


def sweep(db: sqlite3.Connection) -> None:
    """Rebuild the file if anything has been deleted, since SQLite leaves old rows in its unused space."""
    if db.execute("SELECT unswept FROM study").fetchone()[0]:
        db.execute("VACUUM")
        db.execute("UPDATE study SET unswept = 0")
