"""Making a study folder. Stimuli are checked in a staging folder, so a refusal leaves nothing behind."""

import json
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import jinja2

from synth.errors import SynthError
from synth.files import check_free, write_text
from synth.study.database import database_path, has_data, snapshot
from synth.study.definition import SETTINGS_FILE, STIMULI_FOLDER, Study, as_in_manifest, assemble
from synth.study.manifest import MANIFEST, Row
from synth.study.settings import parse_settings

#: Stands in the consent text until the researcher has written their own.
PLACEHOLDER = "[RESEARCHER AND ETHICS BOARD]"

CLIPS_PER_LISTENER = 15


@contextmanager
def staging(folder: Path, *, force: bool) -> Iterator[Path]:
    """A scratch folder inside the new study's ``folder``, which must not hold anyone's data."""
    if has_data(data := database_path(folder)):
        with snapshot(data, brief=True) as db:
            if db.execute("SELECT 1 FROM participants").fetchone():
                raise SynthError(
                    f"{data}: holds participants' data, which --force never replaces; choose another folder"
                )
    check_free(folder / SETTINGS_FILE, folder / STIMULI_FOLDER / MANIFEST, force=force)
    existed = folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with TemporaryDirectory(prefix=".new-", dir=folder) as scratch:
            yield Path(scratch)
    finally:
        if not existed:
            with suppress(OSError):
                folder.rmdir()


def publish(
    task: str,
    folder: Path,
    scratch: Path,
    rows: list[Row],
    *,
    conditions: Sequence[str] | None,
    demo: bool,
    seed: int,
    force: bool,
) -> Study:
    """Write the commented ``study.toml`` for ``rows``, and move the stimuli from ``scratch`` into place."""
    groups = list(
        [name.strip() for name in conditions or ()] or dict.fromkeys(row.get("condition", "") for row in rows)
    )
    if task == "dichotic":
        groups = as_in_manifest(groups, rows)
        sizes = [len({row["melody"] for row in rows if row["condition"] == name}) for name in groups]
        count = max(min(filter(None, sizes), default=0), 2)
    else:
        count = max(min(len(rows) - demo, CLIPS_PER_LISTENER), 1)
    template = Path(__file__).with_name("template.toml.jinja").read_text(encoding="utf-8")
    text = jinja2.Template(template, trim_blocks=True, keep_trailing_newline=True).render(
        task=task,
        seed=seed,
        placeholder=PLACEHOLDER,
        conditions=json.dumps(groups, ensure_ascii=False),
        count=count,
        demo=json.dumps(rows[0]["file"] if demo else "", ensure_ascii=False),
        code=secrets.token_hex(4).upper(),
    )
    study = assemble(folder, parse_settings(text, folder / SETTINGS_FILE), rows)
    moves = {
        path: study.path_of(str(path.relative_to(scratch))) for path in scratch.rglob("*") if path.is_file()
    }
    check_free(*moves.values(), force=force)
    for path, target in moves.items():
        target.parent.mkdir(parents=True, exist_ok=True)
        path.replace(target)
    write_text(folder / SETTINGS_FILE, text, force=force)
    return study
