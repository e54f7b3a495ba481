"""How much of the players' prompt text repeats the start of an earlier prompt."""

from bisect import bisect, insort

from benchmarks.rig import model, report
from socialeval.models.studies import Study
from socialeval.protocols.registry import playable_protocols
from socialeval.runs.calls import requests_of, shared_length
from tests.worker.draining import play


def repeated(prompts):
    """The longest common start with any earlier prompt is with a neighbour in sorted order."""
    earlier, total = [], 0
    for prompt in prompts:
        place = bisect(earlier, prompt)
        total += max(
            (shared_length(other, prompt) for other in earlier[max(place - 1, 0) : place + 1]), default=0
        )
        insort(earlier, prompt)
    return total


def main(arguments):
    with model(latency=0):
        for protocol in playable_protocols().values():
            if not protocol.kinds:
                continue
            run = play(Study.objects.named(protocol.name), protocol.name, "model", limit=arguments.size or 20)
            episodes = [
                [
                    "".join(f"<{m['role']}>{m['content']}" for m in r.messages)
                    for r in requests_of(e.calls.order_by("id"))
                ]
                for e in run.episodes.all()
            ]
            prompts = [prompt for episode in episodes for prompt in episode]
            length = sum(map(len, prompts))
            within = sum(map(repeated, episodes)) / length
            report(
                protocol.name,
                f"{repeated(prompts) / length:.1%} in the run, {within:.1%} within each episode",
            )
