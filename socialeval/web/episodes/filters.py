from typing import Any

from django import forms
from django.db.models import Exists, OuterRef, Q, QuerySet

from socialeval.models.episodes import Episode, Seat
from socialeval.protocols.registry import all_protocols

_ANY = [("", "Any")]


class EpisodeFilter(forms.Form):
    q = forms.CharField(label="Scenario or id", required=False)
    protocol = forms.ChoiceField(required=False)
    status = forms.ChoiceField(required=False, choices=_ANY + Episode.Status.choices)
    player = forms.CharField(required=False, widget=forms.TextInput({"size": 14}))
    run = forms.IntegerField(required=False, min_value=1, max_value=2**62, widget=forms.HiddenInput)

    def __init__(self, data: Any) -> None:
        super().__init__(data)
        titles = [(protocol.name, protocol.title) for protocol in all_protocols().values()]
        self.fields["protocol"].choices = _ANY + titles  # type: ignore[attr-defined]

    def apply(self, episodes: QuerySet[Episode]) -> QuerySet[Episode]:
        if not self.is_valid():
            return episodes.none()
        chosen = {name: value for name, value in self.cleaned_data.items() if value}
        if words := chosen.pop("q", ""):
            episodes = episodes.filter(Q(title__icontains=words) | Q(scenario=words) | Q(key=words))
        if player := chosen.pop("player", ""):
            episodes = episodes.filter(Exists(Seat.objects.filter(episode=OuterRef("id"), player=player)))
        return episodes.filter(**chosen)
