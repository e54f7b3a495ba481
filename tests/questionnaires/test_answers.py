"""From the editor to the stored answers, their export and a withdrawal."""

import csv
import io

import pytest

from socialeval.crowd.withdrawal import withdraw
from socialeval.models.questionnaires import Response
from socialeval.models.ratings import Rating
from socialeval.models.studies import Study
from socialeval.protocols.rating.questionnaires import READY
from socialeval.ratings.questionnaires import latest_questionnaires, save_questionnaire
from socialeval.ratings.responses import save_entries
from tests.questionnaires.builders import ask, browser_of, played, question, send, waiting
from tests.transfer.files import import_files
from tests.transfer.studies import exported
from tests.web.forms import form_with

LABELS = {"kind": "multi_label", "labels": [{"key": "x", "title": "Ex"}, {"key": "y", "title": "Why"}]}
NEW = "/s/pilot/questionnaires/new/"


def table(study, name, tmp_path):
    return list(csv.DictReader(io.StringIO(exported(study, name, tmp_path)[f"{name}.csv"].decode())))


def ratings(study):
    rows = Rating.objects.filter(sheet__rater__study=study).order_by("id")
    return list(rows.values_list("sheet__rater__kind", "scale", "seat", "value"))


def test_own_and_other_seats_go_on_separate_sheets_and_text_and_checks_on_none(study, tmp_path):
    ask(
        study,
        "episode",
        question("calm", about="everyone"),
        question("kinds", LABELS),
        question("hours", {"kind": "numeric", "high": 9, "not_applicable": "No idea"}),
        question("check", expected="2"),
        question("words", {}, free_text=True),
        question("spare", optional=True),
    )
    episode, (_, second) = played(study, "one")
    send(waiting(second, episode), 1, 2, 3, 1, "none", 5, "=SUM(A1)", "")
    assert ratings(study) == [
        ("self", "calm", "b", 2),
        ("self", "x", "", 0),
        ("self", "y", "", 1),
        ("self", "hours", "", None),
        ("partner", "calm", "a", 1),
        ("partner", "calm", "c", 3),
    ]
    rows = table(study, "answers", tmp_path)
    assert {row["participant"] for row in rows} == {second.pseudonym}
    assert [(row["about"], row["answer"], row["attention_check"]) for row in rows] == [
        *(("partner", "1", ""), ("self", "2", ""), ("partner", "3", ""), ("episode", "Why", "")),
        *(("episode", "No idea", ""), ("episode", "5", "failed"), ("episode", "'=SUM(A1)", "")),
        ("episode", "", ""),
    ]
    assert waiting(second, episode) is None


@pytest.mark.parametrize(
    ("scale", "entered"),
    [
        ({"low": 1, "high": 5}, ["6"]),
        ({"low": 1, "high": 5}, ["2.5"]),
        ({"low": 1, "high": 5}, ["1", "2"]),
        ({"low": 1, "high": 5}, ["none"]),
        ({"low": 1, "high": 5}, [" \0"]),
        ({"kind": "numeric"}, ["nan"]),
        ({"kind": "numeric"}, ["some"]),
        (LABELS, ["0", "none"]),
    ],
)
def test_a_bad_answer_is_refused_and_the_rest_is_kept(study, scale, entered):
    ask(study, "episode", question("first"), question("second", scale))
    episode, (guest, _) = played(study, "one")
    address = f"/questions/{waiting(guest, episode).id}/"
    page = browser_of(guest).post(f"{address}?room={episode.id}", {"q1": 4, "q2": entered}, follow=True)
    # Back must not come upon the answer to a POST.
    assert page.redirect_chain == [(f"{address}?room={episode.id}&refused=yes", 302)]
    assert 'id="q2-problem"' in page.text and 'id="q1-problem"' not in page.text
    assert Response.objects.get(done_at=None).entries["q1"] == ["4"] and not ratings(study)


def test_two_tabs_add_to_each_other_and_the_first_sending_stands(study):
    ask(
        study,
        "episode",
        question("one"),
        question("two"),
        question("words", {}, free_text=True, optional=True),
    )
    episode, (guest, other) = played(study, "one")
    client, address = browser_of(guest), f"/questions/{waiting(guest, episode).id}/"
    assert browser_of(other).post(f"{address}save/", {"q1": 1}).status_code == 404
    client.post(f"{address}save/", {"q1": 4, "changed": "q1"})
    client.post(f"{address}save/", {"q3": "From the other tab", "changed": "q3"})
    assert client.post(address, {"q2": 5, "q3": "", "changed": "q2"}).status_code == 302
    assert client.post(address, {"q1": 1, "q2": 1}).status_code == 302
    assert client.post(f"{address}save/", {"q1": 1}).status_code == 409
    assert Response.objects.get().entries == {"q1": ["4"], "q2": ["5"], "q3": ["From the other tab"]}
    assert ratings(study) == [("self", "one", "", 4), ("self", "two", "", 5)]


def test_an_edit_leaves_a_begun_response_with_its_wording(study, tmp_path):
    ask(study, "episode", question("mood", {"categories": ["sad", "glad"]}))
    episode, (early, late) = played(study, "one")
    begun = waiting(early, episode)
    ask(study, "episode", question("mood", {"categories": ["glad", "sad"]}))
    assert waiting(early, episode) == begun
    send(begun, 0)
    send(waiting(late, episode), 0)
    assert waiting(early, episode) is None
    assert [(r["version"], r["answer"]) for r in table(study, "answers", tmp_path)] == [
        ("1", "sad"),
        ("2", "glad"),
    ]
    assert [row["value"] for row in table(study, "ratings", tmp_path)] == ["sad", "glad"]


def test_archives_and_the_ratings_export_hold_the_answers_and_a_withdrawal_removes_them(study, tmp_path):
    save_questionnaire(study, READY)
    ask(study, "end", question("job", {}, free_text=True))
    episode, (leaver, stayer) = played(study, "one")
    send(waiting(leaver, episode), 1, 2, 3, 4, 5, "")
    save_entries(waiting(leaver, episode), {"q1": ["Lighthouse keeper"]})
    send(waiting(stayer, episode), 6, 7, 8, 9, 10, "She said that she keeps a lighthouse")
    before = table(study, "answers", tmp_path)
    assert [row["sent"] for row in before if row["about"] == "person"] == ["False"]

    copy, from_files = Study.objects.named("Copy"), Study.objects.named("From files")
    import_files(copy, exported(study, "archive", tmp_path))
    assert table(copy, "answers", tmp_path) == before
    files = [exported(study, name, tmp_path) for name in ("rubrics", "episodes", "ratings")]
    import_files(from_files, files[0] | files[1] | files[2])
    assert ratings(copy) == ratings(from_files) == ratings(study)

    withdraw(leaver)
    after = table(study, "answers", tmp_path)
    assert {row["participant"] for row in after} == {stayer.pseudonym}
    assert "lighthouse" not in str(after).lower()
    assert [value for *_, value in ratings(study)] == [6, 7, 8, 9, 10]


def test_the_editor_gives_back_the_ready_questionnaire_unchanged(study, researcher, client_of):
    client, address = client_of(researcher), "/s/pilot/questionnaires/edit/?key=players_view"
    client.post("/s/pilot/questionnaires/")
    assert client.get("/s/pilot/rubrics/edit/?key=players_view").url == address
    episode, (guest, _) = played(study, "one")
    send(waiting(guest, episode), 1, 2, 3, 4, 5, "")
    assert (
        client.post(address, form_with(client.get(address), "title") | {"action": "save"}).status_code == 302
    )
    assert study.questionnaires.get().wording == READY

    page = client.post("/s/pilot/questionnaires/show/?key=players_view", {"do": "delete"}, follow=True)
    assert "so it is kept" in page.text
    client.post("/s/pilot/questionnaires/show/?key=players_view", {"do": "stop"})
    episode, (guest, _) = played(study, "two")
    assert waiting(guest, episode) is None


@pytest.mark.parametrize(
    ("typed", "field", "problem"),
    [
        ({"expected": "9"}, "expected", "runs from 1 to 5"),
        ({"kind": "yes_no", "expected": "Maybe"}, "expected", "Choose from Yes and No"),
        ({"compared_with": "goal"}, "compared_with", "another range"),
        ({"compared_with": "gaol"}, "compared_with", "No rubric has"),
        ({"high": 0}, "high", "must be above"),
    ],
)
def test_the_editor_names_the_field_at_fault(study, researcher, client_of, typed, field, problem):
    client = client_of(researcher)
    scale = {f"scale0-{name}": value for name, value in ({"title": "A", "question": "B?"} | typed).items()}
    page = client.post(NEW, form_with(client.get(NEW), "title") | scale | {"title": "Mine", "action": "save"})
    assert problem in page.context["editor"].scales[0].errors[field][0]
    assert not latest_questionnaires(study)
