"""The speech-to-song illusion (the thesis's chapter 6): how musical does a clip become as it repeats?

The practice trial is the demonstration. Samples, from 0 to 1, come every 0.1 s over all repetitions and
pauses.
"""

import json
import logging
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from synth.errors import SynthError
from synth.seeds import stream
from synth.study.copying import Gathered, copy_stimuli, found_phrases
from synth.study.definition import SETTINGS_FILE, Study
from synth.study.manifest import MANIFEST, Stimulus
from synth.study.plans import Trial, deal
from synth.study.settings import Seconds, Section, Text
from synth.study.task import Draft, Task

if TYPE_CHECKING:
    from synth.study.analysis.task import TaskAnalysis

logger = logging.getLogger(__name__)

STEP_S = 0.1
CLIPS_PER_LISTENER = 15

_SECTION = """\
# Clips for each listener, dealt from stimuli/manifest.csv so that all are rated equally often.
clips = {count}
# The file of the manifest that demonstrates the illusion first, or "" for none. It is kept out of the \
ratings.
demo = {demo}
repetitions = 8
pause_s = 1.0
countdown_s = 3
# The two ends of the slider.
labels = {labels}
# Boxes to tick on the language page, which also has a field for others.
languages = {languages}
"""


class IllusionTrials(Section):
    clips: Annotated[int, Field(ge=1)]
    demo: str = ""
    repetitions: Annotated[int, Field(ge=1, le=20)] = 8
    pause_s: Seconds = 1.0
    countdown_s: Annotated[int, Field(ge=0, le=10)] = 3
    labels: list[Text] = Field(min_length=2, max_length=2)
    languages: list[Text] = Field(max_length=30)


class Illusion(Task):
    section = IllusionTrials
    shown = ("repetitions", "pause_s", "countdown_s", "labels", "languages")
    takes = ("stimuli", "demo")
    max_seconds = 30
    step_s = STEP_S
    asks_languages = True
    rating_columns = ("file", "listener", "rating", "speaker")

    def gather(self, draft: Draft) -> Gathered:
        if (clips := draft.given.get("stimuli")) is None:
            raise SynthError("the illusion task needs clips; give `stimuli` a folder, as from synth find")
        gathered = copy_stimuli(self, found_phrases(clips), draft.scratch, draft.given.get("demo"))
        if "demo" not in draft.given:
            logger.info(
                f"There is no demonstration clip; to have one, name a clip as trials.demo in {SETTINGS_FILE}."
            )
        return gathered

    def section_text(self, draft: Draft, stimuli: list[Stimulus]) -> str:
        demo = stimuli[0]["file"] if "demo" in draft.given else ""
        count = max(min(len(stimuli) - bool(demo), CLIPS_PER_LISTENER), 1)
        texts = self.wording(draft.language).trials | {"demo": demo}
        quoted = {name: json.dumps(text, ensure_ascii=False) for name, text in texts.items()}
        return _SECTION.format(count=count, **quoted)

    def checked_study(self, study: Study) -> Study:
        files, demo, path = {row["file"] for row in study.stimuli}, study.options.demo, study.settings_path
        if demo and demo not in files:
            raise SynthError(f"{path}: trials.demo {demo!r} is not in {MANIFEST}; name a file there")
        if (count := len(files - {demo})) < study.options.clips:
            raise SynthError(f"{path}: there are only {count} clips to rate; lower trials.clips")
        return study

    def plan(self, study: Study, number: int, condition: str, rank: int) -> list[Trial]:
        options = study.options
        demo = [{**row, "practice": True} for row in study.stimuli if row["file"] == options.demo]
        clips = [{**row, "practice": False} for row in study.stimuli if row["file"] != options.demo]
        hand = deal(len(clips), options.clips, rank, study.settings.seed)
        return demo + [clips[card] for card in stream(study.settings.seed, "plan", number).permutation(hand)]

    def practice(self, options: IllusionTrials) -> int:
        return int(bool(options.demo))

    def seconds(self, options: IllusionTrials, trial: Trial) -> float:
        return float(options.repetitions * (trial["duration_s"] + options.pause_s) - options.pause_s)

    def analysis(self) -> "type[TaskAnalysis]":
        from synth.study.tasks.illusion.analysis import IllusionAnalysis

        return IllusionAnalysis


TASK = Illusion()
