"""Two-party episodes with a judge in Inspect AI, with its usual log."""

import sys
import time

import inspect_ai
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageAssistant, ChatMessageUser, GenerateConfig, get_model
from inspect_ai.scorer import Score, mean, scorer
from inspect_ai.solver import solver

EPISODES, TURNS, IN_FLIGHT = map(int, sys.argv[1:])
CONFIG = GenerateConfig(max_connections=IN_FLIGHT)


@solver
def conversation():
    async def solve(state, generate):
        seats = [[ChatMessageUser(content=f"You are {name}. {state.input_text}")] for name in ("Ada", "Ben")]
        for turn in range(TURNS):
            said = (await get_model().generate(seats[turn % 2])).completion
            seats[turn % 2].append(ChatMessageAssistant(content=said))
            seats[1 - turn % 2].append(ChatMessageUser(content=said))
        state.messages = seats[0]
        return state

    return solve


@scorer(metrics=[mean()])
def judge():
    async def score(state, target):
        transcript = "\n".join(message.text for message in state.messages)
        verdict = await get_model("openai-api/openai/judge", config=CONFIG).generate(transcript)
        return Score(value=0, explanation=verdict.completion)

    return score


samples = [Sample(input=f"Two people want the last car, number {n}.") for n in range(EPISODES)]
started = time.monotonic()
[log] = inspect_ai.eval(
    inspect_ai.Task(dataset=samples, solver=conversation(), scorer=judge(), config=CONFIG),
    model="openai-api/openai/player",
    max_samples=IN_FLIGHT,
    display="none",
)
assert log.status == "success", log.error
print(time.monotonic() - started)
