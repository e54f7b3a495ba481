from socialeval.models.ratings import Rating, Sheet
from socialeval.models.splits import Split
from socialeval.ratings.rounds import create_round
from socialeval.ratings.rubrics import save_rubric, study_rubrics
from tests.ratings.builders import add_episodes, rubric
from tests.runner.draining import drain


def test_the_command_counts_failures_and_resumes(study, command, endpoint):
    add_episodes(study, 3)
    judge = ["judge", "--study", study.name, "--judge", "j", "--concurrency", 1]
    env = {"OPENAI_BASE_URL": endpoint.url}
    save_rubric(study, rubric())
    too_high = {"conversation": {"s0": {"reason": "Superb.", "score": 6}}}
    endpoint.reply = lambda request: too_high if "Unlucky" in request.text else None
    study.episodes.first().events.update(text="Unlucky")

    first = command(*judge, check=False, **env)
    assert first.returncode == 1
    assert "2 of 3 sheets judged, 1 failed" in first.stdout
    assert Rating.objects.count() == 2
    endpoint.reply, before = lambda request: None, endpoint.count
    assert "3 of 3 sheets judged" in command(*judge, **env).stdout
    assert endpoint.count == before + 1


def test_without_a_usual_rubric_the_page_offers_the_one_that_people_label(
    study, researcher, client_of, models
):
    add_episodes(study, 1)
    client, address = client_of(researcher), f"/s/{study.slug}/judges/"
    assert "usual ones" not in client.get(address).text
    create_round(study, study_rubrics(study)["turn-emotion"])
    assert 'value="turn-emotion" selected' in client.get(address).text
    save_rubric(study, rubric())
    assert 'value="" selected>Each protocol' in client.get(address).text


def test_the_page_judges_again_with_another_config_and_retries(study, researcher, client_of, models):
    episodes = add_episodes(study, 3)
    client, address = client_of(researcher), f"/s/{study.slug}/judges/"
    usual = {"judge": "j", "concurrency": 4}
    refusal = client.post(address, usual).text
    assert "No rubric is the usual one" in refusal and "turn-emotion, valence-arousal" in refusal
    assert not study.runs.exists()
    save_rubric(study, rubric())
    Split.objects.create(study=study, tuning=[episodes[0].scenario])

    models.reply = lambda request: "no verdict"
    client.post(f"{address}?episode={episodes[1].id}", usual)
    drain()
    failed = Sheet.objects.get()
    assert (failed.episode, failed.status) == (episodes[1], "failed")
    assert "1 failed" in client.get(address).text

    models.reply = lambda request: None
    client.post(address, {**usual, "instructions": "Be strict.", "repeats": 2, "tuning_only": "on"})
    drain()
    assert "Be strict." in models.requests[-1].text
    strict = Sheet.objects.filter(rater__instructions="Be strict.")
    assert list(strict.values_list("episode", "status")) == [(episodes[0].id, "done")] * 2
    assert Sheet.objects.get(id=failed.id).status == "failed"

    client.post(f"{address}{failed.rater_id}/{failed.rubric_id}/retry/")
    drain()
    assert Sheet.objects.countable().count() == 3
