"""The ledger, and the files that go to and come from the platform."""

from dataclasses import dataclass
from decimal import Decimal
from statistics import median

from django.contrib import messages
from django.db.models import Count, F, Q, Sum
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from socialeval.common.errors import UserError
from socialeval.common.storable import typed
from socialeval.crowd import batches, pay
from socialeval.crowd.flags import flags_by_worker
from socialeval.crowd.prolific.client import has_token
from socialeval.crowd.statuses import ExportMapping, import_statuses
from socialeval.formats.documents import Document
from socialeval.models.crowd import BonusBatch, Recruitment
from socialeval.models.studies import Study
from socialeval.web.access import Request, researcher
from socialeval.web.downloads import attachment, end_busy_state

_MAPPING_LABELS = {
    "id_column": "Heading of the workers’ ids",
    "status_column": "Heading of the status",
    "approved": "Words for approved and paid",
    "awaiting_review": "Words for not yet reviewed",
    "returned": "Words for closed without pay",
    "rejected": "Words for rejected",
}


@dataclass(frozen=True, slots=True)
class BatchRow:
    kind: str
    number: int
    batch: batches.AnyBatch
    workers: int
    amount: Decimal
    confirmed: bool

    @property
    def may_be_paid(self) -> bool:
        """A bonus file that has left, of which no export will tell."""
        return self.kind == "bonuses" and bool(self.batch.downloads) and not self.batch.accepted_at

    @property
    def is_unused(self) -> bool:
        return not (self.confirmed or self.batch.downloads or self.batch.sent_at or self.batch.voided_at)


def _batch_rows(recruitment: Recruitment) -> list[BatchRow]:
    approved = Count("approvals", filter=Q(approvals__worker__submission__status=pay.APPROVED))
    approvals = recruitment.approval_batches.annotate(
        n=Count("approvals"), amount=Sum("approvals__amount"), approved=approved
    )
    bonuses = recruitment.bonus_batches.annotate(n=Count("bonuses"), amount=Sum("bonuses__amount"))
    rows = [
        BatchRow("approvals", number, each, each.n, each.amount or pay.NOTHING, each.approved == each.n)
        for number, each in enumerate(approvals.order_by("created_at"), 1)
    ] + [
        BatchRow("bonuses", number, each, each.n, each.amount or pay.NOTHING, False)
        for number, each in enumerate(bonuses.order_by("created_at"), 1)
    ]
    return sorted(rows, key=lambda row: row.batch.created_at, reverse=True)


def _in_voided_files(recruitment: Recruitment, workers: set[int]) -> int:
    voided = recruitment.bonus_batches.filter(downloads__gt=0, voided_at__isnull=False, accepted_at=None)
    return len(workers.intersection(voided.values_list("bonuses__worker", flat=True)))


@researcher
def ledger(request: Request, study: Study, recruitment: int) -> HttpResponse:
    found = get_object_or_404(study.recruitments.select_related("prolific_study"), id=recruitment)
    accounts = pay.ledger(found)
    rates = pay.hourly_rates(accounts)
    to_approve, due = pay.approvals_due(accounts), pay.bonuses_due(accounts)
    flags, rows = flags_by_worker(found), _batch_rows(found)
    context = {
        "recruitment": found,
        "sign": found.get_currency_display(),
        "accounts": [(account, flags.get(account.worker.id, [])) for account in accounts],
        "flagged": sum(bool(flags.get(account.worker.id)) for account in to_approve),
        "totals": pay.totals(accounts),
        "total": pay.total_owed(accounts),
        "median": median(rates) if rates else None,
        "underpaid": sum(rate < pay.MINIMUM_HOURLY[found.currency] for rate in rates),
        "minimum": pay.MINIMUM_HOURLY[found.currency],
        "to_approve": to_approve,
        "approval_amount": sum(account.reward_due for account in to_approve),
        "due": len(due),
        "due_amount": sum(account.bonus_due for account in due),
        "batches": rows,
        "remote": getattr(found, "prolific_study", None),
        "by_api": hasattr(found, "prolific_study") and has_token(found),
        "unknown": sum(row.batch.is_unknown and not row.confirmed for row in rows),
        "unused": sum(row.amount for row in rows if row.is_unused),
        "offered_again": _in_voided_files(found, {account.worker.id for account in due}),
        "returned": sum(account.status == pay.RETURNED for account in accounts),
        "overpaid": sum(bool(account.overpaid) for account in accounts),
        "lapsed": sum(account.approval_lapsed for account in accounts),
        "at_risk": sum(account.may_be_paid_twice for account in accounts),
        "mapping": [(n, label, found.export_mapping.get(n, "")) for n, label in _MAPPING_LABELS.items()],
    }
    return render(request, "crowd/pay.html", context)


def _file(study: Study, name: str, text: str) -> HttpResponse:
    name = f"simulated-{name}" if study.simulated else name
    response = HttpResponse(text, "text/plain; charset=utf-8", headers=attachment(name))
    end_busy_state(response)
    return response


@researcher
def approvals(request: Request, study: Study, recruitment: int) -> HttpResponse:
    """For programs: records the approvals that are due, and gives all that are still unconfirmed."""
    found = get_object_or_404(study.recruitments, id=recruitment)
    if made := batches.make_approval_batch(found.id):
        found.approval_batches.filter(id=made.id).update(downloads=1)
    return _file(study, "approve.txt", batches.approval_file(pay.ledger(found)))


@researcher
@require_POST
def new_approvals(request: Request, study: Study, recruitment: int) -> HttpResponse:
    found = get_object_or_404(study.recruitments, id=recruitment)
    if batches.make_approval_batch(found.id):
        messages.success(request, "The approval file is ready to download, under Payments.")
    else:
        messages.info(request, "Every approval is already in a file.")
    return redirect("recruitment-pay", study.slug, found.id)


@researcher
@require_POST
def new_batch(request: Request, study: Study, recruitment: int) -> HttpResponse:
    found = get_object_or_404(study.recruitments, id=recruitment)
    if batches.make_bonus_batch(found.id):
        messages.success(request, "The bonus file is ready to download, under Payments.")
    else:
        messages.info(request, "Every bonus is already in a file.")
    return redirect("recruitment-pay", study.slug, found.id)


@researcher
def approval_batch(request: Request, study: Study, recruitment: int, batch: int) -> HttpResponse:
    found = get_object_or_404(study.recruitments, id=recruitment)
    return _download(request, study, get_object_or_404(found.approval_batches, id=batch, by_api=False))


@researcher
def batch(request: Request, study: Study, recruitment: int, batch: int) -> HttpResponse:
    found = get_object_or_404(study.recruitments, id=recruitment)
    return _download(request, study, get_object_or_404(found.bonus_batches, id=batch, by_api=False))


def _download(request: Request, study: Study, batch: batches.AnyBatch) -> HttpResponse:
    try:
        if batch.is_void:
            raise UserError("That file is void. What it held is due again, in a new file.")
        if isinstance(batch, BonusBatch) and not batch.downloads:
            batches.check_still_due(batch)
        # A download doesn't reload the page, so only the server knows that this is a second click.
        unused = {} if "again" in request.GET else {"downloads": 0}
        if not type(batch).objects.filter(id=batch.id, **unused).update(downloads=F("downloads") + 1):
            raise UserError("That file has just been downloaded. Choose it again for another copy.")
    except UserError as error:
        messages.warning(request, str(error))
        return redirect("recruitment-pay", study.slug, batch.recruitment_id)
    made = f"{batch.created_at:%Y%m%d-%H%M%S}"
    if isinstance(batch, BonusBatch):
        return _file(study, f"bonus-{made}.csv", batches.bonus_file(batch))
    return _file(study, f"approve-{made}.txt", batches.approval_file(pay.ledger(batch.recruitment), batch))


def posted_batch(request: Request, recruitment: Recruitment) -> batches.AnyBatch:
    for row in _batch_rows(recruitment):
        if request.POST.get("batch") == f"{row.kind}-{row.batch.id}":
            return row.batch
    raise Http404


@researcher
@require_POST
def settle(request: Request, study: Study, recruitment: int) -> HttpResponse:
    """The researcher says that a batch was not used, or that it was paid."""
    found = get_object_or_404(study.recruitments, id=recruitment)
    chosen = posted_batch(request, found)
    try:
        if "paid" in request.POST:
            batches.accept(chosen)
            messages.success(request, "Noted as paid.")
        else:
            batches.void(chosen)
            messages.success(request, "Voided. What it held is due again, unless the platform confirms it.")
    except UserError as error:
        messages.error(request, str(error))
    return redirect("recruitment-pay", study.slug, found.id)


@researcher
@require_POST
def statuses(request: Request, study: Study, recruitment: int) -> HttpResponse:
    found = get_object_or_404(study.recruitments, id=recruitment)
    if given := {n: typed(request.POST[n]).strip()[:500] for n in _MAPPING_LABELS if n in request.POST}:
        # Kept even if the file is refused, so that one word can be corrected.
        found.export_mapping = ExportMapping(**given).model_dump(exclude_defaults=True)
        found.save(update_fields=["export_mapping"])
    try:
        if not (upload := request.FILES.get("file")):
            raise UserError("Choose the platform’s export first.")
        noted = import_statuses(found, Document(upload.name or "export", upload.read()))
    except UserError as error:
        messages.error(request, str(error))
    else:
        text = f"Statuses noted: {noted.ours}. Rows of people who never came here: {noted.strangers}."
        if noted.outdated:
            text += f" Rows that are older than what is known, and changed nothing: {noted.outdated}."
        messages.success(request, text)
    return redirect("recruitment-pay", study.slug, found.id)
