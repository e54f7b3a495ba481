import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from socialeval.models.ratings import Sheet
from socialeval.ratings.rubrics import built_in_rubrics, own_rubrics, rubric_body, save_rubric
from tests.ratings.builders import add_episodes, rubric
from tests.transfer.files import import_files


@pytest.fixture
def client(client_of, researcher):
    return client_of(researcher)


def as_shown(client, address):
    """What a browser would post from the editor if nothing were changed."""
    editor = client.get(address).context["editor"]
    values = {field.html_name: field.value() for form in (editor.form, *editor.scales) for field in form}
    return {"action": "save", **{n: v for n, v in values.items() if v is not None and v is not False}}


@pytest.mark.parametrize("key", built_in_rubrics())
def test_a_built_in_rubric_previews_and_survives_the_editor(study, client, key):
    assert client.get(f"/s/{study.slug}/rubrics/show/?key={key}").status_code == 200
    address = f"/s/{study.slug}/rubrics/edit/?key={key}"
    assert client.post(address, as_shown(client, address)).status_code == 302
    assert own_rubrics(study)[key] == built_in_rubrics()[key]


def test_lower_is_better_is_dropped_with_its_box_when_a_scale_becomes_categories(study, client):
    save_rubric(study, rubric())
    address = f"/s/{study.slug}/rubrics/edit/?key=warmth"
    for change, kept in (({}, True), ({"scale0-kind": "categories", "scale0-categories": "a\nb"}, False)):
        sent = as_shown(client, address) | {"scale0-lower_is_better": "on"} | change
        assert client.post(address, sent).status_code == 302
        assert own_rubrics(study)["warmth"].scales[0].lower_is_better is kept


def test_an_exported_rubric_imports_and_a_bad_file_names_its_field(study, client):
    def upload(content):
        file = SimpleUploadedFile("mine.json", content)
        return client.post(f"/s/{study.slug}/rubrics/", {"file": file})

    wording = rubric({"low": -2, "high": 2, "anchors": {-2: "Kalt 冷"}})
    save_rubric(study, wording)
    exported = client.get(f"/s/{study.slug}/rubrics/download/?key=warmth").content
    client.post(f"/s/{study.slug}/rubrics/delete/?key=warmth")
    body = rubric_body(wording)
    for bad, field in [
        ({**body, "scales": [{**body["scales"][0], "high": -3}]}, "scales.0.high"),
        ({**body, "protocol": "chess"}, "protocol"),
        ({"key": "k", "title": "T"}, "scales"),
    ]:
        assert f"mine.json, field '{field}'" in upload(json.dumps(bad).encode()).context["problem"]
    assert upload(b"{not json").context["problem"].startswith("mine.json")
    assert not own_rubrics(study)
    upload(exported)
    assert own_rubrics(study) == {"warmth": wording}


@pytest.mark.parametrize(
    ("change", "field"),
    [({"high": 0}, "high"), ({"anchors": "low is bad"}, "anchors"), ({"kind": "multi_label"}, "labels")],
)
def test_the_editor_puts_an_error_on_its_field(study, client, change, field):
    save_rubric(study, rubric())
    address = f"/s/{study.slug}/rubrics/new/?key=warmth"
    posted = as_shown(client, address) | {f"scale0-{name}": value for name, value in change.items()}
    assert list(client.post(address, posted).context["editor"].scales[0].errors) == [field]
    assert list(own_rubrics(study)) == ["warmth"]


@pytest.mark.parametrize(("high", "versions"), [(7, 1), (3, 2)])
def test_imported_ratings_follow_a_wording_only_if_they_fit_it(study, client, high, versions):
    add_episodes(study, 2)
    table = "episode,rater,rater_kind,scale,value\ntalk-0,x,human,tact,1\ntalk-1,x,human,tact,5\n"
    import_files(study, {"ratings.csv": table})
    address = f"/s/{study.slug}/rubrics/edit/?key=imported"
    client.post(address, as_shown(client, address) | {"scale0-question": "Tactful?", "scale0-high": high})
    assert study.rubrics.count() == versions
    assert Sheet.objects.first().rubric.wording.inferred == (versions == 2)
