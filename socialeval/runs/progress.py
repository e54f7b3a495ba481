"""Where a run stands, for its page and for the command line."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from django.db.models import Count, QuerySet

from socialeval.models.episodes import Episode
from socialeval.models.ratings import Sheet
from socialeval.models.runs import Run


@dataclass(frozen=True, slots=True)
class Tally:
    done: int
    failed: int
    total: int

    @property
    def settled(self) -> int:
        return self.done + self.failed


@dataclass(frozen=True, slots=True)
class Progress:
    run: Run
    episodes: Tally
    sheets: Tally

    @property
    def failed(self) -> int:
        return self.episodes.failed + self.sheets.failed

    @property
    def spending(self) -> str:
        run = self.run
        about = "about " if run.unmetered_calls else ""
        tokens = (
            f"{run.calls:,} calls, {about}{run.input_tokens:,} tokens read, {run.output_tokens:,} written"
        )
        return f"{tokens}, {cost_of(run)}"


@dataclass(frozen=True, slots=True)
class Cause:
    """Why some episodes or sheets failed."""

    reason: str
    what: str
    count: int


def progress_of(run: Run) -> Progress:
    return Progress(
        run, _tally(run.episodes.all(), Episode.Status.ENDED), _tally(run.sheets.all(), Sheet.Status.DONE)
    )


def _tally(rows: QuerySet[Any], done: str) -> Tally:
    counts = Counter(dict(rows.order_by().values_list("status").annotate(n=Count("*"))))
    return Tally(counts[done], counts["failed"], counts.total())


def causes_of(run: Run, most: int = 10) -> list[Cause]:
    kinds: dict[str, QuerySet[Any]] = {"episode": run.episodes.all(), "sheet": run.sheets.all()}
    return [
        Cause(reason, what, count)
        for what, rows in kinds.items()
        for reason, count in rows.filter(status="failed")
        .values_list("error")
        .annotate(n=Count("*"))
        .order_by("-n", "error")[:most]
    ]


def dollars(amount: float) -> str:
    return f"${amount:,.2f}" if amount >= 0.1 or not amount else f"${amount:.4f}"


def cost_of(run: Run) -> str:
    """A cost with a part missing must not pass for the whole."""
    if run.unpriced_calls:
        return f"at least {dollars(run.cost)}" if run.cost else "cost unknown (no prices)"
    return f"{'about ' if run.unmetered_calls else ''}{dollars(run.cost)}"
