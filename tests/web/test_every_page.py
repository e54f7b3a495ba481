"""Every page in Chromium, empty and full, light and dark, wide and narrow.

Set SCREENSHOTS to a folder to look at them.
"""

import pytest
from django.utils import timezone

from socialeval.models.accounts import User
from socialeval.models.players import PlayerVersion
from socialeval.models.studies import Study
from socialeval.protocols.registry import playable_protocols
from socialeval.reports.catalog import all_reports
from socialeval.runs.players.versions import save_player
from tests.browsers import assert_sound
from tests.web.site import build_site, routes


def role_play_pages(study):
    episode = study.episodes.filter(protocol="roleplay").first()
    shelf = "library/roleplay/scenario"
    paths = [f"{shelf}/{page}/?id={episode.scenario}" for page in ("item", "edit")]
    paths += ["library/roleplay/tasks/", "runs/new/roleplay/", "crowd/new/?protocol=roleplay"]
    paths += ["prompts/roleplay/copy/", f"runs/{episode.run_id}/", f"episodes/{episode.id}/"]
    return [f"/s/pilot/{path}" for path in paths]


def ended_job_pages(study):
    """The site's own job is under way."""
    outcomes = [
        {"kind": "export", "status": "done", "result": {"name": "ratings.csv"}},
        {"kind": "import", "status": "failed", "error": "Row 3 has no rater.", "back": "/s/pilot/import/"},
        {"kind": "import", "status": "cancelled", "error": "It was cancelled."},
    ]
    jobs = [
        study.jobs.create(title="A job", due_at=None, finished_at=timezone.now(), **own) for own in outcomes
    ]
    return [f"/jobs/{job.key}/" for job in jobs]


@pytest.mark.long
def test_every_page(transactional_db, study, member, endpoint, client_of, request, subtests):
    annotators = [member(name, "annotator") for name in ("first", "second")]
    site = build_site(study, annotators, endpoint, protocols=list(playable_protocols()), limit=2)
    save_player(PlayerVersion(study=study, name="warm", model="model", prompt="Be warm."))
    Study.objects.named("Empty")
    administrator = User.objects.create_superuser("administrator")
    pages = [site.address(route) for route in routes()]
    pages += [f"/s/pilot/reports/{name}/" for name in all_reports()]
    further = [*role_play_pages(study), *ended_job_pages(study)]
    pages += further
    pages += [
        site.address(route, study="empty") for route in routes() if set(route.pattern.converters) == {"study"}
    ]
    # Only now, so that the server's runner has no share in building the study.
    browse = request.getfixturevalue("browse")

    seen = set()
    for user in (administrator, annotators[0], site.player, site.worker):
        client, page = client_of(user), browse(user)
        for address in pages:
            if address in seen:
                continue
            answer = client.get(address)
            assert answer.status_code < 500, address
            if answer.status_code == 200 and not answer.streaming and b"<!doctype" in answer.content[:50]:
                seen.add(address)
                page.goto(address)
                with subtests.test(address):
                    assert_sound(page)
                    page.set_viewport_size({"width": 390, "height": 800})
                    overflow = page.evaluate("document.documentElement.scrollWidth - innerWidth")
                    page.set_viewport_size({"width": 1280, "height": 800})
                    assert overflow <= 0, f"{address} scrolls sideways on a phone"
    assert len(seen) > 60
    assert not {*further, f"/questions/{site.values['response']}/"} - seen
