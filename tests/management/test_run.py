import pytest
from django.core.management import CommandError, call_command

from socialeval.models.connections import Connection
from socialeval.models.studies import Study
from tests.endpoint import Fault

RUN = ["run", "sotopia", "--study", "S", "--model", "a", "--limit", "2", "--option", "turns=3"]
KEY = "sk-0123456789abcdef"


def test_a_run_fails_loudly_and_the_same_command_finishes_it(command, endpoint):
    command("model", "add", "a", "--base-url", endpoint.url, "--model", "a-1", "--key-env", "A_KEY")
    endpoint.reply = lambda request: Fault(401, f"Bad key {request.key}")
    refused = command(*RUN, "--judge", "a", check=False, A_KEY=KEY)
    assert refused.returncode == 1 and "refused the key" in refused.stderr and KEY not in refused.stderr
    endpoint.reply = lambda request: None
    done = command(*RUN, "--judge", "a", A_KEY=KEY)
    assert "2 of 2 episodes ended; 2 of 2 sheets judged" in done.stdout and "Resuming" in done.stderr
    assert {(request.model, request.key) for request in endpoint.requests} == {("a-1", KEY)}


def test_a_failed_episode_gives_a_failing_exit(db, models, capsys):
    models.script(*["No."] * 3)
    with pytest.raises(CommandError, match="1 failed"):
        call_command(*RUN, "--concurrency", "1")
    assert "1 episode failed. a: no usable reply" in capsys.readouterr().err


def test_a_dry_run_only_counts(db, models, capsys):
    call_command("model", "add", "a", "--base-url", models.url, "--input-price", "1", "--output-price", "4")
    call_command(*RUN, "--judge", "a", "--dry-run")
    call_command("model", "list")
    printed = capsys.readouterr().out
    assert (
        "2 episodes: about 8 model calls" in printed and "roughly $0.0" in printed and models.url in printed
    )
    assert not models.requests and not Study.objects.exists()


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        (["--option", "turns"], "key=value"),
        (["--option", "colour=red"], "no such option"),
        (["--option", "turns=0"], "Option turns: Input should be greater"),
        (["--seed", "x"], "Option seed"),
        (["--set", "nonesuch"], "nonesuch"),
        (["--cap", "5"], "needs prices"),
        (["--cap", "nan"], "above 0"),
        (["--judge", "stand-in"], "can't judge"),
        (["--judge", "j", "--rubric", "nonesuch"], "no rubric"),
        (["--partner", "human"], "reserved"),
        (["--limit", "9" * 30], "at most"),
    ],
)
def test_a_mistake_names_its_cause_and_leaves_nothing(db, models, more, cause):
    with pytest.raises(CommandError, match=cause):
        call_command(*RUN, *more)
    assert not Study.objects.exists() and not Connection.objects.exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["add", "a"], "needs --base-url"),
        (["add", "a", "--base-url", "localhost:1"], "--base-url: An address looks like"),
        (["add", "a", "--base-url", "http://me:secret@127.0.0.1/v1"], "no password"),
        (["add", "a", "--base-url", "http://127.0.0.1/v1", "--key-env", KEY], "a variable's name"),
        (["add", "a", "--base-url", "http://127.0.0.1/v1", "--input-price", "1"], "both prices"),
        (["add", "a", "--base-url", "http://127.0.0.1/v1", "--input-price", "nan"], "--input-price"),
        (["add", "a", "--base-url", "http://127.0.0.1/v1", "--parameters", '{"n": 2}'], "sets n itself"),
        (["test", "a"], "no model named 'a'"),
    ],
)
def test_a_bad_connection_is_refused(db, arguments, cause):
    with pytest.raises(CommandError, match=cause) as refusal:
        call_command("model", *arguments)
    assert KEY not in str(refusal.value) and not Connection.objects.exists()
