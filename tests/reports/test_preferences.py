import pytest

from socialeval.models.ratings import Rater, Rating
from socialeval.protocols.rating.preferences import PREFERENCE
from socialeval.ratings.rounds import create_round
from socialeval.reports import catalog
from socialeval.reports.snapshots import take_snapshot
from socialeval.web.studies.overview import overview_of
from tests.reports.preferring import pair, prefer
from tests.reports.studies import by, populate, rows, sections
from tests.transfer.studies import exported


@pytest.fixture
def pairs(study):
    """People give alpha 1, 1, 3/4 and 0. The judge gives it 1 and 0, and twice follows the order."""
    pairs = [pair(study, f"s{n}") for n in range(4)]
    for both, answer in zip(pairs, ["first", "first", "first", "second"], strict=True):
        prefer(both, "pat", answer)
    prefer(pairs[0], "sam", "second", swapped=True)
    prefer(pairs[2], "sam", "tie", swapped=True)
    answers = [("first", "second"), ("first", "first"), ("tie", "first"), ("second", "first")]
    for both, (straight, swapped) in zip(pairs, answers, strict=True):
        prefer(both, "judge", straight)
        prefer(both, "judge", swapped, swapped=True, rationale="It <b>reads</b> so.")
    Rater.objects.filter(name="judge").update(model="gpt")
    return pairs


def test_a_pair_weighs_one_and_an_answer_that_follows_the_order_is_a_tie(study, pairs):
    half = pair(study, "half")
    prefer(half, "judge", "first")
    prefer(half, "judge", "first", swapped=True, status="failed")
    found = by(rows(study, "preferences"), "rater", "player")
    assert (found["humans", "alpha"]["n"], found["humans", "alpha"]["win_rate"]) == (4, 2.75 / 4)
    assert (found["judge", "beta"]["n"], found["judge", "beta"]["win_rate"]) == (4, 0.5)
    [order] = rows(study, "preferences", "order")
    assert (order["order_changed"], order["chose_first"], order["failed_sheets"]) == (0.5, 5 / 7, 1)
    assert "alpha can't be told from beta" in sections(study, "preferences")[0].sentence
    changed = rows(study, "pairs", rater="judge", outcome="changed")
    assert [(row["scenario"], row["people"]) for row in changed] == [
        ("s1", "first (1)"),
        ("s2", "first (1), tie (1)"),
    ]
    [agreed] = rows(study, "agreement")
    assert (agreed["n"], agreed["accuracy"]) == (4, 2.5 / 4)
    assert len(rows(study, "pairs", judge="judge", people_said="first", judge_said="tie")) == 2


def test_no_other_report_or_count_takes_a_preference_for_a_score(study, tmp_path):
    populate(study, 6, 4)
    both = pair(study)

    def others():
        keys = {report.key for report in catalog.GENERAL} - {"preferences", "pairs", "agreement", "methods"}
        overview = overview_of(study)
        return (
            {
                key: [(s.sentence, list(s.rows)) for s in sections(study, key) if s.key != "failures"]
                for key in keys
            },
            rows(study, "agreement", rubric="manners"),
            (overview.judged, overview.annotated, overview.both),
            [exported(study, name, tmp_path) for name in ("ratings", "convokit")],
        )

    before = others()
    for rater, status in (("pat", "done"), ("sam", "skipped"), ("judge", "done"), ("judge 2", "failed")):
        prefer(both, rater, "second", status=status)
    assert others() == before
    assert {row["scale"] for row in rows(study, "agreement")} == {"warmth", "preference"}
    assert [row["scale"] for row in rows(study, "agreement", rubric="preference")] == ["preference"]


def test_a_snapshot_keeps_preferences_and_an_exclusion_takes_out_the_pair(study, pairs):
    before = rows(study, "preferences")
    take_snapshot(study, "then")
    study.episodes.filter(id=pairs[3][1].id).update(excluded_because="Broken")
    assert by(rows(study, "preferences"), "rater", "player")["humans", "alpha"]["win_rate"] == 2.75 / 3
    Rating.objects.update(value=1)
    assert rows(study, "preferences", snapshot="then") == before
    assert len(catalog.build(catalog.get_report("preferences"), study, {"snapshot": "then"}).notices) == 1


def test_the_pairs_behind_a_figure_open_in_the_explorer(study, pairs, client_of, researcher):
    _, link = sections(study, "pairs", rater="judge", outcome="changed")[0].action
    page = client_of(researcher).get(f"/s/{study.slug}/reports/{link}")
    assert {row.episode for row in page.context["rows"]} == {*pairs[1], *pairs[2]}
    assert "4 episodes, from 2 pairs." in page.text


def test_two_episodes_side_by_side_show_who_was_preferred(study, pairs, client_of, researcher):
    page = client_of(researcher).get(f"/s/{study.slug}/reports/episodes/{pairs[0][0].id}/{pairs[0][1].id}/")
    given = [(each.rater, each.shown_first, each.preferred) for each in page.context["preferences"]]
    assert given[:2] == [("judge", "alpha", "alpha"), ("judge", "beta", "alpha")]
    assert "It &lt;b&gt;reads" in page.text


def test_the_methods_describe_the_pairs_and_their_statistics(study, pairs):
    create_round(study, PREFERENCE, baseline="alpha")
    told = {row["topic"]: row["text"] for row in rows(study, "methods")}
    assert "all pairs of episodes from shared cells (alpha against the rest;" in told["Annotation rounds"]
    assert "Bradley-Terry" in told["Statistics"]
