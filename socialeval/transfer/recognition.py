"""Which format a file is in, by its content."""

from dataclasses import dataclass
from enum import IntEnum
from pathlib import PurePath

from socialeval.formats import preferences, transcripts
from socialeval.formats.advice import advice
from socialeval.formats.documents import Document
from socialeval.formats.errors import FormatError
from socialeval.formats.inspect_logs import is_log
from socialeval.formats.presets import preset_of
from socialeval.formats.rating_layout import layout_of
from socialeval.formats.workbooks import zip_members
from socialeval.protocols.importing import Reader
from socialeval.protocols.interface import Protocol
from socialeval.protocols.refusals import refusals
from socialeval.protocols.registry import all_protocols
from socialeval.transfer.archives import MANIFEST, archive_folder


class FileContents(IntEnum):
    """Our own formats, numbered in the order of reading. Protocols' readers take 0 to 19."""

    ARCHIVE = -2
    RUBRICS = -1
    EPISODES = 20
    RATINGS = 30
    PREFERENCES = 40


@dataclass(frozen=True, slots=True)
class ProtocolReader:
    protocol: Protocol
    reader: Reader


@dataclass(frozen=True, slots=True)
class Recognised:
    document: Document
    title: str
    holds: FileContents | ProtocolReader

    @property
    def order(self) -> int:
        return self.holds if isinstance(self.holds, FileContents) else self.holds.reader.order


def recognise(document: Document) -> Recognised | None:
    if document.kind == "zip":
        with document.open() as file:
            ours = archive_folder(zip_members(document.name, file)) is not None
        if ours:
            return Recognised(document, "A study’s archive", FileContents.ARCHIVE)
    if PurePath(document.name).name == MANIFEST:
        raise FormatError(document.name, "this is an unpacked archive. Zip its folder, and import that")
    if document.kind == "json":
        for protocol in all_protocols().values():
            for reader in protocol.readers:
                with refusals(protocol):
                    if reader.recognises(document):
                        return Recognised(document, reader.title, ProtocolReader(protocol, reader))
        if document.has("key", "scales"):
            return Recognised(document, "Rubrics", FileContents.RUBRICS)
    if preferences.holds_preferences(document):
        return Recognised(document, preferences.TITLE, FileContents.PREFERENCES)
    tool = f"{title}: " if (title := preset_of(document).title) else ""
    if shape := transcripts.shape_of(document):
        title = shape.title + (", with ratings" if shape.has_labels else "")
        return Recognised(
            document, tool + title, FileContents.RATINGS if shape.quotes else FileContents.EPISODES
        )
    layout = layout_of(document)
    return Recognised(document, tool + layout.title, FileContents.RATINGS) if layout else None


def unrecognised(document: Document) -> FormatError:
    if is_log(document):
        return FormatError(document.name, "this Inspect log has no samples with messages")
    if document.kind == "zip":
        return FormatError(document.name, "this zip file is not a study's archive. Unpack it first")
    fields = list(document.first.data) if document.first else []
    if not fields:
        advice_on_encoding = (
            f". It was read as {document.encoding}: if that is wrong, name one with --encoding"
            if document.kind == "text" and not document.encoding.startswith("utf-8")
            else ""
        )
        return FormatError(document.name, f"it holds no records in a known format{advice_on_encoding}")
    listed = ", ".join(field[:30] for field in fields[:12]) + (", …" if len(fields) > 12 else "")
    return FormatError(
        document.name,
        f"its fields ({listed}) fit no known format. {advice(document)}",
        line=document.first.line if document.first else None,
    )
