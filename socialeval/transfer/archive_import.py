"""Fills an empty study from an archive."""

import hashlib
import io
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from typing import Any

import pydantic
from django.core.exceptions import ValidationError
from django.db import DataError, IntegrityError, connection
from django.db.models import Field, Model

from socialeval.common import progress
from socialeval.common.errors import UserError
from socialeval.common.validation import first_error
from socialeval.db.bulk import batches, insert_rows, streamed
from socialeval.formats.documents import Document, Record
from socialeval.formats.errors import FormatError, shown
from socialeval.formats.json_values import json_values
from socialeval.formats.limits import MEGABYTE
from socialeval.library.content import load_library
from socialeval.migrations._from_0_1 import convert_study
from socialeval.models.archives import ImportedArchive
from socialeval.models.connections import Connection
from socialeval.models.crowd import Recruitment
from socialeval.models.episodes import Episode
from socialeval.models.ratings import Rating, Sheet
from socialeval.models.states import load_states
from socialeval.models.studies import Participant, Study
from socialeval.protocols.rating.questionnaires import Questionnaire
from socialeval.protocols.registry import get_protocol
from socialeval.protocols.rubrics import parse_rubric
from socialeval.transfer.archives import LOCAL_FIELDS, MANIFEST, VERSION, Manifest, archive_folder
from socialeval.transfer.episode_rows import UNFINISHED
from socialeval.transfer.import_report import FileCounts
from socialeval.transfer.study_tables import StudyTable, study_tables, target_of

NEWER = "it was written by a newer version of socialeval. Upgrade to import it"
BATCH_ROWS, BATCH_BYTES = 1000, 16 * MEGABYTE


def import_archive(study: Study, document: Document, counts: FileCounts) -> None:
    with document.open() as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]
        if ImportedArchive.objects.filter(study=study, digest=digest).exists():
            counts.count("studies", new=False)
            return
        # Opening a page can make a member a participant, and that alone is nothing that the study holds.
        if any(table.rows(study).exists() for table in study_tables() if table.model is not Participant):
            raise FormatError(document.name, "an archive is a whole study. Import it alone into a new one")
        try:
            with zipfile.ZipFile(file) as archive:
                _Loader(study, document.name, archive).load(counts)
            _check_contents(study)
        except FormatError:
            raise
        except (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, RuntimeError) as error:
            # Damage shows as nearly any error of zipfile's, pydantic's or the ORM's.
            found = first_error(error) if isinstance(error, pydantic.ValidationError) else error
            cause = " ".join(str(found).split())[:120]
            raise FormatError(document.name, f"the archive is damaged ({cause})") from error
    _stop_active_work(study)
    ImportedArchive.objects.update_or_create(study=study, defaults={"digest": digest})
    counts.count("studies", new=True)


def _check_contents(study: Study) -> None:
    """What pages and reports take for granted about stored JSON. Raises UserError."""
    progress.begin("Checking the archive")
    for rubric in study.rubrics.all():
        scales = [scale.key for scale in parse_rubric(rubric.body).stored_scales]
        if stray := Rating.objects.filter(sheet__rubric=rubric).exclude(scale__in=scales).first():
            raise UserError(f"the rubric {rubric.key} has no scale {shown(stray.scale)}")
    for questionnaire in study.questionnaires.all():
        Questionnaire.model_validate(questionnaire.body)
    for name, kind in study.contents.values_list("protocol", "kind").distinct():
        if kind not in [known.key for known in get_protocol(name).kinds]:
            raise UserError(f"{name} has no {kind}")
        load_library(study, get_protocol(name))
    for batch in batches(streamed(study.episodes.prefetch_related("seats"), 500), 500):
        states = load_states(batch)
        for episode in batch:
            get_protocol(episode.protocol)
            state, seats = states[episode.id], {seat.key for seat in episode.seats.all()}
            if seats != {s.key for s in state.setup.seats} or not seats >= {t.speaker for t in state.turns}:
                raise UserError(f"the seats of episode {episode.key} don't fit it")


def _stop_active_work(study: Study) -> None:
    """Stops work that was under way, so that it spends no money until the researcher resumes it."""
    study.runs.active().update(paused_because="It came in an archive. Resume it to go on here.")
    study.recruitments.filter(status=Recruitment.Status.OPEN).update(status=Recruitment.Status.PAUSED)
    unfinished = study.episodes.exclude(status__in=[Episode.Status.ENDED, Episode.Status.ABANDONED])
    unfinished.filter(run=None).update(status=Episode.Status.ABANDONED, error=UNFINISHED, due_at=None)
    Sheet.objects.filter(episode__study=study, run=None).exclude(due_at=None).update(due_at=None)
    for model in Connection.objects.all():
        study.raters.filter(model=model.name).update(connection=model)


class _Loader:
    def __init__(self, study: Study, name: str, archive: zipfile.ZipFile) -> None:
        self.study, self.name, self.archive = study, name, archive
        self.folder = archive_folder(archive.namelist()) or ""
        self.tables = {table.model: table for table in study_tables()}
        self.linked_to = {target_of(field) for table in self.tables.values() for field in table.fields}
        # Each finished table's new ids, by the archive's.
        self.ids: dict[type[Model], dict[int, int]] = {}
        # Of the member that is being read.
        self.bytes_read = 0

    def load(self, counts: FileCounts) -> None:
        manifest = self._manifest()
        self.study.simulated = manifest.simulated
        self.study.adjudicated_reference = manifest.adjudicated_reference
        self.study.save(update_fields=["simulated", "adjudicated_reference"])
        # Nullable foreign keys may form cycles, so those to a table that is loaded later are set afterwards.
        later: list[tuple[StudyTable, Field[Any, Any]]] = []
        for table in self.tables.values():
            waiting = [
                f for f in table.fields if target_of(f) in self.tables and target_of(f) not in self.ids
            ]
            later += [(table, field) for field in waiting]
            stored = (
                self._load_table(table, waiting, manifest.tables[table.name])
                if table.name in manifest.tables
                else 0
            )
            self.ids.setdefault(table.model, {})
            if stored != manifest.tables.get(table.name, 0):
                raise FormatError(self.name, f"its table {table.name} does not have the rows it should")
            if stored and table.name in ("episode", "rating"):
                counts.added[f"{table.name}s"] = stored
        for table, field in later:
            if table.name in manifest.tables:
                self._link(table, field)
        if manifest.version == 1:
            convert_study(self.study)

    def _manifest(self) -> Manifest:
        record = next(self._records(MANIFEST), Record({}, self.name, 1))
        if isinstance(record.data.get("version"), int) and record.data["version"] > VERSION:
            raise FormatError(self.name, NEWER)
        manifest = record.parse(Manifest)
        known = {table.name for table in self.tables.values()}
        if any(rows and name not in known for name, rows in manifest.tables.items()):
            raise FormatError(self.name, NEWER)
        return manifest

    def _records(self, member: str) -> Iterator[Record]:
        name = f"{self.name} [{member}]"
        if self.folder + member not in self.archive.namelist():
            raise FormatError(self.name, f"the archive lacks {member}")
        with io.TextIOWrapper(self.archive.open(self.folder + member), "utf-8") as file:
            for line, data in json_values(name, file, archived=True):
                self.bytes_read = file.buffer.tell()
                yield Record(data if isinstance(data, dict) else {}, name, line)

    def _batches(self, records: Iterable[Record]) -> Iterator[list[Record]]:
        """Long rows make a batch short, so that memory holds few of them."""
        batch, start = [], 0
        for record in records:
            batch.append(record)
            if len(batch) == BATCH_ROWS or self.bytes_read - start > BATCH_BYTES:
                yield batch
                batch, start = [], self.bytes_read
        if batch:
            yield batch

    def _load_table(self, table: StudyTable, waiting: list["Field[Any, Any]"], expected: int) -> int:
        progress.begin(f"Reading the table {table.name}")
        records = progress.through(self._records(f"{table.name}.jsonl"), lambda done: done / max(expected, 1))
        fields, stored, ids = table.fields, 0, {}
        names = [field.attname for field in fields]
        allowed = {"id", *(field.name for field in fields)}
        for batch in self._batches(records):
            rows = []
            for record in batch:
                if unknown := record.data.keys() - allowed:
                    raise record.error(min(unknown), NEWER)
                rows.append([None if field in waiting else self._value(record, field) for field in fields])
            try:
                if table.model in self.linked_to or waiting:
                    made = [table.model(**dict(zip(names, row, strict=True))) for row in rows]
                    table.model._base_manager.bulk_create(made)
                    ids.update({r.cell("id", _number): row.pk for r, row in zip(batch, made, strict=True)})
                else:
                    insert_rows(table.model, names, rows)
            except (IntegrityError, DataError, OverflowError) as error:
                cause = str(error).partition("\n")[0]
                raise batch[0].error("", f"this row or one soon after it can't be stored: {cause}") from None
            stored += len(batch)
        self.ids[table.model] = ids
        return stored

    def _value(self, record: Record, field: "Field[Any, Any]") -> Any:
        target = target_of(field)
        if target is Study:
            return self.study.id
        if target:
            return self._linked(record, field, target) if target in self.tables else None
        if field.name in LOCAL_FIELDS or field.name not in record.data:
            return field.get_default()
        try:
            value = field.to_python(record.data[field.name])
        except (ValidationError, TypeError, ValueError):
            raise record.error(field.name, f"{shown(record.data[field.name])} is not valid here") from None
        if value is None and not field.null:
            raise record.error(field.name, "it is empty")
        return value

    def _linked(self, record: Record, field: "Field[Any, Any]", target: type[Model]) -> int | None:
        if field.null and record.data.get(field.name) is None:
            return None
        if (found := self.ids[target].get(record.cell(field.name, _number))) is None:
            raise record.error(field.name, "it names a row that the archive lacks")
        return found

    def _link(self, table: StudyTable, field: "Field[Any, Any]") -> None:
        target, own, quote = target_of(field), self.ids[table.model], connection.ops.quote_name
        assert target and table.model._meta.pk
        links = (
            (linked, own[record.data["id"]])
            for record in self._records(f"{table.name}.jsonl")
            if (linked := self._linked(record, field, target))
        )
        names = map(quote, (table.model._meta.db_table, str(field.column), str(table.model._meta.pk.column)))
        statement = "UPDATE {} SET {} = %s WHERE {} = %s".format(*names)
        with connection.cursor() as cursor:
            for batch in batches(links, 5000):
                cursor.executemany(statement, batch)


def _number(value: object) -> int:
    if not isinstance(value, int):
        raise UserError("it must be a row's number")
    return value
