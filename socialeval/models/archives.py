from django.db import models

from socialeval.models.studies import Study


class ImportedArchive(models.Model):
    """The archive that a study was filled from, so that importing it again changes nothing."""

    study = models.OneToOneField(Study, models.CASCADE, related_name="imported_archive")
    digest = models.CharField(max_length=64)
