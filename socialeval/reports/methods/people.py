"""The people who played and rated, and how their work was chosen."""

from collections import defaultdict

from django.db.models import Q

from socialeval.common.wording import counted, listed
from socialeval.crowd.summary import crowd_summary
from socialeval.models.episodes import Seat
from socialeval.models.ratings import Rater, Sheet
from socialeval.models.rounds import Adjudication, Round
from socialeval.models.studies import Study
from socialeval.protocols.sections import Row, Section
from socialeval.reports.data.sources import ReportSource
from socialeval.reports.methods.tables import section_of

_SELECTIONS: dict[str, str] = {
    Round.Selection.ALL: "all episodes",
    Round.Selection.RANDOM: "a random sample of episodes, stratified by player,",
    Round.Selection.HAND: "episodes picked by hand",
}
_PAIR_SELECTIONS: dict[str, str] = {
    Round.Selection.ALL: "all pairs of episodes from shared cells",
    Round.Selection.RANDOM: "a random sample of pairs of episodes, stratified by their players",
    Round.Selection.HAND: "the pairs among episodes picked by hand",
}


def people_section(study: Study) -> Section:
    seats = Seat.objects.filter(episode__study=study, episode__practice=False, participant__isnull=False)
    sheets = ReportSource(study).sheets().filter(rater__kind=Rater.Kind.HUMAN)
    paired = ReportSource(study).preferences().filter(rater__kind=Rater.Kind.HUMAN)
    annotators = study.raters.filter(kind=Rater.Kind.HUMAN)
    players = seats.filter(episode__in=study.episodes.countable()).values("participant").distinct().count()
    counted_annotators, rated = (
        sheets.values("rater").distinct().count(),
        sheets.values("episode").distinct().count(),
    )
    flow = {
        "People who took a seat": seats.values("participant").distinct().count(),
        "Players in counted episodes": players,
        "Annotators": annotators.count(),
        "Annotators who failed a qualification test": annotators.filter(qualifications__passed=False)
        .distinct()
        .count(),
        "Sheets left out because their annotator failed the test": Sheet.objects.of_unqualified_raters()
        .filter(rater__in=annotators, status=Sheet.Status.DONE, purpose__in=Sheet.WORK)
        .count(),
        "Annotators excluded": annotators.exclude(excluded_because="").count(),
        "Annotators whose ratings count": annotators.filter(
            Q(id__in=sheets.values("rater")) | Q(id__in=paired.values("rater"))
        ).count(),
        "Sheets that count": sheets.count(),
        **({"Sheets that compare two episodes, besides": paired.count()} if paired.exists() else {}),
        "Sheets skipped": Sheet.objects.filter(rater__in=annotators, status=Sheet.Status.SKIPPED).count(),
        "Adjudicated values": Adjudication.objects.filter(episode__study=study).count(),
        "Participants who withdrew": study.participants.exclude(withdrawn_at=None).count(),
    }
    sentence = f"{counted(counted_annotators, 'annotator')} rated {counted(rated, 'episode')}."
    if pairs := paired.values("episode", "second").distinct().count():
        people = counted(paired.values("rater").distinct().count(), "annotator")
        sentence = (
            f"{sentence if rated else ''} {people} compared {counted(pairs, 'pair')} of episodes.".strip()
        )
    if players:
        sentence += f" {counted(players, 'participant')} played in the counted episodes."
    rows: list[Row] = [{"stage": stage, "count": n} for stage, n in flow.items()]
    return section_of("people", "People", sentence, rows if any(flow.values()) else [])


def crowd_section(study: Study) -> Section:
    flows = crowd_summary(study)
    rows: list[Row] = [
        {"stage": f"{flow.name}: {label}", "figure": figure} for flow in flows for label, figure in flow.lines
    ]
    return section_of("crowd", "Paid workers", "\n".join(flow.sentence for flow in flows), rows)


def questionnaires_section(study: Study) -> Section:
    rows: list[Row] = []
    told = []
    for each in study.questionnaires.order_by("created_at", "version"):
        if not (sent := list(each.responses.exclude(done_at=None))):
            continue
        wording, people = each.wording, len({response.participant_id for response in sent})
        rows.append(
            {
                "questionnaire": each.key,
                "version": each.version,
                "asked": wording.when_title,
                "people": people,
                "responses": len(sent),
                "with_a_failed_check": sum(bool(response.failed_checks) for response in sent),
            }
        )
        told.append(
            f"{counted(people, 'participant')} answered “{wording.title}” (version {each.version}) "
            f"{wording.when_title.lower()}."
        )
    return section_of("questionnaires", "Questionnaires", " ".join(told), rows)


def rounds_section(study: Study) -> Section:
    rounds = list(study.rounds.select_related("rubric").order_by("id"))
    rows: list[Row] = [
        {
            "round": each.name,
            "rubric": each.rubric.key,
            "rubric_version": each.rubric.version,
            "episodes": each.get_selection_display(),
            "seed": str(each.seed),
            "raters_each": each.raters_per_episode,
            "reasons": "as the rubric asks" if each.require_reasons else "optional",
        }
        for each in rounds
    ]
    alike: dict[tuple[str, int], list[str]] = defaultdict(list)
    for each in rounds:
        alike[_selection(each), each.raters_per_episode].append(f"“{each.name}”")
    told = [
        f"{listed(names)} took {episodes} and asked for {counted(raters, 'annotator')} on each."
        for (episodes, raters), names in alike.items()
    ]
    return section_of("rounds", "Annotation rounds", " ".join(told), rows)


def _selection(round: Round) -> str:
    if not round.rubric.wording.pairwise:
        return _SELECTIONS[round.selection]
    players = f"{round.baseline} against the rest" if round.baseline else "every player against every other"
    return f"{_PAIR_SELECTIONS[round.selection]} ({players}; blind, in a seeded order)"


def declared_samples_section(study: Study) -> Section:
    people = ReportSource(study).sheets().filter(rater__kind=Rater.Kind.HUMAN, picked=Sheet.Picked.RANDOM)
    rows: list[Row] = []
    told = []
    for each in study.imports.filter(random_sample=True).order_by("number"):
        rated = people.filter(imports__source=each).values("episode").distinct().count()
        rows.append({"import": each.number, "files": ", ".join(each.files), "episodes": rated})
        told.append(f"{counted(rated, 'episode')} ({', '.join(each.files)})")
    sentence = (
        f"The researcher declared the imported labels of {listed(told)} to be a random sample of the "
        "episodes. Corrected scores rest on that claim, which the software did not check."
    )
    return section_of("samples", "Imported samples", sentence, rows)
