"""What an endpoint's error means for the caller."""

import math
import re
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime

from socialeval.llm.records import Failure, Remedy

LONGEST_WAIT = 3600

_QUOTA = re.compile(r"insufficient[_ ](quota|balance|credit|funds)|credit balance|billing[_ ]hard[_ ]limit")
_BAD_KEY = re.compile(r"api[_ ]key.{0,20}(invalid|not valid)|(invalid|incorrect)[_ ]api[_ ]key")
_NO_MODEL = re.compile(
    r"model_not_found|(invalid|unknown|not a valid) model|model.{0,100}(not found|not exist)"
)
_TOO_LONG = re.compile(r"context[_ ](length|size|window)|prompt is too long|too many tokens")
_FLAGGED = re.compile(r"moderation|flagged|content[_ ](filter|policy)")


def classify(status: int, complaint: str, headers: Mapping[str, str]) -> Failure:
    said = f"(HTTP {status}: {complaint})" if complaint else f"(HTTP {status})"
    text = complaint.lower()
    if status == 402 or _QUOTA.search(text):
        return Failure(Remedy.PAUSE, f"the account's quota is used up {said}")
    if status != 429 and _TOO_LONG.search(text):
        return Failure(Remedy.FAIL, f"the prompt is too long for the model {said}")
    if status == 429:
        return Failure(Remedy.RETRY, f"the endpoint's rate limit was reached {said}", _retry_after(headers))
    if status >= 500 or status in (408, 409):
        return Failure(Remedy.RETRY, f"the endpoint failed {said}", _retry_after(headers))
    if _FLAGGED.search(text):
        return Failure(Remedy.FAIL, f"the provider's content filter refused the prompt {said}")
    if status in (401, 403) or _BAD_KEY.search(text):
        return Failure(Remedy.PAUSE, f"the endpoint refused the key {said}")
    if status in (404, 405) or status < 400 or _NO_MODEL.search(text):
        return Failure(Remedy.PAUSE, f"the model id or the address is wrong {said}")
    return Failure(Remedy.FAIL, f"the endpoint refused the request {said}")


def _retry_after(headers: Mapping[str, str]) -> float:
    """The standard header is a number of seconds or a date."""
    value = headers.get("retry-after", "0")
    try:
        seconds = float(headers["retry-after-ms"]) / 1000 if "retry-after-ms" in headers else float(value)
    except ValueError:
        try:
            seconds = parsedate_to_datetime(value).timestamp() - time.time()
        except ValueError:
            return 0
    return min(max(seconds, 0), LONGEST_WAIT) if math.isfinite(seconds) else 0
