"""IDyOM's model as a listener."""

import copy
import logging
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from typing import Any, Self

import numpy as np

from synth.arrays import Floats, Ints
from synth.errors import SynthError, likewise, naming
from synth.expectation.inputs import Batch, Series
from synth.expectation.listener import Branches, Expected, Hearing, Listener
from synth.expectation.ppm import options as declared
from synth.expectation.ppm.training import Training, check_alphabets
from synth.expectation.report import Prediction, SurprisalReport
from synth.files import PathLike
from synth.melody import Melody
from synth.melody.key import Key
from synth.melody.named import DEFAULT_CORPUS, named_melodies
from synth.options import check_options
from synth.parallel import attempt, map_jobs
from synth.ppm import PpmSettings, State
from synth.ppm.events import FEATURES
from synth.ppm.quantise import ESTIMATE, find_key, nearest, quantise
from synth.ppm.viewpoints import BIOI, DUR, PITCH, parse_viewpoints

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False, repr=False)
class PpmReport(SurprisalReport):
    """Adds the key, with where it came from, and ``events``: the values as the model took them."""

    key: str = ""
    key_from: str = ""
    events: Ints | None = None

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"key": self.key, "key_from": self.key_from, "events": self.events}


def _values(alphabet: Ints, feature: str, melody: Melody, notes: Ints) -> Floats:
    """An alphabet as the feature's values. Times become seconds, at the melody's median tempo."""
    if feature == "pitch":
        return alphabet.astype(float)
    unit = np.diff(melody.onsets) / notes[1:, BIOI] if len(melody) > 1 else melody.durations / notes[:, DUR]
    return alphabet * np.median(unit)


class PpmHearing(Hearing):
    """Notes take the times of ``melody``, and past its end those of its last. ``start`` takes a feature."""

    def __init__(self, melody: Melody, start: Callable[[str], State]) -> None:
        self._melody, self._notes, self._start = melody, quantise(melody), start
        self._starts: dict[str, State] = {}
        self._pitches = np.empty(0)

    def _placed(self, state: State, pitches: Floats, first: int) -> Ints:
        """``pitches``, as ... × note, in the times of the notes from ``first`` on."""
        times = self._notes.take(first + np.arange(pitches.shape[-1]), axis=0, mode="clip")
        for attribute in (BIOI, DUR):  # A rhythm that is repeated to fill a length may have a new seam.
            alphabet = state.model.alphabets[attribute]
            times[:, attribute] = alphabet[abs(times[:, attribute, None] - alphabet).argmin(axis=1)]
        notes = np.broadcast_to(times, (*pitches.shape, times.shape[1])).copy()
        notes[..., PITCH] = nearest(pitches)
        return notes

    def _state(self, feature: str) -> State:
        if feature not in self._starts:
            self._starts[feature] = self._start(feature)
        start = self._starts[feature]
        return start.hear(self._placed(start, self._pitches, 0))

    def _surprisal(self, continuations: Floats) -> Floats:
        state = self._state("pitch")
        return state.score(self._placed(state, np.asarray(continuations, float), len(self._pitches)))[0]

    def hear(self, pitches: Floats) -> Floats:
        (bits,) = self._surprisal(np.atleast_2d(pitches))
        self._pitches = np.append(self._pitches, pitches)
        return bits

    def predict(self, feature: str = "pitch") -> Prediction:
        state = self._state(feature)
        return Prediction(
            _values(state.model.alphabet, feature, self._melody, self._notes), state.distribution()
        )

    def predict_after(self, continuations: Floats) -> Prediction:
        """The distribution of the pitch after each row of pitches. Nothing is heard."""
        state = self._state("pitch")
        places = state.model.places(self._placed(state, continuations, len(self._pitches)))
        states = (replace(state, heard=np.vstack([state.heard, notes])) for notes in places)
        return Prediction(
            state.model.alphabet.astype(float), np.array([each.distribution() for each in states])
        )

    def copy(self) -> Self:
        return copy.copy(self)

    def score(self, continuations: Floats) -> Floats:
        return self._surprisal(continuations).sum(axis=1)


@dataclass(frozen=True)
class _PpmBranches(Branches):
    """``lines`` are the pitches of each branch. A state is only its notes, so none is kept."""

    hearing: PpmHearing
    pitches: Floats
    lines: Floats

    def expect(self) -> Expected:
        predicted = self.hearing.predict_after(self.lines)
        surprisal = -np.log2(predicted.probabilities[:, np.searchsorted(predicted.values, self.pitches)])
        return Expected(surprisal, predicted.entropy(), np.full(len(self.lines), np.nan))

    def hear(self, parents: Ints, pitches: Ints) -> Branches:
        return replace(self, lines=np.column_stack([self.lines[parents], pitches]))


@dataclass(frozen=True, eq=False)
class Ppm(Listener):
    """Prediction by partial matching over multiple viewpoints, with a long-term and a short-term store."""

    name = "ppm"
    features = tuple(FEATURES)

    viewpoints: declared.Viewpoints = None
    store: declared.Store = None
    escape: declared.Escape = None
    order_bound: declared.OrderBound = None
    update_exclusion: declared.UpdateExclusion = None
    alphabet: declared.Alphabet = None
    key: declared.Tonality = None
    params: PathLike | None = None

    corpus: Sequence[Melody] = field(default=(), repr=False)
    heard: Sequence[Melody] = field(default=(), repr=False)
    #: Filled for each feature when it is first wanted, and shared by the listeners that leave melodies out.
    trainings: dict[str, Training] = field(default_factory=dict, repr=False)
    left_out: Melody | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        stored = {} if self.params is None else declared.read_params(self.params)
        for name, value in (stored | self.options() | {"params": None}).items():
            object.__setattr__(self, name, None if value is None else declared.joined(value))
        check_options(self)
        self._settings("pitch")
        self._fixed_alphabets()
        if self.key not in (None, ESTIMATE):
            Key.parse(str(self.key))

    def _settings(self, feature: str) -> PpmSettings:
        """A feature is predicted by those of the viewpoints that derive from it, or else by its default."""
        given = () if self.viewpoints is None else parse_viewpoints(self.viewpoints)
        own = tuple(each for each in given if FEATURES[feature] in each.attributes)
        return PpmSettings(
            feature,
            own or parse_viewpoints(declared.DEFAULT_VIEWPOINTS[feature]),
            self.store or PpmSettings.store,
            **declared.smoothings(self.escape, self.order_bound, self.update_exclusion),
        )

    def _fixed_alphabets(self) -> dict[int, Ints]:
        return declared.parse_alphabets(str(self.alphabet or ""))

    def _check_all_used(self, features: Sequence[str]) -> None:
        for viewpoint in parse_viewpoints(self.viewpoints) if self.viewpoints else ():
            if not viewpoint.attributes & {FEATURES[feature] for feature in features}:
                predicted = self.features[min(viewpoint.attributes)]
                raise SynthError(
                    f"{viewpoint} in `viewpoints` predicts {predicted}, and the features are "
                    f"{', '.join(features)}: link it to another with +, or model {predicted} too"
                )

    def _train(self, feature: str, corpus: Sequence[Melody], heard: Sequence[Melody]) -> Training:
        return Training(self._settings(feature), corpus, heard, self._fixed_alphabets(), self.key)

    # In a search.

    def trained_on(self, corpus: Sequence[Melody], heard: Sequence[Melody]) -> "Ppm":
        """The alphabet becomes one of its options, so that a record repeats whatever else was in its run."""
        self._check_all_used(["pitch"])
        training = self._train("pitch", corpus, heard)
        alphabet = declared.alphabets_text(self._fixed_alphabets() | training.alphabets)
        return replace(self, alphabet=alphabet, corpus=corpus, heard=heard, trainings={"pitch": training})

    def without(self, melody: Melody) -> "Ppm":
        return replace(self, left_out=melody)

    def start(self, melody: Melody, opening: int) -> Hearing:
        if not self.trainings:
            trained = self.trained_on(named_melodies(DEFAULT_CORPUS), [melody])
            return trained.without(melody).start(melody, opening)
        return PpmHearing(melody, partial(self._before, melody, opening))

    def branches(self, melody: Melody, pitches: Floats) -> Branches:
        hearing = self.start(melody, 0)
        assert isinstance(hearing, PpmHearing)
        return _PpmBranches(hearing, pitches, np.empty((1, 0)))

    def _before(self, melody: Melody, opening: int, feature: str) -> State:
        """The state before ``melody``. A continuation stays in the key of the original that was left out."""
        if feature not in self.trainings:
            self.trainings[feature] = self._train(feature, self.corpus, self.heard)
        training, original = self.trainings[feature], self.left_out
        known = original if original and original.key == melody.key else melody[: max(opening, 1)]
        kin = training.kin_of(original) if original else []
        return training.model.start(training.events_of(known, self.key).tonic, kin)

    # On whole melodies.

    def report(self, series: Series, batch: Batch) -> SurprisalReport:
        assert series.melody is not None
        trainings = [self._train(feature, self.corpus, [series.melody]) for feature in series.features]
        return self._report(trainings, self._options_used(trainings), "", batch, series)

    def reports(self, batch: Batch) -> list[SurprisalReport | SynthError]:
        if batch.prior == "self":
            raise SynthError(
                "a melody never trains its own long-term store: for `prior='self'` use `store='stm'`"
            )
        if not batch.series:
            return []
        self._check_all_used(batch.series[0].features)
        outcomes: dict[Series, SurprisalReport | SynthError] = {}
        for series in batch.series:
            if failure := attempt(self._check_notes, series):
                outcomes[series] = failure
        usable = replace(batch, series=[series for series in batch.series if series not in outcomes])
        for name, pool, members in usable.groups():
            if members:
                outcomes |= zip(members, self._group_reports(name, pool, members, batch), strict=True)
        return [outcomes[series] for series in batch.series]

    def _check_notes(self, series: Series) -> None:
        assert series.melody is not None
        if self.alphabet:
            read = {each for feature in series.features for each in self._settings(feature).attributes}
            fixed = {each: values for each, values in self._fixed_alphabets().items() if each in read}
            check_alphabets(series.melody, quantise(series.melody, read), fixed)

    def _group_reports(
        self, name: str, pool: Sequence[Series], members: Sequence[Series], batch: Batch
    ) -> list[SurprisalReport | SynthError]:
        corpus, heard = ([each.melody for each in group if each.melody] for group in (pool, members))
        features = members[0].features
        settings = self._settings(features[0])
        trainings = [self._train(feature, corpus, heard) for feature in features]
        has_no_others = all(len(trainings[0].kin_of(melody)) == len(corpus) for melody in heard)
        if batch.prior is None and settings.long_term and has_no_others:
            name, corpus = DEFAULT_CORPUS, named_melodies(DEFAULT_CORPUS)
            log.info(
                f"{members[0].source}: has no folder of other melodies to learn from, so the long-term store "
                f"learns the {len(corpus)} {name}; `prior` names a corpus in its own style"
            )
            trainings = [self._train(feature, corpus, heard) for feature in features]
        if any(training.model.settings.needs_key for training in trainings):
            _announce_keys(heard, self.key)
        work = partial(attempt, partial(self._report, trainings, self._options_used(trainings), name, batch))
        # One store serves them all, and with + each melody is learnt before the next.
        return list(map_jobs(work, members, jobs=1, label="Modelling"))

    def _options_used(self, trainings: Sequence[Training]) -> dict[str, Any]:
        """Every setting, in the form that ``params`` takes."""
        settings = [training.model.settings for training in trainings]
        alphabets = {each: values for training in trainings for each, values in training.alphabets.items()}
        return {
            "viewpoints": ",".join(dict.fromkeys(str(one) for each in settings for one in each.viewpoints)),
            "store": settings[0].store,
            "ltm": asdict(settings[0].ltm),
            "stm": asdict(settings[0].stm),
            "alphabet": declared.alphabets_text(alphabets),
            "key": self.key,
        }

    def _report(
        self,
        trainings: Sequence[Training],
        options: Mapping[str, Any],
        prior: str,
        batch: Batch,
        series: Series,
    ) -> PpmReport:
        melody, long_term = series.melody, trainings[0].model.settings.long_term
        assert melody is not None
        kin = [training.kin_of(melody) for training in trainings]
        others = min(len(training.corpus) - len(own) for training, own in zip(trainings, kin, strict=True))
        if prior and long_term and not others:
            raise SynthError(f"{series.source}: is all that {prior} holds; name other melodies as `prior`")
        if others < len(trainings[0].corpus):
            prior = f"the {others} others in {prior}"

        surprisal, entropy, predictions, events = [], [], [], []
        for feature, training, own in zip(series.features, trainings, kin, strict=True):
            model, notes = training.model, training.events[melody]
            with naming(series.source):
                prediction = model.predict(notes, own)
            if model.settings.keeps_learning and not own:
                model.learn([notes])
            surprisal.append(prediction.surprisal)
            entropy.append(prediction.entropy)
            events.append(notes.notes[:, model.settings.target])
            values = _values(model.alphabet, feature, melody, notes.notes)
            predictions.append(Prediction(values, prediction.probabilities))
        key = find_key(melody, self.key)
        return PpmReport(
            series,
            self.name,
            dict(options),
            np.column_stack(surprisal),
            np.column_stack(entropy) if batch.entropy else None,
            predictions if batch.predictions else None,
            prior if long_term else "",
            key=str(key.key),
            key_from=key.origin,
            events=np.column_stack(events),
        )


def _announce_keys(melodies: Sequence[Melody], key: str | None) -> None:
    """Say where the keys came from, and point out a stated one that the notes do not bear out."""
    found = [find_key(melody, key) for melody in melodies]
    if len(found) == 1:
        log.info(f"{melodies[0].source}: the key is {found[0].key} ({found[0].origin})")
    else:
        origins = Counter(each.origin for each in found)
        log.info("Keys: " + "; ".join(f"{origin} for {count}" for origin, count in origins.items()))
    stated = [
        (melody, each.key) for melody, each in zip(melodies, found, strict=True) if each.origin == "file"
    ]
    if doubtful := [(melody, its) for melody, its in stated if Key.of(melody.pitches).tonic != its.tonic]:
        melody, its = doubtful[0]
        log.info(
            f"{melody.source}: its key, {its}, is used, but the notes suggest {Key.of(melody.pitches)}; "
            f"`key='{ESTIMATE}'` goes by the notes{likewise(len(doubtful))}"
        )
