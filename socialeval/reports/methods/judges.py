"""The models that rated, and how they were tuned."""

from django.db.models import Count

from socialeval.common.wording import counted, listed
from socialeval.models.ratings import Rater
from socialeval.models.studies import Study
from socialeval.protocols.sections import Row, Section
from socialeval.protocols.windows import window_words
from socialeval.reports.data.sources import ReportSource
from socialeval.reports.methods.tables import section_of
from socialeval.reports.splits import tried_on_held_out


def judges_section(study: Study) -> Section:
    raters = {
        rater.id: rater for rater in study.raters.filter(kind__in=[Rater.Kind.JUDGE, Rater.Kind.SIMULATOR])
    }
    keys, source = ("rater_id", "rubric__key", "rubric__version"), ReportSource(study)
    done, failed = (
        {
            row[:-1]: row[-1]
            for sheets in both
            for row in sheets.filter(rater__in=raters).values_list(*keys).annotate(Count("id"))
        }
        for both in (
            (source.sheets(), source.preferences()),
            (source.failed_sheets(), source.failed_preferences()),
        )
    )
    pairwise = {rubric.key for rubric in study.rubrics.all() if rubric.wording.pairwise}
    rows: list[Row] = []
    for key in sorted(done | failed):
        rater = raters[key[0]]
        rows.append(
            {
                "judge": rater.name,
                "kind": rater.kind,
                "rubric": key[1],
                "rubric_version": key[2],
                "prompt": rater.prompts.get(key[1]),
                "added_instructions": rater.instructions or None,
                "seat_order": "both orders"
                if key[1] in pairwise
                else "reversed"
                if rater.reverse_seats
                else "usual",
                "sheets": done.get(key, 0),
                "failed": failed.get(key, 0),
            }
        )
    names = listed(dict.fromkeys(str(row["judge"]) for row in rows))
    sentence = f"Model ratings came from {names}: {counted(sum(done.values()), 'sheet')} in all."
    if failed:
        sentence += f" Another {counted(sum(failed.values()), 'sheet')} failed, and gave no score."
    windowed = source.sheets().filter(context_turns__gt=0).values_list("context_turns")
    for turns, sheets in windowed.annotate(Count("id")).order_by("context_turns"):
        sentence += (
            f" For {counted(sheets, 'sheet')} on long conversations, the judge rated turns without "
            f"reading the whole: each call held {window_words(turns)}."
        )
    return section_of("judges", "Judges", sentence, rows)


def tuning_section(study: Study) -> Section:
    rows: list[Row] = []
    told = []
    for rubric in study.rubrics.order_by("key", "version"):
        tried = sorted(tried_on_held_out(rubric))
        adopted = study.raters.filter(adoptions__rubric=rubric).first()
        if not (tried or adopted):
            continue
        row: Row = {"rubric": rubric.key, "rubric_version": rubric.version, "tried_on_held_out": len(tried)}
        rows.append({**row, "versions": ", ".join(tried), "adopted": adopted.name if adopted else None})
        told.append(
            f"Under the rubric {rubric.key}, the held-out labels were used to test "
            f"{counted(len(tried), 'version')} of a judge."
        )
        told += [f"{adopted.name} was adopted."] if adopted else []
        for rater in study.raters.filter(name__in=[*tried, adopted.name if adopted else ""]).order_by("id"):
            if examples := rater.edits.get("examples"):
                told.append(
                    f"{rater.name} had {counted(len(examples), 'worked example')} from people's labels."
                )
            if "lines" in rater.derived:
                told.append(f"{rater.name} was fitted to the tuning labels by least squares.")
    return section_of("tuning", "Tuning judges", " ".join(told), rows)
