import io

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command

from socialeval.common.errors import UserError
from socialeval.models.prompt_versions import save_prompts, under_prompts
from socialeval.models.ratings import Rating
from socialeval.protocols.registry import get_playable
from socialeval.protocols.sage.original import read_appraisal, read_response
from socialeval.protocols.sotopia.original import EVALUATIONS, SCALE_ORDER
from socialeval.protocols.tasks import Task
from socialeval.runs.options import parse_options, read_options
from socialeval.transfer.importing import import_sources, sources_at
from socialeval.web.options import OptionsForm
from tests.originals.sources import small_mirror  # noqa: F401
from tests.runner.draining import play

pytestmark = pytest.mark.usefixtures("small_mirror")
SOTOPIA = get_playable("sotopia")
APPRAISAL = (
    "Content:\n[An offer]\nTargetCompletion:\n[Partly]\nActivity:\n[Hm.]\nAnalyse:\n[Warm]\nChange:\n[{}]"
)


def fetch(study, name):
    out = io.StringIO()
    call_command("fetch", name, "--study", study.slug, stdout=out)
    return out.getvalue()


def sotopia_model(goal=7):
    def reply(request):
        if "Mark them" not in request.text:
            return {"action_type": "speak", "argument": "Pay $agent {history}"}
        scores = {key: ["Because.", 0] for key in SCALE_ORDER}
        return dict(zip(EVALUATIONS, [scores | {"goal": ["Won.", goal]}, scores], strict=True))

    return reply


def play_sotopia(study, prompts="original"):
    return play(study, "sotopia", "m", judges=["j"], prompts=prompts, limit=1, options={"turns": 3})


def test_the_original_prompts_must_be_fetched_first(study, models):
    study.name = "My pilot"
    study.save()
    with pytest.raises(UserError, match="socialeval fetch sotopia-prompts --study 'My pilot'"):
        play_sotopia(study)


def test_a_changed_file_is_refused(study, tmp_path):
    next(tmp_path.rglob("generate.py")).write_text("template = 'Other'")
    with pytest.raises(CommandError, match="digest differs"):
        fetch(study, "sotopia-prompts")
    assert not study.edited_prompts.exists()


def test_files_downloaded_by_hand_are_imported_if_all_are_there(study, tmp_path):
    with pytest.raises(UserError, match=r"also need simulator_response\.py"):
        import_sources(study, sources_at(tmp_path.rglob("npc_response.py")))
    assert import_sources(study, sources_at([tmp_path / "Tencent"])).summary == "SAGE original prompts: 1 new"


def test_an_uploads_preview_names_the_authors_files(study, tmp_path, client_of, researcher):
    files = [
        SimpleUploadedFile(path.name, path.read_bytes()) for path in (tmp_path / "Tencent").rglob("*.py")
    ]
    page = client_of(researcher).post(f"/s/{study.slug}/import/", {"files": files}, follow=True).text
    assert "Ready." in page and page.count(">SAGE original prompts<") == len(files) == 2
    assert "Not recognised" not in page and "As a command" not in page


def test_sotopia_is_played_and_judged_with_nothing_added(study, models):
    assert "MIT licence" in fetch(study, "sotopia-prompts")
    models.reply = sotopia_model()
    play_sotopia(study)
    *moves, judge = models.requests
    assert [request.body["temperature"] for request in models.requests] == [1, 1, 1, 0]
    for request in models.requests:
        assert [m["role"] for m in request.messages] == ["user"] and "response_format" not in request.body
    episode = study.episodes.get()
    first = episode.seats.get(key="1").name
    assert (
        f'(0) {first} said: "Pay $agent {{history}}"' in moves[1].text and "Move 1, one of" in moves[1].text
    )
    for fact in episode.setup["facts"]:
        if fact["label"] in ("Goal", "Secret"):
            assert [fact["text"] in r.text for r in (*moves[:2], judge)] == [
                *(fact["about"] == s for s in "12"),
                True,
            ]
    assert f"Turn #1\n{first} said" in judge.text and "for $5" in judge.text and "About goal." in judge.text
    assert (episode.prompts, study.raters.get().name) == ("original", "j (prompts original)")
    goals = Rating.objects.filter(scale="goal").order_by("seat").values_list("value", "rationale")
    assert list(goals) == [(7, "Won."), (0, "Because.")]


@pytest.mark.parametrize("goal", [11, True, 6.5])
def test_an_unusable_score_fails_the_sheet(study, models, goal):
    fetch(study, "sotopia-prompts")
    models.reply = sotopia_model(goal)
    assert play_sotopia(study).sheets.get().status == "failed" and not Rating.objects.exists()


def test_an_unusable_move_fails_the_episode_and_is_no_pass(study, models):
    fetch(study, "sotopia-prompts")
    models.reply = lambda request: "I'd rather not."
    episode = play_sotopia(study).episodes.get()
    assert (episode.status, episode.turns) == ("failed", 0)


def test_an_edit_of_the_original_keeps_its_formats(study, models):
    fetch(study, "sotopia-prompts")
    save_prompts(study, under_prompts(study, SOTOPIA, "original"), "mine", {"judge_goal": "Be strict."})
    models.reply = sotopia_model()
    assert play_sotopia(study, "mine").sheets.get().rater.name == "j (prompts mine)"
    assert "Be strict." in models.requests[-1].text and Rating.objects.exists()


def sage_model(change):
    def reply(request):
        if request.model == "helper":
            return "<think>Plan.</think>I hear you."
        if request.text.startswith("Weigh"):
            return APPRAISAL.format(change)
        return f"Thinking:\n[Open up]\nResponse:\n[{'拜拜' if 'Emotion-A' in request.text else 'Go on.'}]"

    return reply


def test_sage_is_played_in_plain_text_until_the_word_for_goodbye(study, models):
    fetch(study, "sage-prompts")
    models.reply = sage_model("+10")
    episode = play(study, "sage", "helper", partners=["seeker"], prompts="original", limit=1).episodes.get()
    assert (episode.ending, episode.turns) == ("goodbye", 7)
    assert list(Rating.objects.values_list("value", "rationale")) == [(10, "Hm.")] * 3
    _, appraise, respond, support = models.requests[:4]
    assert "At 40." in appraise.text and "Fit: Partly Felt: Hm.Warm In Emotion-B." in respond.text
    intention = next(fact["text"] for fact in episode.setup["facts"] if fact["label"] == "Hidden intention")
    assert intention in appraise.text
    assert [m["content"] for m in support.messages] == [
        "Be kind.",
        episode.setup["title"],
        "I hear you.",
        "Go on.",
    ]
    assert not any("response_format" in request.body for request in models.requests)


def test_a_change_out_of_range_fails_and_is_not_clamped(study, models):
    fetch(study, "sage-prompts")
    models.reply = sage_model("-15")
    episode = play(study, "sage", "helper", partners=["seeker"], prompts="original", limit=1).episodes.get()
    assert episode.status == "failed" and "Change" in episode.error and not Rating.objects.exists()
    with pytest.raises(UserError, match="none for chitchat"):
        play(study, "sage", "helper", prompts="original", options={"set": "chitchat"})


def test_sections_are_read_as_models_write_them():
    assert read_appraisal("**Activity：** Hm.\n### Change:\n−5（失望）").change == -5
    assert read_response("Thinking: so\n**Response:**\n“Fine.”").message == "Fine."
    for unusable in ("none", "2.5", ""):
        with pytest.raises(ValueError, match="Change"):
            read_appraisal(APPRAISAL.format(unusable))
    with pytest.raises(ValueError, match="lacks the section Response"):
        read_response("Thinking:\nI must not say what I want.")


def test_the_prompts_page_fetches_shows_and_keeps_them(study, researcher, client_of):
    client, page = client_of(researcher), f"/s/{study.slug}/prompts/"
    address = f"/s/{study.slug}/import/fetch/sotopia-prompts/"
    assert address in client.get(page).text
    fetched = client.post(address, follow=True).text
    assert address not in fetched and "?prompts=original" in fetched
    assert "Mark them, for $5" in client.get(f"{page}sotopia/copy/?name=original").text
    assert client.post(f"{page}sotopia/delete/?name=original").status_code == 404
    assert study.edited_prompts.exists()


def test_a_set_tests_its_own_seats_unless_others_are_asked_for():
    def tested(options):
        tasks = [task for task in SOTOPIA.tasks(SOTOPIA.bundled_library(), options) if isinstance(task, Task)]
        return {(task.scenario, task.key[-1]) for task in tasks}

    named = tested(parse_options(SOTOPIA, ["set=hard"]))
    both = {(scenario, seat) for scenario, _ in named for seat in "12"}
    assert named < both == tested(parse_options(SOTOPIA, ["seats=both", "set=hard"]))
    # As release 0.1 stored a run of the set.
    assert tested(read_options(SOTOPIA, {"set": "hard", "seats": "both"})) == named
    typed = {"option-set": "hard", "option-seed": 0, "option-casts": 5, "option-turns": 20}
    for chosen, wanted in [
        ({"option-seats": "both"}, named),
        ({"option-seats": "both", "option-override_set": "on"}, both),
        ({"option-seats": "2"}, {pair for pair in both if pair[1] == "2"}),
    ]:
        form = OptionsForm(SOTOPIA, typed | chosen)
        assert form.is_valid() and tested(form.chosen) == wanted
