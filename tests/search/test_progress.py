"""A slow search says how far it has come."""

import pytest

import synth
from synth.parallel import progress_listener
from synth.search import loop


@pytest.mark.parametrize(("slow_s", "expected"), [(0, [(1, 3), (2, 3), (3, 3)]), (3600, [])])
def test_only_a_slow_search_reports_its_steps(monkeypatch, slow_s, expected):
    monkeypatch.setattr(loop, "SLOW_S", slow_s)
    reports = []
    token = progress_listener.set(lambda *report: reports.append(report))
    try:
        synth.generate(melody=[60, 62, 64, 65, 67, 69, 67, 65, 64, 62, 60, 62], K=(2, 2), seed=1)
    finally:
        progress_listener.reset(token)
    assert [(done, total) for label, done, total in reports if label == "Searching"] == expected
