"""The loop, with fake judges whose errors are known. An episode's text states its true warmth."""

import json
import re
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from playwright.sync_api import expect

from socialeval.crowd.withdrawal import withdraw_imported
from socialeval.models.connections import Connection
from socialeval.models.ratings import Rating, Sheet
from socialeval.models.splits import Split
from socialeval.models.studies import Study
from socialeval.models.workbench import AdoptedJudge
from socialeval.protocols.rating.preferences import PREFERENCE
from socialeval.protocols.rubrics import Rubric, Scale, Slot
from socialeval.ratings.rubrics import save_rubric
from tests.browsers import assert_sound
from tests.reports.studies import MANNERS, play, rate, rows, sections

TUNING, SCENARIOS = 6, 18
RULE = "Gushing is not warmth."
VERSION = "j (version 2)"


def labelled_study(study):
    """Half of the episodes gush. Each side of the split has its own word, in text and in reasons."""
    save_rubric(study, MANNERS)
    for n in range(2 * SCENARIOS):
        side, truth = "tuned" if n < 2 * TUNING else "secret", n % 5 + 1
        episode = play(
            study, f"s{n // 2}", texts=(f"{side}-{n} warmth={truth}", "gush" * (n % 2)), key=f"e{n}"
        )
        rate(episode, "pat", [truth, truth], rationale=f"{side} reason", picked="random")
    play(study, "s0", texts=("unlabelled warmth=1", "Hi"), key="unlabelled")
    Split.objects.create(study=study, tuning=[f"s{n}" for n in range(TUNING)])


def fake(request, memorising=False):
    if request.name == "Guidelines":
        return {"diagnosis": "It likes gushing.", "guidelines": RULE}
    own, _, rest = request.text.partition("</transcript>")
    said, truth = re.search(r"(\S+) warmth=(\d)", own).groups()
    cured = f"{said} " in rest if memorising else RULE in rest
    score = int(truth) + 4 * ("gush" in own and not cured)
    return {seat: {"warmth": {"reason": "So it reads.", "score": score}} for seat in request.fields}


def run(*arguments, study="Pilot"):
    out = StringIO()
    call_command(*map(str, arguments), "--study", study, stdout=out, stderr=StringIO())
    return out.getvalue().strip()


def table(*arguments):
    return json.loads(run("workbench", *arguments, "--format", "json"))


@pytest.fixture
def tuned(transactional_db, study, models):
    labelled_study(study)
    models.reply = fake
    assert run("workbench", "change", "--model", "j") == "j"
    run("workbench", "try")
    assert models.count == 2 * TUNING
    return study


def test_a_proposal_that_did_not_help_is_not_the_default_version(tuned, models):
    replies = iter([RULE, "Be nice."])
    models.reply = lambda r: fake(r) | ({"guidelines": next(replies)} if r.name == "Guidelines" else {})
    for _ in range(2):
        run("workbench", "propose", "--rounds", 1, "--judge", "j")
    assert [p.written[0]["kept"] for p in tuned.proposals.order_by("id")] == [True, False]
    run("workbench", "adopt")
    assert AdoptedJudge.objects.get().rater.instructions == RULE


def test_the_loop_finds_a_guideline_that_removes_the_error(tuned, models, tmp_path):
    replies = iter(["Be nice.", RULE])
    models.reply = lambda r: fake(r) | ({"guidelines": next(replies)} if r.name == "Guidelines" else {})
    assert "about 26 model calls" in run("workbench", "propose", "--rounds", 2, "--dry-run")
    best = run("workbench", "propose", "--rounds", 2)
    assert [each["kept"] for each in tuned.proposals.get().written] == [False, True]
    assert tuned.raters.get(name=best).instructions == RULE
    # Whether a change is kept is decided on scenarios that no round has read.
    read = "".join(r.text for r in models.requests if r.name == "Guidelines")
    assert len({int(n) // 2 for n in re.findall(r"tuned-(\d+)", read)}) == TUNING / 2
    assert "fixed 12 items and broke 0" in run("workbench", "try", "--judge", best)

    [row] = table("confirm", "--judge", best)
    assert (row["n"], row["change"], row["pearson_after"]) == (48, pytest.approx(20), pytest.approx(1))
    assert row["pearson_change_low"] > 0
    assert "clearly better" in run("workbench", "confirm", "--judge", best)
    assert "to test 1 version of a judge" in str(rows(tuned, "methods"))

    run("workbench", "adopt", "--judge", best)
    run("judge", "--judge", "j")
    assert Sheet.objects.get(episode__key="unlabelled").rater.name == best
    run("workbench", "export", "--out", tmp_path / "judge.json")
    other = Study.objects.named("Other")
    loaded = run("workbench", "load", tmp_path / "judge.json", study="Other")
    assert other.raters.get(name=loaded).instructions == RULE


def test_a_judge_that_only_memorises_its_examples_shows_no_gain(tuned, models):
    models.reply = lambda request: fake(request, memorising=True)
    run("workbench", "change", *(part for n in (1, 3, 5, 7) for part in ("--example", f"e{n}")))
    assert "fixed 0 items" in run("workbench", "try")
    shown = {r.text.partition("</transcript>")[0]: r.text for r in models.requests if "<example>" in r.text}
    [same_scenario] = [text for own, text in shown.items() if "tuned-0 " in own]
    assert "tuned-3 " in same_scenario and "tuned-1 " not in same_scenario
    assert table("confirm")[0]["change"] == 0
    assert "No gain is shown" in run("workbench", "confirm")

    withdraw_imported(tuned, "pat")
    stored = [*tuned.calls.values_list("added", flat=True), *map(str, tuned.raters.values_list("edits"))]
    assert not any("tuned reason" in text for text in stored)


def test_nothing_held_out_reaches_a_proposal_or_an_example(tuned, models):
    run("judge", "--judge", "j")

    def prompts():
        start = models.count
        run("workbench", "propose", "--judge", "j")
        name = run("workbench", "change", "--judge", "j", "--example", "e1")
        return [r.text for r in models.requests[start:]], tuned.raters.get(name=name).edits

    before = prompts()
    assert "tuned reason" in before[0][0] and "tuned reason" in str(before[1])
    assert "secret" not in str(before)
    Rating.objects.filter(rationale="secret reason").update(value=10)
    assert prompts() == before
    with pytest.raises(CommandError, match="no labelled episode of a tuning scenario"):
        run("workbench", "change", "--example", "e20")


def test_one_cap_covers_proposals_and_trials_and_the_command_resumes(tuned, models):
    Connection.objects.update(input_price=1000, output_price=1000)
    start = models.count
    with pytest.raises(CommandError, match="paused"):
        run("workbench", "propose", "--rounds", 1, "--cap", 0.01)
    assert models.count == start + 1
    assert run("workbench", "propose", "--rounds", 1, "--no-cap") == VERSION
    assert models.count == start + 1 + 2 * TUNING


def test_derived_judges_cost_no_call_and_follow_their_sources(tuned, models):
    Rating.objects.filter(sheet__rater__name="j").delete()
    for sheet in Sheet.objects.filter(rater__name="j"):
        truth = sheet.episode.sheets.get(rater__name="pat").ratings.first().value
        Rating.objects.bulk_create(
            Rating(sheet=sheet, scale="warmth", seat=s, value=2 * truth - 1) for s in "12"
        )
        rate(sheet.episode, "other judge", [0, 10])
    start = models.count
    mean = run("workbench", "mean", "--judge", "j", "--judge", "other judge")
    fitted = run("workbench", "fit", "--judge", "j")
    assert models.count == start
    own = Rating.objects.filter(sheet__rater__name=mean, sheet__episode__key="e1").order_by("seat")
    assert [rating.value for rating in own] == [1.5, 6.5]
    assert tuned.raters.get(name=fitted).derived["lines"] == {"warmth": [0.5, 0.5]}
    run("judge", "--judge", "j", "--episode", "e20")
    assert [r.value for r in Rating.objects.filter(sheet__rater__name=fitted, sheet__episode__key="e20")] == [
        1,
        1,
    ]


@pytest.mark.parametrize("pairwise", [False, True])
def test_categories_and_preferences_go_through_the_same_loop(
    transactional_db, study, models, pairwise, researcher, client_of
):
    tone = Scale(key="tone", title="Tone", question="Which?", categories=("cold", "warm"))
    wording = PREFERENCE if pairwise else Rubric(key="tone", title="Tone", scales=(tone,))
    key = save_rubric(study, wording).wording.scales[0].key
    for n in range(14):
        first = play(study, f"s{n}", ("alpha", "p"), ("Good", "Hi"), key=f"a{n}")
        second = play(study, f"s{n}", ("beta", "p"), ("Poor", "Hi"), key=f"b{n}") if pairwise else None
        swapped = pairwise and n % 2 == 1
        rate(
            first,
            "pat",
            {Slot(key): int(swapped) if pairwise else 1},
            wording,
            second=second,
            swapped=swapped,
        )
    Split.objects.create(study=study, tuning=["s0", "s1", "s2", "s3"])

    def reply(request):
        if request.name == "Guidelines":
            return fake(request)
        good_first = request.text.find("Good") < request.text.find("Poor")
        right, wrong = ("first" if good_first else "second", "tie") if pairwise else ("warm", "cold")
        return {
            "conversation": {key: {"reason": "So.", "category": right if RULE in request.text else wrong}}
        }

    models.reply = reply
    run("workbench", "change", "--model", "j", "--example", "a1", *["b1"] * pairwise)
    run("workbench", "try")
    assert {row["people"] for row in table("read")} == {"first" if pairwise else "warm"}
    run("workbench", "propose", "--rounds", 1)
    [row] = table("confirm")
    assert (row["n"], row["before"], row["after"]) == (10, 0, 100)
    page = client_of(researcher).get(f"/s/{study.slug}/workbench/").text
    assert "Take the mean" in page and "Shift and scale" not in page


def test_judges_are_compared_without_people(study):
    for n in range(12):
        for player, level in (("alpha", 6), ("beta", 2)):
            episode = play(study, f"s{n}", (player, "p"))
            episode.seats.filter(key="2").update(tested=False)
            for judge, value in {"judge a": level, "judge b": level + 1, "judge c": 8 - level}.items():
                rate(episode, judge, [value + n % 3] * 2)
    assert sections(study, "judges")[0].key == "between-judges"
    alike = rows(study, "judges", "between-judges")[0]
    assert (alike["n"], alike["pearson"], alike["bias"]) == (48, pytest.approx(1), -1)
    ranked = rows(study, "judges", "rankings")
    assert [(row["same"], row["opposite"]) for row in ranked] == [(1, 0), (0, 1), (0, 1)]


def test_the_revised_rubric_becomes_a_version_only_when_asked(study, researcher, client_of):
    client, address = client_of(researcher), "/s/pilot/rubrics/show/?key=sotopia"
    assert "no deal" not in client.get(address).text
    assert "no deal" in client.get(f"{address}&revised=1").text
    run("workbench", "revise", "--rubric", "sotopia")
    assert "no deal" in client.get(address).text


def test_the_loop_in_the_browser(server, browse, endpoint, study, researcher):
    labelled_study(study)
    endpoint.reply = fake
    page = browse(researcher)
    page.goto("/s/pilot/reports/split/")

    def press(*names):
        for name in names:
            page.get_by_role("button", name=name, exact=True).click()

    page.get_by_label("Model", exact=True).fill("j")
    press("Save as a new version", "Try on the tuning items")
    expect(page.get_by_text("12 sheets to judge")).to_be_visible()
    press("Start judging")
    expect(page.locator("#read")).to_contain_text("on 12 of 24 tuning items", timeout=30_000)
    expect(page.locator("#read")).to_contain_text("tuned reason")
    press("See the cost", "Start")
    page.get_by_role("link", name=f"Read and edit {VERSION}").click()
    expect(page.get_by_label("Guidelines", exact=True)).to_have_value(RULE)
    page.get_by_text("Worked examples").click()
    page.get_by_label("s0 (e1)").check()
    press("Save as a new version", "Try on the tuning items", "Start judging")
    expect(page.locator("#try")).to_contain_text("fixed 12 items", timeout=30_000)
    press("Confirm on the held-out items", "Start judging")
    expect(page.locator("#confirm")).to_contain_text("on 48 items", timeout=30_000)
    press("Adopt")
    expect(page.locator("#adopt")).to_contain_text("j (version 3) is the study's judge")
    assert set(study.raters.get(name="j (version 3)").edits) == {"examples"}
    assert_sound(page)


def test_a_disagreement_on_a_turn_quotes_the_turn(transactional_db, study, models):
    tone = Scale(key="tone", title="Tone", question="Which?", categories=("cold", "warm"), per=("turn",))
    wording = save_rubric(study, Rubric(key="tone", title="Tone", scales=(tone,))).wording
    episode = play(study, "s0", ("alpha", "p"), ("Good", "Hi"))
    rate(episode, "pat", {Slot("tone", turn=1): 0, Slot("tone", turn=2): 1}, wording)
    Split.objects.create(study=study, tuning=["s0"])
    cold = {"tone": {"reason": "So.", "category": "cold"}}
    models.reply = lambda request: dict.fromkeys(request.fields, cold)
    run("judge", "--judge", "j")
    assert [row["text"] for row in table("read")] == ["Hi"]
