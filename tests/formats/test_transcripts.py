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
    "messages as pandas writes them": workbook(sheet=[["id", "messages"], ["c1", repr(MESSAGES)]]),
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


@pytest.mark.parametrize(
    ("written", "name"),
    [
        *(
            (name, name)
            for name in ("सीता", "นิดา", "علی\u200cرضا", "ジョン・スミス", "Lee, Ann", "ann@example.org")
        ),
        ("Jose\u0301", "José"),
        ("\u200e\u202aDana\u202c", "Dana"),
        ("\x1b[1;32mAnn\x1b[0m", "Ann"),
    ],
)
def test_a_speaker_in_any_script_keeps_their_own_words(written, name):
    [episode] = read(f"Host: One\n{written}: Two\nHost: Three\nWell, Bob: four\n{written}: Five\nAgent: Six")
    assert [(turn.speaker, turn.text) for turn in episode.turns] == [
        *(("Host", "One"), (name, "Two"), ("Host", "Three\nWell, Bob: four")),
        *((name, "Five"), ("Agent", "Six")),
    ]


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


@pytest.mark.parametrize(
    "corpus",
    [
        {"id": "all", "data": [{"id": key, "log": MESSAGES} for key in "abc"]},
        {"train": [{"id": key, "log": MESSAGES} for key in "ab"], "test": [{"id": "c", "log": MESSAGES}]},
        {key: {"content": MESSAGES, "topic": "time"} for key in "abc"},
        dict.fromkeys("abc", MESSAGES),
    ],
)
def test_one_object_may_hold_many_conversations(corpus):
    found = {
        e.id: [(turn.speaker, turn.text) for turn in e.turns] for e in read(json.dumps(corpus, indent=1))
    }
    assert found == dict.fromkeys("abc", TURNS)


def test_items_with_a_type_in_place_of_a_role():
    items = [
        {"role": "user", "content": "Weather?"},
        {"type": "reasoning", "summary": [{"type": "summary_text", "text": "Look it up"}]},
        {"type": "function_call", "name": "sky", "arguments": "{}", "call_id": "c"},
        {"type": "function_call_output", "output": "Sun", "call_id": "c"},
    ]
    (episode,) = read(json.dumps({"system": [{"type": "text", "text": "Be kind"}], "input": items}))
    assert episode.background == "Be kind"
    assert [(turn.speaker, turn.text, turn.reasoning) for turn in episode.turns] == [
        ("user", "Weather?", ""),
        ("assistant", "[tool call] sky({})", "Look it up"),
        ("tool", "Sun", ""),
    ]
    chain = [{"type": "human", "content": "Hi", "name": None}, {"type": "ai", "data": {"content": "Ho"}}]
    (episode,) = read(json.dumps({"messages": chain}))
    assert [(turn.speaker, turn.text) for turn in episode.turns] == [("human", "Hi"), ("ai", "Ho")]


def log_of(column, values):
    rows = (f"{value},{'AB'[n % 2]},Line {n}\n" for n, value in enumerate(values))
    return f"{column},author,message\n" + "".join(rows)


@pytest.mark.parametrize("column", ["ticket", "Session ID", "threadId", "call_no"])
def test_a_logs_own_word_for_a_conversation_parts_its_rows(column):
    episodes = read(log_of(column, ["T-1", "T-2", "T-2", "T-1", "T-1"]))
    assert [(episode.id, len(episode.turns)) for episode in episodes] == [("T-1", 3), ("T-2", 2)]


@pytest.mark.parametrize("values", [["s1"] * 4, ["s1", "s2"] * 2, ["s1", "s2", "s3", "s4"]])
def test_a_session_of_the_whole_file_a_speaker_or_a_row_names_no_conversation(values):
    assert [episode.id for episode in read(log_of("session_id", values))] == ["c1"]


def test_an_unknown_column_in_blocks_is_offered_as_the_id_and_is_no_rating():
    document = Document("log.csv", log_of("Vorgang", "aabbcc").encode())
    layout = shape_of(document)
    assert not layout.has_labels
    assert layout.choices(document)[0].endswith("--column episode=Vorgang")
    labelled = Document("log.csv", log_of("emotion", "aabbcc").encode())
    assert shape_of(labelled).has_labels and not shape_of(labelled).choices(labelled)
