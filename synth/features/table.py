"""Every feature's name and meaning, and measuring them all on one phrase."""

import math
from collections.abc import Collection
from dataclasses import dataclass

from synth.features.audio import audio_features, bridged_contours
from synth.features.delivery import delivery_features
from synth.features.dissonance import dissonance_features
from synth.features.envelope import onset_envelope
from synth.features.melodic import bayesian_distance, melodic_features
from synth.features.phrases import Phrase
from synth.features.rhythmic import onset_strength, timing_features
from synth.features.song import contour_features, line_features
from synth.features.tune import tune_features
from synth.transcription.notes import note_contours


@dataclass(frozen=True)
class Feature:
    """``group`` is the thesis's category, or one of ``ADDED``. Notation lacks those that need sound."""

    name: str
    group: str
    meaning: str
    needs_sound: bool = False


FEATURES = (
    Feature("stability", "audio", "pitch movement within notes, in Hz", True),
    Feature("length", "audio", "audible seconds", True),
    Feature("percent_pitched", "audio", "share of the time with a pitch", True),
    Feature("max_jump", "melodic", "largest interval"),
    Feature("num_jumps", "melodic", "number of intervals"),
    Feature("mean_jump", "melodic", "mean interval"),
    Feature("last_jump", "melodic", "last interval, with its sign"),
    Feature("range", "melodic", "lowest note to highest"),
    Feature("last_note_length", "melodic", "the last note's share of the length"),
    Feature("last_note_lowest", "melodic", "whether the last note is the lowest"),
    Feature("key_fit", "melodic", "fit to the best key"),
    Feature("scalar_interval", "melodic", "nearness of intervals to whole semitones"),
    Feature("i_p5", "melodic", "presence of a perfect fifth"),
    Feature("i_maj3", "melodic", "presence of a major third"),
    Feature("i_min3", "melodic", "presence of a minor third"),
    Feature("bayesian_distance", "melodic", "distance to the likeliest melody"),
    Feature("onset_variability", "rhythm", "unevenness of all times between onsets"),
    Feature("onset_strength", "rhythm", "unevenness of the accents", True),
    Feature("npvi", "rhythm", "unevenness of neighbouring times between onsets"),
    Feature("max_dissonance", "dissonance", "greatest dissonance"),
    Feature("mean_dissonance", "dissonance", "mean dissonance"),
    Feature("sd_dissonance", "dissonance", "spread of dissonance"),
    Feature("last_mean_diss", "dissonance", "mean dissonance with the last note"),
    Feature("last_max_diss", "dissonance", "greatest dissonance with the last note"),
    Feature("mean_diss_1", "dissonance", "dissonance within the first half"),
    Feature("mean_diss_2", "dissonance", "dissonance between the halves"),
    Feature("mean_diss_3", "dissonance", "dissonance within the last half"),
    *(Feature(f"mean_d_order_{k}", "dissonance", f"mean dissonance of notes {k} apart") for k in (1, 2, 3)),
    *(
        Feature(f"sd_d_order_{k}", "dissonance", f"spread of dissonance of notes {k} apart")
        for k in (1, 2, 3)
    ),
    Feature("melodic_likelihood", "added", "log probability of a note under Temperley's prior"),
    Feature("note_length", "added", "mean log length of the notes"),
    Feature("small_intervals", "added", "share of intervals that are steps or thirds"),
    Feature("step_excess", "added", "share of steps, beyond that of the same notes shuffled"),
    Feature("interval_change", "added", "how much each interval differs in size from the last"),
    Feature("stability_semitones", "added", "pitch movement within notes, in semitones"),
    Feature("smoothed_range", "added", "range of the pitch with vibrato averaged out"),
    Feature("pitch_held", "added", "how well notes hold their pitch for 80 ms"),
    Feature("pitch_return", "added", "how near the pitch is to where it was 180 ms before"),
    Feature("vibrato", "added", "whether the pitch swings back every 90 ms, or glides on"),
    Feature("declination", "added", "how much more often the pitch falls than rises"),
    Feature("legato", "added", "as percent_pitched, but defined for notation too"),
    Feature("context_notes", "tune", "log number of notes in the context"),
    Feature("tonal_surprisal", "tune", "mean surprisal of the pitches under the tonal model"),
    Feature("surprisal_spread", "tune", "spread of that surprisal"),
    Feature("tonal_entropy", "tune", "mean uncertainty of the tonal model"),
    Feature("obvious_notes", "tune", "share of notes that the tonal model all but knew"),
    Feature("diatonic_share", "tune", "share of notes in the best diatonic scale"),
    Feature("pitch_variety", "tune", "entropy of the pitch classes"),
    Feature("looping", "tune", "share of notes that repeat at the best period"),
    Feature("repeated_notes", "tune", "share of intervals that are unisons"),
    Feature("longest_repeat", "tune", "log number of notes in the longest run on one pitch"),
    Feature("steps", "tune", "share of intervals that are steps"),
    Feature("interval_size", "tune", "mean log size of the intervals"),
    Feature("interval_variety", "tune", "entropy of the kinds of interval"),
    Feature("figure_variety", "tune", "share of four-note figures that are new"),
    Feature("turns", "tune", "share of moves that change direction"),
    Feature("mistuning", "tune", "distance of intervals from whole semitones"),
    Feature("voiced_share", "delivery", "share of the time that is loud and has a pitch", True),
    Feature("note_rate", "delivery", "clear notes a second", True),
    Feature("loud_note_length", "delivery", "mean log length of the loud notes", True),
    Feature("register", "delivery", "mean pitch", True),
    Feature("pitch_spread", "delivery", "mean distance from that pitch, as for a phrase of 1.3 s", True),
    Feature("glide", "delivery", "speed of pitch movement, in semitones", True),
    Feature("glide_hz", "delivery", "speed of pitch movement, in Hz", True),
    Feature("fall", "delivery", "how much more often the loud pitch falls than rises", True),
    Feature("swing", "delivery", "as vibrato, in the loud frames", True),
    Feature("centre_held", "delivery", "how well the pitch holds once vibrato is averaged out", True),
    Feature("loud_key_fit", "delivery", "fit of the loud notes to the best key", True),
    Feature("level_change", "delivery", "change of level over 100 ms", True),
)

NAMES = tuple(feature.name for feature in FEATURES)
ADDED = ("added", "tune", "delivery")
#: The 33 of Appendix A.
THESIS_NAMES = tuple(feature.name for feature in FEATURES if feature.group not in ADDED)
_GROUPS = {feature.name: feature.group for feature in FEATURES}


def groups_of(names: Collection[str]) -> set[str]:
    """The groups that these features belong to."""
    return {_GROUPS[name] for name in names}


def measure(phrase: Phrase, wanted: Collection[str] = NAMES) -> dict[str, float]:
    """Every feature of a phrase, in the order of ``NAMES``. NaN means undefined, or costly and not wanted."""
    melody, tracks, sound = phrase.melody, phrase.tracks, phrase.sound
    values: dict[str, float] = {}
    contours, groups = None, groups_of(wanted)
    if tracks is not None and phrase.audible is not None:
        contours = bridged_contours(tracks, melody)
        values = audio_features(phrase.audible, contours) | delivery_features(phrase, tracks)
    if sound is not None and "onset_strength" in wanted:
        values["onset_strength"] = onset_strength(onset_envelope(sound.samples[:, 0], sound.rate))
    if "bayesian_distance" in wanted:
        frames = None if tracks is None else note_contours(tracks, melody)
        values["bayesian_distance"] = bayesian_distance(melody, frames)
    if "dissonance" in groups:
        values |= dissonance_features(melody)
    if "tune" in groups:
        values |= tune_features(phrase)
    values |= melodic_features(melody, values.get("length", phrase.end - phrase.start))
    values |= timing_features(melody) | line_features(melody) | contour_features(phrase, contours)
    return {name: float(values.get(name, math.nan)) for name in NAMES}
