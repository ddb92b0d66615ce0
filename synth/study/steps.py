"""What a browser is told about the study and about its next step. Nothing here describes a stimulus."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

from synth.study.checks import ITEMS, Attempt
from synth.study.settings import Ending, StudySettings
from synth.study.store import Participant, Store
from synth.study.wording import FIELD, Word


def _words(store: Store) -> dict[str, Word]:
    """The study's words. Those whose names end in ``_text`` are HTML."""
    settings = store.study.settings
    words = store.study.task.wording(settings.language).words | settings.words
    return {
        name: settings.html(str(word)) if name.endswith("_text") else word for name, word in words.items()
    }


def public_study(store: Store) -> dict[str, Any]:
    """What anyone with the link may know. ``terms`` is a digest of the rest, which a consent must quote."""
    settings, task = store.study.settings, store.study.task
    shown = settings.model_dump(include={"task", "title", "language"}) | {
        "consent": settings.html(settings.consent),
        "contact": settings.html(settings.contact),
        "instructions": settings.html(settings.instructions),
        "words": _words(store),
        "id": store.id,
        "parameters": settings.recruitment.parameters,
        "person_ids": settings.recruitment.person_ids,
        "options": task.shown_options(settings),
        "step_s": task.step_s,
        "practice": task.practice(settings.trials),
    }
    return shown | {"terms": hashlib.sha256(json.dumps(shown, sort_keys=True).encode()).hexdigest()}


def _ending(settings: StudySettings, ending: Ending, ids: Mapping[str, str]) -> dict[str, str]:
    values = dict(ids) | {"code": ending.code}
    url = FIELD.sub(lambda field: quote(values.get(field[1], ""), safe=""), ending.url)
    return {"message": settings.html(ending.message), "code": ending.code, "url": url}


def turned_away(store: Store, participant: Participant, ids: Mapping[str, str]) -> dict[str, str]:
    """The last page for a link with ``ids``, whose person has a record in another browser."""
    if participant.status == "screened_out":
        return {
            "step": "screened_out",
            **_ending(store.study.settings, store.study.settings.screened_out, ids),
        }
    return {"step": "complete_elsewhere" if participant.status == "complete" else "started_elsewhere"}


def _why_again(store: Store, listener: int, attempt: Attempt) -> str | None:
    """What went wrong at the attempt before: it was ``abandoned``, all ``reversed``, or just ``wrong``."""
    earlier = [done for done in store.checks(listener) if done["name"] == attempt.name]
    if not earlier:
        return None
    if not json.loads(earlier[-1]["answers"]):
        return "abandoned"
    return "reversed" if attempt.name == "sides" and not earlier[-1]["correct"] else "wrong"


def next_step(store: Store, listener: int) -> dict[str, Any]:
    """The listener's next step: languages, a check, a trial, or one of the two last pages."""
    settings, participant = store.study.settings, store.participant(listener)
    if participant.status != "started":
        ending = settings.completion if participant.status == "complete" else settings.screened_out
        return {"step": participant.status, **_ending(settings, ending, participant.ids)}
    if store.study.task.asks_languages and not participant.has_languages:
        return {"step": "languages"}
    if participant.passed_checks is None and (attempt := store.next_check(listener)):
        return {
            "step": "check",
            "name": attempt.name,
            "attempt": attempt.number,
            "items": ITEMS[attempt.name][0],
            "again": _why_again(store, listener, attempt),
        }
    step = {"step": "trial", "trial": participant.trials_done + 1, "trials": participant.trials_planned}
    told = store.study.task.told(store.trial(listener, participant.trials_done + 1))
    return step | {"told": told} if told else step
