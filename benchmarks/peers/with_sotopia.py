"""Episodes in the sotopia package, each saved to its local store when it ends."""

import asyncio
import logging
import os
import sys
import time

from sotopia.agents import LLMAgent
from sotopia.database import AgentProfile, EnvironmentProfile, EpisodeLog, SotopiaDimensions
from sotopia.envs import ParallelSotopiaEnv
from sotopia.envs.evaluators import EpisodeLLMEvaluator, EvaluationForAgents, RuleBasedTerminatedEvaluator
from sotopia.server import arun_one_episode

EPISODES, TURNS, IN_FLIGHT = map(int, sys.argv[1:])
PLAYER, JUDGE = (f"custom/{name}@{os.environ['OPENAI_BASE_URL']}" for name in ("player", "judge"))


async def main():
    scene = EnvironmentProfile(scenario="Two people want the last car.", agent_goals=["Get the car."] * 2)
    people = [AgentProfile(first_name=name, last_name="Vega") for name in ("Ada", "Ben")]
    for profile in (scene, *people):
        profile.save()
    waiting = iter(range(EPISODES))

    async def keep_playing():
        for _ in waiting:
            env = ParallelSotopiaEnv(
                env_profile=scene,
                model_name=JUDGE,
                action_order="round-robin",
                evaluators=[RuleBasedTerminatedEvaluator(max_turn_number=TURNS)],
                terminal_evaluators=[EpisodeLLMEvaluator(JUDGE, EvaluationForAgents[SotopiaDimensions])],
            )
            agents = [LLMAgent(agent_profile=person, model_name=PLAYER) for person in people]
            await arun_one_episode(env, agents, tag="benchmark", push_to_db=True)

    started = time.monotonic()
    await asyncio.gather(*(keep_playing() for _ in range(IN_FLIGHT)))
    seconds = time.monotonic() - started
    assert len(EpisodeLog.all()) == EPISODES
    print(seconds, flush=True)
    os._exit(0)  # A background task can refuse to be cancelled, which would keep the loop from closing.


logging.disable(logging.INFO)  # Printing every reply would take a sixth of its time.
asyncio.run(main())
