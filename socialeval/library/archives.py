"""Writes a whole study as one zip file: a manifest, and a JSON Lines file per table."""

import json
import zipfile
from datetime import date
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from socialeval.library.study_tables import StudyTable, study_tables, target_of
from socialeval.models.studies import Study

MANIFEST = "socialeval-archive.json"
VERSION = 1
# The secrets in links, and runners' claims on work, must not hold elsewhere.
LOCAL_FIELDS = {"token", "lease"}
PLATFORM_FIELDS = {"platform_id"}


class Manifest(BaseModel):
    version: int
    study: str
    simulated: bool
    # The number of rows in each table.
    tables: dict[str, int]


def write_archive(study: Study, path: Path, *, platform_ids: bool) -> int:
    counts = {}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for table in study_tables():
            names = _exported_fields(table, platform_ids)
            counts[table.name] = 0
            with archive.open(f"{table.name}.jsonl", "w", force_zip64=True) as file:
                for row in table.rows(study).values_list("pk", *names).iterator(2000):
                    line = json.dumps(dict(zip(["id", *names], row, strict=True)), default=_text)
                    file.write(line.encode() + b"\n")
                    counts[table.name] += 1
        manifest = Manifest(
            version=VERSION,
            study=study.name,
            simulated=study.simulated,
            tables=counts,
        )
        archive.writestr(MANIFEST, manifest.model_dump_json(indent=1))
    return sum(counts.values())


def _exported_fields(table: StudyTable, platform_ids: bool) -> list[str]:
    travelling = {None, *(other.model for other in study_tables())}
    hidden = LOCAL_FIELDS if platform_ids else LOCAL_FIELDS | PLATFORM_FIELDS
    return [f.name for f in table.fields if target_of(f) in travelling and f.name not in hidden]


def _text(value: Any) -> str:
    return value.isoformat() if isinstance(value, date) else str(value)
