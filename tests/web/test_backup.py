from django.core.files.uploadedfile import SimpleUploadedFile
from playwright.sync_api import expect

from socialeval.crowd.entry import PlatformIds, enter
from socialeval.crowd.setup import launch, set_consent
from socialeval.models.accounts import User
from socialeval.models.studies import Study
from socialeval.transfer.backups import back_up
from socialeval.web.accounts.invitations import new_guest
from tests.browsers import assert_sound
from tests.reports.studies import play
from tests.transfer.files import chat, import_files, jsonl


def upload(path):
    return {"backup": SimpleUploadedFile(path.name, path.read_bytes())}


def test_back_up_and_restore_in_the_browser(browse, study, tmp_path):
    import_files(study, {"e": jsonl(chat("e1", "Hello"))})
    page = browse(User.objects.create_superuser("head"))
    page.on("dialog", lambda question: question.accept())
    page.goto("/")
    page.get_by_role("link", name="Backups").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download a backup").click()
    expect(page.locator(".busy")).to_be_empty()
    # From PostgreSQL the file comes by way of its job's page.
    page.goto("/backups/")
    study.episodes.all().delete()

    (notes := tmp_path / "notes.txt").write_text("Not a database")
    page.get_by_label("Backup file").set_input_files(notes)
    page.get_by_role("button", name="Replace everything").click()
    expect(page.get_by_role("alert")).to_contain_text("Nothing was changed. notes.txt is damaged")
    assert_sound(page)

    page.get_by_label("Backup file").set_input_files(download.value.path())
    page.get_by_role("button", name="Replace everything").click()
    expect(page.get_by_text("The backup is restored")).to_be_visible()
    expect(page.get_by_role("button", name="Sign in")).to_be_visible()
    assert study.episodes.get().key == "e1"


def test_a_backup_without_an_administrator_leads_to_making_one(transactional_db, study, client_of, tmp_path):
    back_up(path := tmp_path / "backup")
    client = client_of(User.objects.create_superuser("head"))
    assert "Create your account" in client.post("/backups/", upload(path), follow=True).text
    assert not User.objects.exists() and Study.objects.get() == study


def test_no_restore_while_somebody_else_plays(transactional_db, study, annotator, client_of, tmp_path):
    back_up(path := tmp_path / "backup")
    episode = play(study, status="running", origin="live")
    episode.seats.filter(key="1").update(participant=study.participant(annotator))
    client = client_of(User.objects.create_superuser("head"))
    assert "Somebody is playing" in client.post("/backups/", upload(path)).text and study.episodes.exists()
    episode.events.update(created_at="2020-01-01T00:00Z")
    assert client.post("/backups/", upload(path)).status_code == 302 and not study.episodes.exists()


def test_no_restore_while_paid_workers_are_at_work(transactional_db, study, client_of, tmp_path):
    back_up(path := tmp_path / "backup")
    recruitment = study.recruitments.create(name="Crowd", protocol="sotopia", model="model")
    set_consent(recruitment, "Do you agree?")
    launch(recruitment.id)
    enter(recruitment.id, PlatformIds("a" * 24, "b" * 24), None, new_guest)
    client = client_of(User.objects.create_superuser("head"))
    assert "Crowd workers are at work" in client.post("/backups/", upload(path)).text
    assert recruitment.workers.count() == 1
