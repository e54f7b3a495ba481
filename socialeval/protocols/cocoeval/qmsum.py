"""QMSum (Zhong et al., 2021): a meeting a file, or a meeting a line."""

import re
from collections.abc import Iterator
from itertools import islice

from pydantic import BaseModel

from socialeval.formats.cells import Id
from socialeval.formats.documents import Document, Record
from socialeval.protocols.cocoeval.conversations import Conversation, Setting, fingerprint, spoken
from socialeval.protocols.importing import Download, ImportContext, Reader, RemoteFile

_AMI_ROLES = {"Project Manager", "Industrial Designer", "User Interface", "Marketing"}
_ICSI_ROLE = re.compile(r"(Professor|Postdoc|PhD|Grad|Undergrad) [A-Z]")


class Utterance(BaseModel):
    speaker: Id
    content: str


class Meeting(BaseModel):
    meeting_transcripts: list[Utterance]


def _read(document: Document, context: ImportContext) -> Iterator[tuple[Record, Conversation]]:
    several = len(list(islice(document.records(), 2))) > 1
    for record in document.records():
        utterances = record.parse(Meeting).meeting_transcripts
        setting = _setting({utterance.speaker for utterance in utterances})
        clean = _untokenised if setting == "academic" else str
        turns = spoken((utterance.speaker, clean(utterance.content)) for utterance in utterances)
        # The JSON Lines files name no meeting, and every domain has a "test.jsonl".
        name = f"qmsum-{fingerprint(turns)}" if several else document.stem[:200]
        yield record, Conversation(id=name, title=name, setting=setting, origin="people", turns=turns)


def _setting(speakers: set[str]) -> Setting:
    """QMSum's three corpora name their speakers in three ways."""
    if speakers <= _AMI_ROLES:
        return "business"
    return "academic" if any(map(_ICSI_ROLE.fullmatch, speakers)) else "governmental"


def _untokenised(text: str) -> str:
    """The academic meetings also have spaces around hyphens and inside quotes, and "@" for unclear speech."""
    text = re.sub(r"(?<=\w) - (?=\w)", "-", text.replace("@", "{gap}"))
    text = re.sub(r" -(?= |$)", " {disfmarker}", text)
    text = re.sub(r"(?<=s) '(?= |$)", "'", text)
    return re.sub(r'" ([^"]*?) "', r'"\1"', text)


READER = Reader("QMSum meetings", 0, lambda document: document.has("meeting_transcripts"), _read)

DOWNLOAD = Download(
    name="qmsum",
    title="Three QMSum meetings: academic, business and governmental",
    repository="Yale-LILY/QMSum",
    commit="83d7768c1f2b4dfeb091385d3dc7e239b8e5bb7e",
    files=(
        RemoteFile(
            "data/Academic/test/Bed016.json",
            "c8f8cb9ad047361dd3f364e28aa44d150d2b9c730434ef88c0dece6ce34a9756",
        ),
        RemoteFile(
            "data/Product/test/ES2004a.json",
            "911e56db0d8482f1e730bae0a8fcf0ab0095c94abb000ba0516e975fa6e48b31",
        ),
        RemoteFile(
            "data/Committee/test/education_17.json",
            "a25f5bf677a5328f1f1628f45c0a4290b5735e434899d3e7a28aaa60b3cc2a90",
        ),
    ),
    terms="Zhong et al., QMSum. The repository is MIT; the corpora it draws on have their own terms.",
)
