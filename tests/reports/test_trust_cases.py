"""The judge reports on data that is not tidy."""

import pytest

from socialeval.models.connections import Connection
from socialeval.models.episodes import Seat
from socialeval.models.ratings import Rater
from socialeval.protocols.rubrics import Slot
from socialeval.reports import catalog
from socialeval.reports.splits import fix_split
from tests.reports.studies import MANNERS, WARMTH, by, play, populate, rate, rows, sections


def sentence(study, report, **filters):
    return sections(study, report, **filters)[0].sentence


def test_disagreements_open_on_the_tuning_scenarios(study):
    populate(study, 20)
    tuning = set(fix_split(study, 30).tuning)
    assert {row["episode"] for row in rows(study, "disagreements")} <= tuning
    assert "no held-out figures" not in sentence(study, "disagreements")
    assert not {row["episode"] for row in rows(study, "disagreements", split="held-out")} & tuning
    assert "no held-out figures" in sentence(study, "disagreements", split="held-out")


def test_a_split_holds_nothing_out_from_a_judge_that_was_edited_first(study):
    populate(study, 4)
    fix_split(study, 30)
    rate(study.episodes.first(), "later judge", [1, 1])
    Rater.objects.filter(kind="judge").update(instructions="Be strict.")
    assert "not held out from judge, edited" in sentence(study, "agreement")


def test_self_preference_goes_by_model_id(study):
    populate(study, 20)
    Rater.objects.filter(name="judge").update(model="cold")
    Connection.objects.create(name="cold", model="vendor/Big-1")
    Connection.objects.create(name="beta", model="big-1")
    assert by(rows(study, "bias"), "group")["The judge's own model"]["bias"] == pytest.approx(3, abs=0.4)

    # The connection has since been pointed elsewhere, but the calls say what played.
    Connection.objects.filter(name="beta").update(model="small-2")
    assert "The judge's own model" not in by(rows(study, "bias"), "group")
    call = {"episode": study.episodes.first(), "seat": "2", "seconds": 0}
    study.calls.create(player="beta", parameters={"model": "big-1"}, **call)
    assert by(rows(study, "bias"), "group")["The judge's own model"]["n"] == 20


def test_the_verdict_counts_only_scales_that_both_sides_rated(study):
    rubric = MANNERS.model_copy(update={"scales": (WARMTH, WARMTH.model_copy(update={"key": "tact"}))})
    for n in range(30):
        episode = play(study, f"s{n}")
        rate(episode, "judge", {Slot("warmth", "1"): n % 9, Slot("tact", "1"): 3}, rubric)
        rate(episode, "pat", {Slot("warmth", "1"): n % 9 + n % 2}, rubric)
    assert "in 1 of 1 comparison." in sentence(study, "agreement")


def test_models_and_peoples_play_stand_side_by_side(study):
    populate(study, 20, players=("human", "beta"))
    (row,) = rows(study, "agreement", "played")
    for kind in ("model", "person"):
        (alone,) = rows(study, "agreement", played=kind)
        assert [row[f"{kind}_{key}"] for key in ("n", "pearson", "bias")] == [
            20,
            alone["pearson"],
            alone["bias"],
        ]


SCORE_REPORTS = ("leaderboard", "matrix", "corrected")
JUDGE_REPORTS = ("agreement", "judges", "bias", "disagreements", "plan")


def test_an_empty_report_gives_its_true_reason(study):
    def all_say(words, reports=(*JUDGE_REPORTS, *SCORE_REPORTS), **filters):
        for report in reports:
            assert words in sentence(study, report, **filters), report

    all_say("no episodes yet")
    play(study, status="failed"), play(study, practice=True)
    all_say("1 failed and 1 practice")
    first, second = play(study), play(study)
    all_say("No finished episode has scores")
    sheet = rate(first, "judge", {}, status="open")
    all_say("1 sheet to go")
    first.sheets.update(status="failed")
    all_say("failed on 1 sheet")
    sheet.delete()
    rate(first, "pat", [1, 2])
    all_say("no judge has", (*JUDGE_REPORTS, "corrected"))
    rate(second, "judge", [1, 2])
    all_say("they rated different things", JUDGE_REPORTS)
    Rater.objects.filter(name="pat").update(excluded_because="Careless")
    all_say("1 sheet, but none counts", JUDGE_REPORTS)
    rate(second, "sam", [2, 2])
    all_say("Played by: People", JUDGE_REPORTS, played="person")
    Seat.objects.update(player="", kind="nobody")
    all_say("4 ratings, but no rated episode names its players", SCORE_REPORTS)


def test_an_empty_dashboard_says_that_its_episodes_failed(study):
    report = next(each for each in catalog.all_reports().values() if each.protocol)
    assert not catalog.build(report, study, {}).notices
    play(study, status="failed")
    study.episodes.update(protocol=report.protocol)
    (notice,) = catalog.build(report, study, {}).notices
    assert "1 failed" in notice


def test_with_very_many_judges_the_costly_figures_are_for_the_busiest(study, monkeypatch):
    populate(study)
    for n, episode in enumerate(study.episodes.order_by("id")[:30]):
        rate(episode, "another judge", [n % 7, n % 3])
    whole = {row["judge"]: row for row in rows(study, "agreement")}
    assert len(rows(study, "judges")) == 1
    monkeypatch.setattr("socialeval.reports.agreement.figures.MOST_PAIRS", 2)
    monkeypatch.setattr("socialeval.reports.agreement.figures.FEWEST_JUDGES", 1)
    monkeypatch.setattr("socialeval.reports.trust.judges.MOST_COMPARED", 1)
    other, busiest = rows(study, "agreement")
    assert busiest == whole["judge"] and other["pearson"] == whole["another judge"]["pearson"]
    assert other["judge_vs_rest"] is None and "Choose it under Judge" in other["verdict"]
    assert rows(study, "agreement", judge="another judge") == [whole["another judge"]]
    compared = next(section for section in sections(study, "judges") if section.key == "judges")
    assert not compared.rows and "judges with most ratings" in compared.sentence
