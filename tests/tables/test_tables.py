import csv
import os

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from synth import SynthError
from synth.tables import read_table, write_csv
from synth.tables.layout import MAX_TABLE_BYTES

nan = np.nan


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "table.csv"

    def save(text):
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return save


@pytest.mark.parametrize(
    "text",
    [
        "time,f0\n0.5,220\n1.25,NaN\n2,-3.5\n",
        "\ufeffTIME,F0\r\n0.5,220\r\n1.25,\r\n2,-3.5\r\n",
        "Time;F0\r0,5;220\r1,25;NA\r2;-3,5",
        "time\tf0\n0,5\t220\n1,25\t\n2\t−3,5\n",
        "Pitch of take 2, by ear\n\ntime,f0\n\n0.5,220\n,\n1.25,nan\n2,-3.5\n,\n",
        "Take two;;\n;;\ntime;f0;\n0.5;220;\n1.25;#N/A;\n2;-3.5;\n",
        "Take two\r\r\ntime,f0\r\r\n0.5,220\r\r\n1.25,\r\r\n2,-3.5\r\r\n",
        "sep=;\ntime;f0\n0,5;220\n1,25;\n2;-3,5\n",
        '"time", "f0"\n"0,5", "220"\n"1,25", ""\n"2", "-3,5"\n',
        "# time f0\n  5e-1   220\n  1.25   nan\n  2  -3.5\n",
        "time f0\n0.5 220\n1.25 --undefined--\n2 -3.5\n",
        "Take two\ntime,f0\n(s),-\n0.5,220\n1.25,\n2,-3.5\n",
        "time;f0\nsec;\n0,5;220\n1,25;\n2;-3,5\n",
        "time   f0\n----   ---\n0.5   220\n1.25   NaN\n2   -3.5\n",
        '"time" "f0"\n"1" 0.5 220\n"2" 1.25 NA\n"3" 2 -3.5\n',
        ",time,f0\n0,0.5,220\n1,1.25,\n2,2,-3.5\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(saved, text):
    table = read_table(saved(text))
    expected = np.array([[0.5, 220], [1.25, nan], [2, -3.5]])
    names, values = table.series()
    assert [name.lower() for name in names] == ["time", "f0"]
    assert_array_equal(values, expected)
    assert_array_equal(table.matrix(["f0", "time"]), expected[:, ::-1])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1.5\nNaN\n3\n", [1.5, nan, 3]),
        ("NaN\n1.5\n", [nan, 1.5]),
        ('""\n1.5\n""\n3\n', [nan, 1.5, nan, 3]),
        ('level\n""\n1.5\n', [nan, 1.5]),
        ('Take two\n""\nlevel\n1.5\n3\n', [1.5, 3]),
        ("1,5\n2\n3,25\n", [1.5, 2, 3.25]),
        ("level\n1\n2\n3,25\n", [1, 2, 3.25]),
        ('"1,5"\n"2,5"\n', [1.5, 2.5]),
        ("f0\n220\n230\n", [220, 230]),
        ("a1\n1.5\n2\n", [1.5, 2]),
        ("1.5 2 3\n", [1.5, 2, 3]),
        ("1.5,,3\n", [1.5, nan, 3]),
        (",0\n0,1.5\n1,2.5\n", [1.5, 2.5]),
        ("f0\n--undefined--\n220\n", [nan, 220]),
        ("7", [7]),
        ("１．５\n２\n", [1.5, 2]),
        (" ".join(["1.25"] * 40_000), [1.25] * 40_000),
    ],
    ids=lambda value: str(value)[:20],
)
def test_one_row_or_one_column_is_one_series(saved, text, expected):
    assert_array_equal(read_table(saved(text)).series()[1], np.array([expected]).T)


@pytest.mark.parametrize("hints", [(), ["f0"]])
@pytest.mark.parametrize("units", ["ms,Hz", "[ms],[Hz]", "(ms),(Hz)"])
def test_a_row_of_units_joins_the_names_above_it(saved, units, hints):
    names, values = read_table(saved(f"time,f0\n{units}\n0,220\n10,230\n"), hints=hints).series()
    assert names == ["time (ms)", "f0 (Hz)"]
    assert_array_equal(values, [[0, 220], [10, 230]])


def test_a_first_row_that_only_looks_like_units_is_kept(saved):
    assert read_table(saved("listener,group\nMS,st\nAB,st\n"), columns=["listener"]).text(0) == ["MS", "AB"]


def test_a_blank_line_in_a_series_is_skipped_aloud(saved, caplog):
    read_table(saved("level\n\n1\n2\n\n")).series()
    assert not caplog.text
    assert_array_equal(read_table(saved("1\n\n2\n")).series()[1], [[1], [2]])
    assert "write NaN" in caplog.text


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1,5\n2,25\n", "line 1: .* decimal comma, or two"),
        ("level\n1,5\n2,25\n", "line 2: .* decimal comma, or two"),
        ('a,b\n"1,200",3\n', "line 2: .* thousands"),
        ("a;b\n1.200;3,5\n", "line 2: .* thousands"),
        ("a,b\n1,2\n3\n4,5\n", "line 3: has 1 cells"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "line 3: has 3 cells"),
        ("a,b,c\n1,2,3\n1,2,3\n4,5\n6,7,8,9\n1,2,3\n", "line 4: has 2 cells"),
        ("a b\n1 2\n3\n4 5\n", "line 3: has 1 cells"),
        ("a,b\n1,True\n2,False\n", "line 2: 'True'"),
        ("a,b\n-,-\n1,2\n", "line 2: '-'"),
        ("level\nNone\n2\n", "line 2: 'None'"),
        ("6O\n62\n64\n", "line 1: '6O'"),
        ("level\n#DIV/0!\n2\n", "line 2: '#DIV/0!'"),
        ("level\nabout 5\n2\n", "line 2: 'about 5'"),
        ("1\ninf\n", "line 2: 'inf'"),
        ("1\n1_000\n", "line 2: '1_000'"),
        ('a,b\n1,2\n3,"4\n5,6\n', "line 3: .* quotation marks"),
        ("a,b\n", "no rows"),
        (" \n\n", "no rows"),
        ("", "empty"),
        ("a,b\n1,2\n".encode("utf-16"), "UTF-8"),
        ("é\n1\n".encode("latin-1"), "UTF-8"),
    ],
)
def test_what_is_ambiguous_or_broken_is_refused_by_name(saved, text, cause):
    with pytest.raises(SynthError, match=f"table.csv.*{cause}"):
        read_table(saved(text)).series()


def test_text_columns_keep_quoted_lists_and_errors_name_the_line(saved):
    path = saved('Ratings 2024,3\n\nFile,Target Pitches,rating\na b.wav,"55,57,55",5\n\nb.wav,"60,62",\n')
    table = read_table(path, columns=["file", "target_pitches"])
    assert table.text("file") == ["a b.wav", "b.wav"]
    assert table.text("target pitches") == ["55,57,55", "60,62"]
    assert "RATING" in table
    assert "speaker" not in table
    with pytest.raises(SynthError, match="line 6: rating has no value"):
        table.numbers("rating", required=True)


def test_a_table_of_words_has_a_header_below_its_title(saved):
    assert read_table(saved("My pairs,\na,b\nx.wav,y.wav\nx.wav,z.wav\n")).text("b") == ["y.wav", "z.wav"]


def test_missing_and_repeated_columns_are_named(saved):
    with pytest.raises(SynthError, match=r"no column 'rating' \(its columns are file, score\)"):
        read_table(saved("file,score\na.wav,1\n"), columns=["file", "rating"])
    with pytest.raises(SynthError, match="several columns named 'x'"):
        read_table(saved("x,X\n1,2\n")).numbers("x")


def test_a_table_past_the_limit_is_refused(tmp_path):
    path = tmp_path / "huge.csv"
    path.touch()
    os.truncate(path, MAX_TABLE_BYTES + 1)
    with pytest.raises(SynthError, match="limit of 200 MB"):
        read_table(path)


def test_written_text_is_no_formula_and_reads_back(tmp_path):
    names = ["=1+1", "-x", "@home", "'=quoted", "it's", 'a,"b"', "two\nlines"]
    path = write_csv(tmp_path / "out.csv", ["name", "value"], [(name, np.float64(-1.5)) for name in names])
    with path.open(newline="") as file:
        rows = list(csv.reader(file))[1:]
    assert not any(name.startswith(("=", "-", "@")) for name, _ in rows)
    assert {value for _, value in rows} == {"-1.5"}
    assert read_table(path, columns=["name", "value"]).text("name") == names
    with pytest.raises(SynthError, match="exists already"):
        write_csv(path, ["name"], [])


@given(
    rows=st.lists(st.tuples(*[st.floats(allow_infinity=False)] * 3), min_size=2, max_size=8),
    width=st.integers(1, 3),
    style=st.sampled_from([",.", ";,", ";.", "\t.", " ."]),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    above=st.sampled_from([None, "", "\ufeff", "The levels of my best take\n\n"]),
)
def test_any_numbers_survive_any_style(saved, rows, width, style, newline, above):
    delimiter, mark = style if width > 1 else ",."
    values = np.array(rows)[:, :width]
    lines = [delimiter.join(repr(value).replace(".", mark) for value in row) for row in values.tolist()]
    header = "" if above is None else above + delimiter.join("xyz"[:width]) + "\n"
    text = (header + "\n".join(lines)).replace("\n", newline)
    assert_array_equal(read_table(saved(text)).series()[1], values)


@given(
    rows=st.lists(st.lists(st.sampled_from(["", "", "1.5", "-2"]), min_size=3, max_size=3), max_size=8),
    delimiter=st.sampled_from(",;\t"),
    quote=st.sampled_from(["", '"']),
)
def test_empty_cells_are_missing_and_empty_rows_are_skipped(saved, rows, delimiter, quote):
    rows = [["1", "2", "3"], *rows]
    text = "\r\n".join(delimiter.join(quote + cell + quote for cell in row) for row in ["xyz", *rows])
    expected = [[float(cell or "nan") for cell in row] for row in rows if any(row)]
    assert_array_equal(read_table(saved(text)).series()[1], expected)


@given(st.lists(st.text('01.,;\t "-aC#e', max_size=8), max_size=6))
def test_any_text_is_a_table_or_one_line_of_refusal(saved, lines):
    path = saved("\n".join(lines))
    try:
        names, values = read_table(path).series()
    except SynthError as error:
        assert str(path) in str(error)
        assert "\n" not in str(error)
    else:
        assert values.size
        assert values.shape[1] == len(names)
