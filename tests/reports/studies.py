"""Small studies with known ratings."""

import numpy as np

from socialeval.models.episodes import Episode, Event, Seat
from socialeval.models.ratings import Rater, Rating, Sheet
from socialeval.protocols import state
from socialeval.protocols.rubrics import Rubric, Scale, Slot
from socialeval.ratings.rubrics import store_rubric
from socialeval.reports import catalog
from socialeval.reports.render.output import flat_rows, main_section, pick

WARMTH = Scale(key="warmth", title="Warmth", question="How warm?", low=0, high=10, per=("seat",))
MANNERS = Rubric(key="manners", title="Manners", scales=(WARMTH,))


def play(study, scenario="s", players=("alpha", "beta"), texts=("Hello", "Hi there"), **fields):
    seats = (state.Seat(key="1", name="Ann"), state.Seat(key="2", name="Bob"))
    episode = Episode.objects.create(
        study=study,
        protocol="conversation",
        scenario=scenario,
        title=scenario,
        setup=state.Setup(title=scenario, seats=seats).model_dump(mode="json"),
        sequence=len(texts),
        turns=len(texts),
        **{"status": Episode.Status.ENDED, "origin": Episode.Origin.IMPORTED, **fields},
    )
    Seat.objects.bulk_create(
        Seat(episode=episode, key=s.key, name=s.name, player=p, kind="person" if p == "human" else "model")
        for s, p in zip(seats, players, strict=True)
    )
    line = {"episode": episode, "kind": "speak", "style": "speech", "audience": ["everyone"]}
    Event.objects.bulk_create(
        Event(**line, sequence=n, turn=n, speaker="21"[n % 2], text=text) for n, text in enumerate(texts, 1)
    )
    return episode


def rate(episode, rater, values, rubric=MANNERS, rationale="", **fields):
    """`values` is by slot, or else the two seats' warmth. A rater whose name has "judge" in it is one."""
    if not isinstance(values, dict):
        values = {Slot("warmth", seat): value for seat, value in zip("12", values, strict=True)}
    kind = "judge" if "judge" in rater else "human"
    sheet = Sheet.objects.create(
        episode=episode,
        rubric=store_rubric(episode.study_id, rubric),
        rater=Rater.objects.get_or_create(study_id=episode.study_id, kind=kind, name=rater)[0],
        **{"status": Sheet.Status.DONE, **fields},
    )
    Rating.objects.bulk_create(
        Rating(sheet=sheet, **slot._asdict(), value=value, rationale=rationale)
        for slot, value in values.items()
    )
    return sheet


def populate(study, episodes=40, annotated=20, players=("alpha", "beta")):
    """The first player is truly 2 points warmer, but the judge flatters the second by 3."""
    rng = np.random.default_rng(0)
    for n in range(episodes):
        episode = play(study, f"scenario {n // 2 + n % 2 * 10}", players, ("Hello" * (1 + n % 7), "Hi there"))
        truth = rng.integers(0, 4, 2) + np.array([4, 2])
        rate(episode, "judge", (truth + np.array([0, 3])).tolist(), rationale="It reads so.")
        for person in ("pat", "sam") if n < annotated else ():
            rate(episode, person, (truth + rng.integers(-1, 2, 2)).tolist(), picked=Sheet.Picked.RANDOM)


def sections(study, report, **filters):
    return catalog.build(catalog.get_report(report), study, filters).sections


def rows(study, report, section=None, **filters):
    built = sections(study, report, **filters)
    return flat_rows(pick(built, section) if section else main_section(built, report))


def by(found, *keys):
    return {tuple(row[key] for key in keys) if keys[1:] else row[keys[0]]: row for row in found}
