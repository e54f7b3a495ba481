import os
import subprocess
import sys
from decimal import Decimal

import pytest
from django.conf import settings
from django.db import connection

from socialeval.crowd.pay import ledger, totals
from socialeval.crowd.prolific import client, payments, studies
from socialeval.models.crowd import BonusBatch, Recruitment, Submission
from socialeval.models.prolific import ProlificStudy
from tests.browsers import assert_sound
from tests.crowd.paid import add_worker, open_recruitment, pid
from tests.crowd.prolific_server import TOKEN, serving


@pytest.fixture
def prolific(monkeypatch):
    with serving() as server:
        monkeypatch.setenv("SOCIALEVAL_PROLIFIC_API", server.url)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server


@pytest.fixture
def recruitment(study):
    return open_recruitment(study, worker_quota=10)


@pytest.fixture
def post(recruitment, researcher, client_of):
    browser = client_of(researcher)
    base = f"/s/pilot/crowd/{recruitment.id}/"
    return lambda path, **data: browser.post(base + path, data, follow=True).text


@pytest.fixture
def drafted(prolific, post):
    assert TOKEN not in post("prolific/", do="token", token=TOKEN)
    return post("prolific/", do="draft", title="A chat", description="Talk for a while.")


@pytest.fixture
def workers(prolific, recruitment, drafted):
    """Three finished, and one returned after eight minutes. Prolific has never heard of the last."""
    made = [add_worker(recruitment, waited=waited) for waited in (200, 0, 0)]
    made += [add_worker(recruitment, "unmatched"), add_worker(recruitment, "dropped")]
    for worker, status in zip(made, ["AWAITING REVIEW"] * 3 + ["RETURNED"], strict=False):
        prolific.submit(pid(worker), worker.submission.submission_id, status)
    return made


def set_up(post):
    assert "Pay £2.38" in post("pay/send/", do="set-up")
    return f"bonuses-{BonusBatch.objects.get(voided_at=None).id}"


def test_the_suite_cannot_reach_the_real_service():
    assert client.address().startswith("file:")


def test_a_study_is_drafted_published_paused_and_resumed(prolific, recruitment, drafted, post):
    sent = prolific.study
    assert (sent["reward"], sent["total_available_places"], sent["name"]) == (225, 10, "A chat")
    assert f"/enter/{recruitment.token}/?PROLIFIC_PID={{{{%PROLIFIC_PID%}}}}" in sent["external_study_url"]
    actions = {each["code"]: each["actions"][0]["action"] for each in sent["completion_codes"]}
    assert actions[recruitment.code_finished] == "MANUALLY_REVIEW"
    assert actions[recruitment.code_unmatched] == "REQUEST_RETURN"
    assert "Publish for £31.50" in drafted and "has not been tried on the real service" in drafted

    sent["total_available_places"] = 20
    assert "cost has changed" in post("prolific/", do="open", cost="31.50")
    Recruitment.objects.update(code_finished="OTHER")
    assert "changed since the draft" in post("prolific/", do="open", cost="63.00")
    assert sent["status"] == "UNPUBLISHED"
    Recruitment.objects.update(code_finished=recruitment.code_finished)
    for do, status in (("open", "ACTIVE"), ("pause", "PAUSED"), ("open", "ACTIVE")):
        post("prolific/", do=do, cost="63.00")
        assert sent["status"] == ProlificStudy.objects.get().status == status
    assert "has been published" in post("prolific/", do="discard")


def test_polling_reads_every_page_and_pauses_with_entry(prolific, workers, post):
    post("prolific/", do="open", cost="31.50")
    Recruitment.objects.update(status="paused")
    studies.poll_due()
    assert Submission.objects.get(worker=workers[3]).status == "RETURNED"
    assert prolific.study["status"] == "PAUSED"
    prolific.requests.clear()
    studies.poll_due()
    assert not prolific.requests


@pytest.mark.parametrize(
    ("code", "said"), [(401, "accept the token"), (403, "[token]"), (302, "failed (302)")]
)
def test_a_failed_poll_is_shown_without_the_token(prolific, drafted, post, code, said):
    prolific.refuse["submissions/"] = code
    studies.poll_due()
    assert said in ProlificStudy.objects.get().poll_error
    assert TOKEN not in post("prolific/", do="poll")
    assert "/elsewhere/" not in prolific.requests


def test_everybody_is_paid_once(prolific, recruitment, workers, post):
    prolific.submissions[workers[2].submission.submission_id]["status"] = "REJECTED"
    shown = " ".join(str(worker.id) for worker in workers)
    assert "Approved 2 submissions" in post("pay/send/", do="approve", workers=shown)
    assert "nobody was approved" in post("pay/send/", do="approve", workers=shown)
    batch = set_up(post)
    assert prolific.paid.total() == 450
    assert "has accepted the bonuses" in post("pay/send/", do="pay", batch=batch)
    assert "Nothing more was paid" in post("pay/send/", do="pay", batch=batch)
    assert "can’t be voided" in post("pay/settle/", batch=batch)
    assert prolific.paid == {pid(workers[0]): 275, pid(workers[1]): 225, pid(workers[3]): 120}
    found = totals(ledger(recruitment))
    assert found["paid"] == found["confirmed"] == Decimal("6.20")


def test_a_refused_approval_is_due_again_and_the_others_stand(prolific, recruitment, workers, post):
    prolific.refuse[f"{workers[0].submission.submission_id}/transition/"] = 400
    page = post("pay/send/", do="approve", workers=f"{workers[0].id} {workers[1].id}")
    assert "Approved 1 submission. Still due: 1." in page
    assert [bool(account.reward_due) for account in ledger(recruitment)[:3]] == [True, False, True]


def test_a_bonus_that_was_paid_by_hand_is_deducted_once(prolific, recruitment, workers, post):
    prolific.submissions[workers[3].submission.submission_id]["bonus_payments"].append(40)
    post("pay/send/", do="set-up")
    assert BonusBatch.objects.get().bonuses.get(worker=workers[3]).amount == Decimal("0.80")
    assert ledger(recruitment)[3].bonus_due == 0


def test_bonuses_go_in_batches_of_a_limited_size(workers, post, monkeypatch):
    monkeypatch.setattr(payments, "MOST_BONUSES", 1)
    for _ in range(3):
        post("pay/send/", do="set-up")
    assert [batch.bonuses.count() for batch in BonusBatch.objects.all()] == [1, 1]


def test_an_approval_since_the_total_was_shown_stops_the_payment(prolific, workers, post):
    batch = set_up(post)
    prolific.submissions[workers[3].submission.submission_id]["status"] = "APPROVED"
    assert "would pay too much" in post("pay/send/", do="pay", batch=batch)
    assert not prolific.paid


def test_a_refusal_frees_the_bonuses_and_a_failure_waits_for_the_researcher(prolific, workers, post):
    prolific.refuse["/pay/"] = 400
    assert "due again" in post("pay/send/", do="pay", batch=set_up(post))
    prolific.refuse["/pay/"] = 502
    batch = set_up(post)
    assert "outcome unknown" in post("pay/send/", do="pay", batch=batch)
    prolific.refuse.clear()
    assert "No bonus is due" in post("pay/send/", do="set-up")
    post("pay/settle/", batch=batch)
    post("pay/send/", do="pay", batch=set_up(post))
    assert prolific.paid.total() == 170


def assert_never_sent_again(prolific, post, batch):
    prolific.after.clear()
    studies.poll_due()
    assert "outcome unknown" in post("pay/send/", do="pay", batch=batch)
    # Even a researcher who is wrong about it pays nothing more, since Prolific confirms the bonuses.
    post("pay/settle/", batch=batch)
    assert "No bonus is due" in post("pay/send/", do="set-up")
    assert prolific.paid.total() == 170


def test_a_payment_that_times_out_is_never_sent_again(prolific, workers, post, monkeypatch):
    batch = set_up(post)
    prolific.after["/pay/"] = prolific.closing.wait
    with monkeypatch.context() as hasty:
        hasty.setattr(client, "TIMEOUT_SECONDS", 1)
        assert "timed out" in post("pay/send/", do="pay", batch=batch)
    assert_never_sent_again(prolific, post, batch)


def test_nor_is_one_whose_server_was_killed_before_recording_it(transactional_db, prolific, workers, post):
    batch = set_up(post)
    script = f"""
import django
from django.conf import settings
settings.DATABASES["default"]["NAME"] = {str(connection.settings_dict["NAME"])!r}
django.setup()
from socialeval.crowd.prolific.payments import BonusBatch, pay_bonuses
batch = BonusBatch.objects.get()
pay_bonuses(batch.recruitment, batch)
"""
    own = {"DJANGO_SETTINGS_MODULE": "socialeval.settings", "SOCIALEVAL_HOME": str(settings.HOME)}
    with subprocess.Popen([sys.executable, "-c", script], env=os.environ | own) as process:
        prolific.after["/pay/"] = lambda: (process.kill(), process.wait())
    assert process.returncode == -9
    assert_never_sent_again(prolific, post, batch)


def test_from_token_to_payment_in_a_browser(prolific, server, browse, researcher, recruitment):
    page = browse(researcher)
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(f"/s/pilot/crowd/{recruitment.id}/pay/")
    page.get_by_role("link", name="Prolific", exact=True).click()
    page.get_by_label("Your token").fill(TOKEN)
    page.get_by_role("button", name="Keep the token").click()
    page.get_by_label("Title that").fill("A chat")
    page.get_by_label("Description that").fill("Talk for a while.")
    page.get_by_role("button", name="Create the draft").click()
    page.get_by_role("button", name="Publish for £31.50").click()
    page.get_by_role("button", name="Pause on Prolific").wait_for()
    assert_sound(page)
    for outcome, status in (("finished", "AWAITING REVIEW"), ("unmatched", "RETURNED")):
        worker = add_worker(recruitment, outcome)
        prolific.submit(pid(worker), worker.submission.submission_id, status)
    page.get_by_role("link", name="Pay", exact=True).click()
    page.get_by_role("button", name="Approve on Prolific").click()
    page.get_by_text("Approved 1 submission").wait_for()
    page.get_by_role("button", name="Get Prolific’s total").click()
    page.get_by_role("button", name="Pay £1.68").wait_for()
    assert_sound(page)
    page.get_by_role("button", name="Pay £1.68").click()
    page.get_by_text("has accepted the bonuses").wait_for()
    assert prolific.paid.total() == 345
