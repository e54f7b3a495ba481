"""Inspect AI's logs, as `.json` or `.eval`: each sample is a conversation, and each scorer a judge."""

import zipfile
import zlib
from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel

from socialeval.formats import limits
from socialeval.formats.accounts import Account
from socialeval.formats.cells import Id
from socialeval.formats.documents import Document, Record
from socialeval.formats.errors import FormatError
from socialeval.formats.mapping import IGNORE
from socialeval.formats.workbooks import zip_members

HEADERS = ("header.json", "_journal/start.json")
# Correct, partly correct, incorrect and no answer, with the values that Inspect's own metrics give them.
GRADES = {"C": 1, "P": 0.5, "I": 0, "N": 0}


class _Eval(BaseModel):
    task: Id
    task_id: Id
    model: Id


class _Log(BaseModel):
    eval: _Eval
    samples: list[dict[str, Any]] | None = None


class _Score(BaseModel):
    value: Any = None
    explanation: str | None = None


class _Sample(BaseModel):
    id: Id
    epoch: int = 1
    messages: list[dict[str, Any]] = []
    scores: dict[str, _Score] | None = None
    metadata: dict[str, Any] | None = None
    target: Any = None
    error: Any = None
    attachments: dict[str, str] = {}


def is_log(document: Document) -> bool:
    if document.kind != "zip":
        return document.has("eval", "plan")
    with document.open() as file:
        return not set(HEADERS).isdisjoint(zip_members(document.name, file))


def samples(document: Document, account: Account) -> Iterator[Record]:
    for run, record in _zipped(document) if document.kind == "zip" else _listed(document, account):
        sample = record.parse(_Sample)
        account.use(IGNORE, [name for name in record.data if name not in _Sample.model_fields], 0)
        if sample.error:
            account.left_out["samples that ended in an error"] += 1
            continue
        for message in sample.messages:
            # A provider's name for the model, which would make a second player of the log's own.
            if message.pop("model", None):
                account.use(IGNORE, ["messages.model"])
        data = {
            "id": f"{run.task_id}-{sample.id}-{sample.epoch}",
            "scenario": f"{run.task}-{sample.id}",
            "model": run.model,
            "messages": _resolved(sample.messages, sample.attachments),
            "scores": [_judged(scorer, score) for scorer, score in (sample.scores or {}).items()],
            "metadata": {"task": run.task, "epoch": sample.epoch, "target": sample.target}
            | (sample.metadata or {}),
        }
        yield Record(data, record.file, record.line)


def _listed(document: Document, account: Account) -> Iterator[tuple[_Eval, Record]]:
    for record in document.records():
        log = record.parse(_Log)
        account.use(IGNORE, [name for name in record.data if name not in _Log.model_fields], 0)
        for sample in log.samples or ():
            yield log.eval, Record(sample, record.file, record.line)


def _zipped(document: Document) -> Iterator[tuple[_Eval, Record]]:
    with document.open() as file, zipfile.ZipFile(file) as archive:

        def member(name: str) -> Iterator[Record]:
            try:
                with archive.open(name) as packed:
                    content = packed.read(limits.PIECE_BYTES + 1)
            except (RuntimeError, zipfile.BadZipFile, zlib.error, EOFError):
                command = "inspect log convert --to json --output-dir DIR LOG.eval"
                raise FormatError(document.name, f"it can't be unpacked. Convert it: {command}") from None
            return Document(f"{document.name} [{name}]", content).records()

        names = dict.fromkeys(archive.namelist())
        for header in member(next(name for name in HEADERS if name in names)):
            run = header.parse(_Log).eval
            for name in names:
                if name.startswith("samples/") and name.endswith(".json"):
                    yield from ((run, record) for record in member(name))


def _resolved(value: Any, attachments: dict[str, str]) -> Any:
    """Long texts are stored once, and referred to."""
    if isinstance(value, list):
        return [_resolved(item, attachments) for item in value]
    if isinstance(value, dict):
        return {key: _resolved(item, attachments) for key, item in value.items()}
    if isinstance(value, str) and value.startswith("attachment://"):
        return attachments.get(value.removeprefix("attachment://"), value)
    return value


def _judged(scorer: str, score: _Score) -> dict[str, Any]:
    values = score.value if isinstance(score.value, dict) else {scorer: score.value}
    scales = {f"scale:{name}": GRADES.get(str(value), value) for name, value in values.items()}
    return {"rater": scorer, "rater_kind": "judge", "rationale": score.explanation, **scales}
