from typing import Any

from django import forms
from django.http import QueryDict

from socialeval.common.errors import UserError
from socialeval.library.content import load_library
from socialeval.models.connections import Connection
from socialeval.models.episodes import STAND_IN
from socialeval.models.runs import MOST_EPISODES, Run
from socialeval.models.studies import Study
from socialeval.protocols.content import Library
from socialeval.protocols.interface import PlayableProtocol
from socialeval.ratings.rubrics import fits, study_rubrics, usual_rubrics
from socialeval.runs.connections import default_url, model_names
from socialeval.runs.control import check_run, prompts_notice
from socialeval.runs.players.versions import pinned, player_choices
from socialeval.web.options import OptionsForm, scenario_ticks
from socialeval.web.prompts.choosing import prompts_field
from socialeval.web.runs.budget_forms import BudgetForm

ROLES = {"tested": "Under test", "partners": "Partner", "judges": "Judge"}


def _ticks(label: str, choices: Any = ()) -> forms.MultipleChoiceField:
    widget = forms.CheckboxSelectMultiple
    return forms.MultipleChoiceField(label=label, choices=choices, required=False, widget=widget)


class RunForm(BudgetForm):
    limit = forms.IntegerField(
        label="Most episodes",
        required=False,
        min_value=1,
        max_value=MOST_EPISODES,
        initial=20,
        help_text="Empty plays every task. Raising it later adds to the same run.",
    )
    repeats = forms.IntegerField(label="Plays of each task", min_value=1, max_value=MOST_EPISODES, initial=1)

    def __init__(self, data: Any, study: Study, protocol: PlayableProtocol, query: QueryDict) -> None:
        """A link may bring the options that were sampled in the library, in its `query`."""
        super().__init__(data)
        self.study, self.protocol = study, protocol
        models = [(name, name) for name in model_names()]
        players = [
            *player_choices(study),
            (STAND_IN, "The stand-in (not a model; for practice, and left out of results)"),
        ]
        rubrics = [(key, r.title) for key, r in study_rubrics(study).items() if fits(r, protocol.name)]
        self.fields["tested"] = _ticks("Models under test", choices=players)
        if default_url():
            self.fields["others"] = forms.CharField(
                label="Other models under test",
                required=False,
                help_text="Model ids at the server's default endpoint, with commas between them.",
            )
        self.fields["partners"] = _ticks("Partners", choices=players)
        for seat, title in protocol.seat_titles.items():
            self.fields[f"partner_{seat}"] = forms.ChoiceField(
                label=title, choices=[("", "The partner above"), *players], required=False
            )
        self.fields["judges"] = _ticks("Judges", choices=models)
        if len(models) == 1:
            self.fields["tested"].initial = self.fields["judges"].initial = [models[0][0]]
        self.fields["rubrics"] = _ticks("Rubrics for the judges", choices=rubrics)
        self._usual = [rubric.key for rubric in usual_rubrics(study, protocol.name)]
        self.fields["rubrics"].initial = self._usual
        self.fields["prompts"] = prompts_field(study, protocol)
        self.fields["prompts"].initial = query.get("prompts")
        self.notice = ""
        linked = OptionsForm(protocol, query)
        self.options = OptionsForm(
            protocol, data, dict(linked.chosen) if query and linked.is_valid() else None
        )
        library = load_library(study, protocol)
        self.options.offer_sets(library)
        self._offer_scenarios(library, query.getlist("scenario"))

    def _offer_scenarios(self, library: Library, linked: list[str]) -> None:
        """A protocol may have an option of its own for them."""
        own = self.options.fields.get("scenarios")
        ticks = scenario_ticks(
            self.protocol, library, linked or (own.initial.split(",") if own and own.initial else [])
        )
        holder = self.options if own else self
        holder.fields["scenarios"] = ticks
        self.scenarios = holder["scenarios"]

    @property
    def roles(self) -> list[forms.BoundField]:
        return [self[name] for name in ROLES]

    @property
    def seat_partners(self) -> dict[str, forms.BoundField]:
        return {seat: self[f"partner_{seat}"] for seat in self.protocol.seat_titles}

    @property
    def has_seat_partners(self) -> bool:
        return any(field.value() for field in self.seat_partners.values())

    @property
    def player_rows(self) -> list[tuple[str, list[tuple[str, Any]]]]:
        """Each player once, with its box under each role's title, or None where it can't have the role."""
        boxes = {title: {box.data["value"]: box for box in self[name]} for name, title in ROLES.items()}
        labels = {value: box.choice_label for own in boxes.values() for value, box in own.items()}
        return [
            (label, [(title, own.get(value)) for title, own in boxes.items()])
            for value, label in labels.items()
        ]

    @property
    def groups(self) -> dict[str, list[forms.BoundField]]:
        def own(*names: str) -> list[forms.BoundField]:
            return [self[name] for name in names if name in self.fields]

        return {
            "Players": own("others", "prompts", *(["rubrics"] if Connection.objects.exists() else [])),
            "Tasks": [field for field in self.options if field.name != "scenarios"],
            "Size and budget": own("limit", "repeats", "cap", "concurrency"),
        }

    def wanted(self) -> Run | None:
        """The unsaved run, or None if the form has errors to show."""
        if not (self.is_valid() and self.options.is_valid()):
            return None
        try:
            run = self._run(self.cleaned_data)
            check_run(run)
            self.notice = prompts_notice(run)
        except UserError as error:
            self.add_error(None, str(error))
        else:
            return run
        return None

    def _run(self, given: dict[str, Any]) -> Run:
        others = [
            pinned(self.study, name.strip()) for name in given.get("others", "").split(",") if name.strip()
        ]
        if not given["tested"] and not others:
            raise UserError("Choose a model under test.")
        if given["judges"] and not given["rubrics"]:
            raise UserError("Choose a rubric for the judges to fill.")
        own_rubrics = given["judges"] and set(given["rubrics"]) != set(self._usual)
        return Run(
            study=self.study,
            protocol=self.protocol.name,
            tested=list(dict.fromkeys([*given["tested"], *others])),
            seat_partners={seat: given[f.name] for seat, f in self.seat_partners.items() if given[f.name]},
            prompts=given["prompts"],
            rubrics=given["rubrics"] if own_rubrics else [],
            scenarios=given.get("scenarios", []),
            options=self.options.chosen.model_dump(mode="json"),
            **{
                name: given[name] for name in ("partners", "judges", "limit", "repeats", "cap", "concurrency")
            },
        )
