import pytest
from pydantic import TypeAdapter, ValidationError

from synth.study.questions import Answers, Questions, answered

ENDS = {"labels": ["No", "Yes"]}
ABC = {"options": ["a", "b", "c"]}


def declared(*questions):
    return TypeAdapter(Questions).validate_python([{"name": "q", "text": "?"} | one for one in questions])


@pytest.mark.parametrize(
    ("question", "right", "wrong"),
    [
        ({"type": "scale", **ENDS}, [1, 7], [0, 8, 2.5, "3", True, [1]]),
        ({"type": "scale", "low": -2, "points": 5, **ENDS}, [-2, 0, 2], [-3, 3]),
        ({"type": "slider", **ENDS}, [0, 33.5, 100], [-1, 101, "5", float("nan")]),
        ({"type": "choice", **ABC}, ["a", "c"], ["d", 0, ["a"], ""]),
        ({"type": "multiple", **ABC}, [["b"], ["a", "c"]], [[], ["d"], ["a", "a"], "a"]),
        ({"type": "number", "low": 18, "whole": True}, [18, 99], [17, 20.5, "20", 10**400]),
        ({"type": "number"}, [-1.5, 0], [float("inf"), False]),
        ({"type": "text"}, ["=1+1", "two\nlines", "音乐"], [" ", "a\0", "\ud800", 3, "a" * 2001]),
    ],
)
def test_a_question_accepts_only_its_own_answers(question, right, wrong):
    questions = declared(question)
    assert all(answered(questions, {"q": answer}) for answer in right)
    assert not any(answered(questions, {"q": answer}) for answer in [*wrong, None])
    assert not answered(questions, {"q": right[0], "other": 1})
    assert answered(declared(question | {"required": False}), {"q": None})
    assert declared(questions[0].model_dump()) == questions


@pytest.mark.parametrize(
    ("questions", "complaint"),
    [
        ([{"type": "scale", "points": 6, "labels": ["a", "b", "c"]}], "each of the 6 points"),
        ([{"type": "slider", "low": 100, **ENDS}], "below high"),
        ([{"type": "choice", "options": ["a", "a"]}], "twice"),
        ([{"type": "multiple", "options": ["a; b"]}], "semicolon"),
        ([{"type": "text", "name": "my age"}], "underscores"),
        ([{"type": "text"}, {"type": "number", "name": "Q"}], "two questions"),
    ],
)
def test_a_faulty_question_is_refused(questions, complaint):
    with pytest.raises(ValidationError, match=complaint):
        declared(*questions)


def test_answers_keep_their_types():
    sent = TypeAdapter(Answers).validate_json('{"a": 3, "b": "3", "c": 0.5, "d": ["x"], "e": null}')
    assert [type(answer) for answer in sent.values()] == [int, str, float, list, type(None)]
