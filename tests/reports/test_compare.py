"""Claims about players on uneven data: the leaderboard's, and the report that compares with a baseline."""

import json
import re
from html import unescape

import numpy as np
import pytest
from django.core.management import call_command
from django.urls import reverse
from playwright.sync_api import expect

from socialeval.models.episodes import Episode
from socialeval.protocols.registry import get_playable
from socialeval.protocols.rubrics import Rubric, Scale, Slot
from socialeval.reports.render.latex import latex_table
from socialeval.reports.snapshots import take_snapshot
from tests.browsers import assert_sound
from tests.protocols.sage.dialogues import TASKS, stored
from tests.protocols.sotopia.test_dashboards import HARD, load
from tests.reports.studies import by, play, rate, rows, sections


def held(study, player, scenario, warmth=None, partner="pal", rater="judge", **fields):
    """An episode with `player` under test in the first seat."""
    episode = play(study, str(scenario), (player, partner), task=f"task {scenario}", **fields)
    episode.seats.filter(key="2").update(tested=False)
    if warmth is not None:
        rate(episode, rater, {Slot("warmth", "1"): warmth}, rationale=f"It was worth {warmth}.")
    return episode


def ranks(study, **filters):
    return {row["player"]: row["rank"] for row in rows(study, "leaderboard", "ranking", **filters)}


def headline(study, report="leaderboard", **filters):
    return sections(study, report, **filters)[0].sentence


def ahead(study, tasks=12):
    """New is 2 or 3 points warmer than old, but for the last task."""
    for n in range(tasks):
        held(study, "old", n, 3 + n % 3)
        held(study, "new", n, 3 + n % 3 + (2 + n % 2 if n < tasks - 1 else -1))


def test_a_player_who_shares_no_cell_changes_no_other_difference(study):
    def gap():
        found = by(rows(study, "leaderboard", "differences"), "player", "other")["new", "old"]
        return found["difference_low"], found["difference_high"], found["p_adjusted"]

    ahead(study)
    alone = gap()
    for n in range(3):
        held(study, "apart", f"another {n}", 1)
    assert gap() == pytest.approx(alone)


def test_identical_players_on_a_hard_set_and_on_all_tasks_do_not_differ(study):
    for n in range(24):
        held(study, "on-all", n, 2 if n < 8 else 8)
        if n < 8:
            held(study, "on-hard", n, 2)
    (row,) = rows(study, "compare", baseline="on-hard")
    assert (row["difference"], row["cells"], row["left_out"], row["ties"]) == (0, 8, 16, 8)
    assert row["clear"] is False
    assert set(ranks(study).values()) == {"1–2 (tie)"}
    assert "Over 8 shared cells (16 left out)" in headline(study)
    assert [row["mean"] for row in rows(study, "leaderboard")] == [6, 2]


def test_players_are_compared_on_the_partner_that_both_met(study):
    for n in range(8):
        held(study, "base", n, 5, partner="base")
        held(study, "base", n, 9, partner="pushover")
        held(study, "tuned", n, 6, partner="base")
    (row,) = rows(study, "compare", baseline="base")
    assert (row["difference"], row["cells"], row["left_out"], row["clear"]) == (1, 8, 8, True)
    assert ranks(study) == {"tuned": "1", "base": "2"}


@pytest.mark.parametrize(
    ("order", "partner", "baseline"),
    [
        (["mine", "plain"], "pal", "plain"),
        (["mine@2", "mine"], "pal", "mine"),
        (["tuned", "plain"], "plain", "plain"),
        (["human", "mine"], "human", "mine"),
        (["tuned", "plain"], "pal", "tuned"),
    ],
)
def test_the_default_baseline_is_not_the_new_agent(study, order, partner, baseline):
    for number in (1, 2):
        study.players.create(name="mine", number=number, model="plain")
    for player in order:
        held(study, player, 0, 5, partner=partner)
    assert [row["baseline"] for row in rows(study, "compare")] == [baseline]


def test_a_model_that_fails_with_paid_workers_has_scores_missing(study):
    for n in range(12):
        held(study, "old", n, 5, partner="human")
        if n < 6:
            held(study, "new", n, 6, partner="human")
        else:
            ending = "fault" if n < 10 else "dropout"
            held(study, "new", n, partner="human", status="abandoned", origin="live", ending=ending)
    (row,) = rows(study, "compare", baseline="old")
    assert (row["difference"], row["missing"], row["clear"]) == (1, 4, False)
    assert {row["player"]: row["failed"] for row in rows(study, "leaderboard")} == {"new": 4, "old": 0}


def test_an_unpaired_interval_holds_only_differences_that_the_scale_allows(study):
    for n, warmth in enumerate((0, 9)):
        held(study, "a", n, warmth)
        held(study, "b", n + 2, warmth)
    (row,) = rows(study, "compare")
    assert (row["paired"], row["difference_low"], row["difference_high"]) == (False, -10, 10)


def test_playing_beside_itself_is_a_shared_partner(study):
    for n in range(8):
        held(study, "a", n, 5, partner="a")
        held(study, "b", n, 7, partner="b")
    assert [(row["cells"], row["difference"]) for row in rows(study, "compare")] == [(8, 2)]


@pytest.mark.parametrize("status", ["failed", "skipped"])
def test_a_lead_that_rests_on_unrated_episodes_is_not_clear(study, status):
    rater, name = ("judge", "judge") if status == "failed" else ("pat", "humans")
    for n in range(20):
        held(study, "steady", n, 5, rater=rater)
        episode = held(study, "erratic", n, 7 + n % 2 if n < 10 else None, rater=rater)
        if n >= 10:
            rate(episode, rater, {}, status=status)
    (row,) = rows(study, "compare")
    assert (row["rater"], row["difference"], row["worst_case"], row["clear"]) == (name, 2.5, -1.25, False)
    assert "10 missing items" in headline(study) and "clearly" not in headline(study)
    assert {row["player"]: row["unrated"] for row in rows(study, "leaderboard")} == {
        "steady": 0,
        "erratic": 10,
    }


def test_a_lead_survives_one_failure_and_a_snapshot_keeps_it(study):
    ahead(study, 24)
    failed = held(study, "new", 0, status="failed")
    (row,) = rows(study, "compare")
    assert row["clear"] and 0 < row["worst_case"] < row["difference"]
    take_snapshot(study, "then")
    failed.status = "ended"
    failed.save()
    held(study, "old", 1, status="failed")
    assert rows(study, "compare", snapshot="then") == [row]


def test_a_seat_that_never_moved_has_no_score_and_failures_have_a_row(study):
    for n in range(6):
        held(study, "sound", n, 4)
        held(study, "broken", n, status="failed")
        held(study, "mute", n, status="failed")
    left = held(study, "mute", 7, 6, texts=("Goodbye",))
    left.events.update(speaker="2")
    found = by(rows(study, "leaderboard"), "player")
    keys = ("n", "mean", "failed", "never_moved")
    assert [[found[player][key] for key in keys] for player in ("sound", "broken", "mute")] == [
        [6, 4, 0, 0],
        [0, None, 6, 0],
        [0, None, 6, 1],
    ]
    assert not rows(study, "behind", scale="warmth", rater="judge", player="mute", tested="yes")
    assert headline(study).endswith("There is no score for broken and mute.")
    assert {row["verdict"] for row in rows(study, "compare", baseline="sound")} == {"no score"}


@pytest.mark.parametrize(
    ("changed", "named"),
    [
        ({"facts": [{"label": "Goal", "text": "An easier one"}]}, "wording"),
        ({"rules": {"turns": 40}}, "options"),
        (None, "prompt version"),
    ],
)
def test_a_task_that_was_changed_is_not_the_same_task(study, changed, named):
    ahead(study)
    assert ranks(study) == {"new": "1", "old": "2"}
    for episode in Episode.objects.filter(seats__player="new"):
        episode.setup |= changed or {}
        episode.prompt_version = "" if changed else "other"
        episode.save()
    assert set(ranks(study).values()) == {None}
    assert "no shared cell" in headline(study) and named in headline(study)
    assert "12 tasks" in sections(study, "leaderboard")[0].notes[-1]


def test_different_conversations_are_ranked_only_if_assignment_was_random(study):
    for n in range(12):
        held(study, "a", n, 2 + n % 2)
        held(study, "b", 100 + n, 7 + n % 2)
    (row,) = rows(study, "compare")
    assert (row["difference"], row["cells"], row["p_adjusted"], row["clear"]) == (5, 0, None, False)
    assert "differ in scenario" in headline(study, "compare")
    assert set(ranks(study).values()) == {None}
    assert ranks(study, assignment="random") == {"b": "1", "a": "2"}
    assert rows(study, "compare", assignment="random")[0]["clear"]


@pytest.mark.parametrize("tasks", [1, 2, 5])
def test_a_few_items_never_make_a_leader(study, tasks):
    for n in range(tasks):
        held(study, "a", n, 9)
        held(study, "b", n, 1)
    assert set(ranks(study).values()) == {"1–2 (tie)"}
    assert "leads" not in headline(study)


def test_one_comparison_is_a_paired_t_test_and_says_what_would_settle_it(study):
    from scipy.stats import ttest_1samp

    gaps = np.array([2, -1, 0, 3, -2, 1, 0, 2, -1, 1] * 2)
    for n, gap in enumerate(gaps.tolist()):
        held(study, "old", n, 5)
        held(study, "new", n, 5 + gap)
    (row,) = rows(study, "compare")
    assert (row["difference"], row["wins"], row["ties"], row["losses"]) == (0.5, 10, 4, 6)
    assert row["p_adjusted"] == pytest.approx(ttest_1samp(gaps, 0).pvalue, abs=0.02)
    assert row["more_tasks"] == pytest.approx((2.8 * gaps.std(ddof=1) / 0.5) ** 2 - 20, rel=0.15)


def test_more_tasks_give_the_promised_power_on_few_scenarios(study):
    from scipy.stats import nct, t

    gaps = np.array([1, 4, 0, 3])
    for n, gap in enumerate(gaps.tolist()):
        held(study, "old", n, 5)
        held(study, "new", n, 5 + gap)
    (row,) = rows(study, "compare")
    sizes = len(gaps) + row["more_tasks"] - np.array([1, 0])
    power = nct.sf(t.ppf(0.975, sizes - 1), sizes - 1, gaps.mean() / gaps.std(ddof=1) * np.sqrt(sizes))
    assert power[0] < 0.8 <= power[1]


def test_the_same_gap_in_two_scenarios_is_stated_without_an_interval(study):
    for n in range(2):
        held(study, "old", n, 5)
        held(study, "new", n, 6)
    assert "new differs from old by 1.00, but 2 scenarios are too few to tell." in headline(study)


def test_ratings_of_turns_are_compared_by_each_seats_mean(study, client_of, researcher):
    tact = Scale(key="tact", title="Tact", question="How tactful?", low=0, high=10, per=("turn",))
    rubric = Rubric(key="turns", title="Turns", scales=(tact,))
    for n in range(8):
        # The partner speaks the even turns, which are not the player's.
        for player, values in (("old", [2, 9, 4, 9]), ("new", [5, 0, 6 + n % 2 * 2, 0, 7, 0])):
            episode = held(study, player, n, 5, texts=["Hello"] * len(values))
            turns = {Slot("tact", turn=turn): value for turn, value in enumerate(values, 1)}
            rate(episode, "judge", turns, rubric)
    found = by(rows(study, "compare"), "scale")
    assert found.keys() == {"warmth", "tact"}
    (row,) = rows(study, "compare", scale="tact")
    assert (row["difference"], row["wins"], row["clear"]) == (pytest.approx(10 / 3), 8, True)
    task = sections(study, "compare-tasks", scale="tact", baseline="old")[0].rows[0]
    assert (task["player_score"], task["baseline_score"]) == (pytest.approx(20 / 3), 3)
    pair = client_of(researcher).get(reverse("reports", args=[study.slug]) + task["task_link"])
    assert re.findall(r"Tact: ([\d.]+)", pair.text) == ["6.67", "3"]


def test_the_command_and_the_papers_table(study, capsys):
    ahead(study)
    call_command("report", "compare", study=study.slug, filter=[("baseline", "new")], format="json")
    (row,) = json.loads(capsys.readouterr().out)
    assert (row["player"], row["baseline"], row["clear"], row["losses"]) == ("old", "new", True, 11)
    assert row["difference_low"] < row["difference"] < row["difference_high"] < 0
    table = latex_table(sections(study, "leaderboard")[1])
    assert r"\textbf{\boldmath 6.17}" in table and "underline{" not in table


def test_a_row_opens_its_tasks_and_a_task_its_two_episodes(study, client_of, researcher):
    ahead(study)
    client = client_of(researcher)

    def follow(page, pattern):
        return client.get(unescape(re.findall(rf'href="([^"]*{pattern}[^"]*)"', page.text)[-1]))

    page = client.get(reverse("compare", args=[study.slug]))
    assert "Against old, new is clearly higher on Warmth (judge)." in page.text
    tasks = follow(page, "compare-tasks")
    assert "new scored lower than old in 1 of 12 shared cells" in tasks.text
    pair = follow(tasks, "reports/episodes/").text
    assert re.findall(r"(\w+) as Ann|Warmth: (\d)", pair) == [("new", ""), ("", "4"), ("old", ""), ("", "5")]
    assert "It was worth 4." in pair and pair.count("Scores and reasons") == 2
    lost = follow(tasks, "of=lost")
    assert "2 episodes, from 1 shared cell in which new scored lower than old on Warmth" in lost.text
    assert sorted(row.scores for row in lost.context["rows"]) == [["4"], ["5"]]
    assert len(follow(tasks, "of=gained").context["rows"]) == 22
    assert client.get(reverse("side-by-side", args=[study.slug, 1, 10**6])).status_code == 404


def test_a_runs_results_are_its_own_players_as_its_own_judge_rated_them(study, client_of, researcher):
    ahead(study)
    run = study.runs.create(protocol="conversation")
    held(study, "newest", 0, 9, rater="second judge", run=run).sheets.update(run=run)
    client = client_of(researcher)
    page = client.get(reverse("run-results", args=[study.slug, run.id]), follow=True)
    assert "as rated by second judge" in page.text and "newest scores 9.00" in page.text
    assert [row["player"] for row in rows(study, "leaderboard", run=str(run.id))] == ["newest"]
    assert client.get(reverse("leaderboard", args=[study.slug]), {"run": "none"}).status_code == 404


def test_a_runs_results_keep_its_prompt_version_for_the_whole_study(study, client_of, researcher):
    ahead(study)
    study.episodes.update(prompts="v2")
    run = study.runs.create(protocol="conversation", prompts="v1")
    held(study, "newest", 0, 9, run=run, prompts="v1")
    page = client_of(researcher).get(reverse("run-results", args=[study.slug, run.id]), follow=True).text
    assert '<input type="hidden" name="prompts_conversation" value="v1">' in page
    assert re.search(r'href="[^"]*/compare/\?[^"]*prompts_conversation=v1', page)
    assert "choose the whole study" in headline(study, "compare", run=str(run.id))


def test_a_cocoeval_run_opens_its_own_dashboard_beside_another_protocols_scores(study, client_of, researcher):
    ahead(study)
    run = study.runs.create(protocol="cocoeval")
    study.episodes.filter(id=play(study, run=run).id).update(protocol="cocoeval")
    address = client_of(researcher).get(reverse("run-results", args=[study.slug, run.id])).url
    assert address.endswith(f"/reports/{get_playable('cocoeval').dashboards[0].key}/?run={run.id}")


def test_the_hard_table_claims_nothing_where_only_the_scenarios_differ(study):
    load(
        study,
        *[(s, ("human", "m"), (7 + n, 0)) for n, s in enumerate(HARD[:2])],
        (HARD[2], ("m", "human"), (2, 0)),
        ("rooster", ("human", "m"), (0, 3)),
    )
    (row,) = rows(study, "sotopia-hard", "differences")
    assert (row["difference"], row["cells"], row["verdict"]) == (5, 0, "no shared cell")


def test_a_supporters_failures_count_against_its_lead(study):
    for n, task in enumerate(TASKS[:8]):
        stored(study, [0], task, supporter="plain")
        stored(study, [8 + n % 2], task, supporter="warm")
    assert "warm leads" in headline(study, "sage-leaderboard")
    for task in TASKS[8:11]:
        stored(study, [0], task, supporter="plain")
        for name in ("warm", "broken"):
            study.episodes.filter(id=stored(study, [], task, supporter=name).id).update(status="failed")
    assert [(row["player"], row["rank"], row["failed"]) for row in rows(study, "sage-leaderboard")] == [
        ("warm", "1–2 (tie)", 3),
        ("plain", "1–2 (tie)", 0),
        ("broken", None, 3),
    ]


def test_a_researcher_goes_from_the_leaderboard_to_two_episodes(study, researcher, browse):
    ahead(study)
    for n in range(6):
        held(study, "<i>odd</i>", n, 4 + n % 2, status="ended" if n else "failed")
    page = browse(researcher)
    page.goto(reverse("leaderboard", args=[study.slug]))
    expect(page.locator("#scales")).to_contain_text("6.17 best")
    page.get_by_role("link", name="Compare with a baseline").click()
    page.get_by_label("Baseline", exact=True).select_option("new")
    expect(page.locator("#compare .answer")).to_contain_text("old is clearly lower on Warmth")
    expect(page.locator("#compare tbody")).to_contain_text("<i>odd</i>")
    assert_sound(page)
    page.locator("#compare tbody a").first.click()
    assert_sound(page)
    page.locator("#lost tbody a").first.click()
    expect(page.locator(".transcript")).to_have_count(2)
    assert_sound(page)


def test_an_interval_on_two_scenarios_stays_within_the_possible_differences(study):
    for scenario, (old, new) in enumerate([(2, 9), (8, 1)]):
        held(study, "old", scenario, old)
        held(study, "new", scenario, new)
    (row,) = rows(study, "compare", baseline="old")
    assert (row["difference_low"], row["difference"], row["difference_high"]) == (-10, 0, 10)
