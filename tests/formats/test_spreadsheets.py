import io

from hypothesis import given, settings
from hypothesis import strategies as st

from socialeval.formats.documents import Document
from socialeval.formats.spreadsheets import write_csv

TEXT = st.text(st.sampled_from("=+-@'\"\t\r\n ,;|aé😀1"), max_size=8)


def written(header, rows):
    file = io.StringIO(newline="")
    write_csv(file, header, rows)
    return file.getvalue()


def test_text_never_runs_as_a_formula_and_negative_scores_stay_numbers():
    row = ["=1+1", " @x", "-3", -3.0, -0.5, None, float("nan")]
    assert written(["+a"], [row]) == "'+a\r\n'=1+1,' @x,'-3,-3,-0.5,,\r\n"


@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@given(st.lists(st.tuples(TEXT, TEXT), min_size=1, max_size=4))
def test_any_text_comes_back_as_it_was_written(rows):
    table = written(["id", "one", "two"], [("x", *row) for row in rows])
    records = Document("t.csv", table.encode()).records()
    assert [(record.data["one"], record.data["two"]) for record in records] == rows
