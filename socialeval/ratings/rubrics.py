"""A study's stored rubrics."""

from django.db.models import Max

from socialeval.digests import digest
from socialeval.models.ratings import Rubric
from socialeval.protocols import rubrics


def store_rubric(study_id: int, wording: rubrics.Rubric) -> Rubric:
    """The stored version with exactly this wording, which becomes the key's next version if it is new."""
    # Without defaults, so that a field added later doesn't change the digest of every rubric.
    body = wording.model_dump(mode="json", exclude_defaults=True)

    def next_version() -> int:
        versions = Rubric.objects.filter(study_id=study_id, key=wording.key)
        return int(versions.aggregate(last=Max("version", default=0))["last"]) + 1

    defaults = {"key": wording.key, "body": body, "version": next_version}
    return Rubric.objects.get_or_create(study_id=study_id, digest=digest(body), defaults=defaults)[0]
