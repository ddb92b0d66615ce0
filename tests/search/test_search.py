import pickle
import tracemalloc
from itertools import product

import numpy as np
import pytest

import synth
from synth import SynthError
from synth.expectation.drex.listener import Drex
from synth.melody import Melody
from synth.melody.corpus import load_corpus
from synth.melody.key import Key
from synth.search import continuation
from synth.search.codebook import Codebooks
from synth.search.matched import match
from synth.search.recipe import recipe_for
from synth.search.searches import SEARCHES
from synth.stimuli.timing import Timing

CORPUS = [melody.pitches for melody in load_corpus("chorales").melodies]
BOOKS = Codebooks(CORPUS)


def continue_melody(pitches, books, recipe, seed):
    return continuation.continue_melody(Melody.isochronous(pitches), books, recipe, seed=seed)


def compose(index=0, seed=1, **options):
    return continue_melody(CORPUS[index], BOOKS, recipe_for(**options), seed=seed)


def fragments(result):
    ends = np.cumsum([step.notes for step in result.steps])
    return [tuple(part) for part in np.split(result.new.pitches[result.onset :], ends[:-1])]


def test_a_codebook_worked_by_hand():
    books = Codebooks([np.array([3.0, 1, 3, 1]), np.array([2.0, 5])])
    assert books[2].tolist() == [[1, 3], [2, 5], [3, 1]]
    assert books[4].tolist() == [[3, 1, 3, 1]]
    with pytest.raises(SynthError, match="K = 5"):
        books[5]


@pytest.mark.parametrize("search", SEARCHES)
@pytest.mark.parametrize(
    ("D", "low", "high", "gain_D"), [("short", 1, 3, 2), ("long", 8, 10, 8), ("4-7", 4, 7, 5)]
)
def test_the_opening_is_kept_and_the_rest_is_corpus_fragments(search, D, low, high, gain_D):
    result, original = compose(search=search, D=D), CORPUS[0]
    assert len(result.new.pitches) == len(original) and result.onset == len(original) // 2
    assert (result.new.pitches[: result.onset] == original[: result.onset]).all()
    assert all(low <= step.listener.D <= high and low <= step.K <= high for step in result.steps)
    for fragment in fragments(result):
        assert any(tuple(m[i : i + len(fragment)]) == fragment for m in CORPUS for i in range(len(m)))
    difference = synth.surprisal(result.new.pitches, D=gain_D) - synth.surprisal(original, D=gain_D)
    assert result.gain(Drex(D=D).measure) == pytest.approx(difference[result.onset :].mean())


def test_a_wide_beam_finds_the_optimum_of_brute_force():
    original, notes = CORPUS[3][:12], [60.0, 65, 72, 79]
    bits = {new: synth.surprisal([*original[:6], *new], D=2)[6:].mean() for new in product(notes, repeat=6)}
    for best, minimise in ((max, False), (min, True)):
        recipe = recipe_for(D=2, K=1, search="beam", beam_width=1000, minimise=minimise)
        result = continue_melody(original, Codebooks([np.array(notes)]), recipe, seed=0)
        assert tuple(result.new.pitches[6:]) == best(bits, key=bits.get)


def test_the_searches_rank_as_they_should():
    def mean_gain(**options):
        return np.mean([compose(i, **options).gain(Drex(2)) for i in range(12)])

    gains = [
        mean_gain(minimise=True),
        *(mean_gain(search=s) for s in ("random", "nelder-mead", "exhaustive", "beam")),
    ]
    assert gains == sorted(gains) and gains[0] < 0 and gains[2] > gains[1] + 0.7


@pytest.mark.parametrize("target", [0, 0.5, 1.5])
def test_a_target_is_hit(target):
    for index in range(4):
        assert compose(index, target=target).gain(Drex(2)) == pytest.approx(target, abs=0.05)


@pytest.mark.parametrize("search", SEARCHES)
@pytest.mark.parametrize("seed", range(5))
def test_constraints_hold_for_every_new_note_and_across_joins(search, seed):
    options = {"range": "original", "max_leap": 4, "in_key": True, "no_reuse": True, "K": "2-4"}
    result, original = compose(seed, seed, search=search, **options), CORPUS[seed]
    new = result.new.pitches[result.onset :]
    assert original.min() <= new.min() and new.max() <= original.max()
    assert abs(np.diff(result.new.pitches[result.onset - 1 :])).max() <= 4
    assert set(new % 12) <= set(Key.of(original).pitch_classes)
    assert len(set(fragments(result))) == len(result.steps)


def test_a_tempting_dead_end_is_not_entered():
    # The run up to 70 is the more surprising, but no fragment can follow it within a leap of 3.
    books = Codebooks([np.array([60.0, 61, 61]), np.array([64.0, 67, 70])])
    recipe = recipe_for(D=2, K=3, search="exhaustive", max_leap=3, length=6)
    result = continue_melody(np.array([60.0, 61] * 4), books, recipe, seed=0)
    assert result.new.pitches[4:].tolist() == [60, 61, 61, 64, 67, 70]


def test_constraints_that_leave_nothing_are_named():
    with pytest.raises(SynthError, match=r"`range=20-30` and `max_leap=2`"):
        compose(range="20-30", max_leap=2)


def test_an_opening_of_one_repeated_note():
    for D in ("short", "long"):
        result = continue_melody(np.full(24, 67.0), BOOKS, recipe_for(D=D), seed=0)
        assert 0 < result.gain(Drex(D=D).measure) < 100


@pytest.mark.parametrize("seed", range(3))
def test_matched_has_the_same_notes_and_leap_but_little_gain(seed):
    short = compose(seed, seed)
    matched = match(short, Drex(2), seed=seed)
    assert sorted(matched.new.pitches) == sorted(short.new.pitches)
    assert (matched.new.pitches[: short.onset] == short.new.pitches[: short.onset]).all()
    for start in (short.onset - 1, short.onset):
        leaps = [abs(np.diff(each.new.pitches[start:])).mean() for each in (matched, short)]
        assert leaps[0] == pytest.approx(leaps[1], rel=0.05)
    assert matched.gain(Drex(2)) < short.gain(Drex(2)) - 1.2


@pytest.mark.parametrize("length", [1, 2, 3, 20])
def test_matched_keeps_a_leap_limit_at_any_length(length):
    matched = match(compose(max_leap=5, length=length), Drex(2), seed=0, max_leap=5)
    assert abs(np.diff(matched.new.pitches[matched.onset - 1 :])).max() <= 5


@pytest.mark.parametrize(
    ("pitches", "name"),
    [
        ([60, 60, 67, 67, 69, 69, 67, 65, 65, 64, 64, 62, 62, 60], "C major"),
        ([69, 71, 72, 74, 76, 77, 76, 68, 69, 64, 69, 72, 69], "A minor"),
    ],
)
def test_keys(pitches, name):
    assert Key.of(pitches) == Key.parse(name)
    assert Key.of(np.add(pitches, 3)).tonic == (Key.parse(name).tonic + 3) % 12


def test_a_longer_continuation_repeats_the_rhythm_from_the_onset():
    original = Melody(np.array([1, 2, 2.5, 4]), np.array([1, 0.5, 1, 1]), np.zeros(4))
    played = Timing(keep_rhythm=True).play(np.arange(7.0), original, 2)
    assert played.onsets.tolist() == [0, 1, 1.5, 3, 4, 5.5, 6.5]


@pytest.mark.parametrize(
    "options",
    [
        {"D": "medium"},
        {"D": "3-1"},
        {"K": 0},
        {"range": "high"},
        {"range": "80-60"},
        {"key": "H dur"},
        {"target": float("nan")},
        {"target": 1, "minimise": True},
        {"target": 1, "search": "random"},
        {"beam_width": 4, "search": "exhaustive"},
        {"length": 0},
    ],
    ids=str,
)
def test_bad_options_are_refused(options):
    with pytest.raises(SynthError):
        recipe_for(**options)


@pytest.mark.parametrize("direction", [1, -1])
def test_a_target_out_of_reach_gets_at_least_as_far_as_no_target(direction):
    options = {"D": "4-7", "search": "beam", "beam_width": 2, "length": 12}
    for index in range(4):
        plain = compose(index, minimise=direction < 0, **options).gain(Drex(5))
        assert direction * (compose(index, target=30 * direction, **options).gain(Drex(5)) - plain) >= -1e-9


def test_a_target_that_one_draw_of_the_lengths_cannot_reach():
    # Only single notes can leap between the two pitches, so each gain needs joins in its own places.
    books, original = Codebooks([np.full(3, 50.0), np.full(3, 80.0)]), CORPUS[0][:12]
    free = continue_melody(original, books, recipe_for(D=2, K=1, search="beam", length=3), seed=0).gain(
        Drex(2)
    )
    recipe = recipe_for(D=2, K="1-3", target=free, length=3)
    for seed in range(6):
        assert continue_melody(original, books, recipe, seed=seed).gain(Drex(2)) == pytest.approx(
            free, abs=0.05
        )


def test_memory_does_not_grow_with_the_square_of_the_length():
    compose(search="random")
    tracemalloc.start()
    compose(D=3, K=10, search="random", length=1000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1000 * 1000 * 8


def test_codebooks_reach_a_worker_whole():
    received = pickle.loads(pickle.dumps(BOOKS))
    assert received.checksum == BOOKS.checksum and np.array_equal(received[9], BOOKS[9])


@pytest.mark.parametrize("seed", [1, 2])
def test_long_gains_clearly_more_than_the_control_by_default(seed):
    long, control = (
        np.array([compose(index, seed, **options).gain(Drex(8)) for index in range(len(CORPUS))])
        for options in ({"D": "long"}, {"search": "random"})
    )
    assert (long - control).mean() > 0.35 and (long > control).mean() > 0.8


@pytest.mark.parametrize(
    ("options", "search"),
    [
        ({"D": "short"}, "nelder-mead"),
        ({"D": "4-7"}, "nelder-mead"),
        ({"D": "long", "K": "short"}, "nelder-mead"),
        ({"D": "long"}, "exhaustive"),
        ({"D": 8}, "exhaustive"),
        ({"D": "long", "search": "nelder-mead"}, "nelder-mead"),
        ({"D": "long", "target": 1}, "beam"),
    ],
    ids=str,
)
def test_the_default_search(options, search):
    assert recipe_for(**options).search == search


@pytest.mark.parametrize("search", SEARCHES)
@pytest.mark.parametrize("semitones", [-24, -12, 12])
def test_fragments_move_by_octaves_to_a_tune_in_another_register(search, semitones):
    result = continue_melody(CORPUS[0] + semitones, BOOKS, recipe_for(search=search), seed=1)
    for fragment in fragments(result):
        assert np.subtract(fragment, semitones).tolist() in BOOKS[len(fragment)].tolist()
    assert abs(result.new.pitches[result.onset :].mean() - (CORPUS[0].mean() + semitones)) < 6


def test_the_transposition_worked_by_hand():
    low, high = np.array([40.0, 42]), np.array([70.0, 72, 74, 76, 78, 80])
    books = Codebooks([low, high])  # Their mean is 66.5.

    def moved(pitches, **options):
        return recipe_for(**options).transposition(Melody.isochronous(pitches), books)

    assert [moved([pitch]) for pitch in (41, 60, 61, 73)] == [-24, -12, 0, 12]
    assert moved(low) == moved(high[3:]) == moved([41], transpose=False) == 0
    assert (moved([1]), moved([127])) == (-36, 36)  # Any further would leave MIDI's range.
    assert (moved([41], range="60-84"), moved([41], range="30-90")) == (0, -24)


def test_a_minor_key_has_its_leading_note():
    def classes(**options):
        results = [compose(index, key="A minor", search="random", **options) for index in range(12)]
        return {pitch % 12 for result in results for pitch in result.new.pitches[result.onset :]}

    assert classes(natural_minor=True) == {9, 11, 0, 2, 4, 5, 7}
    assert classes() == {9, 11, 0, 2, 4, 5, 7, 8}
