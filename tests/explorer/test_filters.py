import subprocess
from pathlib import Path

import pytest
from django.db import connection

from socialeval.common.errors import UserError
from socialeval.crowd.withdrawal import withdraw
from socialeval.explorer import words
from socialeval.explorer.filters import Selection, select
from socialeval.explorer.index import _waiting, catch_up
from socialeval.migrations._index_triggers import triggers
from socialeval.models.episodes import Event
from socialeval.models.ratings import Rating
from socialeval.models.studies import Study
from socialeval.protocols.rubrics import Rubric, Scale, Slot, Total
from socialeval.transfer.backups import back_up, restore
from tests.reports.studies import WARMTH, play, rate
from tests.transfer.files import import_files
from tests.transfer.studies import exported

pytestmark = pytest.mark.both_databases


def found(study, **filters):
    return sorted(select(study, filters).values_list("scenario", flat=True))


def scores(study, **filters):
    catch_up(study)
    selection = Selection(study, filters)
    names = {column.id: column.key.rsplit(":", 2)[0] for column in selection.columns}
    return {names[s.column_id]: round(s.value, 3) for s in selection.scores(selection.columns)}


def test_search_reads_turns_and_reasons_in_any_script(study):
    rate(
        play(study, "a", texts=("Forty dollars, at the Café.", "No")), "judge", [1, 2], rationale="Too blunt"
    )
    play(study, "b", texts=("I am forty", "Dollars? 我觉得四十美元太贵了 🙂", "किताब"))
    play(Study.objects.named("Other"), "c", texts=("forty dollars",))
    catch_up(Study.objects.named("Other"))
    expected = {
        "forty dollars": "ab",
        '"forty dollars"': "a",
        "“FORTY dollars": "a",
        "cafe": "a",
        "blunt": "a",
        "doll": "",
        "doll*": "ab",
        "美元": "b",
        "贵": "b",
        "元美": "",
        "🙂": "b",
        "किताब": "b",
        "कातिब": "",
        "forty NOT": "",
        "%' ( \\ \0 *": "",
    }
    assert {query: "".join(found(study, q=query)) for query in expected} == expected
    text = "Dollars? 我觉得四十美元太贵了, at the CAFÉ"
    pieces = words.excerpt(text, words.matches(text, words.parse("doll* 美元 cafe")))
    assert [piece for piece, marked in pieces if marked] == ["Dollars", "美元", "CAFÉ"]
    assert "".join(piece for piece, _ in pieces) == text


def test_facets_are_current_without_indexing_any_rating(study):
    a, b = play(study, "a", ending="left"), play(study, "b", ending="left")
    catch_up(study)
    study.episodes.filter(id=b.id).update(ending="limit")
    rate(play(study, "c", ending="left"), "judge", [1, 2])
    assert found(study, ending="left") == ["a", "c"] and found(study, ending="limit") == ["b"]
    assert found(study, ending="left", player="nobody") == [] and Selection(study, {}).columns == []
    assert found(study, ending="left", score="warmth") == ["c"]
    done = study.episodes.get(scenario="c").sheets.get()
    queued = a.sheets.create(rubric=done.rubric, rater=done.rater)
    assert _waiting(study) == []
    a.sheets.filter(id=queued.id).update(status="done")
    assert _waiting(study) == [a.id]


def test_each_filter(study, researcher):
    a = play(study, "a", ("alpha", "human"), ending="left", metadata={"site": "x", "age": 3})
    a.seats.filter(key="2").update(tested=False)
    b = play(study, "b", ("beta", "alpha"), excluded_because="Odd", tags={"level": "hard"})
    c = play(study, "c", ("human", "human"), practice=True, run=study.runs.create())
    rate(a, "judge", [2, 10])
    rate(b, "judge", [9, 3])
    a.own_tags.create(name="rude")
    b.abuse_reports.create()
    c.comments.create(author=study.participant(researcher), text="Hm")
    for filters, expected in [
        ({"player": "alpha"}, "ab"),
        ({"player": "person"}, "c"),
        ({"partner": "person"}, "ac"),
        ({"player": "alpha", "partner": "alpha"}, ""),
        ({"player": "alpha", "partner": "beta"}, "b"),
        ({"ending": "left", "meta_site": "x", "meta_age": "3", "tag": "rude"}, "a"),
        ({"tag_level": "hard", "excluded": "yes", "reported": "yes"}, "b"),
        ({"excluded": "no", "practice": "no"}, "a"),
        ({"run": str(c.run_id), "commented": "yes"}, "c"),
        ({"score": "warmth"}, "ab"),
        ({"score": "warmth:judge", "at_most": "3"}, "a"),
        ({"score": "warmth", "at_most": "3", "player": "alpha"}, "ab"),
        ({"score": "warmth", "at_least": "6"}, "b"),
    ]:
        assert "".join(found(study, **filters)) == expected, filters
    selection = Selection(study, {})
    for sort, expected in [("warmth", "abc"), ("-warmth", "bac"), ("-stored", "cba")]:
        assert "".join(e.scenario for e in selection.ordered(selection.episodes(), sort)) == expected
    rate(a, "pat", [1, 1])
    for filters, message in [
        ({"colour": "red"}, "no filter 'colour'"),
        ({"score": "warmth"}, "Say whose"),
        ({"score": "wit"}, "The study has: warmth"),
        ({"score": "warmth:judge", "at_most": "nan"}, "takes a number"),
        ({"at_least": "1"}, "Choose the score"),
        ({"run": "9" * 30}, "can't be"),
    ]:
        with pytest.raises(UserError, match=message):
            found(study, **filters)


def test_scores_follow_the_ratings_that_count(study):
    asked = {"question": "?", "per": ("turn",)}
    rubric = Rubric(
        key="r",
        title="R",
        scales=(
            WARMTH,
            Scale(key="mood", title="Mood", high=4, not_applicable="Same", carry_from=0, **asked),
            Scale(key="rude", title="Rude", kind="yes_no", **asked),
            Scale(key="act", title="Act", categories=("ask", "tell"), **asked),
        ),
        totals=(Total(key="all", title="All", scales=("warmth",), percent=True),),
    )
    episode = play(study, texts=("a", "b", "c"))
    by_turn = {"mood": (1, 4, None), "rude": (0, 0, 1), "act": (1, 1, 1)}
    given = {Slot(key, turn=n): v for key, values in by_turn.items() for n, v in enumerate(values, 1)}
    rate(episode, "judge", given | {Slot("warmth", "1"): 8, Slot("warmth", "2"): 2}, rubric)
    judged = {"all": 50, "warmth": 5, "mood": 3, "mood.last": 4, "rude": 0.333, "act=ask": 0, "act=tell": 1}
    assert scores(study) == {f"{key}:judge": value for key, value in judged.items()}
    assert [found(study, label=label) for label in ("rude", "act=tell", "act=ask")] == [["s"], ["s"], []]

    pat, sam = (rate(episode, name, {Slot("warmth", "1"): n}, rubric) for name, n in (("pat", 4), ("sam", 6)))
    rate(episode, "gold", [0, 0], rubric, purpose="gold")
    assert (scores(study)["warmth:humans"], scores(study)["warmth:judge-minus-humans"]) == (5, 3)
    assert scores(study, player="beta")["warmth:judge"] == 2
    assert "warmth:humans" not in scores(study, player="beta")
    study.raters.filter(name="pat").update(excluded_because="Hasty")
    assert scores(study)["warmth:humans"] == 6
    sam.ratings.update(value=7)
    assert scores(study)["warmth:humans"] == 7
    Rating.objects.filter(sheet=sam).delete()
    assert "warmth:humans" not in scores(study) and pat.ratings.exists()


def test_no_migration_has_lost_a_trigger(db):
    listing = (
        "SELECT name FROM sqlite_master" if connection.vendor == "sqlite" else "SELECT tgname FROM pg_trigger"
    )
    with connection.cursor() as cursor:
        cursor.execute(listing)
        assert {name for (name,) in cursor.fetchall()} >= {name for name, *_ in triggers()}


def test_the_index_follows_archives_backups_and_withdrawal(transactional_db, study, researcher, tmp_path):
    person = study.participant(researcher)
    episode = play(study, "a", ("human", "beta"), ("I am zyzzyvaquill", "Hello"))
    episode.seats.filter(key="1").update(participant=person)
    Event.objects.filter(speaker="1").update(author="1")
    rate(episode, "judge", [1, 2], rationale="Calls herself zyzzyvaquill")
    episode.comments.create(author=person, text="Who is zyzzyvaquill?")
    episode.own_tags.create(name="odd")
    wanted = {"q": "zyzzyvaquill", "score": "warmth", "player": "person", "tag": "odd", "commented": "yes"}
    assert found(study, **wanted) == ["a"]
    back_up(tmp_path / "backup")
    import_files(copy := Study.objects.named("Copy"), exported(study, "archive", tmp_path))
    assert found(copy, **wanted) == ["a"]
    restore(tmp_path / "backup", replace=True)
    assert found(study, **wanted) == ["a"]

    withdraw(person)
    with connection.cursor() as cursor:
        cursor.execute("SELECT words FROM socialeval_words")
        assert "zyzzyvaquill" not in str(cursor.fetchall())
    if connection.vendor == "sqlite":
        database = Path(connection.settings_dict["NAME"])
        # In another process: closing one of these files here would drop SQLite's locks on it.
        stored = subprocess.check_output(["cat", database, *database.parent.glob(f"{database.name}-*")])
        assert b"yzzyvaquill" not in stored
    assert (found(study, q="zyzzyvaquill"), found(study, q="removed")) == ([], ["a"])
