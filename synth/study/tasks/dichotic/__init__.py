"""Dichotic listening (Kothinti et al. 2020): which of two melodies, one in each ear, has the attention?

In the trials, ``synth_ear`` is the ear *as heard*, and ``channels_swapped`` says whether that is the opposite
of the file's. There is no rating. Samples come every 0.05 s: -1 left, 0 middle, 1 right.
"""

import json
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import numpy as np
from pydantic import Field

from synth.audio.sound import Sound
from synth.errors import SynthError
from synth.seeds import stream
from synth.study.copying import Gathered
from synth.study.definition import Study
from synth.study.manifest import MANIFEST, Stimulus
from synth.study.plans import Trial, deal
from synth.study.responses import Response
from synth.study.settings import Section, Text
from synth.study.task import Draft, Task, refuse_unused
from synth.study.tasks.dichotic.stimuli import (
    EARS,
    as_in_manifest,
    build_set,
    check_pairs,
    check_windows,
    melody_count,
)
from synth.tables import name_key

if TYPE_CHECKING:
    from synth.study.analysis.task import TaskAnalysis

STEP_S = 0.05

_SECTION = """\
# Each listener gets one of these conditions from stimuli/manifest.csv: whichever has the fewest listeners.
conditions = {conditions}
# Melodies for each listener. Each is heard twice, once with each assignment of instruments.
melodies = {count}
# Exchange the channels as needed to balance the synthesised ear for each listener. false plays the files \
as they are.
randomise_ears = true
"""


class DichoticTrials(Section):
    conditions: Annotated[list[Text], Field(min_length=1)]
    melodies: Annotated[int, Field(ge=2)]
    randomise_ears: bool = True


def _apart(names: list[str], rng: np.random.Generator) -> list[int]:
    """A random order in which no name comes twice in a row. Names come in twos, so a third of orders do."""
    labels = np.array(names)
    while True:
        order = rng.permutation(len(labels))
        if (labels[order][1:] != labels[order][:-1]).all():
            return list(order)


class Dichotic(Task):
    section = DichoticTrials
    headphones = True
    takes = ("stimuli", "conditions", "corpus", "count", "jobs")
    manifest_columns = ("file", "melody", "condition", "synth_ear", "synth_instrument", "onset_s")
    step_s = STEP_S

    def gather(self, draft: Draft) -> Gathered:
        if "stimuli" not in draft.given:
            return build_set(draft, self)
        refuse_unused(draft.given, ("stimuli", "conditions"), "a set copied with `stimuli`")
        return super().gather(draft)

    def section_text(self, draft: Draft, stimuli: list[Stimulus]) -> str:
        chosen = draft.given.get("conditions") if "stimuli" in draft.given else None
        names = [name.strip() for name in (chosen.split(",") if isinstance(chosen, str) else chosen or ())]
        names = as_in_manifest(names or dict.fromkeys(row["condition"] for row in stimuli), stimuli)
        fewest = min(filter(None, (melody_count(name, stimuli) for name in names)), default=0)
        return _SECTION.format(conditions=json.dumps(names, ensure_ascii=False), count=max(fewest, 2))

    def checked_stimulus(self, stimulus: Stimulus, where: str) -> Stimulus:
        if (ear := name_key(stimulus["synth_ear"])) not in EARS:
            raise SynthError(f"{where}: synth_ear cannot be {ear!r}; write left or right")
        check_windows(stimulus, f"{where}: {stimulus['file']}")
        return stimulus | {"synth_ear": ear}

    def check_sound(self, sound: Sound, path: Path) -> None:
        if np.array_equal(sound.samples[:, 0], sound.samples[:, -1]):
            raise SynthError(f"{path}: is the same in both ears; use a stereo file with one melody in each")

    def checked_study(self, study: Study) -> Study:
        conditions, path = as_in_manifest(study.options.conditions, study.stimuli), study.settings_path
        for condition in conditions:
            if not (count := melody_count(condition, study.stimuli)):
                known = ", ".join(dict.fromkeys(row["condition"] for row in study.stimuli))
                raise SynthError(f"{path}: no stimulus has the condition {condition!r}; use any of {known}")
            if count < study.options.melodies:
                raise SynthError(f"{path}: {condition} has only {count} melodies; lower trials.melodies")
        used = [row for row in study.stimuli if row["condition"] in conditions]
        check_pairs(used, study.path_of(MANIFEST))
        options = study.options.model_copy(update={"conditions": conditions})
        return Study(study.folder, study.settings.model_copy(update={"trials": options}), tuple(used))

    def conditions(self, options: DichoticTrials, stimuli: Iterable[Stimulus]) -> list[str]:
        return list(dict.fromkeys(options.conditions))

    def plan(self, study: Study, number: int, condition: str, rank: int) -> list[Trial]:
        options = study.options
        rng = stream(study.settings.seed, "plan", number)
        versions: dict[str, dict[str, list[Trial]]] = defaultdict(lambda: defaultdict(list))
        for row in study.stimuli:
            if row["condition"] == condition:
                versions[row["melody"]][row["synth_instrument"]].append(row)
        melodies = sorted(versions)
        trials = []
        for place, card in enumerate(
            rng.permutation(deal(len(melodies), options.melodies, rank, study.settings.seed))
        ):
            # A melody's two trials take opposite ears, which balances ear within melodies and instruments.
            for turn, (_, rows) in enumerate(sorted(versions[melodies[card]].items())):
                row = rows[rng.integers(len(rows))]
                ear = EARS[(place + turn + rank) % 2] if options.randomise_ears else row["synth_ear"]
                trials.append(
                    {**row, "practice": False, "synth_ear": ear, "channels_swapped": ear != row["synth_ear"]}
                )
        return [trials[index] for index in _apart([trial["melody"] for trial in trials], rng)]

    def accepts(self, response: Response, options: DichoticTrials, trial: Trial) -> bool:
        return response.rating is None and set(response.values) <= {-1, 0, 1}

    def analysis(self) -> "type[TaskAnalysis]":
        from synth.study.tasks.dichotic.analysis import DichoticAnalysis

        return DichoticAnalysis


TASK = Dichotic()
