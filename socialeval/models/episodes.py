import secrets
from datetime import timedelta
from typing import Self

from django.db import models
from django.utils import timezone

from socialeval.models.studies import Participant, Study

# The player's name for the rule-based partner.
STAND_IN = "stand-in"
# The setup keeps a longer title whole. PostgreSQL limits the size of an entry in an index.
TITLE_CHARACTERS = 200
# A room without a time limit runs on when its people have gone.
IDLE_MINUTES = 5


def new_episode_key() -> str:
    return secrets.token_hex(8)


class EpisodeQuerySet(models.QuerySet["Episode"]):
    def countable(self) -> Self:
        """The episodes that may enter results."""
        return self.filter(status=Episode.Status.ENDED, practice=False, excluded_because="")

    def ratable(self) -> Self:
        """Those that a rater may be given. A file of preferences can name episodes without their text."""
        return self.countable().exclude(origin=Episode.Origin.IMPORTED, turns=0)

    def in_conversation(self) -> Self:
        """Those in which real people are playing, and somebody has moved lately."""
        since = timezone.now() - timedelta(minutes=IDLE_MINUTES)
        return self.filter(
            models.Exists(Event.objects.filter(episode=models.OuterRef("id"), created_at__gt=since)),
            study__in=Study.objects.filter(simulated=False),
            status=Episode.Status.RUNNING,
            origin=Episode.Origin.LIVE,
        )


class Episode(models.Model):
    class Origin(models.TextChoices):
        BATCH = "batch"
        LIVE = "live"
        IMPORTED = "imported"

    class Status(models.TextChoices):
        # A person's seat is still empty.
        WAITING = "waiting"
        RUNNING = "running"
        ENDED = "ended"
        # A model gave no usable move. The episode can be retried from where it stopped.
        FAILED = "failed"
        # A person dropped out or reported abuse, or the researcher stopped it.
        ABANDONED = "abandoned"

    study = models.ForeignKey(Study, models.CASCADE, related_name="episodes")
    # The id in files. A batch derives it from the run, task, cast and repeat, so none is played twice.
    key = models.CharField(max_length=200, default=new_episode_key)
    protocol = models.CharField(max_length=50)
    origin = models.CharField(max_length=20, choices=Origin)
    run = models.ForeignKey("Run", models.RESTRICT, null=True, related_name="episodes", db_index=False)
    companion = models.ForeignKey("self", models.RESTRICT, null=True, related_name="accompanied")
    scenario = models.CharField(max_length=200)
    task = models.TextField(blank=True)
    condition = models.CharField(max_length=200, blank=True)
    repeat = models.PositiveIntegerField(default=1)
    # The name of its prompt version, and a digest of that version's text. Empty where they are unknown.
    prompts = models.CharField(max_length=40, blank=True, default="")
    prompt_version = models.CharField(max_length=40, blank=True)
    # Title and tags are copied from the setup, so that lists and reports need not read it.
    title = models.CharField(max_length=TITLE_CHARACTERS)
    tags = models.JSONField(default=dict)
    # What an imported file says of it besides. It is no part of the state, so no view shows it.
    metadata = models.JSONField(default=dict)

    status = models.CharField(max_length=20, choices=Status)
    ending = models.CharField(max_length=100, blank=True)
    # Why it failed or was abandoned or, while it runs, why the last attempt at a move didn't work.
    error = models.TextField(blank=True)
    # Played with a stand-in, or as the trial of a draft. It never enters results.
    practice = models.BooleanField(default=False)
    excluded_because = models.TextField(blank=True)

    # How many events are stored. A move is committed only if this has not changed.
    sequence = models.PositiveIntegerField(default=0)
    turns = models.PositiveIntegerField(default=0)
    cued_seat = models.CharField(max_length=200, blank=True)
    awaits_person = models.BooleanField(default=False)
    # When a runner should next look at it: the end of a lease, the time of a retry, or a person's deadline.
    due_at = models.DateTimeField(null=True)
    lease = models.CharField(max_length=40, blank=True)
    attempts = models.PositiveIntegerField(default=0)
    # The time that a person has for a move. 0 is no limit.
    move_seconds = models.PositiveIntegerField(default=0)
    # If players must not learn who is a model: the typical pause before a model's move. Otherwise 0.
    blind_seconds = models.FloatField(default=0)

    created_at = models.DateTimeField(default=timezone.now)
    ended_at = models.DateTimeField(null=True)
    # Last, since SQLite must read past a long column to reach those after it.
    setup = models.JSONField()

    objects = EpisodeQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "key"], name="unique_episode_key")]
        indexes = [
            models.Index(fields=["due_at"], condition=models.Q(due_at__isnull=False), name="episodes_due"),
            models.Index(
                fields=["run", "due_at"], condition=models.Q(due_at__isnull=False), name="episodes_due_by_run"
            ),
            # Covering indexes, so that counts need not read the rows.
            models.Index(fields=["study", "status", "protocol"], name="episodes_by_status"),
            models.Index(
                fields=["study", "status", "protocol", "practice", "excluded_because"],
                condition=models.Q(excluded_because=""),
                name="episodes_countable",
            ),
            models.Index(
                fields=["study"], condition=~models.Q(excluded_because=""), name="episodes_excluded"
            ),
            models.Index(fields=["run", "status", "study"], name="episodes_by_run"),
            models.Index(fields=["study", "title", "scenario", "key"], name="episodes_searched"),
        ]

    @property
    def is_countable(self) -> bool:
        return self.status == self.Status.ENDED and not self.practice and not self.excluded_because

    @property
    def is_over(self) -> bool:
        return self.status in (self.Status.ENDED, self.Status.ABANDONED)


class Seat(models.Model):
    class Kind(models.TextChoices):
        MODEL = "model"
        PERSON = "person"
        STAND_IN = "stand_in", "Stand-in (not a model)"
        # Another seat writes its lines, or an imported file doesn't say who played.
        NOBODY = "nobody"

    episode = models.ForeignKey(Episode, models.CASCADE, related_name="seats")
    key = models.CharField(max_length=200)
    name = models.TextField()
    kind = models.CharField(max_length=20, choices=Kind)
    # A model's name, HUMAN, STAND_IN or "".
    player = models.CharField(max_length=200, blank=True)
    # Whether it counts towards its player's scores.
    tested = models.BooleanField(default=True)
    participant = models.ForeignKey(Participant, models.RESTRICT, null=True, related_name="seats")
    # The secret in the link that takes a person's empty seat.
    token = models.CharField(max_length=64, blank=True)
    # Tokens generated in this seat. NULL where they are unknown.
    tokens = models.PositiveIntegerField(null=True)

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["episode", "key"], name="unique_seat")]
        indexes = [
            models.Index(fields=["token"], condition=~models.Q(token=""), name="seats_by_token"),
            models.Index(fields=["episode", "player"], name="seats_with_player"),
        ]


class Event(models.Model):
    """Append-only. The fields mirror `protocols.state.Event`."""

    # The unique constraint's index serves lookups by episode.
    episode = models.ForeignKey(Episode, models.CASCADE, related_name="events", db_index=False)
    sequence = models.PositiveIntegerField()
    turn = models.PositiveIntegerField(default=0)
    # The seat whose move wrote it, which may not be the speaker. "" for what came with the task.
    author = models.CharField(max_length=200, blank=True)
    speaker = models.CharField(max_length=200, blank=True)
    kind = models.CharField(max_length=100)
    text = models.TextField(blank=True)
    caption = models.TextField(blank=True)
    style = models.CharField(max_length=20)
    audience = models.JSONField()
    data = models.JSONField(default=dict)
    marks = models.JSONField(default=list)
    # An imported turn's number or id in its file, by which ratings find it. "" if it has none but `turn`.
    source_id = models.CharField(max_length=200, blank=True, default="")
    # What an imported file says of it besides. Neither this nor `source_id` is part of the state.
    metadata = models.JSONField(default=dict)
    # How many characters of a person's move were pasted, as their browser reports it.
    pasted = models.PositiveIntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["episode_id", "sequence"]
        constraints = [models.UniqueConstraint(fields=["episode", "sequence"], name="unique_event")]
