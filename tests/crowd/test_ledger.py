from collections import Counter
from datetime import timedelta
from decimal import Decimal
from itertools import count

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from playwright.sync_api import expect

from socialeval.crowd import batches
from socialeval.crowd.pay import ledger, total_owed
from socialeval.crowd.statuses import import_statuses
from socialeval.formats.documents import Document
from socialeval.migrations._from_0_1.pay import keep_expected_minutes
from socialeval.models.crowd import ApprovalBatch, BonusBatch, Recruitment, Submission, Worker
from socialeval.transfer.backups import back_up, restore
from tests.crowd.paid import add_worker, open_recruitment, pid


@pytest.fixture
def recruitment(study):
    return open_recruitment(study)


@pytest.fixture
def pay(recruitment, researcher, client_of):
    client, base = client_of(researcher), f"/s/pilot/crowd/{recruitment.id}/pay/"
    return lambda method, path="", **data: getattr(client, method)(base + path, data, follow=True).text


def export(statuses):
    return ("Participant id,Status\n" + "".join(f"{who},{status}\n" for who, status in statuses)).encode()


def upload(pay, *statuses):
    return pay("post", "statuses/", file=SimpleUploadedFile("export.csv", export(statuses)))


def test_an_older_export_undoes_no_approval(recruitment, pay):
    who = pid(add_worker(recruitment))
    upload(pay, (who, "APPROVED"))
    assert "changed nothing: 1" in upload(pay, (who, "TIMED-OUT"))
    assert "Every bonus is already" in pay("post", "bonuses/")


def test_an_approval_file_is_recorded_until_it_is_voided(recruitment, pay):
    approved, returned = pid(add_worker(recruitment)), pid(add_worker(recruitment))
    pay("post", "approvals/new/")
    file = ApprovalBatch.objects.get().id
    assert pay("get", f"approvals/{file}/") == f"{approved}\n{returned}\n"
    assert "Every approval is already" in pay("post", "approvals/new/")
    assert "void that file" in upload(pay, (approved, "APPROVED"), (returned, "RETURNED"))
    assert "Every bonus is already" in pay("post", "bonuses/")
    pay("post", "settle/", batch=f"approvals-{file}")
    assert "That file is void" in pay("get", f"approvals/{file}/", again="yes")
    pay("post", "bonuses/")
    assert pay("get", f"bonuses/{BonusBatch.objects.get().id}/") == f"{returned},2.25\n"


def test_a_downloaded_file_can_be_noted_as_paid_without_a_reload(browse, recruitment, researcher):
    add_worker(recruitment, "unmatched")
    batches.make_bonus_batch(recruitment.id)
    page = browse(researcher)
    page.goto(f"/s/pilot/crowd/{recruitment.id}/pay/")
    with page.expect_download():
        page.get_by_role("button", name="Download").click()
    expect(page.get_by_role("button", name="It was paid")).to_be_visible()
    expect(page.get_by_text("neither downloaded nor sent")).to_have_count(0)


def test_a_voided_bonus_file_is_asked_about_and_can_be_noted_as_paid(recruitment, pay):
    add_worker(recruitment, "unmatched")
    pay("post", "bonuses/")
    file = BonusBatch.objects.get().id
    assert "never sent" in pay("post", "settle/", batch=f"bonuses-{file}", paid="yes")
    pay("get", f"bonuses/{file}/")
    voided = pay("post", "settle/", batch=f"bonuses-{file}")
    assert "downloaded and then voided" in voided and "It was paid after all" in voided
    pay("post", "bonuses/")
    assert "overpaid by £1.20" in pay("post", "settle/", batch=f"bonuses-{file}", paid="yes")
    second = BonusBatch.objects.latest("id").id
    assert "would pay too much" in pay("get", f"bonuses/{second}/")
    pay("post", "settle/", batch=f"bonuses-{second}")
    assert "can’t be voided" in pay("post", "settle/", batch=f"bonuses-{file}")
    assert (ledger(recruitment)[0].paid, ledger(recruitment)[0].due) == (Decimal("1.20"), 0)


def test_an_approval_after_a_bonus_shows_as_an_overpayment(recruitment, pay):
    who = pid(add_worker(recruitment, "unmatched"))
    assert "after 21 days" in upload(pay, (who, "AWAITING REVIEW"))
    pay("post", "bonuses/")
    assert "1 worker is overpaid by £2.25" in upload(pay, (who, "APPROVED"))
    assert total_owed(ledger(recruitment)) == Decimal("3.45")
    assert "would pay too much" in pay("get", f"bonuses/{BonusBatch.objects.get().id}/")


@pytest.mark.parametrize("status", ["REJECTED", "SCREENED OUT", "PARTIALLY APPROVED"])
def test_what_was_decided_on_the_platform_is_in_no_file(recruitment, pay, status):
    assert "£2.25 is not offered" in upload(pay, (pid(add_worker(recruitment)), status))
    assert pay("get", "approvals/") == ""
    assert "Every bonus is already" in pay("post", "bonuses/")


@pytest.mark.parametrize(
    ("outcome", "minutes", "waited", "reward", "earned"),
    [
        ("unmatched", 8, 0, "2.25", "1.20"),
        ("unmatched", 8, 240, "2.25", "1.80"),
        ("dropped", 5, 0, "2.25", "0.75"),
        ("dropped", 90, 0, "2.25", "2.25"),
        ("failed_check", 2, 0, "2.25", "0.30"),
        ("no_consent", 8, 0, "2.25", "0"),
        # The study's £4 an hour is under the minimum.
        ("dropped", 5, 0, "1.00", "0.50"),
    ],
)
def test_partial_work_is_paid_for_its_time(study, outcome, minutes, waited, reward, earned):
    recruitment = open_recruitment(study, reward=reward)
    add_worker(recruitment, outcome, minutes, waited)
    Recruitment.objects.update(reward=9, minutes=1)
    assert ledger(Recruitment.objects.get())[0].bonus_due == Decimal(earned)


def test_workers_of_0_1_get_their_recruitments_rate(recruitment):
    add_worker(recruitment, "dropped", 4)
    Recruitment.objects.update(minutes=9)
    keep_expected_minutes(recruitment.study)
    assert ledger(recruitment)[0].earned == 1


def test_another_platforms_export_is_mapped(recruitment, pay):
    Recruitment.objects.update(platform="other")
    first, second = pid(add_worker(recruitment)), pid(add_worker(recruitment))
    text = f"WorkerId;State of task\n{first};Paid\n{second};gave up\n".encode()

    def send(**mapping):
        return pay("post", "statuses/", file=SimpleUploadedFile("theirs.csv", text), **mapping)

    assert "and has “WorkerId”, “State of task”" in send()
    mapping = {"id_column": "WorkerId", "status_column": "state of task", "approved": "done, paid"}
    refused = send(**mapping)
    assert "line 3" in refused and 'value="done, paid"' in refused
    assert "given for two statuses" in send(**mapping, returned="Paid")
    assert not Submission.objects.exclude(status="").exists()
    send(**mapping, returned="Gave up")
    assert [account.status for account in ledger(recruitment)] == ["APPROVED", "RETURNED"]


# An outcome, the seconds waited, and what that earns after 8 minutes at £9 an hour.
VISITS = [
    ("finished", 200, "2.75"),
    ("released", 0, "2.25"),
    ("unmatched", 240, "1.80"),
    ("dropped", 0, "1.20"),
]
# What the researcher and the workers do is common, and the slow steps are rare.
STEPS = [*["enter", "end", "export", "import", "approvals", "bonuses", "void"] * 2, "backup", "restore"]
_backups = count()


class World:
    """A recruitment, and what lies outside its database: exports, backups and downloaded files."""

    def __init__(self, study, folder):
        self.recruitment, self.folder = open_recruitment(study), folder
        self.visits, self.exports, self.backups, self.files = {}, [], [], {}

    def workers(self):
        return self.recruitment.workers.order_by("id")

    def do(self, step, n):
        match step:
            case "enter":
                self.visits[pid(add_worker(self.recruitment, "", waited=VISITS[n % 4][1]))] = VISITS[n % 4]
            case "end" if at_work := list(self.workers().filter(outcome="")):
                self.end(at_work[n % len(at_work)])
            case "export":
                statuses = Submission.STATUSES
                self.exports.append([(who, statuses[(n + 2 * i) % 9]) for i, who in enumerate(self.visits)])
                self.do("import", len(self.exports) - 1)
            case "import" if self.exports:
                rows = self.exports[n % len(self.exports)]
                import_statuses(self.recruitment, Document("export.csv", export(rows)))
            case "approvals" if batch := batches.make_approval_batch(self.recruitment.id):
                ids = batches.approval_file(ledger(self.recruitment), batch).split()
                self.files[ApprovalBatch, batch.created_at] = dict.fromkeys(ids, Decimal("2.25"))
            case "bonuses" if batch := batches.make_bonus_batch(self.recruitment.id):
                lines = (line.split(",") for line in batches.bonus_file(batch).split())
                self.files[BonusBatch, batch.created_at] = {who: Decimal(amount) for who, amount in lines}
            case "void" if self.files:
                kind, made = list(self.files)[n % len(self.files)]
                batches.void(kind.objects.get(created_at=made))
                del self.files[kind, made]
            case "backup":
                self.backups.append(self.folder / f"{next(_backups)}.sqlite3")
                back_up(self.backups[-1])
            case "restore" if self.backups:
                restore(self.backups[n % len(self.backups)], replace=True).unlink()

    def end(self, worker):
        outcome, waited, _ = self.visits[pid(worker)]
        left_at = worker.entered_at + timedelta(minutes=8, seconds=waited)
        Worker.objects.filter(id=worker.id).update(outcome=outcome, left_at=left_at)

    def assert_nobody_is_offered_too_much(self):
        offered = sum(map(Counter, self.files.values()), Counter())
        for who, (_, _, earned) in self.visits.items():
            assert offered[who] <= Decimal(earned)
        return offered


def steps(text):
    return [(word.rstrip("0123456789"), int(word[-1]) if word[-1].isdigit() else 0) for word in text.split()]


# On PostgreSQL each backup builds a SQLite database, which would take minutes in all.
@pytest.mark.long
@settings(max_examples=20, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.tuples(st.sampled_from(STEPS), st.integers(0, 8)), min_size=12, max_size=30))
# Paid after the backup; and paid while missing from the first of two backups that are restored in turn.
@example(steps("end backup approvals bonuses restore export4"))
@example(steps("backup enter2 end end end backup bonuses restore0 restore1"))
def test_nobody_is_offered_more_than_they_earned(transactional_db, study, tmp_path, order):
    world = World(study, tmp_path)
    for step in [("enter", 0), ("enter", 3), *order]:
        world.do(*step)
        world.assert_nobody_is_offered_too_much()
    for worker in world.workers().filter(outcome=""):
        world.end(worker)
    world.do("approvals", 0)
    world.do("bonuses", 0)
    offered = world.assert_nobody_is_offered_too_much()
    # And nobody is left short, unless the platform has dealt with their submission.
    for account in ledger(world.recruitment):
        if account.status not in Submission.STATUSES[5:]:
            assert offered[pid(account.worker)] == Decimal(world.visits[pid(account.worker)][2])


def test_a_restore_keeps_what_was_paid_since(transactional_db, study, tmp_path):
    world = World(study, tmp_path)
    for step in steps("enter end backup approvals bonuses"):
        world.do(*step)
    before = ledger(world.recruitment)[0].paid
    world.do("restore", 0)
    assert ledger(world.recruitment)[0].paid == before == Decimal("2.75")
