import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from socialeval.notebook import agreement


def table(scale="tact", **raters):
    return [
        {"episode": f"e{n}", "rater": rater, "rater_kind": "judge" if rater == "judge" else "human"}
        | {"scale": scale, "value": value}
        for rater, values in raters.items()
        for n, value in enumerate(values)
    ]


@pytest.mark.parametrize(
    ("raters", "reason"),
    [
        ({"judge": [3, 3, 3], "pat": [1, 2, 4]}, "the judge's score is the same on every item"),
        ({"judge": [3], "pat": [1]}, "3 or more items"),
        ({"pat": [1, 2, 4]}, "no judge"),
        ({"judge": [1, 2, None, None], "pat": [None, None, 3, 4]}, "no item was rated by both"),
    ],
)
def test_degenerate_tables_say_why_a_figure_is_undefined(raters, reason):
    (row,) = agreement(table(**raters)).rows()
    assert (row["pearson"], row["pearson_low"], row["alpha"], row["alt_test_winning_rate"]) == (None,) * 4
    assert reason in row["pearson_note"]


VALUES = st.lists(st.sampled_from([None, 0, 1, 1, 2, 2.5]), min_size=1, max_size=6)


@given(VALUES, VALUES, VALUES, st.sampled_from([{}, {"tact": "nominal"}]))
def test_no_small_table_crashes_or_gives_nan(judge, pat, sam, levels):
    report = agreement(table(judge=judge, pat=pat, sam=sam), levels=levels)
    for row in (row for section in report.sections for row in report.rows(section)):
        json.dumps(row, allow_nan=False)
        assert all(
            row[key.removesuffix("_note")] is not None or row[key] for key in row if key.endswith("_note")
        )


def test_a_scales_level_follows_from_its_values():
    scales = {"two": [1, 2, 2], "few": [1, 2, 5], "fractions": [1, 2, 2.5]}
    report = agreement(*(table(name, judge=values, pat=values) for name, values in scales.items()))
    assert {row["scale"]: row["level"] for row in report.rows()} == {
        "two": "nominal",
        "few": "ordinal",
        "fractions": "interval",
    }
    assert [(row["scale"], row["both"], row["neither"]) for row in report.rows("labels")] == [("two", 2, 1)]
    with pytest.raises(ValueError, match="no scale 'tree'"):
        agreement(table(pat=[1]), levels={"tree": "ordinal"})


def test_a_verdict_says_how_much_more_is_needed_or_that_the_test_is_uninformative():
    (few,) = agreement(table(judge=[1, 2, 3, 5], pat=[1, 2, 4, 5])).rows()
    assert "at least 26 more items and 6 more scenarios" in few["verdict"]
    noisy = table(
        judge=[3, 3, 4, 3, 2] * 12, pat=[1, 5, 4] * 20, sam=[5, 1, 2, 4] * 15, lee=[3, 1, 5, 4, 2] * 12
    )
    assert "so does a constant judge" in agreement(noisy).rows()[0]["verdict"]


def test_names_stay_text_in_every_file(tmp_path):
    report = agreement(table("=A1 & <b>50%</b> \\input{x}", judge=[1, 2, 4], pat=[2, 3, 5]))
    for name in ("a.csv", "a.tex", "a.svg", "a.pdf"):
        report.save(tmp_path / name)
    assert (tmp_path / "a.csv").read_text().splitlines()[1].startswith("'=A1")
    assert r"=A1 \& \textless{}b\textgreater{}50\%" in (tmp_path / "a.tex").read_text()
    assert r"\input" not in (tmp_path / "a.tex").read_text()
    assert "&lt;b&gt;50%" in (tmp_path / "a.svg").read_text()
    assert (tmp_path / "a.pdf").read_bytes().startswith(b"%PDF")


def test_versions_of_a_rubric_get_a_row_each():
    first, second = table(judge=[1, 2, 3], pat=[1, 2, 3]), table(judge=[1, 2, 3], pat=[3, 2, 1])
    rows = [
        row | {"rubric": "r", "rubric_version": n} for n, own in enumerate([first, second], 1) for row in own
    ]
    found = {row["rubric_version"]: row["pearson"] for row in agreement(rows).rows()}
    assert found == pytest.approx({1: 1, 2: -1})
