from decimal import Decimal

import django.contrib.auth.models
import django.contrib.auth.validators
import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import socialeval.models.accounts
import socialeval.models.connections
import socialeval.models.crowd
import socialeval.models.episodes
import socialeval.models.rounds
import socialeval.models.runs
import socialeval.models.studies


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("auth", "0012_alter_user_first_name_max_length"),
    ]

    operations = [
        migrations.CreateModel(
            name="Connection",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "name",
                    models.CharField(
                        help_text="What results call this model.",
                        max_length=150,
                        unique=True,
                        validators=[socialeval.models.connections.validate_name],
                    ),
                ),
                (
                    "base_url",
                    models.CharField(
                        blank=True,
                        help_text="For example https://api.openai.com/v1",
                        max_length=500,
                        verbose_name="base URL",
                    ),
                ),
                (
                    "model",
                    models.CharField(
                        blank=True,
                        help_text="As the endpoint knows it. Empty means the name.",
                        max_length=200,
                        verbose_name="model id",
                    ),
                ),
                (
                    "key_env",
                    models.CharField(
                        blank=True,
                        help_text="The name of the server's environment variable that holds the key, never the key itself.",
                        max_length=100,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[A-Z_][A-Z0-9_]*\\Z", "Give a variable's name, such as OPENAI_API_KEY."
                            )
                        ],
                        verbose_name="key variable",
                    ),
                ),
                (
                    "input_price",
                    models.FloatField(
                        blank=True,
                        help_text="US dollars for a million tokens read.",
                        null=True,
                        validators=[socialeval.models.connections.validate_price],
                    ),
                ),
                (
                    "output_price",
                    models.FloatField(
                        blank=True,
                        help_text="US dollars for a million tokens written.",
                        null=True,
                        validators=[socialeval.models.connections.validate_price],
                    ),
                ),
                (
                    "requests_per_minute",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="Holds across all runs and workers.",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(10000000),
                        ],
                    ),
                ),
                (
                    "concurrency",
                    models.PositiveIntegerField(
                        default=1000,
                        help_text="The most calls in flight from one process.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(10000000),
                        ],
                    ),
                ),
                (
                    "max_tokens",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="The longest reply. Empty is no limit of ours.",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(10000000),
                        ],
                    ),
                ),
                (
                    "timeout",
                    models.PositiveIntegerField(
                        default=120,
                        help_text="Seconds to wait for a reply.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(10000000),
                        ],
                    ),
                ),
                (
                    "parameters",
                    models.JSONField(
                        blank=True,
                        default=dict,
                        help_text='JSON sent with every request, such as {"top_p": 0.9}.',
                    ),
                ),
                ("dialect", models.JSONField(default=dict, editable=False)),
                ("next_batch_at", models.FloatField(default=0, editable=False)),
                ("next_live_at", models.FloatField(default=0, editable=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Draft",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("protocol", models.CharField(max_length=50)),
                ("drafter", models.CharField(max_length=50)),
                ("seed", models.TextField()),
                ("model", models.CharField(max_length=200)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("working", "Working"),
                            ("failed", "Failed"),
                            ("ready", "To review"),
                            ("reviewed", "Reviewed"),
                        ],
                        default="working",
                        max_length=20,
                    ),
                ),
                ("results", models.JSONField(default=list)),
                ("note", models.TextField(blank=True)),
                ("error", models.TextField(blank=True)),
                ("due_at", models.DateTimeField(null=True)),
                ("lease", models.CharField(blank=True, max_length=40)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="FailedLogin",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("username", models.CharField(db_index=True, max_length=150)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="Offer",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("scenario", models.CharField(max_length=200)),
                ("parts", models.JSONField()),
                ("task", models.JSONField()),
            ],
        ),
        migrations.CreateModel(
            name="Recruitment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "token",
                    models.CharField(
                        default=socialeval.models.accounts.new_token, max_length=64, unique=True
                    ),
                ),
                ("name", models.CharField(max_length=100)),
                (
                    "status",
                    models.CharField(
                        choices=[("draft", "Draft"), ("open", "Open"), ("paused", "Paused")],
                        default="draft",
                        max_length=20,
                    ),
                ),
                ("protocol", models.CharField(blank=True, max_length=50)),
                ("options", models.JSONField(default=dict)),
                (
                    "task_limit",
                    models.PositiveIntegerField(
                        default=100,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(2000),
                        ],
                    ),
                ),
                ("model", models.CharField(blank=True, max_length=200)),
                (
                    "people_percent",
                    models.PositiveIntegerField(
                        default=33,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(100),
                        ],
                    ),
                ),
                (
                    "seats",
                    models.CharField(
                        choices=[
                            ("any", "Any seat, in turn"),
                            ("tested", "The seat under test"),
                            ("partner", "The other seats"),
                        ],
                        default="any",
                        max_length=20,
                    ),
                ),
                ("blind", models.BooleanField(default=True)),
                (
                    "reply_seconds",
                    models.PositiveIntegerField(
                        default=20,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(120),
                        ],
                    ),
                ),
                (
                    "units_per_worker",
                    models.PositiveIntegerField(
                        default=1,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(500),
                        ],
                    ),
                ),
                (
                    "episode_quota",
                    models.PositiveIntegerField(
                        default=60,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(100000),
                        ],
                    ),
                ),
                (
                    "worker_quota",
                    models.PositiveIntegerField(
                        default=100,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(100000),
                        ],
                    ),
                ),
                (
                    "lobby_seconds",
                    models.PositiveIntegerField(
                        default=240,
                        validators=[
                            django.core.validators.MinValueValidator(10),
                            django.core.validators.MaxValueValidator(1800),
                        ],
                    ),
                ),
                (
                    "when_alone",
                    models.CharField(
                        choices=[
                            ("model", "Give them the model as a partner"),
                            ("exit", "Let them go, paid for the wait"),
                        ],
                        default="model",
                        max_length=20,
                    ),
                ),
                (
                    "grace_seconds",
                    models.PositiveIntegerField(
                        default=90,
                        validators=[
                            django.core.validators.MinValueValidator(15),
                            django.core.validators.MaxValueValidator(1800),
                        ],
                    ),
                ),
                (
                    "move_seconds",
                    models.PositiveIntegerField(
                        default=240,
                        validators=[
                            django.core.validators.MinValueValidator(30),
                            django.core.validators.MaxValueValidator(3600),
                        ],
                    ),
                ),
                (
                    "idle_seconds",
                    models.PositiveIntegerField(
                        default=1800,
                        validators=[
                            django.core.validators.MinValueValidator(60),
                            django.core.validators.MaxValueValidator(86400),
                        ],
                    ),
                ),
                ("contact", models.CharField(blank=True, max_length=200)),
                ("debrief", models.TextField()),
                (
                    "currency",
                    models.CharField(choices=[("GBP", "£"), ("USD", "$")], default="GBP", max_length=3),
                ),
                (
                    "reward",
                    models.DecimalField(
                        decimal_places=2,
                        default=Decimal("2.25"),
                        max_digits=8,
                        validators=[django.core.validators.MinValueValidator(Decimal("0"))],
                    ),
                ),
                (
                    "minutes",
                    models.PositiveIntegerField(
                        default=15,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(600),
                        ],
                    ),
                ),
                (
                    "waiting_rate",
                    models.DecimalField(
                        decimal_places=2,
                        default=Decimal("9.00"),
                        max_digits=8,
                        validators=[django.core.validators.MinValueValidator(Decimal("0"))],
                    ),
                ),
                (
                    "platform",
                    models.CharField(
                        choices=[("prolific", "Prolific"), ("other", "Another platform")],
                        default="prolific",
                        max_length=20,
                    ),
                ),
                ("id_parameter", models.SlugField(default="id")),
                ("return_url", models.CharField(blank=True, max_length=500)),
                ("code_finished", models.SlugField(blank=True, default=socialeval.models.crowd.new_code)),
                ("code_released", models.SlugField(blank=True, default=socialeval.models.crowd.new_code)),
                ("code_unmatched", models.SlugField(blank=True, default=socialeval.models.crowd.new_code)),
                ("code_no_consent", models.SlugField(blank=True, default=socialeval.models.crowd.new_code)),
                ("code_failed_check", models.SlugField(blank=True, default=socialeval.models.crowd.new_code)),
                ("swept_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("resumed_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="Rubric",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(max_length=100)),
                ("version", models.PositiveIntegerField(default=1)),
                ("digest", models.CharField(max_length=64)),
                ("body", models.JSONField()),
                ("saved_at", models.DateTimeField(null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="Run",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(default=socialeval.models.runs.new_run_key, max_length=64)),
                ("protocol", models.CharField(blank=True, max_length=50)),
                ("tested", models.JSONField(default=list)),
                ("partners", models.JSONField(default=list)),
                ("judges", models.JSONField(default=list)),
                ("rubrics", models.JSONField(default=list)),
                ("options", models.JSONField(default=dict)),
                ("limit", models.PositiveIntegerField(null=True)),
                ("repeats", models.PositiveIntegerField(default=1)),
                ("concurrency", models.PositiveIntegerField(default=16)),
                ("cap", models.FloatField(null=True)),
                ("skipped", models.JSONField(default=list)),
                ("due_at", models.DateTimeField(null=True)),
                ("lease", models.CharField(blank=True, max_length=40)),
                ("attended_until", models.DateTimeField(null=True)),
                ("paused_because", models.TextField(blank=True)),
                ("calls", models.PositiveBigIntegerField(default=0)),
                ("input_tokens", models.PositiveBigIntegerField(default=0)),
                ("output_tokens", models.PositiveBigIntegerField(default=0)),
                ("cost", models.FloatField(default=0)),
                ("unpriced_calls", models.PositiveBigIntegerField(default=0)),
                ("unmetered_calls", models.PositiveBigIntegerField(default=0)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("finished_at", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Study",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100, unique=True)),
                ("slug", models.SlugField(max_length=80, unique=True)),
                ("simulated", models.BooleanField(default=False)),
                ("rehearsal", models.TextField(blank=True)),
                ("rehearsing", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="User",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("password", models.CharField(max_length=128, verbose_name="password")),
                ("last_login", models.DateTimeField(blank=True, null=True, verbose_name="last login")),
                (
                    "is_superuser",
                    models.BooleanField(
                        default=False,
                        help_text="Designates that this user has all permissions without explicitly assigning them.",
                        verbose_name="superuser status",
                    ),
                ),
                (
                    "username",
                    models.CharField(
                        error_messages={"unique": "A user with that username already exists."},
                        help_text="Required. 150 characters or fewer. Letters, digits and @/./+/-/_ only.",
                        max_length=150,
                        unique=True,
                        validators=[django.contrib.auth.validators.UnicodeUsernameValidator()],
                        verbose_name="username",
                    ),
                ),
                ("first_name", models.CharField(blank=True, max_length=150, verbose_name="first name")),
                ("last_name", models.CharField(blank=True, max_length=150, verbose_name="last name")),
                ("email", models.EmailField(blank=True, max_length=254, verbose_name="email address")),
                (
                    "is_staff",
                    models.BooleanField(
                        default=False,
                        help_text="Designates whether the user can log into this admin site.",
                        verbose_name="staff status",
                    ),
                ),
                (
                    "is_active",
                    models.BooleanField(
                        default=True,
                        help_text="Designates whether this user should be treated as active. Unselect this instead of deleting accounts.",
                        verbose_name="active",
                    ),
                ),
                (
                    "date_joined",
                    models.DateTimeField(default=django.utils.timezone.now, verbose_name="date joined"),
                ),
                ("is_guest", models.BooleanField(default=False)),
                (
                    "groups",
                    models.ManyToManyField(
                        blank=True,
                        help_text="The groups this user belongs to. A user will get all permissions granted to each of their groups.",
                        related_name="user_set",
                        related_query_name="user",
                        to="auth.group",
                        verbose_name="groups",
                    ),
                ),
                (
                    "user_permissions",
                    models.ManyToManyField(
                        blank=True,
                        help_text="Specific permissions for this user.",
                        related_name="user_set",
                        related_query_name="user",
                        to="auth.permission",
                        verbose_name="user permissions",
                    ),
                ),
            ],
            options={
                "verbose_name": "user",
                "verbose_name_plural": "users",
                "abstract": False,
            },
            managers=[
                ("objects", django.contrib.auth.models.UserManager()),
            ],
        ),
        migrations.CreateModel(
            name="DraftedItem",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("kind", models.CharField(max_length=50)),
                ("body", models.JSONField()),
                (
                    "verdict",
                    models.CharField(
                        choices=[("open", "Open"), ("accepted", "Accepted"), ("discarded", "Discarded")],
                        default="open",
                        max_length=20,
                    ),
                ),
                ("key", models.CharField(blank=True, max_length=200)),
                (
                    "draft",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="items",
                        to="socialeval.draft",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Episode",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(default=socialeval.models.episodes.new_episode_key, max_length=200)),
                ("protocol", models.CharField(max_length=50)),
                (
                    "origin",
                    models.CharField(
                        choices=[("batch", "Batch"), ("live", "Live"), ("imported", "Imported")],
                        max_length=20,
                    ),
                ),
                ("scenario", models.CharField(max_length=200)),
                ("task", models.TextField(blank=True)),
                ("condition", models.CharField(blank=True, max_length=200)),
                ("repeat", models.PositiveIntegerField(default=1)),
                ("prompt_version", models.CharField(blank=True, max_length=40)),
                ("title", models.CharField(max_length=200)),
                ("tags", models.JSONField(default=dict)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("running", "Running"),
                            ("ended", "Ended"),
                            ("failed", "Failed"),
                            ("abandoned", "Abandoned"),
                        ],
                        max_length=20,
                    ),
                ),
                ("ending", models.CharField(blank=True, max_length=100)),
                ("error", models.TextField(blank=True)),
                ("practice", models.BooleanField(default=False)),
                ("excluded_because", models.TextField(blank=True)),
                ("sequence", models.PositiveIntegerField(default=0)),
                ("turns", models.PositiveIntegerField(default=0)),
                ("cued_seat", models.CharField(blank=True, max_length=200)),
                ("awaits_person", models.BooleanField(default=False)),
                ("due_at", models.DateTimeField(null=True)),
                ("lease", models.CharField(blank=True, max_length=40)),
                ("attempts", models.PositiveIntegerField(default=0)),
                ("move_seconds", models.PositiveIntegerField(default=0)),
                ("blind_seconds", models.FloatField(default=0)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("ended_at", models.DateTimeField(null=True)),
                ("setup", models.JSONField()),
                (
                    "companion",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="accompanied",
                        to="socialeval.episode",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="episodes",
                        to="socialeval.run",
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="episodes",
                        to="socialeval.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Match",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("forming", "Forming"),
                            ("playing", "Playing"),
                            ("played", "Played"),
                            ("void", "Void"),
                        ],
                        default="forming",
                        max_length=20,
                    ),
                ),
                ("assigned", models.JSONField()),
                ("actual", models.JSONField()),
                ("hold_seconds", models.FloatField(default=0)),
                (
                    "episode",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="match",
                        to="socialeval.episode",
                    ),
                ),
                (
                    "offer",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="matches",
                        to="socialeval.offer",
                    ),
                ),
                (
                    "recruitment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="matches",
                        to="socialeval.recruitment",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Participant",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "pseudonym",
                    models.CharField(default=socialeval.models.studies.new_pseudonym, max_length=40),
                ),
                ("withdrawn_at", models.DateTimeField(null=True)),
                ("seen_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("notice", models.TextField(blank=True)),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="participations",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="participants",
                        to="socialeval.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Rater",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("human", "Human"),
                            ("judge", "Judge"),
                            ("simulator", "Simulator"),
                            ("self", "Self"),
                        ],
                        max_length=20,
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                ("excluded_because", models.TextField(blank=True)),
                ("model", models.CharField(blank=True, max_length=200)),
                ("fingerprint", models.CharField(blank=True, max_length=64)),
                ("method", models.CharField(blank=True, max_length=100)),
                ("instructions", models.TextField(blank=True)),
                ("reverse_seats", models.BooleanField(default=False)),
                ("prompts", models.JSONField(default=dict)),
                (
                    "connection",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="raters",
                        to="socialeval.connection",
                    ),
                ),
                (
                    "participant",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="raters",
                        to="socialeval.participant",
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="raters",
                        to="socialeval.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Exclusion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("excluded", models.BooleanField()),
                ("reason", models.TextField()),
                ("decided_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "participant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="socialeval.participant",
                    ),
                ),
                (
                    "rater",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="exclusions",
                        to="socialeval.rater",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.AddField(
            model_name="offer",
            name="recruitment",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="offers",
                to="socialeval.recruitment",
            ),
        ),
        migrations.CreateModel(
            name="Consent",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("version", models.PositiveIntegerField()),
                ("text", models.TextField()),
                (
                    "recruitment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="consents",
                        to="socialeval.recruitment",
                    ),
                ),
            ],
            options={
                "get_latest_by": "version",
            },
        ),
        migrations.CreateModel(
            name="BonusBatch",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("downloads", models.PositiveIntegerField(default=0)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "recruitment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="bonus_batches",
                        to="socialeval.recruitment",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Round",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                (
                    "selection",
                    models.CharField(
                        choices=[
                            ("all", "All episodes, including those that end later"),
                            ("random", "A random sample, stratified by player"),
                            ("hand", "Episodes that I pick"),
                        ],
                        default="all",
                        max_length=20,
                    ),
                ),
                ("protocol", models.CharField(blank=True, max_length=50)),
                ("seed", models.PositiveIntegerField(default=socialeval.models.rounds.new_seed)),
                ("raters_per_episode", models.PositiveSmallIntegerField(default=2)),
                ("require_reasons", models.BooleanField(default=True)),
                ("restricted", models.BooleanField(default=False)),
                ("lease_minutes", models.PositiveSmallIntegerField(default=30)),
                ("paused", models.BooleanField(default=False)),
                ("tolerance", models.FloatField(default=1)),
                ("pass_percent", models.PositiveSmallIntegerField(default=80)),
                ("gold_every", models.PositiveSmallIntegerField(default=10)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "annotators",
                    models.ManyToManyField(blank=True, related_name="rounds", to="socialeval.participant"),
                ),
                (
                    "rubric",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="rounds",
                        to="socialeval.rubric",
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="rounds",
                        to="socialeval.study",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="recruitment",
            name="round",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.RESTRICT,
                related_name="recruitments",
                to="socialeval.round",
            ),
        ),
        migrations.CreateModel(
            name="Qualification",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("accuracy", models.FloatField(null=True)),
                ("passed", models.BooleanField()),
                (
                    "overruled_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="socialeval.participant",
                    ),
                ),
                (
                    "rater",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="qualifications",
                        to="socialeval.rater",
                    ),
                ),
                (
                    "round",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="qualifications",
                        to="socialeval.round",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Item",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "purpose",
                    models.CharField(
                        choices=[
                            ("result", "Result"),
                            ("spare", "Spare"),
                            ("training", "Training"),
                            ("test", "Test"),
                            ("gold", "Gold"),
                            ("reference", "Reference"),
                        ],
                        default="result",
                        max_length=20,
                    ),
                ),
                (
                    "picked",
                    models.CharField(
                        choices=[
                            ("all", "with all episodes"),
                            ("random", "at random"),
                            ("hand", "by hand"),
                            ("companion", "as another's companion"),
                        ],
                        max_length=20,
                    ),
                ),
                ("position", models.FloatField()),
                ("free", models.BooleanField(default=True)),
                ("unfit", models.BooleanField(default=False)),
                (
                    "episode",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="items",
                        to="socialeval.episode",
                    ),
                ),
                (
                    "round",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="items",
                        to="socialeval.round",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Adjudication",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("scale", models.CharField(max_length=100)),
                ("seat", models.CharField(blank=True, max_length=200)),
                ("turn", models.PositiveIntegerField(default=0)),
                ("topic", models.CharField(blank=True, max_length=200)),
                ("value", models.FloatField(null=True)),
                ("rationale", models.TextField(blank=True)),
                ("decided_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "episode",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="adjudications",
                        to="socialeval.episode",
                    ),
                ),
                (
                    "participant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="socialeval.participant",
                    ),
                ),
                (
                    "rubric",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="adjudications",
                        to="socialeval.rubric",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Seat",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(max_length=200)),
                ("name", models.TextField()),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("model", "Model"),
                            ("person", "Person"),
                            ("stand_in", "Stand-in (not a model)"),
                            ("nobody", "Nobody"),
                        ],
                        max_length=20,
                    ),
                ),
                ("player", models.CharField(blank=True, max_length=200)),
                ("tested", models.BooleanField(default=True)),
                ("token", models.CharField(blank=True, max_length=64)),
                ("tokens", models.PositiveIntegerField(null=True)),
                (
                    "episode",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="seats",
                        to="socialeval.episode",
                    ),
                ),
                (
                    "participant",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="seats",
                        to="socialeval.participant",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Sheet",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("repeat", models.PositiveIntegerField(default=1)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("open", "Open"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                            ("skipped", "Skipped"),
                            ("lapsed", "Lapsed"),
                        ],
                        default="open",
                        max_length=20,
                    ),
                ),
                (
                    "purpose",
                    models.CharField(
                        choices=[
                            ("result", "Result"),
                            ("spare", "Spare"),
                            ("training", "Training"),
                            ("test", "Test"),
                            ("gold", "Gold"),
                            ("reference", "Reference"),
                        ],
                        default="result",
                        max_length=20,
                    ),
                ),
                (
                    "picked",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("all", "with all episodes"),
                            ("random", "at random"),
                            ("hand", "by hand"),
                            ("companion", "as another's companion"),
                        ],
                        max_length=20,
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("done_at", models.DateTimeField(null=True)),
                ("due_at", models.DateTimeField(null=True)),
                ("lease", models.CharField(blank=True, max_length=40)),
                ("error", models.TextField(blank=True)),
                ("leased_until", models.DateTimeField(null=True)),
                ("draft", models.JSONField(default=dict)),
                ("step", models.PositiveIntegerField(default=0)),
                ("seen_at", models.DateTimeField(null=True)),
                ("active_seconds", models.FloatField(default=0)),
                ("skip_reason", models.TextField(blank=True)),
                ("flag", models.TextField(blank=True)),
                ("flag_handled", models.BooleanField(default=False)),
                (
                    "episode",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sheets",
                        to="socialeval.episode",
                    ),
                ),
                (
                    "item",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="sheets",
                        to="socialeval.item",
                    ),
                ),
                (
                    "rater",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="sheets",
                        to="socialeval.rater",
                    ),
                ),
                (
                    "round",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="sheets",
                        to="socialeval.round",
                    ),
                ),
                (
                    "rubric",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="sheets",
                        to="socialeval.rubric",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="sheets",
                        to="socialeval.run",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Rating",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("scale", models.CharField(max_length=100)),
                ("seat", models.CharField(blank=True, max_length=200)),
                ("turn", models.PositiveIntegerField(default=0)),
                ("topic", models.CharField(blank=True, max_length=200)),
                ("value", models.FloatField(null=True)),
                ("rationale", models.TextField(blank=True)),
                (
                    "sheet",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="ratings",
                        to="socialeval.sheet",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="item",
            name="reference",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="socialeval.sheet",
            ),
        ),
        migrations.CreateModel(
            name="Snapshot",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100)),
                ("episode_count", models.PositiveIntegerField()),
                ("sheet_count", models.PositiveIntegerField()),
                ("tuning", models.JSONField(null=True)),
                ("methods", models.JSONField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("episodes", models.ManyToManyField(related_name="+", to="socialeval.episode")),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="snapshots",
                        to="socialeval.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="FrozenSheet",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("failed", models.BooleanField(default=False)),
                ("scales", models.TextField()),
                ("seats", models.TextField()),
                ("turns", models.TextField()),
                ("topics", models.TextField()),
                ("values", models.TextField()),
                (
                    "sheet",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="socialeval.sheet"
                    ),
                ),
                (
                    "snapshot",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sheets",
                        to="socialeval.snapshot",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Split",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("tuning", models.JSONField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "study",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="split",
                        to="socialeval.study",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="run",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="runs", to="socialeval.study"
            ),
        ),
        migrations.AddField(
            model_name="rubric",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="rubrics", to="socialeval.study"
            ),
        ),
        migrations.AddField(
            model_name="recruitment",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="recruitments",
                to="socialeval.study",
            ),
        ),
        migrations.CreateModel(
            name="ModelCall",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("seat", models.CharField(blank=True, max_length=200)),
                ("player", models.CharField(max_length=200)),
                ("purpose", models.CharField(max_length=200)),
                ("shared", models.PositiveIntegerField(default=0)),
                ("added", models.TextField()),
                ("parameters", models.JSONField()),
                ("reply", models.TextField(blank=True)),
                ("error", models.TextField(blank=True)),
                ("served_model", models.CharField(blank=True, max_length=200)),
                ("input_tokens", models.PositiveIntegerField(null=True)),
                ("output_tokens", models.PositiveIntegerField(null=True)),
                ("cached_tokens", models.PositiveIntegerField(null=True)),
                ("cost", models.FloatField(null=True)),
                ("seconds", models.FloatField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "base",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="socialeval.modelcall",
                    ),
                ),
                (
                    "episode",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="calls",
                        to="socialeval.episode",
                    ),
                ),
                (
                    "sheet",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="calls",
                        to="socialeval.sheet",
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="calls",
                        to="socialeval.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Membership",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "role",
                    models.CharField(
                        choices=[("researcher", "Researcher"), ("annotator", "Annotator")], max_length=20
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memberships",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memberships",
                        to="socialeval.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Invitation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "token",
                    models.CharField(
                        default=socialeval.models.accounts.new_token, max_length=64, unique=True
                    ),
                ),
                (
                    "purpose",
                    models.CharField(
                        choices=[
                            ("administrator", "Administrator"),
                            ("researcher", "Researcher"),
                            ("annotator", "Annotator"),
                            ("password", "Password"),
                        ],
                        max_length=20,
                    ),
                ),
                ("uses_left", models.PositiveIntegerField(default=1)),
                ("expires_at", models.DateTimeField()),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="invitations",
                        to="socialeval.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ImportedArchive",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("digest", models.CharField(max_length=64)),
                (
                    "study",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="imported_archive",
                        to="socialeval.study",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="draft",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="drafts", to="socialeval.study"
            ),
        ),
        migrations.CreateModel(
            name="Content",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("protocol", models.CharField(max_length=50)),
                ("kind", models.CharField(max_length=50)),
                ("key", models.CharField(max_length=200)),
                ("version", models.PositiveIntegerField(default=1)),
                ("digest", models.CharField(max_length=64)),
                ("body", models.JSONField()),
                (
                    "origin",
                    models.CharField(
                        choices=[
                            ("imported", "Imported"),
                            ("written", "Written"),
                            ("drafted", "Model-written"),
                        ],
                        max_length=20,
                    ),
                ),
                ("source", models.TextField(blank=True)),
                ("removed", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="contents",
                        to="socialeval.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Worker",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("consented_at", models.DateTimeField(null=True)),
                ("briefed", models.BooleanField(default=False)),
                ("wrong_answers", models.PositiveIntegerField(default=0)),
                (
                    "outcome",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("finished", "Finished"),
                            ("released", "Partner left, or our fault"),
                            ("removed", "Removed"),
                            ("unmatched", "Never matched"),
                            ("dropped", "Dropped out"),
                            ("no_consent", "No consent"),
                            ("failed_check", "Failed the check"),
                        ],
                        max_length=20,
                    ),
                ),
                ("units", models.PositiveIntegerField()),
                (
                    "reward",
                    models.DecimalField(
                        decimal_places=2,
                        default=Decimal("0"),
                        max_digits=8,
                        validators=[django.core.validators.MinValueValidator(Decimal("0"))],
                    ),
                ),
                (
                    "waiting_rate",
                    models.DecimalField(
                        decimal_places=2,
                        default=Decimal("0"),
                        max_digits=8,
                        validators=[django.core.validators.MinValueValidator(Decimal("0"))],
                    ),
                ),
                ("entered_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("left_at", models.DateTimeField(null=True)),
                (
                    "consent",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="workers",
                        to="socialeval.consent",
                    ),
                ),
                (
                    "participant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="workers",
                        to="socialeval.participant",
                    ),
                ),
                (
                    "recruitment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="workers",
                        to="socialeval.recruitment",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Submission",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("platform_id", models.CharField(db_index=True, max_length=100)),
                ("submission_id", models.CharField(blank=True, max_length=100)),
                ("status", models.CharField(blank=True, max_length=30)),
                (
                    "worker",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="submission",
                        to="socialeval.worker",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Place",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("seat", models.CharField(max_length=200)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("reading", "Reading"),
                            ("lobby", "Lobby"),
                            ("playing", "Playing"),
                            ("survey", "Survey"),
                            ("done", "Done"),
                            ("left", "Left"),
                        ],
                        default="reading",
                        max_length=20,
                    ),
                ),
                ("connected", models.BooleanField(default=False)),
                ("given_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("ready_at", models.DateTimeField(null=True)),
                ("waited_seconds", models.FloatField(default=0)),
                ("played", models.BooleanField(default=False)),
                (
                    "guess",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("person", "A person"),
                            ("model", "A computer program"),
                            ("unsure", "I can’t tell"),
                        ],
                        max_length=20,
                    ),
                ),
                ("difficulty", models.PositiveSmallIntegerField(null=True)),
                ("comment", models.TextField(blank=True)),
                (
                    "match",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="places",
                        to="socialeval.match",
                    ),
                ),
                (
                    "worker",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="places",
                        to="socialeval.worker",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Bonus",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "amount",
                    models.DecimalField(
                        decimal_places=2,
                        default=Decimal("0"),
                        max_digits=8,
                        validators=[django.core.validators.MinValueValidator(Decimal("0"))],
                    ),
                ),
                (
                    "batch",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="bonuses",
                        to="socialeval.bonusbatch",
                    ),
                ),
                (
                    "worker",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="bonuses",
                        to="socialeval.worker",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Event",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("sequence", models.PositiveIntegerField()),
                ("turn", models.PositiveIntegerField(default=0)),
                ("author", models.CharField(blank=True, max_length=200)),
                ("speaker", models.CharField(blank=True, max_length=200)),
                ("kind", models.CharField(max_length=100)),
                ("text", models.TextField(blank=True)),
                ("caption", models.TextField(blank=True)),
                ("style", models.CharField(max_length=20)),
                ("audience", models.JSONField()),
                ("data", models.JSONField(default=dict)),
                ("marks", models.JSONField(default=list)),
                ("pasted", models.PositiveIntegerField(default=0)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "episode",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="events",
                        to="socialeval.episode",
                    ),
                ),
            ],
            options={
                "ordering": ["episode_id", "sequence"],
                "constraints": [models.UniqueConstraint(fields=("episode", "sequence"), name="unique_event")],
            },
        ),
        migrations.AddConstraint(
            model_name="consent",
            constraint=models.UniqueConstraint(fields=("recruitment", "version"), name="unique_consent"),
        ),
        migrations.AddConstraint(
            model_name="qualification",
            constraint=models.UniqueConstraint(fields=("round", "rater"), name="unique_qualification"),
        ),
        migrations.AddConstraint(
            model_name="adjudication",
            constraint=models.UniqueConstraint(
                fields=("episode", "rubric", "scale", "seat", "turn", "topic"), name="unique_adjudication"
            ),
        ),
        migrations.AddIndex(
            model_name="seat",
            index=models.Index(
                condition=models.Q(("token", ""), _negated=True), fields=["token"], name="seats_by_token"
            ),
        ),
        migrations.AddIndex(
            model_name="seat",
            index=models.Index(fields=["episode", "player"], name="seats_with_player"),
        ),
        migrations.AddConstraint(
            model_name="seat",
            constraint=models.UniqueConstraint(fields=("episode", "key"), name="unique_seat"),
        ),
        migrations.AddIndex(
            model_name="sheet",
            index=models.Index(fields=["run", "status"], name="sheets_by_run"),
        ),
        migrations.AddIndex(
            model_name="sheet",
            index=models.Index(
                fields=["rater", "rubric", "status", "purpose", "episode"], name="sheets_by_rater"
            ),
        ),
        migrations.AddIndex(
            model_name="sheet",
            index=models.Index(
                condition=models.Q(("due_at__isnull", False)), fields=["run", "due_at"], name="sheets_due"
            ),
        ),
        migrations.AddIndex(
            model_name="sheet",
            index=models.Index(
                condition=models.Q(("round__isnull", False)),
                fields=["round", "rater", "done_at"],
                name="sheets_in_round",
            ),
        ),
        migrations.AddIndex(
            model_name="sheet",
            index=models.Index(
                condition=models.Q(("leased_until__isnull", False)),
                fields=["round", "leased_until"],
                name="sheets_leased",
            ),
        ),
        migrations.AddConstraint(
            model_name="sheet",
            constraint=models.UniqueConstraint(
                fields=("episode", "rubric", "rater", "repeat", "purpose"), name="unique_sheet"
            ),
        ),
        migrations.AddConstraint(
            model_name="rating",
            constraint=models.UniqueConstraint(
                fields=("sheet", "scale", "seat", "turn", "topic"), name="unique_rating"
            ),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(
                condition=models.Q(("free", True)), fields=["round", "purpose", "position"], name="items_free"
            ),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(
                fields=["round", "purpose", "position", "unfit", "episode"], name="items_in_order"
            ),
        ),
        migrations.AddConstraint(
            model_name="item",
            constraint=models.UniqueConstraint(fields=("round", "episode"), name="unique_item"),
        ),
        migrations.AddConstraint(
            model_name="snapshot",
            constraint=models.UniqueConstraint(fields=("study", "name"), name="unique_snapshot"),
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.UniqueConstraint(fields=("study", "key"), name="unique_run"),
        ),
        migrations.AddConstraint(
            model_name="rubric",
            constraint=models.UniqueConstraint(
                fields=("study", "key", "version"), name="unique_rubric_version"
            ),
        ),
        migrations.AddConstraint(
            model_name="rubric",
            constraint=models.UniqueConstraint(fields=("study", "digest"), name="unique_rubric_wording"),
        ),
        migrations.AddConstraint(
            model_name="rater",
            constraint=models.UniqueConstraint(fields=("study", "kind", "name"), name="unique_rater"),
        ),
        migrations.AddConstraint(
            model_name="participant",
            constraint=models.UniqueConstraint(fields=("study", "user"), name="one_participant_per_user"),
        ),
        migrations.AddConstraint(
            model_name="participant",
            constraint=models.UniqueConstraint(fields=("study", "pseudonym"), name="unique_pseudonym"),
        ),
        migrations.AddIndex(
            model_name="modelcall",
            index=models.Index(
                condition=models.Q(("sheet__isnull", False)), fields=["sheet"], name="calls_by_sheet"
            ),
        ),
        migrations.AddConstraint(
            model_name="membership",
            constraint=models.UniqueConstraint(fields=("study", "user"), name="one_role_per_study"),
        ),
        migrations.AddIndex(
            model_name="episode",
            index=models.Index(
                condition=models.Q(("due_at__isnull", False)), fields=["due_at"], name="episodes_due"
            ),
        ),
        migrations.AddIndex(
            model_name="episode",
            index=models.Index(
                condition=models.Q(("due_at__isnull", False)),
                fields=["run", "due_at"],
                name="episodes_due_by_run",
            ),
        ),
        migrations.AddIndex(
            model_name="episode",
            index=models.Index(fields=["study", "status", "protocol"], name="episodes_by_status"),
        ),
        migrations.AddIndex(
            model_name="episode",
            index=models.Index(
                condition=models.Q(("excluded_because", "")),
                fields=["study", "status", "protocol", "practice", "excluded_because"],
                name="episodes_countable",
            ),
        ),
        migrations.AddIndex(
            model_name="episode",
            index=models.Index(
                condition=models.Q(("excluded_because", ""), _negated=True),
                fields=["study"],
                name="episodes_excluded",
            ),
        ),
        migrations.AddIndex(
            model_name="episode",
            index=models.Index(fields=["run", "status", "study"], name="episodes_by_run"),
        ),
        migrations.AddIndex(
            model_name="episode",
            index=models.Index(fields=["study", "title", "scenario", "key"], name="episodes_searched"),
        ),
        migrations.AddConstraint(
            model_name="episode",
            constraint=models.UniqueConstraint(fields=("study", "key"), name="unique_episode_key"),
        ),
        migrations.AddConstraint(
            model_name="content",
            constraint=models.UniqueConstraint(
                fields=("study", "protocol", "kind", "key", "version"), name="unique_content_version"
            ),
        ),
        migrations.AddConstraint(
            model_name="worker",
            constraint=models.UniqueConstraint(fields=("recruitment", "participant"), name="one_entry_each"),
        ),
        migrations.AddConstraint(
            model_name="place",
            constraint=models.UniqueConstraint(
                condition=models.Q(("status__in", ["done", "left"]), _negated=True),
                fields=("worker",),
                name="one_place_at_once",
            ),
        ),
        migrations.AddConstraint(
            model_name="place",
            constraint=models.UniqueConstraint(
                condition=models.Q(("status", "left"), _negated=True),
                fields=("match", "seat"),
                name="one_worker_per_seat",
            ),
        ),
    ]
