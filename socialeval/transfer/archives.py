"""Writes a whole study as one zip file: a manifest, and a JSON Lines file per table."""

import json
import zipfile
from collections.abc import Iterable, Iterator
from datetime import date
from pathlib import Path, PurePosixPath
from typing import Any

from pydantic import BaseModel

from socialeval.common import progress
from socialeval.db.bulk import streamed
from socialeval.models.crowd import Recruitment, Submission
from socialeval.models.studies import Study
from socialeval.transfer.people_exports import exportable_ids
from socialeval.transfer.study_tables import StudyTable, study_tables, target_of

MANIFEST = "socialeval-archive.json"
# Release 0.1 wrote version 1.
VERSION = 2
# Secret tokens, completion codes and runners' leases must not be valid in another installation.
LOCAL_FIELDS = {"token", "lease", *(f.name for f in Recruitment._meta.fields if f.name.startswith("code_"))}


class Manifest(BaseModel):
    version: int
    study: str
    simulated: bool
    adjudicated_reference: bool = False
    # The number of rows in each table.
    tables: dict[str, int]


def archive_folder(members: Iterable[str]) -> str | None:
    """Where a zip file holds an archive. One that was unpacked and zipped again has it in a folder."""
    found = [name.removesuffix(MANIFEST) for name in members if PurePosixPath(name).name == MANIFEST]
    return found[0] if len(found) == 1 else None


def write_archive(study: Study, path: Path, *, platform_ids: bool) -> int:
    counts = {}
    identified = set(exportable_ids(study).values_list("worker", flat=True)) if platform_ids else set()
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for table in study_tables():
            progress.begin(f"Writing the table {table.name}")
            counts[table.name] = 0
            with archive.open(f"{table.name}.jsonl", "w", force_zip64=True) as file:
                for row in _rows(study, table):
                    if table.model is Submission and row["worker"] not in identified:
                        row |= {"platform_id": "", "submission_id": ""}
                    file.write(json.dumps(row, default=_text).encode() + b"\n")
                    counts[table.name] += 1
        manifest = Manifest(
            version=VERSION,
            study=study.name,
            simulated=study.simulated,
            adjudicated_reference=study.adjudicated_reference,
            tables=counts,
        )
        archive.writestr(MANIFEST, manifest.model_dump_json(indent=1))
    return sum(counts.values())


def _rows(study: Study, table: StudyTable) -> Iterator[dict[str, Any]]:
    travelling = {None, *(other.model for other in study_tables())}
    names = [f.name for f in table.fields if target_of(f) in travelling and f.name not in LOCAL_FIELDS]
    for row in streamed(table.rows(study).values_list("pk", *names)):
        yield dict(zip(["id", *names], row, strict=True))


def _text(value: Any) -> str:
    return value.isoformat() if isinstance(value, date) else str(value)
