from django.db import models
from django.utils import timezone

from socialeval.models.studies import Study


class Content(models.Model):
    """One version of a scenario, a character or another item of a protocol's library."""

    class Origin(models.TextChoices):
        IMPORTED = "imported"
        WRITTEN = "written"
        DRAFTED = "drafted", "Model-written"

    study = models.ForeignKey(Study, models.CASCADE, related_name="contents")
    protocol = models.CharField(max_length=50)
    kind = models.CharField(max_length=50)
    key = models.CharField(max_length=200)
    version = models.PositiveIntegerField(default=1)
    digest = models.CharField(max_length=64)
    body = models.JSONField()
    origin = models.CharField(max_length=20, choices=Origin)
    # The file, the editor or the drafting model.
    source = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["study", "protocol", "kind", "key", "version"], name="unique_content_version"
            )
        ]
