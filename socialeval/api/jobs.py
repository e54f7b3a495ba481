"""The API's background jobs. Imports and exports go on after their request, and other requests wait."""

import json
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from pydantic import BaseModel

from socialeval.api import types
from socialeval.api.operations import files as transfers
from socialeval.api.operations import reports, rounds
from socialeval.background import jobs, sizes
from socialeval.background.files import file_of
from socialeval.common.errors import UserError
from socialeval.common.storable import storable
from socialeval.formats.documents import Document
from socialeval.models.background import BackgroundJob, BackgroundJobs
from socialeval.models.studies import Study
from socialeval.transfer.importing import ImportFile

MOST_RUNNING = 4
UPLOADED = "uploaded"
IMPORT, AWAITED, EXPORT = "api-import", "api-awaited", "api-export"
# The operations that are jobs if their work is large, by name: the job's title, and what it takes.
LONG: dict[str, tuple[str, Callable[..., BaseModel], type[BaseModel]]] = {
    operation.__name__: (title, operation, wanted)
    for title, operation, wanted in (
        ("Import of records", transfers.add_episodes, types.Records),
        ("Import of records", transfers.add_ratings, types.Records),
        ("Snapshot", reports.take_snapshot, types.NewSnapshot),
        ("Start of a round", rounds.start_round, types.NewRound),
    )
}


def _jobs_of(study: Study) -> BackgroundJobs:
    """Not those of pages, whose exports may hold platform ids."""
    return BackgroundJob.objects.kept().filter(study=study, kind__in=(IMPORT, AWAITED, EXPORT))


def _new_job(study: Study, kind: str, title: str) -> BackgroundJob:
    if _jobs_of(study).under_way().count() >= MOST_RUNNING:
        raise types.Refused(f"A study has at most {MOST_RUNNING} imports and exports under way.", status=429)
    return BackgroundJob(study=study, kind=kind, title=title)


def start_import(
    study: Study, files: Sequence[UploadedFile], wanted: types.ImportOptions, optional: Collection[int]
) -> types.JobState:
    names = [storable(file.name or "file") for file in files]
    more = f" and {len(names) - 1:,} more" if names[1:] else ""
    job = _new_job(study, IMPORT, f"{'Dry run' if wanted.dry_run else 'Import'} of {names[0]}{more}")
    (job.folder / UPLOADED).mkdir(parents=True)
    # Stored by number, so that no name becomes a path.
    paths = [job.folder / UPLOADED / str(number) for number in range(len(files))]
    for path, file in zip(paths, files, strict=True):
        with path.open("wb") as copy:
            copy.writelines(file.chunks())
    job.arguments = {"names": names, "optional": list(optional), "options": wanted.model_dump()}
    return _state(jobs.start(job, small=sizes.small_files(paths)))


def import_files(
    job: BackgroundJob, names: list[str], optional: list[int], options: dict[str, Any]
) -> dict[str, Any]:
    assert job.study
    sources = [
        ImportFile(Document(name, job.folder / UPLOADED / str(number)), number not in optional)
        for number, name in enumerate(names)
    ]
    with _keeping_field():
        return _imported(transfers.import_files(job.study, sources, types.ImportOptions(**options)))


def _imported(imported: types.Imported) -> dict[str, Any]:
    imported.notes = [storable(note) for note in imported.notes]
    return {"answer": imported.model_dump(), "messages": [("success", f"{imported.summary}.")]}


def is_long(study: Study, operation: str, body: bytes) -> bool:
    if operation not in LONG:
        return False
    if LONG[operation][2] is types.Records:
        return len(body) > sizes.SMALL_BYTES
    return not sizes.small_study(study)


def awaited(study: Study, operation: str, body: bytes) -> dict[str, Any]:
    """The answer of one of `LONG`, done as a job. `body` is the request's, already checked."""
    job = BackgroundJob(study=study, kind=AWAITED, title=LONG[operation][0], arguments={"name": operation})
    (job.folder / UPLOADED).mkdir(parents=True)
    (job.folder / UPLOADED / "body").write_bytes(body)
    job = jobs.wait_for(jobs.start(job))
    if job.error:
        status = 500 if job.error == jobs.CRASHED else job.result.get("status", 422)
        raise types.Refused(job.error, field=job.result.get("field", ""), status=status)
    answer: dict[str, Any] = job.result["answer"]
    return answer


def perform_awaited(job: BackgroundJob, name: str) -> dict[str, Any]:
    _, operation, wanted = LONG[name]
    given = wanted(**json.loads((job.folder / UPLOADED / "body").read_bytes()))
    with _keeping_field():
        answer = operation(job.study, given)
    if isinstance(answer, types.Imported):
        return _imported(answer)
    return {"answer": answer.model_dump(mode="json")}


def start_export(study: Study, wanted: types.NewExport) -> types.JobState:
    transfers.find_export(wanted.name)
    job = _new_job(study, EXPORT, f"Export of {wanted.name}")
    job.arguments = wanted.model_dump()
    return _state(jobs.start(job, small=sizes.small_study(study)))


def write_export(job: BackgroundJob, **wanted: Any) -> dict[str, Any]:
    assert job.study
    with _keeping_field():
        exported = transfers.export(job.study, types.NewExport(**wanted), job.output)
    return {"answer": exported.model_dump(), "file": exported.file, "name": exported.file}


@contextmanager
def _keeping_field() -> Iterator[None]:
    try:
        yield
    except UserError as error:
        field, status = getattr(error, "field", ""), getattr(error, "status", 422)
        raise jobs.Failed(str(error), field=field, status=status) from None


def _find(study: Study, key: str) -> BackgroundJob:
    if not (job := _jobs_of(study).filter(key=storable(key)).first()):
        raise types.Refused(f"There is no job {key!r}. A job is kept for a day.", field="job", status=404)
    return job


def _state(job: BackgroundJob) -> types.JobState:
    if job.under_way:
        step, share = jobs.progress_of(job)
        return types.JobState(id=job.key, step=step, share=share)
    if job.error:
        problem = types.Problem(error=job.error, field=job.result.get("field", ""))
        return types.JobState(id=job.key, status="failed", problem=problem)
    return types.JobState(id=job.key, status="done", result=job.result["answer"])


def job_state(study: Study, key: str) -> types.JobState:
    return _state(_find(study, key))


def cancel_job(study: Study, key: str) -> types.JobState:
    jobs.cancel(_find(study, key))
    return job_state(study, key)


def exported_file(study: Study, key: str) -> Path:
    job = _find(study, key)
    try:
        if "file" not in job.result:
            raise UserError(job.error or "This job is not a finished export.")
        return file_of(job)
    except UserError as error:
        raise types.Refused(str(error), field="job", status=409) from None
