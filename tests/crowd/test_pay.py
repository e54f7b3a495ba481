from decimal import Decimal

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from socialeval.crowd.flags import flags_by_worker
from socialeval.crowd.pay import ledger
from socialeval.crowd.summary import guessing
from socialeval.models.crowd import BonusBatch, Place, Recruitment, Submission
from socialeval.models.episodes import Episode


@pytest.fixture
def finished(recruit, pair):
    """One pasted a long text and waited 200 s. The other left at once, and waited not at all."""
    first, second = pair(recruit())
    first.move("x" * 300, pasted=300)
    second.move("", "leave")
    first.enter().send(guess="person", difficulty=2)
    second.enter().send(guess="model", difficulty=2)
    Place.objects.update(waited_seconds=0)
    first.worker.places.update(waited_seconds=200)
    return first, second


@pytest.fixture
def pay(finished, researcher, client_of):
    client, base = client_of(researcher), f"/s/pilot/crowd/{finished[0].recruitment.id}/"
    return lambda method, path, data=None: getattr(client, method)(base + path, data, follow=True)


def pid(visitor):
    return visitor.ids["PROLIFIC_PID"]


def test_bonuses_are_in_whole_currency_and_in_one_file_only(finished, pay):
    for _ in range(2):
        pay("post", "pay/bonuses/")
    batch = BonusBatch.objects.get()
    assert "downloaded before" not in pay("get", "pay/").text
    assert pay("get", f"pay/bonuses/{batch.id}/").content == f"{pid(finished[0])},0.50\n".encode()
    assert "downloaded before" in pay("get", "pay/").text


def test_flags_exclusion_and_later_edits_leave_pay_alone(finished, pay):
    first, second = finished
    flags = flags_by_worker(first.recruitment)
    assert [flag.kind for flag in flags[first.worker.id]] == ["pasted", "short"]
    assert [flag.kind for flag in flags[second.worker.id]] == ["short"]
    pay("post", f"workers/{first.worker.id}/", {"do": "exclude", "text": "Chatbot text"})
    assert not Episode.objects.countable().exists()
    Recruitment.objects.update(reward=1)
    assert sorted(account.total for account in ledger(first.recruitment)) == [
        Decimal("2.25"),
        Decimal("2.75"),
    ]
    assert set(pay("get", "pay/approvals/").text.splitlines()) == {pid(first), pid(second)}
    pay("post", f"workers/{first.worker.id}/", {"do": "include"})
    assert Episode.objects.countable().exists()


def test_the_platforms_export_marks_returns(finished, pay):
    first, second = finished

    def upload(second_status):
        rows = [
            "Submission id,Participant id,Status",
            f"a,{pid(first)},RETURNED",
            f"b,{pid(second)},{second_status}",
        ]
        return pay(
            "post",
            "pay/statuses/",
            {"file": SimpleUploadedFile("export.csv", "\r\n".join(rows).encode("utf-8-sig"))},
        )

    assert "line 3" in upload("LOST").text
    assert not Submission.objects.exclude(status="").exists()
    assert "1 submission was returned" in upload("AWAITING REVIEW").text
    assert pay("get", "pay/approvals/").text == f"{pid(second)}\n"


def test_right_guesses_are_counted(finished):
    (found,) = guessing(finished[0].recruitment)
    assert (found.partner, found.answers, found.right.value) == ("person", 2, 0.5)
