"""What was played, by whom, and what was left out."""

import json
from collections import Counter, defaultdict

from django.contrib.humanize.templatetags.humanize import ordinal
from django.db.models import Case, Count, Q, Value, When

from socialeval.common.wording import counted, listed
from socialeval.models.episodes import Episode, Seat
from socialeval.models.runs import Run
from socialeval.models.studies import Study
from socialeval.protocols.registry import stored_protocol
from socialeval.protocols.sections import Row, Section
from socialeval.reports.empty import LEFT_OUT
from socialeval.reports.methods.tables import section_of


def episodes_section(study: Study) -> Section:
    fates = {"counted": Q(status=Episode.Status.ENDED, practice=False, excluded_because="")} | LEFT_OUT
    kinds = ("protocol", "origin", "prompts", "prompt_version")
    counts = {f"n_{fate}": Count("id", filter=test) for fate, test in fates.items()}
    found = list(study.episodes.values(*kinds).annotate(**counts).order_by(*kinds))
    rows: list[Row] = [{key.removeprefix("n_"): value for key, value in row.items()} for row in found]
    totals = {fate: sum(row[f"n_{fate}"] for row in found) for fate in fates}
    scenarios = study.episodes.countable().values("scenario").distinct().count()
    episodes = counted(totals.pop("counted"), "episode")
    sentence = f"The results rest on {episodes} from {counted(scenarios, 'scenario')}."
    if others := [f"{n:,} {fate}" for fate, n in totals.items() if n]:
        sentence += f" Episodes left out: {listed(others)}."
    return section_of("episodes", "Episodes", sentence, rows)


def runs_section(study: Study) -> Section:
    """Runs are told in order, and not by their ids, which change when an archive is imported."""
    countable = study.episodes.countable().order_by()
    played = countable.exclude(id__in=study.episodes.exclude(companion=None).values("companion_id"))
    counts = dict(played.values_list("run_id").annotate(Count("id")))
    # Through the episodes, since a later run reuses the companions of an earlier one.
    paired = played.filter(companion__in=countable).values_list("run_id")
    baselines = dict(paired.annotate(Count("companion", distinct=True)))
    rows: list[Row] = []
    told = []
    for number, run in enumerate(study.runs.exclude(protocol="").order_by("id"), 1):
        options = _options(run)
        task_set = options.pop("set", None)
        if run.scenarios:
            options["scenarios"] = ",".join(run.scenarios)
        settings = ", ".join(f"{key}={value}" for key, value in options.items())
        tested, partners = listed(run.tested), listed(run.partners) if run.partners else "itself"
        if run.seat_partners:
            partners = f"{listed(run.seating)}, and in any other seat {partners}"
        episodes = counts.get(run.id, 0)
        rows.append(
            {
                "order": number,
                "protocol": run.protocol,
                "tested": tested,
                "partner": partners,
                "set": task_set,
                "options": settings or None,
                "prompts": run.prompts or None,
                "task_limit": run.limit,
                "repeats": run.repeats,
                "episodes": episodes,
                **({"companion_episodes": baselines.get(run.id, 0)} if baselines else {}),
            }
        )
        facts = [
            *([f"the set “{task_set}”"] if task_set else []),
            f"{partners} as partner",
            *([f"prompt version {run.prompts}"] if run.prompts else []),
            *([f"the options {settings}"] if settings else []),
        ]
        title = stored_protocol(run.protocol).title
        told.append(
            f"In the {ordinal(number)} run, {tested} played {counted(episodes, 'episode')} of {title}, "
            f"with {listed(facts)}."
        )
        if run.id in baselines:
            told.append(f"They were compared with {counted(baselines[run.id], 'companion episode')}.")
    return section_of("runs", "Runs", " ".join(told), rows)


def _options(run: Run) -> dict[str, str]:
    return {
        key: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        for key, value in run.options.items()
        if value not in (None, "", [])
    }


def players_sections(study: Study) -> list[Section]:
    """What the names in results stand for."""
    seats = Seat.objects.filter(episode__in=study.episodes.countable())
    used = [p for p in study.players.order_by("name", "number") if seats.filter(player=p.label).exists()]
    told = []
    rows: list[Row] = []
    for player in used:
        kind = f"Python code with the digest {player.code_digest[:12]}" if player.is_code else player.model
        own = [
            *(["its own system prompt"] if player.prompt else []),
            *(["plain-text replies"] if player.replies == player.Replies.TEXT else []),
            *(f"{name} {value}" for name, value in player.parameters.items()),
        ]
        told.append(f"{player} was {kind}{f' with {listed(own)}' if own else ''}.")
        rows.append({"player": player.label, "played_by": kind, "system_prompt": player.prompt})
    return [section_of("players", "Players", " ".join(told), rows)] if used else []


def models_section(study: Study) -> Section:
    role = Case(When(sheet=None, then=Value("player")), default=Value("judge"))
    calls = study.calls.exclude(episode=None, sheet=None).annotate(role=role)
    total: Counter[tuple[str, ...]] = Counter()
    unused: Counter[tuple[str, ...]] = Counter()
    grouped = calls.values_list("role", "player", "served_model", "parameters")
    for *names, parameters, n, errors in grouped.annotate(
        Count("id"), errors=Count("id", filter=~Q(error=""))
    ):
        key = (*names, json.dumps(parameters, sort_keys=True, ensure_ascii=False))
        total[key] += n
        unused[key] += errors
    rows: list[Row] = [
        dict(zip(("role", "model", "served_as", "parameters_sent"), key, strict=True))
        | {"calls": n, "unusable_replies": unused[key]}
        for key, n in sorted(total.items())
    ]
    uses: dict[str, list[str]] = defaultdict(list)
    for part, model, name, sent in sorted(total):
        if name:
            settings = [f"{key} {value}" for key, value in json.loads(sent).items() if key != "model"]
            called = model if name == model else f"{model} (served as {name})"
            uses[called].append(f"as a {part} ({', '.join(settings) or 'no parameters'})")
    told = [f"{model} was asked {listed(dict.fromkeys(own))}." for model, own in uses.items()]
    sentence = " ".join([*told, f"That took {counted(total.total(), 'call')}."])
    return section_of("models", "Models", sentence, rows)


def exclusions_section(study: Study) -> Section:
    rows: list[Row] = [
        {"what": what, "reason": reason, "count": n}
        for what, related in [("episodes", study.episodes), ("raters", study.raters)]
        for reason, n in sorted(
            related.exclude(excluded_because="").values_list("excluded_because").annotate(Count("id"))
        )
    ]
    told = [f"{row['count']} of the {row['what']} ({row['reason']})" for row in rows]
    return section_of("exclusions", "Exclusions", f"Excluded were {listed(told)}.", rows)
