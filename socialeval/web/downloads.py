from django.utils.http import content_disposition_header


def attachment(name: str) -> dict[str, str]:
    """The header that has a browser save a response under this name."""
    return {"Content-Disposition": content_disposition_header(True, name) or ""}
