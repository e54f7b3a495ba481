"""The kinds of background job. A row names its kind, never code, since a backup can supply rows."""

from typing import NamedTuple


class Kind(NamedTuple):
    # Below `socialeval`, and imported only by whoever does the job. It takes the job and the job's
    # arguments, may write into `job.output`, and returns the result as JSON. After a kill it is called again.
    function: str
    # Whether its output quotes stored data, and so must not outlast a withdrawal.
    copies_data: bool = False
    # How long it has, once cancelled, to reach a report of progress and undo its work. It is then killed.
    grace_seconds: int = 0


KINDS = {
    "preview": Kind("web.transfer.previews.write_preview", copies_data=True, grace_seconds=10),
    "comparison": Kind("web.transfer.comparing.write_comparison", copies_data=True),
    "import": Kind("web.transfer.imports.import_upload", grace_seconds=10),
    "fetch": Kind("web.transfer.imports.import_download", grace_seconds=10),
    "experts": Kind("web.example.views.import_experts", grace_seconds=10),
    "undo": Kind("web.transfer.history.undo_import", grace_seconds=10),
    "delete-run": Kind("web.runs.views.delete_run", grace_seconds=10),
    "delete-study": Kind("web.studies.settings.delete_study", grace_seconds=10),
    "snapshot": Kind("web.reports.snapshots.take_snapshot"),
    "index": Kind("explorer.index.index_all"),
    "export": Kind("web.transfer.exports.write_export", copies_data=True),
    "backup": Kind("web.transfer.backups.write_backup", copies_data=True),
    "rehearsal": Kind("web.crowd.rehearsing.perform"),
    "api-import": Kind("api.jobs.import_files", grace_seconds=10),
    "api-awaited": Kind("api.jobs.perform_awaited", grace_seconds=10),
    "api-export": Kind("api.jobs.write_export", copies_data=True),
}
