"""The methods of a study, written from its records."""

from collections.abc import Mapping
from dataclasses import replace

from socialeval import __version__
from socialeval.db.remembered import remembered
from socialeval.models.episodes import Episode
from socialeval.models.studies import Study
from socialeval.protocols.sections import Column, Row, Section
from socialeval.reports.data.dataset import Dataset
from socialeval.reports.methods.judges import judges_section, tuning_section
from socialeval.reports.methods.people import (
    crowd_section,
    declared_samples_section,
    people_section,
    questionnaires_section,
    rounds_section,
)
from socialeval.reports.methods.play import (
    episodes_section,
    exclusions_section,
    models_section,
    players_sections,
    runs_section,
)
from socialeval.reports.methods.statistics import statistics_paragraph
from socialeval.reports.methods.tables import section_of
from socialeval.reports.reference import reference_sentence


def methods(dataset: Dataset, filters: Mapping[str, str]) -> list[Section]:
    if snapshot := dataset.source.snapshot:
        summary, *tables = [
            Section(**each | {"columns": [Column(**c) for c in each["columns"]]}) for each in snapshot.methods
        ]
    else:
        summary, *tables = current_methods(dataset.source.study)
    # The reference is chosen when the figures are read, so a snapshot doesn't freeze this paragraph.
    if summary.rows and (reference := reference_sentence(dataset)):
        *first, software = summary.rows
        summary = replace(summary, rows=[*first, {"topic": "Reference", "text": reference}, software])
    return [summary, *tables]


def current_methods(study: Study) -> list[Section]:
    # These are read afresh: calls are counted while their episodes still run, and workers come and go.
    in_play = study.calls.filter(episode__in=study.episodes.filter(status=Episode.Status.RUNNING)).count()
    crowd = crowd_section(study)
    before, after, statistics = remembered(study.id, ("methods", in_play), lambda: _records(study))
    parts = [part for part in (*before, crowd, *after) if part.rows]
    if not parts:
        return [Section("methods", "Summary", "There is nothing to describe until the study has episodes.")]
    paragraphs: list[Row] = [{"topic": part.title, "text": part.sentence} for part in parts]
    paragraphs.append({"topic": "Statistics", "text": statistics})
    paragraphs.append({"topic": "Software", "text": f"The study was analysed with socialeval {__version__}."})
    sentence = "A draft for the paper's methods section. The tables below hold the detail."
    return [section_of("methods", "Summary", sentence, paragraphs), *parts]


def _records(study: Study) -> tuple[list[Section], list[Section], str]:
    """The sections before and after that on paid workers, and the paragraph on statistics."""
    played = [episodes_section(study), runs_section(study), models_section(study), *players_sections(study)]
    rated = [judges_section(study), tuning_section(study), people_section(study)]
    return (
        [*played, *rated],
        [
            questionnaires_section(study),
            rounds_section(study),
            declared_samples_section(study),
            exclusions_section(study),
        ],
        statistics_paragraph(study),
    )
