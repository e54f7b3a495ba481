from datetime import timedelta

from django.utils import timezone

from socialeval.models.accounts import Invitation, User
from socialeval.web.accounts.forms import FAILURES_ALLOWED
from socialeval.web.accounts.invitations import first_invitation, invite, new_guest

PASSWORD = "correct horse staple"


def join(client, invitation, username):
    account = {"username": username, "password1": PASSWORD, "password2": PASSWORD}
    return client.post(f"/join/{invitation.token}/", account)


def test_the_first_link_makes_one_administrator(db, client):
    invitation = first_invitation()
    assert join(client, invitation, "first").status_code == 302
    assert join(client, invitation, "second").status_code == 410
    assert [(user.username, user.is_superuser) for user in User.objects.all()] == [("first", True)]
    assert first_invitation() is None


def test_an_expired_link_lets_nobody_in(study, client):
    invitation = invite(Invitation.Purpose.ANNOTATOR, study=study)
    Invitation.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert join(client, invitation, "late").status_code == 410
    assert not study.memberships.exists()


def test_a_guest_who_joins_stays_the_same_participant(study, client_of):
    guest = new_guest()
    participant = study.participant(guest)
    join(client_of(guest), invite(Invitation.Purpose.ANNOTATOR, study=study), "returning")
    assert study.participant(User.objects.get(username="returning", is_guest=False)) == participant


def test_an_annotator_link_does_not_demote_a_researcher(study, researcher, client_of):
    client_of(researcher).post(f"/join/{invite(Invitation.Purpose.ANNOTATOR, study=study).token}/")
    assert study.memberships.get().role == "researcher"


def test_a_reset_link_sets_the_password(annotator, client, client_of):
    administrator = User.objects.create_superuser("administrator")
    reset = client_of(administrator).post("/accounts/", {"username": "annotator"}).context["reset"]
    client.post(f"/join/{reset.token}/", {"new_password1": PASSWORD, "new_password2": PASSWORD})
    annotator.refresh_from_db()
    assert annotator.check_password(PASSWORD)


def test_guessing_passwords_is_throttled(db, client):
    User.objects.create_user("someone", password=PASSWORD)
    for _ in range(FAILURES_ALLOWED):
        client.post("/login/", {"username": "someone", "password": "wrong"})
    response = client.post("/login/", {"username": "someone", "password": PASSWORD})
    assert "Too many wrong passwords" in response.text
    assert "_auth_user_id" not in client.session
