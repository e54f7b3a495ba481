import http.client
import io
import json
import time
from contextlib import closing
from urllib.parse import urlsplit

import pytest
from django.test import RequestFactory
from django.urls import reverse

from socialeval.api.tokens import add_token, reveal
from socialeval.formats.limits import MEGABYTE, UPLOAD_BYTES
from socialeval.models.background import BackgroundJob
from socialeval.web.body_limits import ORDINARY, UPLOADS, allowance


def imports(study):
    return reverse("api-import-files", args=[study.slug])


def bearer(study, name="t", **options):
    return {"Authorization": f"Bearer {reveal(add_token(study, None, name, **options))}"}


def most(path, headers=None, method="POST"):
    return allowance(RequestFactory().generic(method, path, headers=headers))[0]


def test_only_a_researchers_upload_may_be_large(study, researcher, annotator, client_of):
    def session(user):
        return {"Cookie": f"sessionid={client_of(user).cookies['sessionid'].value}"}

    page, token, own = reverse("import", args=[study.slug]), bearer(study), session(researcher)
    assert most(page, own) == most(imports(study), token) == UPLOAD_BYTES
    ordinary = [
        *(most(page), most(page, session(annotator)), most(page, token), most(page, own, "PUT")),
        *(most("/login/", own), most("/nowhere/", own), most(reverse("import", args=["other"]), own)),
        *(
            most(imports(study)),
            most(imports(study), own),
            most(imports(study), {"Authorization": "Bearer x"}),
        ),
        most(imports(study), bearer(study, "r", read_only=True)),
        most(reverse("api-import-files", args=["other"]), token),
    ]
    assert set(ordinary) == {ORDINARY.most}
    assert most(reverse("backups"), own) == ORDINARY.most
    researcher.is_superuser = True
    researcher.save()
    assert most(reverse("backups"), own) == UPLOADS["backups"].most


def test_the_server_refuses_from_the_headers_and_takes_a_real_upload(server, study):
    def post(path, body, headers):
        with closing(http.client.HTTPConnection(urlsplit(server).netloc, timeout=60)) as connection:
            connection.request("POST", path, body, headers)
            answer = connection.getresponse()
            return answer.status, answer.read().decode()

    # No body is sent, so an answer can only have come from the headers.
    declared = {"Content-Length": str(600 * MEGABYTE)}
    status, page = post("/login/", None, declared)
    assert status == 413 and "At most 2.5 MB" in page
    token = bearer(study)
    assert post(imports(study), None, declared)[0] == 401
    status, problem = post(imports(study), None, declared | token)
    assert status == 413 and "At most 512 MB" in json.loads(problem)["error"]
    assert post("/login/", [b"x" * MEGABYTE] * 8, {})[0] == 413

    form = {"Content-Type": "multipart/form-data; boundary=b"} | token
    start = b'--b\r\nContent-Disposition: form-data; name="files"; filename="a.csv"\r\n\r\n'
    for size in (1, 3 * MEGABYTE):
        whole = start + b"episode,speaker,text\ne,A," + b"x" * size + b"\r\n--b--\r\n"
        for body in (whole, io.BytesIO(whole)):  # A file is sent in chunks.
            assert post(imports(study), body, form)[0] == 202


def test_a_download_is_read_no_faster_than_it_is_taken(server, study, researcher, client_of):
    done = {"status": "done", "due_at": None, "result": {"file": "large", "name": "large"}}
    job = BackgroundJob.objects.create(study=study, user=researcher, kind="export", **done)
    job.output.mkdir(parents=True)
    path, size = job.output / "large", 64 * MEGABYTE
    path.write_bytes(bytes(size))
    cookie = {"Cookie": f"sessionid={client_of(researcher).cookies['sessionid'].value}"}
    with closing(http.client.HTTPConnection(urlsplit(server).netloc, timeout=60)) as dropped:
        dropped.request("GET", reverse("job-file", args=[job.key]), headers=cookie)
        assert dropped.getresponse().read(1) == b"\0"
    with closing(http.client.HTTPConnection(urlsplit(server).netloc, timeout=60)) as connection:
        connection.request("GET", reverse("job-file", args=[job.key]), headers=cookie)
        answer = connection.getresponse()
        time.sleep(1)
        with path.open("r+b") as file:
            file.seek(size - 4)
            file.write(b"late")
        assert answer.read() == bytes(size - 4) + b"late"


@pytest.mark.chromium
def test_too_large_a_file_is_refused_as_it_is_chosen(study, researcher, browse, server, tmp_path):
    file = tmp_path / "large.csv"
    with file.open("wb") as content:
        content.truncate(UPLOAD_BYTES + 1)
    page = browse(researcher)
    page.goto(server + reverse("import", args=[study.slug]))
    page.set_input_files("#files", file)
    assert "At most 512 MB" in page.evaluate("files.validationMessage")
    file.write_text("small")
    page.set_input_files("#files", [])
    page.set_input_files("#files", file)
    assert page.evaluate("files.validationMessage") == ""
