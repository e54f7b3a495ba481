from collections.abc import Callable

from django.http import HttpRequest, HttpResponse

_POLICY = (
    "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'none'"
)

_Handler = Callable[[HttpRequest], HttpResponse]


def content_security_policy(get_response: _Handler) -> _Handler:
    """No inline script or style and nothing from elsewhere, so that text which slips into a page is inert."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response.headers.setdefault("Content-Security-Policy", _POLICY)
        return response

    return middleware
