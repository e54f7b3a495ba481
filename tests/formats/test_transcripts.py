import json

import pytest

from socialeval.formats.documents import Document
from socialeval.formats.errors import FormatError
from socialeval.formats.transcripts import read_transcripts, shape_of
from tests.formats.samples import workbook
from tests.reference import reference

TURNS = [("user", "Well, hello"), ("assistant", "Hi\nThe thing is: I am late"), ("user", "NA")]
LINES = "\n".join(f"{speaker}: {text}" for speaker, text in TURNS)
MESSAGES = [{"role": speaker, "content": text} for speaker, text in TURNS]
NUMBERED = [["c1", number, *turn] for number, turn in enumerate(TURNS)]
SHAPES = {
    "ours": json.dumps({"id": "c1", "turns": [{"speaker": s, "text": t} for s, t in TURNS]}),
    "lines": LINES,
    "lines in a cell": f'conversation_id,conversation,length\nc1,"{LINES}",3\n',
    "messages": json.dumps({"id": "c1", "messages": MESSAGES}),
    "bare messages": json.dumps(MESSAGES),
    "messages in a cell": workbook(sheet=[["id", "messages"], ["c1", json.dumps(MESSAGES)]]),
    "rows out of order": workbook(sheet=[["Dialogue ID", "Turn", "Speaker", "Utterance"], *NUMBERED[::-1]]),
    "rows with their own ids": "id;speaker;text\n" + "".join(f'{n};{s};"{t}"\n' for _, n, s, t in NUMBERED),
}


def read(content):
    source = content.encode() if isinstance(content, str) else content
    return [episode for _, episode in read_transcripts(Document("c1.txt", source))]


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_gives_the_same_episode(shape):
    [episode] = read(SHAPES[shape])
    assert episode.id == "c1"
    assert [seat.key for seat in episode.seats] == ["user", "assistant"]
    assert [(turn.speaker, turn.text) for turn in episode.turns] == TURNS


def test_a_system_prompt_is_background_and_the_model_holds_the_assistants_seat():
    parts = [{"type": "text", "text": "Look"}, {"type": "image_url"}]
    messages = [{"role": "system", "content": "Be kind"}, {"role": "user", "content": parts}, MESSAGES[1]]
    [episode] = read(json.dumps({"model": "m", "messages": messages}))
    assert (episode.id, episode.background) == ("c1-1", "Be kind")
    assert episode.turns[0].text == "Look\n[image_url]"
    assert [seat.player for seat in episode.seats] == ["", "m"]


def test_prose_is_not_a_conversation():
    prose = "Terms\n\nNote: use it, share it, keep this notice.\nSee https://example.org for more.\n"
    assert shape_of(Document("terms.txt", prose.encode())) is None


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"id": "e", "turns": [{"text": "x"}]}, "field 'turns.0.speaker': it is missing"),
        ({"id": "e", "turns": [{"speaker": "a", "txt": "x"}]}, "field 'turns.0': a turn needs a text"),
        ({"id": "e", "seats": [{"key": 1}], "turns": [{"speaker": 2, "text": ""}]}, "'2', has no seat"),
        ({"messages": [{"role": "user"}]}, "field 'messages.0': a message needs a role and a content"),
    ],
)
def test_a_bad_conversation_is_named(record, message):
    with pytest.raises(FormatError, match=message):
        read(json.dumps(record))


def test_published_speaker_lines_equal_the_episodes_file():
    def said(path):
        return {e.id: e.turns for _, e in read_transcripts(Document.at(reference(f"lend-an-ear/{path}")))}

    assert said("original/sample_lend_an_ear_conversations.csv") == said("episodes.jsonl")
