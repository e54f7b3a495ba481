from django.db import models
from django.utils import timezone

from socialeval.models.studies import Study


class Run(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="runs")
    protocol = models.CharField(max_length=50)
    created_at = models.DateTimeField(default=timezone.now)
