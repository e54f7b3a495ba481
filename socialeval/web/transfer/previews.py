"""The preview of an upload, which is a dry run of its import with the researcher's choices."""

from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from django import forms
from django.http import QueryDict
from django.template.loader import render_to_string
from django.urls import reverse

from socialeval.common.errors import UserError
from socialeval.common.storable import storable
from socialeval.formats import limits
from socialeval.formats.decoding import CODE_PAGES
from socialeval.formats.errors import BadRows, FormatError
from socialeval.formats.mapping import IGNORE, ROLE_GROUPS, ROLES, ColumnMapping
from socialeval.models.background import BackgroundJob
from socialeval.models.studies import Study
from socialeval.transfer import uploads
from socialeval.transfer.import_report import ImportReport
from socialeval.transfer.importing import ImportFile, import_sources
from socialeval.transfer.previews import OPEN, FilePreview, preview

# The command's options, by the name of the box that sets each.
OPTIONS = {"sample": "--sample random", "new-versions": "--new-versions"}
# How the names of the preview's fields begin.
CHOICES = ("column-", "missing-", "encoding-", "rater", "judge", "player", "sample", "new-versions")
GONE = "That upload has been imported, discarded or left for over a day."
ENCODINGS = ["utf-8", "utf-16", *sorted([*CODE_PAGES, "cp1250", "cp1254", "cp1257", "cp1258", "mac-roman"])]


class PlayerForm(forms.Form):
    player = forms.CharField(
        label="Model that played",
        required=False,
        max_length=limits.ID_CHARACTERS,
        help_text="Only for files of results that don’t name it.",
    )


@dataclass(frozen=True)
class Upload:
    previews: list[FilePreview]
    # Whether each rater is a judge, where the files don't say.
    raters: dict[str, bool]
    form: PlayerForm
    options: list[str]

    @property
    def judges(self) -> set[str]:
        return {name for name, judge in self.raters.items() if judge}

    def store(self, study: Study, *, dry_run: bool) -> ImportReport:
        if not self.form.is_valid():
            raise UserError(f"Model that played: {self.form.errors['player'][0]}")
        return import_sources(
            study,
            [ImportFile(shown.document, required=False) for shown in self.previews],
            player=self.form.cleaned_data["player"],
            judges=self.judges,
            dry_run=dry_run,
            new_versions="--new-versions" in self.options,
            random_sample="--sample random" in self.options,
        )


def choices_in(given: QueryDict) -> str:
    """The preview's own fields, as a query."""
    return urlencode({name: own for name, own in given.lists() if name.startswith(CHOICES)}, doseq=True)


def read_upload(study: Study, token: str, query: str) -> Upload:
    documents, choices = uploads.saved_files(study, token), QueryDict(query)
    if not documents:
        raise UserError(GONE)
    previews = [preview(document, _chosen(choices, number)) for number, document in enumerate(documents)]
    raters = {name: _is_judge(choices, name, guess) for p in previews for name, guess in p.raters.items()}
    options = [option for name, option in OPTIONS.items() if choices.get(name)]
    return Upload(previews, raters, PlayerForm(choices), options)


def preview_fields(study: Study, token: str, choices: str, refusal: str) -> str:
    """The inside of the preview's form. `refusal` is why an import has just failed, if one has."""
    upload = read_upload(study, token, choices)
    previews, report, error = upload.previews, None, refusal
    faults: list[FormatError] = []
    try:
        if upload.form.is_valid():
            report = upload.store(study, dry_run=True)
    except UserError as fault:
        error, faults = (fault.heading, fault.errors) if isinstance(fault, BadRows) else (str(fault), [])
    player = upload.form.cleaned_data.get("player", "")
    commands = [
        " ".join([shown.command(study.name, player, upload.judges), *upload.options]) for shown in previews
    ]
    context = {
        "files": _files(previews, report, commands),
        "faults": faults,
        "options": upload.options,
        "raters": upload.raters,
        "report": report,
        "error": error,
        "form": upload.form,
        "plays": any(p.may_hold_episodes for p in previews),
        "rates": any(p.holds_ratings for p in previews),
    }
    return render_to_string("transfer/preview_fields.html", context)


def write_preview(job: BackgroundJob, token: str, choices: str, refusal: str) -> dict[str, Any]:
    assert job.study
    (job.output / "page").write_text(preview_fields(job.study, token, choices, refusal), encoding="utf-8")
    address = reverse("import-preview", args=[job.study.slug, token])
    return {"file": "page", "next": f"{address}?job={job.key}"}


def _chosen(choices: QueryDict, number: int) -> ColumnMapping:
    prefix = f"column-{number}-"
    roles = {
        name.removeprefix(prefix): str(choices[name]) or IGNORE for name in choices if name.startswith(prefix)
    }
    codes = storable(choices.get(f"missing-{number}", "")).split(",")
    encoding = choices.get(f"encoding-{number}", "")
    return ColumnMapping(
        {name: role for name, role in roles.items() if role in ROLES},
        tuple(filter(None, map(str.strip, codes))),
        encoding if encoding in ENCODINGS else "",
    )


def _is_judge(choices: QueryDict, name: str, guess: bool) -> bool:
    # A box that is not ticked sends nothing, so the form also lists the raters that it asked about.
    return name in choices.getlist("judge") if name in choices.getlist("rater") else guess


def _files(
    previews: list[FilePreview], report: ImportReport | None, commands: list[str]
) -> list[dict[str, Any]]:
    files = {counts.file: counts for counts in report.files} if report else {}
    known, unknown = (
        forms.ChoiceField(choices=first | ROLE_GROUPS).widget for first in ({}, {OPEN: "Not said"})
    )
    return [
        {
            "preview": shown,
            "command": commands[number],
            "encodings": ENCODINGS,
            "missing": ", ".join(shown.document.mapping.missing),
            "counts": files.get(shown.document.name),
            "columns": {
                shown.document.heading(name): (known if shown.format else unknown).render(
                    f"column-{number}-{name}", role, {"id": f"column-{number}-{name}"}
                )
                for name, role in shown.roles.items()
            },
        }
        for number, shown in enumerate(previews)
    ]
