"""What the rubric editor, the annotation page, Quality and Adjudication must not drop or misread."""

import pytest

from socialeval.common.errors import UserError
from socialeval.common.numbers import typed_number
from socialeval.models.studies import Study
from socialeval.ratings.assignment import next_sheet
from socialeval.ratings.quality import quality
from socialeval.ratings.rounds import create_round
from socialeval.ratings.rubrics import own_rubrics, save_rubric
from socialeval.transfer.archives import write_archive
from tests.ratings.builders import LABELS, add_annotator, add_episodes, rate, rubric, work
from tests.transfer.files import import_files
from tests.web.test_rubrics import as_shown

LIKERT = {"low": 1, "high": 5}


@pytest.fixture
def client(client_of, researcher):
    return client_of(researcher)


def test_a_comma_marks_decimals_unless_it_may_mark_thousands():
    assert [typed_number(text) for text in ("7,5", "7.5", "−0,125", " 1000 ")] == [7.5, 7.5, -0.125, 1000]
    for text in ("1,000", "7_5", "7 5", "1,000.5"):
        with pytest.raises(UserError):
            typed_number(text)


def test_a_seat_name_that_no_episode_has_is_pointed_out(study, client):
    add_episodes(study, 1)
    save_rubric(study, rubric(LIKERT, {**LIKERT, "per": ["seat"], "seats": ["ada", "Bob"]}))
    address = f"/s/{study.slug}/rubrics/edit/?key=warmth"
    for action in ("preview", "save"):
        page = client.post(address, as_shown(client, address) | {"action": action}, follow=True).text
        assert "No episode has a seat called “Bob”" in page and "Ada and Bo" in page
        assert "called “ada”" not in page


def test_a_new_scale_has_no_anchors_of_another(study, client):
    save_rubric(study, rubric({**LIKERT, "anchors": {5: "Very warm"}}))
    address = f"/s/{study.slug}/rubrics/edit/?key=warmth"
    editor = client.post(address, as_shown(client, address) | {"action": "add"}).context["editor"]
    assert [form["anchors"].value() for form in editor.scales] == ["5: Very warm", None]


def test_two_lists_can_both_have_other_and_the_older_keeps_its_key(study, client):
    other = [{"key": "other", "title": "Other"}]
    save_rubric(study, rubric(*({"kind": "multi_label", "labels": own} for own in (LABELS, other))))
    address = f"/s/{study.slug}/rubrics/edit/?key=warmth"
    for _ in range(2):
        client.post(address, as_shown(client, address) | {"scale0-labels": "Rude\nOther"})
        assert [scale.key for scale in own_rubrics(study)["warmth"].stored_scales] == [
            "rude",
            "s0_other",
            "other",
        ]


@pytest.mark.parametrize(
    ("likerts", "values", "flat"), [(3, (4, 4, 4, 1), 100), (3, (4, 3, 4, 1), 0), (2, (1, 1, 1), None)]
)
def test_flat_compares_only_scales_of_one_kind(study, likerts, values, flat):
    add_episodes(study, 1)
    round = create_round(study, rubric(*[LIKERT] * likerts, {"kind": "yes_no"}))
    rate(next_sheet(round, add_annotator(study, "a")), *values)
    assert quality(round.rubric, round.rubric.wording.scales[0])[0].flat == flat


def test_a_locked_submission_shows_its_answers(study, client, researcher):
    add_episodes(study, 1)
    round = create_round(study, rubric({**LIKERT, "per": ["turn"]}, turn_by_turn=True))
    sheet = next_sheet(round, study.participant(researcher))
    for value in (5, 2, 4, 1):
        rate(sheet, value)
    page = client.get(f"/s/{study.slug}/annotate/sheets/{sheet.id}/")
    assert [row.text for row in page.context["submitted"]] == ["5", "2", "4", "1"]
    assert "<bdi>Scale 0</bdi>: <bdi>5</bdi>" in page.text


def test_adjudication_names_the_raters_and_a_skipped_item_stays_behind(study, client):
    add_episodes(study, 3)
    round, people = create_round(study, rubric()), [add_annotator(study, name) for name in "ab"]
    work(round, people[0], lambda sheet: 1)
    work(round, people[1], lambda sheet: 5 - int(sheet.episode.key[-1]))
    queue = client.get(f"/s/{study.slug}/adjudication/")
    assert f'<code>{people[1].pseudonym}</code> <span class="badge">5</span>' in queue.text
    first, second, third = (row["address"] for row in queue.context["rows"])
    assert "skip=1" in client.get(first).text
    assert client.get(first.removesuffix("#") + "&skip=1").url == second
    assert client.post(second, {"value": 3}).url == third
    assert round.rubric.adjudications.count() == 1


def test_a_study_that_was_only_looked_at_takes_an_archive(study, client, tmp_path):
    source = Study.objects.named("source")
    add_episodes(source, 2)
    write_archive(source, tmp_path / "source.zip", platform_ids=False)
    assert client.get(f"/s/{study.slug}/annotate/").status_code == 200
    import_files(study, {"source.zip": (tmp_path / "source.zip").read_bytes()})
    assert study.episodes.count() == 2


def test_back_never_shows_an_old_count_of_finished_sheets(study, annotator, client_of):
    assert "no-store" in client_of(annotator).get(f"/s/{study.slug}/annotate/")["Cache-Control"]
