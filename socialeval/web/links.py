from django.conf import settings
from django.http import HttpRequest


def public_link(request: HttpRequest, path: str) -> str:
    """An address to give to somebody else. The path is not quoted, so a platform's placeholders survive."""
    origin: str = settings.PUBLIC_URL or f"{request.scheme}://{request.get_host()}"
    return origin + path
