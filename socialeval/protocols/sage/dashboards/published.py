"""The study's supporters beside the dialogues that the authors released."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from socialeval.common.digests import digest
from socialeval.common.wording import counted, listed
from socialeval.protocols import charts
from socialeval.protocols.comparison import Cell, Measure, Observation, Ranking, statement
from socialeval.protocols.published import (
    RANKED_WHERE,
    Departure,
    departures_section,
    differs_in,
    other_prompts,
    row_names,
    seat_model,
)
from socialeval.protocols.results import EpisodeResult, Results, grouped
from socialeval.protocols.sage.dashboards.leaderboard import COUNTS
from socialeval.protocols.sage.dashboards.talks import (
    DIALOGUES,
    FINAL,
    PLAYER,
    RANGE,
    Talk,
    behind,
    by_player,
    final_emotion,
    mean_final,
    scored_talks,
    why_no_dialogues,
)
from socialeval.protocols.sage.dialogue import NAME, SEEKER, SUPPORTER
from socialeval.protocols.sage.emotion import START
from socialeval.protocols.sage.profiles import INTENTIONS
from socialeval.protocols.sage.released_files import BLOBS, PROMPTS_DIGEST, SIMULATOR
from socialeval.protocols.sections import Column, Row, Section, choose, episode_link, figure

TITLE = "Beside the paper's leaderboard"
# DeepSeek-V3 of December 2024. "deepseek-chat" has named later models since, so it doesn't count.
SIMULATORS = {SIMULATOR: r"deepseek-v3(-(2024-?)?12-?2[67])?"}


@dataclass
class Entry:
    """One supporter under one seeker and one version of the prompts."""

    talks: list[Talk] = field(default_factory=list)
    failed: list[EpisodeResult] = field(default_factory=list)
    departures: list[Departure] = field(default_factory=list)

    @property
    def episodes(self) -> list[EpisodeResult]:
        return [*(talk.episode for talk in self.talks), *self.failed]


def build(results: Results, filters: Mapping[str, str]) -> list[Section]:
    talks = scored_talks(results)
    released = [talk for talk in talks if _is_released(results, talk.episode)]
    if not released:
        advice = (
            "The study lacks the released dialogues. Download SAGE's leaderboard under Import, or run "
            "“socialeval fetch sage-leaderboard”."
        )
        sentence = advice if talks else f"{why_no_dialogues(results)} {advice}"
        return [Section("published", TITLE, sentence, action=("Open Import", "../import/"))]
    theirs = {f"{player} (paper)": Entry(own) for player, own in by_player(released).items()}
    ours = _entries(results, [talk for talk in talks if not _is_released(results, talk.episode)])
    profiles = _profiles(results, list({talk.scenario: talk.episode for talk in released}.values()))
    for entry in ours.values():
        entry.departures += _departures(results, entry.episodes, profiles)
    ranked = _ranking(theirs | {name: entry for name, entry in ours.items() if not entry.departures})
    sections = [_table(theirs, ours, ranked)]
    if ours:
        sections.append(departures_section({name: entry.departures for name, entry in ours.items()}))
    if scored := {name: entry for name, entry in ours.items() if entry.talks}:
        sections.append(_by_profile(theirs, scored, ranked, filters))
    return sections


def _is_released(results: Results, episode: EpisodeResult) -> bool:
    """The reader starts a dialogue's id with its profile's, and gives only released files these prompts."""
    original = results.settings[episode.id].prompts == PROMPTS_DIGEST
    return original and episode.key.startswith(f"{episode.scenario}-")


def _entries(results: Results, talks: Sequence[Talk]) -> dict[str, Entry]:
    def key(episode: EpisodeResult) -> tuple[str, ...]:
        players = {seat.key: seat.player for seat in episode.seats}
        return players[SUPPORTER], episode.prompts, players[SEEKER], episode.condition

    found: dict[tuple[str, ...], Entry] = defaultdict(Entry)
    for talk in talks:
        found[key(talk.episode)].talks.append(talk)
    for episode in results.missing.failed:
        if episode.protocol == NAME:
            found[key(episode)].failed.append(episode)
    return dict(zip(row_names(list(found)), found.values(), strict=True))


def _profiles(results: Results, episodes: list[EpisodeResult]) -> set[str]:
    """A profile is its briefing and its opening line, whatever its id."""
    states = results.states(episode.id for episode in episodes)
    return {
        digest([results.settings[key].wording, *(turn.text for turn in state.turns[:1])])
        for key, state in states.items()
    }


def _departures(results: Results, episodes: list[EpisodeResult], profiles: set[str]) -> Iterator[Departure]:
    played = _profiles(results, episodes)
    if played != profiles:
        others = f", and {counted(len(played - profiles), 'other')}" if played - profiles else ""
        here = f"{len(played & profiles)} of the released profiles{others}"
        yield Departure("tasks", here, f"all {len(profiles)}")
    yield from other_prompts(results, episodes, PROMPTS_DIGEST)
    seats = [(episode, seat) for episode in episodes for seat in episode.seats if seat.key == SEEKER]
    # A seeker that was never asked, since the supporter failed at once, has no record to differ by.
    seekers = {seat_model(results, *at, SIMULATORS) for at in seats if at[0].turns > 1}
    if seekers - {SIMULATOR}:
        yield Departure("simulator", listed(sorted(seekers)), SIMULATOR)


def _ranking(entries: Mapping[str, Entry]) -> Ranking:
    """These share their whole set-up, so a profile is a cell."""
    observations = [
        Observation(name, Cell(episode.scenario), final, episode.id)
        for name, entry in entries.items()
        for episode, final in [
            *((t.episode, t.final) for t in entry.talks),
            *((e, None) for e in entry.failed),
        ]
    ]
    means = {name: final_emotion(entry.talks) for name, entry in entries.items() if entry.talks}
    return Ranking(Measure(observations, RANGE), means)


def _table(theirs: Mapping[str, Entry], ours: Mapping[str, Entry], ranked: Ranking) -> Section:
    entries, rows, marks = {**theirs, **ours}, [], []
    for name in dict.fromkeys([*ranked.players, *ours]):
        entry, talks = entries[name], entries[name].talks
        final = ranked.means.get(name) or final_emotion(talks)
        link = behind(talks) if talks else ""
        row: Row = {
            "rank": ranked.rank(name),
            "player": name,
            "n": len(talks),
            "failed": len(entry.failed),
            **figure(FINAL.key, final, link),
            "successes": sum(talk.succeeded for talk in talks),
            "failures": sum(talk.failed for talk in talks),
            "differs": differs_in(entry.departures) if name in ours else None,
        }
        rows.append(row)
        if not entry.departures:
            marks.append(charts.Interval(name, final, link=link))
    placed = [f"{name} ranks {rank} of {len(ranked.means)}." for name in ours if (rank := ranked.rank(name))]
    if apart := [name for name, entry in ours.items() if entry.departures]:
        placed.append(f"Not ranked with the paper's, since the set-up differs: {listed(apart)}.")
    advice = "To add a supporter, fetch the original prompts and run it with them, against DeepSeek-V3."
    notes = [RANKED_WHERE, *ranked.notes()]
    if len(theirs) < len(BLOBS):
        notes.append(f"The study holds {len(theirs)} of the paper's {len(BLOBS)} supporters.")
    failed = [Column("failed", "No valid move")] if any(entry.failed for entry in ours.values()) else []
    return Section(
        "published",
        TITLE,
        " ".join(placed or [ranked.sentence(), advice]),
        [Column("rank", "Rank"), PLAYER, DIALOGUES, *failed, FINAL, *COUNTS, Column("differs", "Differs in")],
        rows,
        charts.intervals(marks, "Final emotion", domain=RANGE, reference=START),
        notes,
    )


def _by_profile(
    theirs: Mapping[str, Entry], ours: Mapping[str, Entry], ranked: Ranking, filters: Mapping[str, str]
) -> Section:
    player = choose(filters, "player", "Supporter", {name: name for name in ours})
    baseline = choose(filters, "baseline", "Against", {name: name for name in theirs})
    published = {talk.scenario: talk for talk in theirs[baseline.chosen].talks}
    played = grouped(ours[player.chosen].talks, lambda talk: talk.scenario)
    gaps = {key: mean_final(own) - published[key].final for key, own in played.items() if key in published}
    rows: list[Row] = [
        {
            "profile": key,
            "intention": INTENTIONS.get(published[key].episode.tags.get("intention", "")),
            "here": mean_final(played[key]),
            "here_link": episode_link(played[key][0].episode.id),
            "paper": published[key].final,
            "paper_link": episode_link(published[key].episode.id),
            "difference": gaps[key],
        }
        for key in sorted(gaps, key=lambda key: (gaps[key], key))
    ]
    if not rows:
        sentence = f"{player.chosen} has played none of the released profiles."
    elif departures := ours[player.chosen].departures:
        sentence = (
            f"Both met {counted(len(rows), 'profile')}, but their set-ups differ ({differs_in(departures)}), "
            "so these differences are not the supporters' alone."
        )
    else:
        sentence = statement(ranked.gap(player.chosen, baseline.chosen))
    columns = [
        Column("profile", "Profile"),
        Column("intention", "Hidden intention"),
        Column("here", player.chosen, 1),
        Column("paper", baseline.chosen),
        Column("difference", "Difference", 1),
    ]
    notes = ["Final emotion, the largest loss first. Repeats are averaged, and link to the first."]
    return Section("profiles", "Profile by profile", sentence, columns, rows, None, notes, [player, baseline])
