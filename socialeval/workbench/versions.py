"""The versions of a study's judges under one rubric: listing, making and adopting them."""

from dataclasses import replace
from difflib import unified_diff

from django.db import transaction
from django.db.models import Exists, OuterRef, Q

from socialeval.common.errors import UserError
from socialeval.common.wording import counted, listed
from socialeval.models.episodes import STAND_IN
from socialeval.models.ratings import Rater, Rubric, Sheet
from socialeval.models.studies import Study
from socialeval.models.workbench import AdoptedJudge
from socialeval.protocols.editing import check_template
from socialeval.protocols.rating.edits import JudgeEdits, guidance_of, template_name
from socialeval.protocols.rating.general_judge import GENERAL, PROMPTS
from socialeval.protocols.rating.preferences import PAIRWISE
from socialeval.ratings.judging import USUAL, JudgeConfig, config_of, find_method, judge_rater
from socialeval.ratings.rubrics import fitting_episodes, revised_rubrics
from socialeval.runs.connections import find_connection
from socialeval.workbench.examples import MOST_EXAMPLES

LONGEST_TEXT = 20_000


def workbench_rubrics(study: Study) -> list[Rubric]:
    """Those that have been rated or have a judge. Those with people's labels come first, the newest ahead."""
    asked = {key for prompts in study.raters.values_list("prompts", flat=True) for key in prompts}
    sheets = Sheet.objects.filter(rubric=OuterRef("id"))
    rubrics = study.rubrics.annotate(
        labelled=Exists(sheets.filter(rater__kind=Rater.Kind.HUMAN, status=Sheet.Status.DONE)),
        judged=Exists(sheets.filter(rater__kind=Rater.Kind.JUDGE)),
    )
    used = rubrics.filter(Q(labelled=True) | Q(judged=True) | Q(key__in=asked))
    return list(used.order_by("-labelled", "-judged", "key", "-version"))


def versions_of(rubric: Rubric) -> list[Rater]:
    """Oldest first."""
    judges = rubric.study.raters.filter(kind=Rater.Kind.JUDGE, excluded_because="").order_by("id")
    own = judges.annotate(rated=Exists(Sheet.objects.filter(rater=OuterRef("id"), rubric=rubric)))
    return [rater for rater in own if rater.rated or rubric.key in rater.prompts]


def find_version(rubric: Rubric, name: str) -> Rater:
    """Without a name, the adopted one, or else the newest, passing over proposals that did not help."""
    known = {rater.name: rater for rater in versions_of(rubric)}
    if not known:
        raise UserError(f"No judge has rated under the rubric {rubric.key!r} yet.")
    if name and name not in known:
        raise UserError(f"There is no judge {name!r} under this rubric. Choose from {listed(known)}.")
    if name:
        return known[name]
    rejected = _rejected(rubric)
    return adopted(rubric) or max(known.values(), key=lambda rater: (rater.name not in rejected, rater.id))


def _rejected(rubric: Rubric) -> set[str]:
    """The names of proposed versions that were tried and not kept, unless a proposal went on from them."""
    proposals = rubric.proposals.select_related("best")
    names = {
        each["judge"] for proposal in proposals for each in proposal.written if each.get("kept") is False
    }
    return names - {proposal.best.name for proposal in proposals}


def lineage(rater: Rater) -> list[Rater]:
    """It, the one that it was made from, and so on."""
    return [rater, *(lineage(rater.based_on) if rater.based_on else ())]


def first_version(rater: Rater) -> Rater:
    return lineage(rater)[-1]


def revised_guidance(rubric: Rubric) -> dict[str, str]:
    """Lets a judge read the revised wording, and be compared with labels that were given under this one."""
    if (revised := revised_rubrics().get(rubric.key)) is None:
        raise UserError(f"The rubric {rubric.key!r} has no revised wording.")
    return {key: text for key, text in guidance_of(revised).items() if key in guidance_of(rubric.wording)}


def edits_of(rater: Rater | None) -> JudgeEdits:
    return JudgeEdits.model_validate(rater.edits if rater else {})


def usual_prompt(rubric: Rubric) -> str:
    return PROMPTS.texts[template_name(rubric.wording)].strip()


def takes_a_prompt(rubric: Rubric, config: JudgeConfig) -> bool:
    """Other judges' templates belong to a protocol or a prompt version, and are edited under Prompts."""
    return not config.prompts and find_method(rubric.wording, config.method) in (GENERAL, PAIRWISE)


@transaction.atomic
def make_version(
    rubric: Rubric,
    base: Rater | None,
    model: str,
    guidelines: str,
    edits: JudgeEdits,
    config: JudgeConfig | None = None,
) -> Rater:
    """The judge that is asked so, and otherwise as `base` is. The same wording gives the same rater."""
    study = rubric.study
    study.lock()
    if rubric.wording.inferred:
        raise UserError(
            f"The rubric {rubric.key!r} has no wording to judge by. Write it on the Rubrics page."
        )
    if model in ("", STAND_IN):
        raise UserError("Name the model that is to judge.")
    config = config or (config_of(base) if base else USUAL)
    config = replace(config, instructions=guidelines.strip(), edits=_checked(rubric, config, edits).stored)
    if any(len(text) > LONGEST_TEXT for text in (guidelines, *edits.guidance.values())):
        raise UserError(f"Guidelines and each part of the guidance hold at most {LONGEST_TEXT:,} characters.")
    protocols = fitting_episodes(study, rubric.wording).values_list("protocol", flat=True)
    protocol = rubric.wording.protocol or protocols.first() or "conversation"
    known = set(study.raters.values_list("id", flat=True))
    rater = judge_rater(study, find_connection(model), rubric.wording, config, protocol)
    if rater.id not in known:
        rater.based_on = base
        if config.instructions or config.edits:
            rater.name = _numbered(study, rater.model)
        rater.save()
    return rater


def _checked(rubric: Rubric, config: JudgeConfig, edits: JudgeEdits) -> JudgeEdits:
    """Without what is as the rubric and the usual prompt have it."""
    usual, prompt = guidance_of(rubric.wording), edits.prompt.strip()
    if unknown := [key for key in edits.guidance if key not in usual]:
        raise UserError(f"The rubric {rubric.key!r} has no scale {unknown[0]!r}.")
    if prompt := "" if prompt == usual_prompt(rubric) else prompt:
        if not takes_a_prompt(rubric, config):
            raise UserError("This judge's prompt is part of a prompt version. Edit it under Prompts.")
        check_template(prompt, usual_prompt(rubric))
    if len(edits.examples) > MOST_EXAMPLES:
        raise UserError(f"A judge has at most {MOST_EXAMPLES} worked examples.")
    guidance = {
        key: text.strip() for key, text in edits.guidance.items() if text.strip() != usual[key].strip()
    }
    examples = sorted({e for e in edits.examples if e.text}, key=lambda e: (e.episodes, e.text))
    return JudgeEdits(prompt=prompt, guidance=guidance, examples=tuple(examples))


def _numbered(study: Study, model: str) -> str:
    taken = set(study.raters.values_list("name", flat=True))
    names = (f"{model[:180]} (version {n})" for n in range(2, len(taken) + 3))
    return next(name for name in names if name not in taken)


def summary(rater: Rater) -> str:
    """How it differs from its model as usually asked."""
    if sources := rater.derived.get("of"):
        return (
            f"{sources[0]}, fitted to people"
            if "lines" in rater.derived
            else f"The mean of {listed(sources)}"
        )
    if not rater.model:
        return "Imported"
    edits = edits_of(rater)
    parts = [
        "its own prompt" if edits.prompt else "",
        "its own guidance" if edits.guidance else "",
        "guidelines" if rater.instructions else "",
        counted(len(edits.examples), "example") if edits.examples else "",
        f"the prompts {rater.prompts_name}" if rater.prompts_name else "",
        f"the method {rater.method}" if rater.method else "",
        "seats reversed" if rater.reverse_seats else "",
    ]
    return f"{rater.model} with {listed(filter(None, parts))}" if any(parts) else f"{rater.model} as usual"


def difference(rubric: Rubric, before: Rater, after: Rater) -> list[str]:
    """The lines of their wording that differ, each after a - or a +."""
    lines = list(unified_diff(_wording(rubric, before), _wording(rubric, after), n=0, lineterm=""))
    return [line for line in lines[2:] if not line.startswith("@@")]


def _wording(rubric: Rubric, rater: Rater) -> list[str]:
    edits, guidance = edits_of(rater), guidance_of(rubric.wording)
    parts = [
        summary(rater),
        edits.prompt or usual_prompt(rubric),
        *(f"{key or 'Rubric'}: {edits.guidance.get(key, text)}" for key, text in guidance.items()),
        rater.instructions,
        *(f"Example: {' and '.join(example.episodes)}" for example in edits.examples),
        *(
            f"{key}: {a:z.2f} + {b:.2f} × score"
            for key, (a, b) in sorted(rater.derived.get("lines", {}).items())
        ),
    ]
    return [line for line in "\n".join(parts).splitlines() if line]


def adopted(rubric: Rubric) -> Rater | None:
    return Rater.objects.filter(adoptions__rubric=rubric).first()


def adopt(rubric: Rubric, rater: Rater) -> str:
    """Says what follows from it."""
    AdoptedJudge.objects.update_or_create(rubric=rubric, defaults={"rater": rater})
    asked = f" From now on, {rater.model} judges under this rubric as this version, "
    asked = f"{asked}except in runs that it has begun to judge." if rater.model else ""
    return f"{rater.name} is adopted.{asked} Scores open on it once it has judged as much as any other judge."
