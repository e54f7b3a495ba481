"""Having a judge fill a sheet."""

import asyncio
from contextlib import suppress
from functools import partial

from django.db.models import QuerySet

from socialeval.common.digests import digest
from socialeval.common.errors import UserError
from socialeval.llm.records import CallOptions
from socialeval.llm.replies import parse
from socialeval.models.calls import ModelCall
from socialeval.models.ratings import Rater, Rubric, Sheet
from socialeval.models.runs import Run
from socialeval.models.states import load_state
from socialeval.protocols.judging import JudgeCall
from socialeval.protocols.rating.preferences import ShownPair
from socialeval.protocols.rubrics import Answer
from socialeval.protocols.state import State
from socialeval.protocols.windows import LONGEST_READ_WHOLE
from socialeval.ratings.judging import check_sheet, judge_calls, sheet_prompts
from socialeval.ratings.pairs import load_pair
from socialeval.ratings.sheets import finish_sheet
from socialeval.runner.jobs import RELEASED, Job, JobContext, JobFailed
from socialeval.runs.calls import CallLog, requests_of


class JudgeJob(Job[Sheet]):
    model = Sheet

    @classmethod
    def queue(cls, run: Run | None, context: JobContext) -> QuerySet[Sheet] | None:
        return None if context.live else Sheet.objects.filter(run=run)

    async def work(self) -> None:
        state, replies = await self.context.database.run(self._load)
        try:
            calls = await self._calls(state)
            answers = await self._answers(calls, replies)
            check_sheet(self.row, state, answers)
        except UserError as error:
            await self.write()
            # Marked as unused, or a retry would take the same replies again.
            await self.context.database.run(partial(self.row.calls.filter(error="").update, error=str(error)))
            raise JobFailed(str(error)) from None
        context = max((call.context_turns for call in calls), default=0)
        finish = partial(finish_sheet, self.row, answers)
        await self.write(then=finish, **RELEASED, error="", context_turns=context)

    async def _calls(self, state: State | ShownPair) -> list[JudgeCall]:
        plan = partial(judge_calls, self.row, state, self.version)
        # Writing a long conversation's prompts takes seconds, in which other jobs must go on.
        return await asyncio.to_thread(plan) if self.row.episode.turns > LONGEST_READ_WHOLE else plan()

    async def _answers(self, calls: list[JudgeCall], replies: dict[str, str]) -> list[Answer]:
        judge = self.row.rater.model
        answers: list[Answer] = []
        for number, call in enumerate(calls, 1):
            purpose = f"judge {number} {digest(call.messages)[:8]}"
            with suppress(KeyError, ValueError):  # Answered before a pause or a crash.
                answers += call.read(parse(replies[purpose], call.reply))
                continue
            options = CallOptions(as_written=call.as_written)
            reply = await self.ask(
                judge, purpose, call.messages, call.reply, temperature=0, accept=call.read, options=options
            )
            answers += call.read(reply)
            if number < len(calls):
                await self.write(error="")
        return answers

    def _load(self) -> tuple[State | ShownPair, dict[str, str]]:
        sheet = self.row

        def read_judge() -> tuple[Rater, Rubric]:
            return Rater.objects.select_related("connection").get(id=sheet.rater_id), sheet.rubric

        sheet.rater, sheet.rubric = self.context.recent.get((sheet.rater_id, sheet.rubric_id), read_judge)
        self.version = sheet_prompts(sheet)
        self.log = CallLog(study_id=sheet.episode.study_id, episode_id=sheet.episode_id, sheet_id=sheet.id)
        # The default manager's costly check is for calls that have no sheet yet, or no longer.
        earlier = list(ModelCall._base_manager.filter(sheet=sheet).order_by("id"))
        self.log.remember(requests_of(earlier))
        shown = load_pair(sheet) if sheet.second_id else load_state(sheet.episode)
        return shown, {call.purpose: call.reply for call in earlier if not call.error}

    async def record_retry(self, reason: str, tries: int) -> None:
        await self.write(error=reason)

    async def fail(self, reason: str) -> None:
        await self.write(**RELEASED, status=Sheet.Status.FAILED, error=reason)
