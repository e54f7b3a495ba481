from collections.abc import Iterator
from typing import Any

from django import forms
from django.db import transaction

from socialeval.crowd import setup
from socialeval.library.content import load_library
from socialeval.models.crowd import Recruitment
from socialeval.protocols.registry import get_playable, stored_protocol
from socialeval.runs.players.versions import player_choices
from socialeval.web.options import OptionsForm, scenario_ticks
from socialeval.web.prompts.choosing import prompts_field

# For each field: its label, and its help.
_WORDS = {
    "name": ("Name", "Workers don’t see it."),
    "round": ("Annotation round", "Its rubric, training and test apply to workers too."),
    "model": ("Model", "Plays every seat that no person takes."),
    "prompts": ("Prompts", "What the model is told. Fixed at launch."),
    "people_percent": ("Episodes among people alone (%)", "In the rest, one person plays with the model."),
    "seats": ("The person’s seat, when with the model", ""),
    "blind": (
        "Hide whether a partner is a person",
        "The lobby and the model’s replies are then slowed to match.",
    ),
    "reply_seconds": (
        "The model’s usual pause (seconds)",
        "Only when hidden. It is for a message of 80 characters: set it near your workers’ pace.",
    ),
    "task_limit": ("Most tasks to draw on", "Taken in the seeded order, and frozen at launch."),
    "units_per_worker": (
        "Episodes for each worker",
        "To play, or to annotate after any training and test. In a round of preferences, pairs.",
    ),
    "episode_quota": ("Episodes wanted", "Abandoned ones don’t count."),
    "worker_quota": ("Most workers", "Those who are asked to return the study don’t count."),
    "lobby_seconds": ("Longest wait (seconds)", "Half as long again while a partner is still reading."),
    "when_alone": ("When nobody comes", ""),
    "grace_seconds": ("Grace for a lost connection (seconds)", "After this the partner is released."),
    "move_seconds": ("Time for one move (seconds)", ""),
    "idle_seconds": ("Close a silent visit after (seconds)", "Work done until then is still paid."),
    "contact": ("Contact for workers", "A name and an address, for questions and withdrawal."),
    "consent": (
        "Consent",
        "A starting point: use your ethics board’s wording. A change makes a new version.",
    ),
    "debrief": ("Debrief", ""),
    "currency": ("Currency", ""),
    "reward": ("Reward", "In whole currency: 2.25 is £2.25. Set the same on the platform."),
    "minutes": ("Expected minutes", "Without the wait."),
    "waiting_rate": ("Pay for an hour of waiting", "Paid as a bonus, by the second."),
    "platform": ("Platform", ""),
    "id_parameter": ("Name of the id in the link", "Only for another platform."),
    "return_url": ("Return address", "Only for another platform. {code} stands for the completion code."),
    "code_finished": ("Code: finished", "Review, then approve."),
    "code_released": ("Code: partner left, or our fault", "Approve in full."),
    "code_unmatched": ("Code: never matched, or dropped out", "Ask to return. They get a bonus."),
    "code_no_consent": ("Code: no consent", "Ask to return."),
    "code_failed_check": ("Code: failed the check", "Ask to return, never reject."),
}
_SECTIONS = {
    "The work": "name round model prompts people_percent seats task_limit blind reply_seconds",
    "How much": "units_per_worker episode_quota worker_quota",
    "Time limits": "lobby_seconds when_alone grace_seconds move_seconds idle_seconds",
    "Pay": "currency reward minutes waiting_rate",
    "What workers are told": "contact consent debrief",
    "The platform": "platform id_parameter return_url "
    + " ".join(n for n in _WORDS if n.startswith("code_")),
}
_PLAY_ONLY = (
    "prompts",
    *("model", "people_percent", "seats", "task_limit", "blind", "reply_seconds", "episode_quota"),
    *("lobby_seconds", "when_alone", "grace_seconds", "move_seconds", "waiting_rate"),
)
# A change to these would alter what the episodes or the ids already gathered mean.
_FIXED_AT_LAUNCH = (
    "round",
    "model",
    "prompts",
    "task_limit",
    "blind",
    "currency",
    "platform",
    "id_parameter",
)


class RecruitmentForm(forms.ModelForm):  # type: ignore[type-arg]
    model = forms.ChoiceField(required=False)
    consent = forms.CharField(widget=forms.Textarea({"rows": 9}))

    class Meta:
        model = Recruitment
        fields = [name for name in _WORDS if name != "consent"]
        widgets = {"debrief": forms.Textarea({"rows": 3})}

    def __init__(self, data: Any, recruitment: Recruitment) -> None:
        super().__init__(data, instance=recruitment)
        if recruitment.protocol:
            self.fields["prompts"] = prompts_field(recruitment.study, stored_protocol(recruitment.protocol))
        for name, field in self.fields.items():
            field.label, field.help_text = _WORDS[name]
            field.disabled = recruitment.status != Recruitment.Status.DRAFT and name in _FIXED_AT_LAUNCH
        players = player_choices(recruitment.study)
        self.fields["model"].choices = [*players, ("", "None")]  # type: ignore[attr-defined]
        self.fields["round"].queryset = recruitment.study.rounds.all()  # type: ignore[attr-defined]
        self.fields["round"].label_from_instance = lambda round: round.name  # type: ignore[attr-defined]
        for name in ("round",) if recruitment.protocol else _PLAY_ONLY:
            del self.fields[name]
        self.options = None
        if recruitment.protocol and recruitment.status == Recruitment.Status.DRAFT:
            protocol = get_playable(recruitment.protocol)
            self.options = OptionsForm(protocol, data, initial=recruitment.options)
            library = load_library(recruitment.study, protocol)
            self.options.offer_sets(library)
            if "scenarios" in self.options.fields:
                chosen = recruitment.options.get("scenarios", ())
                self.options.fields["scenarios"] = scenario_ticks(protocol, library, chosen)
                self.options.fields["scenarios"].help_text = "With none ticked, workers play them all."
        if recruitment.id:
            self.initial["consent"] = recruitment.consents.latest().text
        else:
            consent = setup.PLAY_CONSENT if recruitment.protocol else setup.ANNOTATION_CONSENT
            self.initial.update(consent=consent, debrief=setup.DEBRIEF, model=next(iter(dict(players)), ""))

    def sections(self) -> Iterator[tuple[str, list[forms.BoundField]]]:
        for title, names in _SECTIONS.items():
            yield title, [self[name] for name in names.split() if name in self.fields]

    def clean_return_url(self) -> str:
        address: str = self.cleaned_data["return_url"]
        if address and not address.startswith(("https://", "http://")):
            raise forms.ValidationError("An address starts with https://.")
        return address

    def clean(self) -> None:
        """A draft is checked at its launch. A running recruitment must not be edited past those checks."""
        super().clean()
        if self.instance.status == Recruitment.Status.DRAFT:
            return
        for name, value in list(self.cleaned_data.items()):
            needs_model = (name, value) == ("when_alone", "model") or (
                name == "people_percent" and value < 100
            )
            if name.startswith("code_") and not value:
                self.add_error(name, "Workers need this code.")
            elif needs_model and not self.instance.model:
                self.add_error(name, "That needs a model, and this recruitment was launched without one.")

    def is_valid(self) -> bool:
        return all([super().is_valid(), self.options is None or self.options.is_valid()])

    @transaction.atomic
    def store(self) -> Recruitment:
        recruitment: Recruitment = self.instance
        if self.options:
            recruitment.options = self.options.chosen.model_dump(mode="json")
        # The sweep writes other columns of this row meanwhile.
        edited = [name for name in self.fields if name != "consent"]
        recruitment.save(update_fields=[*edited, "options"] if recruitment.id else None)
        setup.set_consent(recruitment, self.cleaned_data["consent"].replace("\r\n", "\n"))
        return recruitment
