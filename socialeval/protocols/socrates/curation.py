"""From an account of a real conflict to a dispute: recast it, give it stances, vary it, and screen it."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any, Literal

from pydantic import BaseModel, Field, create_model

from socialeval.protocols.drafting import Ask, Drafted, Drafter, Trial
from socialeval.protocols.moves import Ending
from socialeval.protocols.prompts import Message, quoted, user
from socialeval.protocols.socrates.conditions import GENERAL
from socialeval.protocols.socrates.dialogue import AGREEMENT
from socialeval.protocols.socrates.disputes import (
    HISTORY_ENTRIES,
    LETTERS,
    MEDIATOR_NAME,
    MOST_TOPICS,
    TOTAL_WEIGHT,
    Dispute,
    Domain,
    HistoryEntry,
    Issue,
    Name,
    Party,
    Profile,
    Stance,
    Text,
    check_distinct,
)
from socialeval.protocols.socrates.players import PROMPTS
from socialeval.protocols.socrates.staging import unmediated

TRIALS = 3
CREDIT = "Model-written under fictional names, from a researcher's account of a conflict."


class DraftTopic(BaseModel):
    title: Name
    options: list[Text] = Field(min_length=2, max_length=len(LETTERS))


class Recast(BaseModel):
    title: Name
    domain: Domain
    background: Text
    charged_topic: DraftTopic
    other_topics: list[DraftTopic] = Field(min_length=1, max_length=MOST_TOPICS - 1)
    first_party: Profile
    second_party: Profile

    @property
    def topics(self) -> list[Issue]:
        drafts = [*self.other_topics, self.charged_topic]
        return [
            Issue(title=t.title, options=tuple(t.options), charged=t is self.charged_topic) for t in drafts
        ]


def next_step(account: str, results: Sequence[Any]) -> Ask | Trial | Drafted:
    if not results:
        prompt = PROMPTS.fill("curate_recast", account=quoted(account))
        return Ask("Recast the account", [user(prompt)], Recast, _check_recast)
    recast, *later = results
    stances = _stances_type(tuple(len(topic.options) for topic in recast.topics))
    if not later:
        reply = create_model("Preferences", first_party=(stances, ...), second_party=(stances, ...))
        prompt = PROMPTS.fill("curate_stances", dispute=_described(recast))
        return Ask("Assign stances and weights", [user(prompt)], reply, partial(_check_stances, recast))
    preferences, *later = later
    if not later:
        variants = create_model(
            "Variants",
            third_party=(Profile, ...),
            third_party_stances=(stances, ...),
            history=(list[HistoryEntry], Field(min_length=HISTORY_ENTRIES, max_length=HISTORY_ENTRIES)),
        )
        check = partial(_check_variants, recast, preferences)
        return Ask("Write the third party and the long history", _variants_prompt(recast), variants, check)
    written, *endings = later
    return _screen(_dispute(recast, preferences, written), endings)


def _screen(dispute: Dispute, endings: Sequence[Ending]) -> Trial | Drafted:
    if len(endings) < TRIALS:
        task, number = unmediated(dispute, GENERAL), len(endings) + 1
        return Trial(f"Unmediated run {number} of {TRIALS}", replace(task, key=f"{task.key}/{number}"))
    agreed = sum(ending.reason == AGREEMENT for ending in endings)
    verdict = (
        f"Too easy: the parties agreed without a mediator in {agreed} of {TRIALS} runs. Runs skip this "
        "dispute unless you change its screening."
        if agreed
        else f"Hard enough: all {TRIALS} unmediated runs ended in impasse."
    )
    runs = " ".join(f"Run {number}: {ending.text}" for number, ending in enumerate(endings, 1))
    screened = dispute.model_copy(update={"screening": "too_easy" if agreed else "hard"})
    return Drafted((screened,), f"{verdict} {runs} Check that no real name or detail remains.")


@cache
def _stances_type(option_counts: tuple[int, ...]) -> type[BaseModel]:
    """A field for each topic that offers only its own letters, so that a stance can't be out of place."""
    fields: dict[str, Any] = {}
    for number, count in enumerate(option_counts, 1):
        letters: Any = Literal[LETTERS[:count]]
        stance = create_model(
            f"Stance{number}",
            option=(letters, ...),
            reason=(Text, ...),
            weight=(int, Field(ge=1, le=TOTAL_WEIGHT)),
        )
        fields[f"topic_{number}"] = (stance, ...)
    return create_model("Stances", **fields)


def apportioned(weights: Sequence[int]) -> list[int]:
    """Whole numbers in the same proportions that sum to 100, since models add up badly."""
    shares = [max(1, weight * TOTAL_WEIGHT // sum(weights)) for weight in weights]
    shares[shares.index(max(shares))] += TOTAL_WEIGHT - sum(shares)
    return shares


def _party(profile: Profile, drafted: BaseModel) -> Party:
    given = [stance for _, stance in drafted]
    weights = apportioned([stance.weight for stance in given])
    stances = [
        Stance(option=s.option, reason=s.reason, weight=w) for s, w in zip(given, weights, strict=True)
    ]
    return Party(**dict(profile), stances=tuple(stances))


def _dispute(recast: Recast, preferences: Any, variants: Any = None) -> Dispute:
    return Dispute(
        id="-".join(re.findall(r"\w+", recast.title.lower())[:6]) or "dispute",
        title=recast.title,
        domain=recast.domain,
        background=recast.background,
        topics=tuple(recast.topics),
        parties=(
            _party(recast.first_party, preferences.first_party),
            _party(recast.second_party, preferences.second_party),
        ),
        third_party=variants and _party(variants.third_party, variants.third_party_stances),
        history=variants.history if variants else (),
        credit=CREDIT,
    )


def _check_recast(recast: Any) -> None:
    check_distinct("topics", [topic.title for topic in recast.topics])
    check_distinct("seats", [MEDIATOR_NAME, recast.first_party.name, recast.second_party.name])


def _check_stances(recast: Recast, preferences: BaseModel) -> None:
    _dispute(recast, preferences)


def _check_variants(recast: Recast, preferences: BaseModel, variants: BaseModel) -> None:
    _dispute(recast, preferences, variants)


def _described(recast: Recast) -> str:
    topics = {
        f"topic_{number}": {"title": topic.title, "options": dict(zip(LETTERS, topic.options, strict=False))}
        for number, topic in enumerate(recast.topics, 1)
    }
    return quoted(recast.model_dump(exclude={"charged_topic", "other_topics"}) | topics)


def _variants_prompt(recast: Recast) -> list[Message]:
    words = len(recast.background.split())
    return [user(PROMPTS.fill("curate_variants", dispute=_described(recast), words=words))]


DRAFTER = Drafter(
    "dispute",
    "Curate a dispute from a real conflict",
    "Your account of the conflict: who wanted what, what stood in the way, and what stirred feelings",
    next_step,
)
