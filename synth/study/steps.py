"""What a browser is told about the study and about its next step. Nothing here describes a stimulus."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

from synth.study.checks import ITEMS, Attempt
from synth.study.participant import Participant, listener_name
from synth.study.settings import StudySettings
from synth.study.store import Store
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
        "pilot": store.pilot,
        "mturk_sites": settings.recruitment.mturk_sites,
        "parameters": settings.recruitment.parameters,
        "person_ids": settings.recruitment.person_ids,
        "options": task.shown_options(settings),
        "step_s": task.step_s,
        "practice": task.practice(settings.trials),
    }
    return shown | {"terms": hashlib.sha256(json.dumps(shown, sort_keys=True).encode()).hexdigest()}


def own_record(store: Store, listener: int) -> dict[str, str]:
    """What a listener may read again: their consent, and the id by which they can ask to be erased."""
    name = listener_name(listener, pilot=store.pilot)
    return {"listener": name, "consent": store.study.settings.html(store.agreed_text(listener))}


def last_page(settings: StudySettings, outcome: str, ids: Mapping[str, str]) -> dict[str, str]:
    """The page for someone who is complete, screened out, or has declined, stopped or withdrawn."""
    ending = getattr(settings, "completion" if outcome == "complete" else outcome)
    values = dict(ids) | {"code": ending.code}
    url = FIELD.sub(lambda field: quote(values.get(field[1], ""), safe=""), ending.url)
    page = {"step": outcome, "message": settings.html(ending.message), "code": ending.code, "url": url}
    if settings.debrief and outcome in ("complete", "stopped", "withdrawn"):
        page["debrief"] = settings.html(settings.debrief)
    return page


def turned_away(store: Store, participant: Participant, ids: Mapping[str, str]) -> dict[str, str]:
    """The last page for a link with ``ids``, whose person has a record in another browser."""
    if participant.status == "screened_out":
        return last_page(store.study.settings, "screened_out", ids)
    return {"step": "started_elsewhere" if participant.status == "started" else "complete_elsewhere"}


def _why_again(store: Store, listener: int, attempt: Attempt) -> str | None:
    """What went wrong at the attempt before: it was ``abandoned``, all ``reversed``, or just ``wrong``."""
    earlier = [done for done in store.checks(listener) if done["name"] == attempt.name]
    if not earlier:
        return None
    if not json.loads(earlier[-1]["answers"]):
        return "abandoned"
    return "reversed" if attempt.name == "sides" and not earlier[-1]["correct"] else "wrong"


def next_step(store: Store, listener: int) -> dict[str, Any]:
    """The listener's next step: a questionnaire, languages, a check, a trial, or a last page."""
    settings, participant = store.study.settings, store.participant(listener)
    if participant.status != "started":
        return last_page(settings, participant.status, participant.ids)
    if part := store.questionnaire_due(participant):
        questions = [question.shown(settings.html) for question in store.questions(part)]
        return {"step": "questionnaire", "part": part, "questions": questions}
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
