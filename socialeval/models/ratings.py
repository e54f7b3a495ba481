from functools import cached_property

from django.db import models
from django.utils import timezone

from socialeval.models.episodes import Episode
from socialeval.models.studies import Participant, Study
from socialeval.protocols import rubrics


class Rubric(models.Model):
    """Immutable: a change is a new version."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="rubrics")
    key = models.CharField(max_length=100)
    version = models.PositiveIntegerField(default=1)
    digest = models.CharField(max_length=64)
    body = models.JSONField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "key", "version"], name="unique_rubric_version"),
            models.UniqueConstraint(fields=["study", "digest"], name="unique_rubric_wording"),
        ]

    @cached_property
    def wording(self) -> rubrics.Rubric:
        return rubrics.Rubric.model_validate(self.body)


class Rater(models.Model):
    class Kind(models.TextChoices):
        HUMAN = "human"
        JUDGE = "judge"
        # A model, and a person, who rate from their seat in the course of play.
        SIMULATOR = "simulator"
        SELF = "self"

    study = models.ForeignKey(Study, models.CASCADE, related_name="raters")
    kind = models.CharField(max_length=20, choices=Kind)
    name = models.CharField(max_length=200)
    participant = models.ForeignKey(Participant, models.RESTRICT, null=True, related_name="raters")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "kind", "name"], name="unique_rater")]


class Sheet(models.Model):
    """One rater's work on one episode under one rubric."""

    class Status(models.TextChoices):
        OPEN = "open"
        DONE = "done"
        FAILED = "failed"

    episode = models.ForeignKey(Episode, models.CASCADE, related_name="sheets")
    rubric = models.ForeignKey(Rubric, models.RESTRICT, related_name="sheets")
    rater = models.ForeignKey(Rater, models.RESTRICT, related_name="sheets")
    repeat = models.PositiveIntegerField(default=1)
    status = models.CharField(max_length=20, choices=Status, default=Status.OPEN)
    error = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    done_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["episode", "rubric", "rater", "repeat"], name="unique_sheet")
        ]


class Rating(models.Model):
    # The unique constraint's index serves lookups by sheet.
    sheet = models.ForeignKey(Sheet, models.CASCADE, related_name="ratings", db_index=False)
    scale = models.CharField(max_length=100)
    # Unused axes hold "" or 0. NULL would escape the unique constraint and the join.
    seat = models.CharField(max_length=200, blank=True)
    turn = models.PositiveIntegerField(default=0)
    topic = models.CharField(max_length=200, blank=True)
    # NULL is the rater's "not applicable".
    value = models.FloatField(null=True)
    rationale = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["sheet", "scale", "seat", "turn", "topic"], name="unique_rating")
        ]
