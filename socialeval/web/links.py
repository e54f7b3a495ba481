from django.conf import settings
from django.http import HttpRequest


def public_link(request: HttpRequest, path: str) -> str:
    """An address to give to somebody else."""
    return f"{settings.PUBLIC_URL}{path}" if settings.PUBLIC_URL else request.build_absolute_uri(path)
