import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from synth.errors import SynthError
from synth.ppm import Events, PpmModel, PpmSettings, Smoothing, alphabets_of
from synth.ppm.settings import ESCAPES, STORES
from synth.ppm.viewpoints import PARTS, Viewpoint, parse_viewpoints
from tests.ppm import plain
from tests.ppm.vectors import CASES, TOLERANCE, VECTORS


def events(melody):
    notes = np.column_stack([melody["pitch"], np.diff(melody["onset"], prepend=0), melody["dur"]])
    return Events(notes, 7 * melody["keysig"] + melody["mode"])


@pytest.mark.parametrize("name", CASES)
def test_it_matches_idyom(name):
    case = CASES[name]
    train, test = ([events(melody) for melody in VECTORS[part]] for part in ("train", "test"))
    smoothing = {store: Smoothing(**options) for store, options in case["options"].items()}
    settings = PpmSettings(case["feature"], parse_viewpoints(case["viewpoints"]), case["store"], **smoothing)
    model = PpmModel(settings, alphabets_of(train + test), train)
    for melody, surprisal, entropy in zip(test, case["surprisal"], case["entropy"], strict=True):
        prediction = model.predict(melody)
        assert prediction.surprisal == pytest.approx(surprisal, abs=TOLERANCE)
        assert prediction.entropy == pytest.approx(entropy, abs=TOLERANCE)
        if settings.keeps_learning:
            model.learn([melody])


def random_problem(seed):
    """Few values, so that long contexts recur; and melodies that repeat parts of each other."""
    rng = np.random.default_rng(seed)
    target = int(rng.integers(3))
    own = [name for name, part in PARTS.items() if part.attribute == target]
    links = [(rng.choice(own), *rng.choice(list(PARTS), rng.integers(3))) for _ in range(rng.integers(1, 4))]
    ltm, stm = (
        Smoothing(
            rng.choice(list(ESCAPES)), bool(rng.integers(2)), rng.choice([None, None, None, 0, 1, 2, 5])
        )
        for _ in range(2)
    )
    feature = ["pitch", "ioi", "duration"][target]
    settings = PpmSettings(feature, tuple(map(Viewpoint, links)), rng.choice(STORES), ltm, stm)
    values = [rng.choice(each, rng.integers(1, 5)) for each in ([60, 62, 64, 72], [6, 12, 24], [6, 12])]
    source = np.column_stack([rng.choice(each, 14) for each in values])
    melodies = []
    for _ in range(6):
        cuts = [source[start : start + rng.integers(1, 8)] for start in rng.integers(7, size=2)]
        notes = np.concatenate(cuts)[: rng.integers(1, 20)]
        notes[0, 1] *= rng.integers(2)
        melodies.append(Events(notes, int(rng.choice([0, 2, 10]))))
    return settings, melodies


@pytest.mark.parametrize("seed", range(120))
def test_it_matches_plain_counting_with_melodies_left_out(seed):
    settings, melodies = random_problem(seed)
    alphabets, left_out = alphabets_of(melodies), seed % 3
    model = PpmModel(settings, alphabets, melodies[:-1])
    melody = melodies[0 if left_out else -1]
    corpus = [(each.notes.tolist(), each.tonic) for each in melodies[left_out:-1]]
    listed = [each.tolist() for each in alphabets]
    expected = [
        plain.next_distribution(settings, listed, corpus, melody.notes[:at].tolist(), melody.tonic)
        for at in range(len(melody.notes) + 1)
    ]
    model.predict(melodies[2], without=melodies[1:4])  # Which must leave no trace.
    assert model.predict(melody, melodies[:left_out]).probabilities == pytest.approx(np.array(expected))


@pytest.mark.parametrize("seed", range(30))
def test_a_batch_equals_its_notes_one_by_one(seed):
    settings, melodies = random_problem(seed)
    model = PpmModel(settings, alphabets_of(melodies), melodies)
    start = model.start(3, melodies[:1]).hear(melodies[0].notes[: seed % 4])
    rng = np.random.default_rng(seed)
    continuations = rng.choice(np.concatenate([each.notes[:1] for each in melodies[:3]]), (20, 4))
    surprisal, entropy = start.score(continuations)
    for row, notes in enumerate(continuations):
        state = start
        for step, note in enumerate(notes):
            p = state.distribution()
            assert surprisal[row, step] == pytest.approx(
                -np.log2(p[model.alphabet == note[settings.target]][0])
            )
            assert entropy[row, step] == pytest.approx(-p @ np.log2(p))
            state = state.hear(note)


def tune(*pitches, tonic=0):
    return Events(np.array([(pitch, 24, 24) for pitch in pitches]), tonic)


def test_the_end_mark_after_a_melody_counts_as_an_outcome():
    """After C D E, E D E and a last melody D, both E and the end have followed D, so C D is not shortened.

    Order 2 gives E 1/2, where order 1 would give 2/3. Order 0 has C once, D and E three times, with N = 4 and
    e = 3: it gives 1/14, 3/14 and 3/14, and leaves 3/14 for each. That is 4, 6 and 13 in 23.
    """
    corpus = [tune(60, 62, 64), tune(64, 62, 64)]
    model = PpmModel(PpmSettings("pitch", parse_viewpoints("cpitch"), "ltm"), alphabets_of(corpus), corpus)
    model.learn([tune(62)])
    assert model.predict(tune(60, 62)).probabilities[-1] == pytest.approx(np.array([4, 6, 13]) / 23)


def test_a_first_onset_above_zero_defines_the_second_ratio():
    """The store has the ratio 2 once: 1/2, and 1/4 to each of the two that 12 allows. So 24 gets 3/4."""
    late = Events(np.array([(60, 12, 12), (60, 24, 12)]))
    model = PpmModel(PpmSettings("ioi", parse_viewpoints("bioi-ratio"), "ltm"), alphabets_of([late]), [late])
    assert model.predict(late).surprisal == pytest.approx([1, np.log2(4 / 3)])


def test_a_model_serves_threads_and_other_processes():
    train = [events(melody) for melody in VECTORS["train"]]
    model = PpmModel(
        PpmSettings("pitch", parse_viewpoints("cpitch,cpint"), "both+"), alphabets_of(train), train
    )
    expected = [model.predict(melody, [melody]).surprisal.tolist() for melody in train]
    copy = pickle.loads(pickle.dumps(model))
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(lambda each: copy.predict(each, [each]).surprisal.tolist(), train)) == expected


def test_a_note_outside_the_alphabet_is_refused():
    model = PpmModel(PpmSettings("pitch", parse_viewpoints("cpint")), alphabets_of([tune(60, 64)]))
    for pitch in (59, 62, 65):
        with pytest.raises(SynthError, match=f"pitch {pitch}"):
            model.predict(tune(60, pitch))
