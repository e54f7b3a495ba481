import json
import re
from hashlib import sha256
from pathlib import PurePath

import pytest
from hypothesis import given
from hypothesis import strategies as st

from socialeval.formats.documents import Document
from socialeval.formats.episodes import EpisodeRecord
from socialeval.formats.errors import FormatError
from socialeval.protocols.cocoeval.conversations import Conversation
from socialeval.protocols.cocoeval.protocol import PROTOCOL
from socialeval.protocols.cocoeval.qmsum import DOWNLOAD, READER
from socialeval.protocols.cocoeval.spelling import respelled
from socialeval.protocols.content import Library
from socialeval.protocols.importing import ImportContext
from tests.reference import reference


def read(document):
    assert READER.recognises(document)
    return [item for _, item in READER.read(document, ImportContext(Library()))]


def qmsum(*turns):
    return json.dumps({"meeting_transcripts": [{"speaker": s, "content": text} for s, text in turns]})


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("{vocalsound} Well , it 's a D_V_D_ {gap} , is n't it ?", "Well, it's a DVD, isn't it?"),
        ("Could we {disfmarker}", "Could we—"),
        ("Could we --", "Could we—"),
        ("Could we—. No. [Laughter.]", "Could we—No."),
        ("I {disfmarker} {pause} I “won’t”", 'I—I "won\'t"'),
        ("{vocalsound} {disfmarker} .", ""),
        ("Use .NET at .5 of MAX_SIZE {x}", "Use .NET at .5 of MAX_SIZE {x}"),
        ("...", "..."),
        ("我不同意。", "我不同意。"),
    ],
)
def test_spelling(written, expected):
    assert respelled(written) == expected


@given(st.lists(st.sampled_from(["a", "T_", "'s", " ", ".", ",", "?", "--", "{gap}", "{disfmarker}", '"'])))
def test_a_stored_turn_is_not_changed_by_being_read_again(parts):
    once = respelled(" ".join(parts))
    assert respelled(once) == once


def test_a_laugh_is_no_turn_and_does_not_split_one():
    turns = [
        ("Grad A", "A well - known"),
        ("PhD B", "{vocalsound}"),
        ("Grad A", '" trick " .'),
        ("PhD B", "Oh"),
    ]
    [found] = read(Document("folder/Bmr001.json", qmsum(*turns).encode()))
    assert (found.id, found.setting, found.origin) == ("Bmr001", "academic", "people")
    assert [(t.speaker, t.text) for t in found.turns] == [
        ("Grad A", 'A well-known "trick".'),
        ("PhD B", "Oh"),
    ]


def test_meetings_in_json_lines_files_of_one_name_get_different_ids():
    files = [f"{qmsum(('Marketing', a))}\n{qmsum(('Chair', b))}" for a, b in ("ab", "cd")]
    found = [item for text in files for item in read(Document("test.jsonl", text.encode()))]
    assert len({item.id for item in found}) == 4
    assert [item.setting for item in found[:2]] == ["business", "governmental"]


def test_a_broken_meeting_names_its_field():
    with pytest.raises(FormatError, match=r"m\.json.*meeting_transcripts\.0\.content.*missing"):
        read(Document("m.json", b'{"meeting_transcripts": [{"speaker": "A"}]}'))


@pytest.mark.parametrize("remote", DOWNLOAD.files, ids=lambda remote: remote.path)
def test_the_public_meetings_match_their_digests_and_lose_their_marks(remote):
    path = reference(f"qmsum/{PurePath(remote.path).name}")
    assert sha256(path.read_bytes()).hexdigest() == remote.sha256
    [found] = read(Document.at(path))
    settings = {"Academic": "academic", "Product": "business", "Committee": "governmental"}
    assert found.setting == settings[remote.path.split("/")[1]]
    text = "\n".join(line.text for line in found.turns)
    assert not re.findall(r"[{}\[_]| [.,?!]| 's\b| - ", text)
    assert "—\n" in text


def transcript(speakers, turns, **fields):
    said = [{"speaker": speakers[n % len(speakers)], "text": f"Line {n} {{gap}} ."} for n in range(turns)]
    return list(PROTOCOL.adopt(EpisodeRecord(id="chat", turns=said, **fields)))


def test_a_plain_transcript_becomes_a_conversation():
    [found] = transcript("ABC", 6)
    assert (found.origin, found.speakers, found.turns[1].text) == ("people", ["A", "B", "C"], "Line 1.")
    assert transcript("AB", 6) == transcript("A", 60) == []


def test_a_transcript_with_a_model_in_it_is_not_taken_for_real():
    assert transcript(["user", "assistant"], 60)[0].origin == "model"
    seats = [{"key": "1", "name": "Sam", "player": "human"}, {"key": "2", "name": "Sam", "player": "gpt"}]
    [found] = transcript("12", 60, seats=seats)
    assert (found.origin, found.speakers) == ("model", ["Sam (1)", "Sam (2)"])


def test_the_samples_are_marked_as_model_written_and_long_enough_to_cut():
    samples = PROTOCOL.bundled_library().of(Conversation).values()
    assert {sample.setting for sample in samples} == {"academic", "business", "governmental", "debate"}
    assert all(sample.origin == "model" and len(sample.turns) >= 60 for sample in samples)
