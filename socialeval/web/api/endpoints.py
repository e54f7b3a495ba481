"""The API's routes: one for each of `api.routes`, and those that carry files or bare rows."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any
from urllib.parse import quote

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.http.response import HttpResponseBase
from ninja import File, Form, NinjaAPI, Query, UploadedFile
from pydantic import BaseModel, ValidationError

from socialeval import __version__
from socialeval.api import jobs, routes, types
from socialeval.api.operations import operation_of
from socialeval.api.operations.episodes import describe_study
from socialeval.api.operations.reports import full_report
from socialeval.common.validation import first_error
from socialeval.common.wording import listed
from socialeval.web.api.errors import REFUSALS, refusal
from socialeval.web.api.guard import BearerToken, TokenRate, token_of
from socialeval.web.downloads import file_response

View = Callable[..., Any]

STUDIES = f"{routes.ROOT}studies"
STUDY = STUDIES + "/{study}"
PROBLEMS = frozenset({400, 401, 403, 404, 409, 413, 422, 429})

api = NinjaAPI(title="socialeval", version=__version__, openapi_url=None, throttle=TokenRate())
for kind in REFUSALS:
    api.add_exception_handler(kind, refusal)


def endpoint(
    method: str, path: str, name: str, result: Any, *, status: int = 200, **rule: bool
) -> Callable[[View], View]:
    return api.api_operation(
        [method],
        path,
        response={status: result, PROBLEMS: types.Problem},
        auth=BearerToken(**{"writes": method != "GET", **rule}),
        operation_id=name,
        summary=name.replace("_", " ").capitalize(),
        url_name=f"api-{name.replace('_', '-')}",
    )


def _json(result: BaseModel, status: int = 200) -> HttpResponse:
    return HttpResponse(result.model_dump_json(), "application/json", status)


def _query(request: HttpRequest, *apart: str) -> dict[str, str]:
    return {name: request.GET.get(name, "") for name in request.GET if name not in apart}


def _add(route: routes.Route[Any]) -> None:
    """The view has the operation's parameters, from which ninja validates a request and writes the schema."""
    operation = operation_of(route)
    taken = inspect.signature(operation).parameters
    kinds = {"request": HttpRequest, **{name: each.annotation for name, each in taken.items()}, "study": str}
    kinds.pop("filters", None)
    own = list(kinds["wanted"].model_fields) if "wanted" in kinds else []
    if own and route.method == "GET":
        query = kinds["wanted"]
        kinds["wanted"] = Annotated[query, Query(...)]  # type: ignore[type-arg]

    def view(request: HttpRequest, study: str, **given: Any) -> HttpResponse:
        if "filters" in taken:
            given["filters"] = _query(request, *own)
        found = token_of(request).study
        if jobs.is_long(found, operation.__name__, request.body):
            return _json(route.result(**jobs.awaited(found, operation.__name__, request.body)))
        return _json(operation(found, **given))

    view.__doc__ = operation.__doc__
    view.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
        [
            inspect.Parameter(n, inspect.Parameter.POSITIONAL_OR_KEYWORD, annotation=k)
            for n, k in kinds.items()
        ]
    )
    endpoint(route.method, STUDY + route.path, operation.__name__, route.result)(view)


@endpoint("GET", STUDIES, "list_studies", list[types.StudyInfo])
def list_studies(request: HttpRequest) -> list[types.StudyInfo]:
    """The one study that the token is for, with the slug that other addresses take."""
    return [describe_study(token_of(request).study)]


for each in routes.ALL:
    _add(each)


@endpoint("GET", STUDY + "/reports/{name}", "report_rows", list[types.Row])
def report_rows(request: HttpRequest, study: str, name: str, section: str = "") -> HttpResponse:
    """The rows of `report NAME --format json`. Any further query parameter is one of the report's filters."""
    report = full_report(token_of(request).study, name, _query(request, "section"))
    tables = {each["key"]: each["rows"] for each in report.sections}
    if section and section not in tables:
        raise types.Refused(
            f"The report has no section {section!r}. It has {listed(tables)}.", field="section"
        )
    headers = {"Ignored-Filters": ", ".join(map(quote, report.ignored))} if report.ignored else {}
    return JsonResponse(tables.get(section or report.main, []), safe=False, headers=headers)


@endpoint("POST", STUDY + "/imports", "import_files", types.JobState, status=202, uploads=True)
def import_files(
    request: HttpRequest,
    study: str,
    files: File[list[UploadedFile]],
    options: Form[str] = "{}",
    found_in_folders: Form[list[int]] = [],  # noqa: B006
) -> HttpResponse:
    """Import files, all or none, as a job. `options` is JSON, with the fields of Records but `records`.

    `found_in_folders` has the positions, from 0, of files that may be skipped if their format is unknown.
    """
    try:
        wanted = types.ImportOptions.model_validate_json(options)
    except ValidationError as error:
        first = first_error(error)
        raise types.Refused(f"options: {first}", field=f"options.{first.path}".rstrip(".")) from None
    return _json(jobs.start_import(token_of(request).study, files, wanted, found_in_folders), 202)


@endpoint("POST", STUDY + "/exports", "start_export", types.JobState, status=202, writes=False)
def start_export(request: HttpRequest, study: str, wanted: types.NewExport) -> HttpResponse:
    """Write an export, as a job. It never holds platform ids."""
    return _json(jobs.start_export(token_of(request).study, wanted), 202)


@endpoint("GET", STUDY + "/jobs/{job}", "get_job", types.JobState)
def get_job(request: HttpRequest, study: str, job: str) -> HttpResponse:
    """Where an import or export stands. Ask again until its status is not `running`."""
    return _json(jobs.job_state(token_of(request).study, job))


@endpoint("POST", STUDY + "/jobs/{job}/cancel", "cancel_job", types.JobState)
def cancel_job(request: HttpRequest, study: str, job: str) -> HttpResponse:
    """Stop an import or export. It ends as `failed`, unless it finishes first."""
    return _json(jobs.cancel_job(token_of(request).study, job))


@endpoint("GET", STUDY + "/jobs/{job}/file", "download_export", None)
def download_export(request: HttpRequest, study: str, job: str) -> HttpResponseBase:
    """The file that a finished export wrote."""
    path = jobs.exported_file(token_of(request).study, job)
    return file_response(path, path.name)
