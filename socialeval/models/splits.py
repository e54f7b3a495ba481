from django.db import models
from django.utils import timezone

from socialeval.models.studies import Study


class Split(models.Model):
    """The scenarios that judges may be tuned on. It is fixed once, and every other scenario is held out."""

    study = models.OneToOneField(Study, models.CASCADE, related_name="split")
    tuning = models.JSONField()
    created_at = models.DateTimeField(default=timezone.now)
