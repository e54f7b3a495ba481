"""Having a model write a new profile."""

from collections.abc import Sequence
from hashlib import sha256

from pydantic import BaseModel

from socialeval.protocols.drafting import Ask, Drafted, Drafter
from socialeval.protocols.moves import Ending
from socialeval.protocols.prompts import quoted, user
from socialeval.protocols.sage.profiles import INTENTIONS, Portrait, Profile
from socialeval.protocols.sage.prompting import PROMPTS


def _next_step(request: str, results: Sequence[BaseModel | Ending]) -> Ask | Drafted:
    if results and isinstance(portrait := results[0], Portrait):
        digest = sha256(portrait.opening.encode()).hexdigest()[:6]
        return Drafted((Profile(id=f"{portrait.intention}-{digest}", **portrait.model_dump()),))
    intentions = "\n".join(f"  {key}: {title}" for key, title in INTENTIONS.items())
    prompt = PROMPTS.fill("draft", request=quoted(request), intentions=intentions)
    return Ask("Write the profile", [user(prompt)], Portrait)


DRAFTER = Drafter(
    key="profile",
    title="Draft a seeker profile",
    seed_label="Who is the seeker? Give any of: their situation, what they secretly want, their language.",
    next_step=_next_step,
)
