"""Judging episodes that are already stored."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from copy import copy
from dataclasses import asdict, dataclass, replace

from django.db import transaction
from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from socialeval.common.digests import digest
from socialeval.common.errors import UserError
from socialeval.common.wording import counted
from socialeval.db.bulk import among
from socialeval.db.turns import in_turns, rolled_back
from socialeval.models.connections import Connection
from socialeval.models.episodes import STAND_IN, Episode
from socialeval.models.prompt_versions import not_fetched, version_names
from socialeval.models.ratings import Rater, Rubric, Sheet
from socialeval.models.rounds import RoundItem
from socialeval.models.runs import Run, new_run_key
from socialeval.models.splits import Split
from socialeval.models.studies import Study
from socialeval.protocols.prompts import FIRST_VERSION, ORIGINAL, SECOND_VERSION
from socialeval.protocols.registry import stored_protocol
from socialeval.protocols.windows import CONTEXT_TURNS, LONGEST_READ_WHOLE, window_words
from socialeval.ratings.judging import USUAL, Judge, JudgeConfig, judge_raters, queue_judging, queue_pairs
from socialeval.ratings.pairs import Pair, compared_players, no_pairs, pairs_among, players_by_seat
from socialeval.ratings.rubrics import find_rubric, is_for, own_rubrics_hint, usable_rubrics
from socialeval.runs.budgets import kept_cap
from socialeval.runs.connections import find_connection
from socialeval.runs.control import check_budget_and_models, resume
from socialeval.runs.estimates import (
    ModelEstimate,
    add_costs,
    add_pair_sheets,
    add_sheets,
    cost_sentence,
    total_cost,
)
from socialeval.runs.planning import retry_failed
from socialeval.runs.review import cap_sentence, changes, warnings

MOST_REPEATS = 100
# More sheets than this are queued in several transactions.
MOST_QUEUED_AT_ONCE = 500
BEING_QUEUED = "Its sheets are still being queued. If that was interrupted, ask for the same judging again."


@dataclass(frozen=True, slots=True)
class JudgingRequest:
    """What to judge, and how. An empty choice means the usual rubrics, or every episode."""

    judges: Sequence[str]
    rubrics: Sequence[str] = ()
    config: JudgeConfig = USUAL
    repeats: int | None = None
    protocol: str = ""
    episodes: Sequence[str] = ()
    tuning_only: bool = False
    # Under a pairwise rubric, the player that every pair has. Empty means all pairs of players.
    baseline: str = ""
    # Stored judges of the models in `judges`. They take the place of `rubrics`, `config` and `repeats`.
    versions: Sequence[Judge] = ()
    # Under their pairwise rubric, only these pairs.
    pairs: Sequence[Pair] = ()

    @property
    def key(self) -> str:
        """The same for the same request. The keys of its runs start with it."""
        choices = [sorted(set(choice)) for choice in (self.judges, self.rubrics, self.episodes)]
        choices += [[self.baseline]] if self.baseline else []
        choices += [[f"{judge.rater.id} {judge.rubric.id}"] for judge in self.versions]
        return digest([*choices, asdict(self.config), self.repeats, self.protocol, self.tuning_only])[:32]


@dataclass(frozen=True, slots=True)
class JudgingReview:
    """What a request would do, before it starts."""

    episodes: int
    # The sheets to be filled, and those of the request that are filled already.
    sheets: int
    judged: int
    shares: list[ModelEstimate]
    # The unfinished run of the same request, which would go on.
    earlier: Run | None
    cap: str
    changes: list[str]
    warnings: list[str]

    @property
    def sentence(self) -> str:
        judged = f" {counted(self.judged, 'sheet')} judged already will not be paid for again."
        if not self.sheets:
            return "Nothing is left to judge: this judge has already rated these episodes in this way."
        calls = round(sum(share.calls for share in self.shares))
        return (
            f"{counted(self.sheets, 'sheet')} to judge in {counted(self.episodes, 'episode')}: about "
            f"{counted(calls, 'model call')}. {cost_sentence(self.shares)}{judged if self.judged else ''}"
            f"{self._windows}"
        )

    @property
    def _windows(self) -> str:
        if not any(share.reads_windows for share in self.shares):
            return ""
        read = round(sum(share.input_tokens for share in self.shares))
        return (
            f" In conversations of over {LONGEST_READ_WHOLE} turns, a call reads "
            f"{window_words(CONTEXT_TURNS)}. The prompts come to about {read:,} tokens."
        )


@dataclass(frozen=True, slots=True)
class _Part:
    """One judge's sheets under one rubric, for one protocol's episodes."""

    judge: Judge
    episodes: QuerySet[Episode]
    # Under a pairwise rubric, the pairs among them.
    pairs: frozenset[Pair] = frozenset()

    @property
    def size(self) -> int:
        """How many sheets it has once all are queued."""
        return (2 * len(self.pairs) or self.episodes.count()) * self.judge.repeats

    @property
    def sheets(self) -> QuerySet[Sheet]:
        judge = self.judge
        own = judge.rater.sheets.filter(rubric=judge.rubric, repeat__lte=judge.repeats)
        if self.pairs:
            rows = own.values_list("id", "episode_id", "second_id")
            return own.filter(id__in=[sheet for sheet, *pair in rows if tuple(pair) in self.pairs])
        return own.filter(episode__in=self.episodes)

    @property
    def unfinished(self) -> QuerySet[Sheet]:
        return self.sheets.exclude(status=Sheet.Status.DONE)

    @property
    def left_by_episode(self) -> dict[tuple[int, int], int]:
        """How many sheets are still to be filled, by an episode's id and its number of turns."""
        finished = self.sheets.filter(status=Sheet.Status.DONE)
        done, repeats = dict(finished.values_list("episode").annotate(Count("id"))), self.judge.repeats
        left = {key: repeats - done.get(key[0], 0) for key in self.episodes.values_list("id", "turns")}
        return {key: sheets for key, sheets in left.items() if sheets}


def start_judging(
    study: Study, wanted: JudgingRequest, *, concurrency: int | None = None, cap: float | None = None
) -> Run:
    """Queues what is missing or failed as a run of its own, and leaves alone what has been judged so.

    The same request again goes on with its run while that is unfinished. With no `cap`, that keeps its own.
    """
    trial = _parts(study, wanted, rolled_back)
    if sum(part.size for part in trial) <= MOST_QUEUED_AT_ONCE:
        with transaction.atomic():
            study.lock()
            return _queue(study, wanted, concurrency, cap)
    earlier = _earlier(study, wanted, trial)
    with rolled_back():  # So that a refusal leaves no new judge behind.
        _as_wanted(study, wanted, earlier, concurrency, cap)
    return _queue(study, wanted, concurrency, cap)


def _queue(study: Study, wanted: JudgingRequest, concurrency: int | None, cap: float | None) -> Run:
    """In short transactions. A new run is paused until it has all its sheets."""
    parts = _parts(study, wanted, transaction.atomic)
    with transaction.atomic():
        study.lock()
        earlier = _earlier(study, wanted, parts)
        run = _as_wanted(study, wanted, earlier, concurrency, cap)
        if earlier is None:
            run.paused_because = BEING_QUEUED
            run.save()
    for part in parts:
        _queue_part(part, run)
    resume(run, retry=True)
    return run


def _queue_part(part: _Part, run: Run) -> None:
    judge = part.judge
    if not judge.rubric.wording.pairwise:
        episodes = list(part.episodes.only("id", "protocol"))
        in_turns(episodes, lambda own: queue_judging(own, [judge], run), rows_each=judge.repeats)
    in_turns(sorted(part.pairs), lambda own: queue_pairs(own, judge, run), rows_each=2 * judge.repeats)
    # A sheet that is being filled stays with the run that pays for it.
    idle = Sheet.objects.exclude(status=Sheet.Status.DONE).exclude(due_at__gt=timezone.now())
    others = list(part.unfinished.exclude(run=run).values_list("id", flat=True))
    in_turns(others, lambda own: idle.filter(id__in=own).update(run=run))


def review_judging(
    study: Study, wanted: JudgingRequest, *, concurrency: int | None = None, cap: float | None = None
) -> JudgingReview:
    """What `start_judging` would do and cost. It raises the same errors, and stores nothing."""
    parts = _parts(study, wanted, rolled_back)
    earlier = _earlier(study, wanted, parts)
    with rolled_back():
        run = _as_wanted(study, wanted, earlier, concurrency, cap)
    shares = {name: ModelEstimate(name) for name in run.judges}
    sheets = judged = 0
    elsewhere: Counter[int] = Counter()
    for part in parts:
        done = part.sheets.filter(status=Sheet.Status.DONE).count()
        left = part.size - done
        sheets, judged = sheets + left, judged + done
        others = part.unfinished.exclude(run=None).exclude(run=earlier)
        elsewhere.update(others.values_list("run", flat=True))
        if left and part.pairs:
            add_pair_sheets(shares[part.judge.rater.model], part.judge, sorted(part.pairs), left)
        elif left:
            add_sheets(shares[part.judge.rater.model], part.judge, part.left_by_episode)
    add_costs(shares.values())
    moved = [
        f"This takes over {counted(count, 'unfinished sheet')} from run {other}, whose cap then no longer "
        "covers them. The rest of that run stays as it is."
        for other, count in sorted(elsewhere.items())
    ]
    return JudgingReview(
        _episodes(study, wanted).count(),
        sheets,
        judged,
        list(shares.values()) if sheets else [],
        earlier,
        cap_sentence(run, earlier),
        (changes(earlier, run) if earlier else []) + moved + _left_out(study, wanted),
        warnings(run, earlier, run.judges, total_cost(list(shares.values()))) if sheets else [],
    )


def _left_out(study: Study, wanted: JudgingRequest) -> list[str]:
    """In a study of several protocols, the chosen rubrics may pass over some of them."""
    if not (chosen := [find_rubric(study, key) for key in wanted.rubrics]):
        return []
    counts = _episodes(study, wanted).order_by("protocol").values_list("protocol").annotate(Count("id"))
    return [
        f"This leaves out {counted(count, f'{stored_protocol(name).title} episode')}, which no chosen rubric "
        f"fits.{own_rubrics_hint([name])}"
        for name, count in counts
        if not any(is_for(rubric, name) for rubric in chosen)
    ]


@transaction.atomic
def retry_judge(rater: Rater, rubric: Rubric) -> list[Run]:
    """Queues the failed sheets again, each in its own run and under that run's cap. A paused run stays so."""
    failed = rater.sheets.filter(rubric=rubric, status=Sheet.Status.FAILED)
    if failed.filter(run=None).exists():
        reason = "These sheets belonged to no run. Give it a spending cap if you like, and resume it."
        failed.filter(run=None).update(
            run=rater.study.runs.create(judges=[rater.model], paused_because=reason)
        )
    runs = list(
        rater.study.runs.select_for_update(no_key=True).filter(id__in=failed.values("run")).order_by("id")
    )
    retry_failed(Episode.objects.none(), failed)
    for run in runs:
        if not run.paused_because:
            resume(run)
    return runs


def _parts(
    study: Study, wanted: JudgingRequest, storing: Callable[[], AbstractContextManager[object]]
) -> list[_Part]:
    """New judges are made within `storing`, which is brief. Episodes are read outside it."""
    if (wanted.repeats or 0) > MOST_REPEATS:
        raise UserError(f"A judge repeats a sheet at most {MOST_REPEATS} times.")
    if STAND_IN in wanted.judges:
        raise UserError("The stand-in is not a model, and can't judge.")
    for key in wanted.rubrics:
        if find_rubric(study, key).inferred:
            raise UserError(f"The rubric {key!r} has no wording to judge by. Write it on the Rubrics page.")
    episodes = _episodes(study, wanted)
    if wanted.pairs:
        return [_Part(judge, episodes, frozenset(wanted.pairs)) for judge in wanted.versions]
    protocols = sorted(episodes.order_by().values_list("protocol", flat=True).distinct())
    with storing():
        parts = [
            _Part(judge, episodes.filter(protocol=protocol))
            for protocol in protocols
            for connection in map(find_connection, sorted(set(wanted.judges)))
            for judge in _judges(study, wanted, connection, protocol)
        ]
    if not parts:
        lacking = "None of those rubrics fits" if wanted.rubrics else "No rubric is the usual one for"
        keys = ", ".join(rubric.key for rubric in usable_rubrics(study, protocols))
        advice = f"Choose a rubric ({keys}), or write one on the Rubrics page.{own_rubrics_hint(protocols)}"
        raise UserError(f"{lacking} these episodes. {advice}")
    if wanted.baseline and not any(part.judge.rubric.wording.pairwise for part in parts):
        raise UserError("A baseline is for a rubric that compares pairs, such as 'preference'.")
    paired = [_with_pairs(p, wanted.baseline) for p in parts if p.judge.rubric.wording.pairwise]
    if paired and not any(part.pairs for part in paired):
        raise no_pairs(episodes, wanted.baseline)
    return [p for p in parts if not p.judge.rubric.wording.pairwise] + [p for p in paired if p.pairs]


def _judges(study: Study, wanted: JudgingRequest, connection: Connection, protocol: str) -> list[Judge]:
    if wanted.versions:
        own = [judge for judge in wanted.versions if judge.rater.model == connection.name]
        return [judge for judge in own if is_for(judge.rubric.wording, protocol)]
    return judge_raters(study, connection, protocol, wanted.rubrics, wanted.config, wanted.repeats)


def _with_pairs(part: _Part, baseline: str) -> _Part:
    """Rounds' pairs too, which may differ from today's where episodes were picked or have been excluded."""
    items = RoundItem.objects.filter(
        round__rubric=part.judge.rubric, episode__in=part.episodes, second__in=part.episodes
    )
    seats = players_by_seat(part.episodes)
    held = {
        pair
        for pair in map(Pair._make, items.values_list("episode_id", "second_id"))
        if baseline in ("", *(compared_players(seats[pair.episode], seats[pair.second]) or ()))
    }
    return replace(part, pairs=frozenset(held.union(pairs_among(part.episodes, baseline))))


def _earlier(study: Study, wanted: JudgingRequest, parts: list[_Part]) -> Run | None:
    latest = study.runs.filter(key__startswith=wanted.key, cancelled=False).order_by("id").last()
    if latest:
        unfinished = not latest.finished_at or latest.sheets.filter(status=Sheet.Status.FAILED).exists()
        return latest if unfinished or not any(map(_has_work, parts)) else None
    # Release 0.1 kept one run for all requests to the same judges.
    shared = study.runs.filter(key=digest(sorted(set(wanted.judges))), cancelled=False).first()
    left = shared.sheets.exclude(status=Sheet.Status.DONE).count() if shared else 0
    return (
        shared if left and left == sum(part.unfinished.filter(run=shared).count() for part in parts) else None
    )


def _has_work(part: _Part) -> bool:
    return part.sheets.filter(status=Sheet.Status.DONE).count() < part.size


def _as_wanted(
    study: Study, wanted: JudgingRequest, earlier: Run | None, concurrency: int | None, cap: float | None
) -> Run:
    key = f"{wanted.key}-{new_run_key()}"
    run = copy(earlier) if earlier else Run(study=study, key=key, judges=sorted(set(wanted.judges)))
    run.concurrency, run.cap = concurrency or run.concurrency, kept_cap(cap, earlier)
    check_budget_and_models(run)
    return run


def _episodes(study: Study, wanted: JudgingRequest) -> QuerySet[Episode]:
    episodes = Episode.objects.ratable().filter(study=study)
    unread = study.episodes.countable().exclude(id__in=episodes.values("id"))
    if unread.filter(key__in=among(wanted.episodes)).exists() or (not episodes.exists() and unread.exists()):
        raise UserError("Episodes that were imported without their turns have nothing to judge.")
    if wanted.protocol:
        episodes = episodes.filter(protocol=wanted.protocol)
    if (prompts := wanted.config.prompts) not in ("", FIRST_VERSION, SECOND_VERSION):
        protocols = episodes.values_list("protocol", flat=True).distinct()
        names = {protocol: version_names(study, stored_protocol(protocol)) for protocol in protocols}
        having = [protocol for protocol, own in names.items() if prompts in own]
        lacking = (not_fetched(study, stored_protocol(name)) for name in names if name not in having)
        if prompts == ORIGINAL and not having and (advice := next(filter(None, lacking), "")):
            raise UserError(advice)
        if names and not having:
            known = ", ".join(sorted({FIRST_VERSION, SECOND_VERSION}.union(*names.values())))
            raise UserError(f"There are no prompts {prompts!r} for these episodes. Choose from {known}.")
        episodes = episodes.filter(protocol__in=having)
    if wanted.episodes:
        # An episode's result is its difference from its companion, so one is no use without the other.
        companions = episodes.filter(key__in=among(wanted.episodes)).values("companion_id")
        episodes = episodes.filter(Q(key__in=among(wanted.episodes)) | Q(id__in=companions))
        if unknown := set(wanted.episodes) - set(episodes.values_list("key", flat=True)):
            raise UserError(f"No finished episode that counts in results has the id {min(unknown)!r}.")
    if wanted.tuning_only:
        split = Split.objects.filter(study=study).first()
        if split is None:
            raise UserError("The study has no tuning scenarios yet. Fix a split under Reports first.")
        episodes = episodes.filter(scenario__in=split.tuning)
    if not episodes.exists():
        raise UserError("There is no finished episode to judge. Run or import some first.")
    return episodes
