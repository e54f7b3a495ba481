import re

from socialeval.models.ratings import Rater
from socialeval.protocols.sections import ADJUSTED_P, Column, Section
from socialeval.reports.render.grid import grid
from socialeval.reports.render.latex import latex_table
from socialeval.reports.splits import fix_split
from tests.reports.preferring import pair, prefer
from tests.reports.studies import by, play, populate, rate, rows


def summary(study, topic):
    return by(rows(study, "methods"), "topic")[topic]["text"]


def test_the_methods_list_what_each_run_held_fixed(study):
    options = {"set": "hard", "turns": 8}
    run = study.runs.create(protocol="sotopia", tested=["a"], partners=["b"], options=options, prompts="v1")
    study.runs.create(protocol="sotopia", tested=["c"])
    study.runs.create(judges=["only judges"])
    play(study, run=run)
    first, second = rows(study, "methods", "runs")
    facts = [first[key] for key in ("set", "options", "partner", "prompts", "episodes")]
    assert facts == ["hard", "turns=8", "b", "v1", 1]
    assert (second["partner"], second["episodes"]) == ("itself", 0)
    assert "the set “hard”, b as partner, prompt version v1 and the options turns=8" in summary(study, "Runs")


def test_the_methods_credit_nobody_with_a_companion_episode(study):
    run = study.runs.create(protocol="socrates", tested=["a", "b"])
    unmediated = play(study, run=run)
    for _ in range(2):
        play(study, run=run, companion=unmediated)
    told = summary(study, "Runs")
    assert "In the 1st run, a and b played 2 episodes" in told and "with 1 companion episode." in told
    play(study, run=study.runs.create(protocol="socrates", tested=["c"]), companion=unmediated)
    assert [row["companion_episodes"] for row in rows(study, "methods", "runs")] == [1, 1]


def test_a_judge_that_failed_on_every_pair_is_among_the_failures(study):
    prefer(pair(study), "judge", "first", status="failed")
    [row] = rows(study, "judges", "failures")
    assert (row["rubric"], row["n"], row["failed"]) == ("preference", 1, 1)


def test_a_bias_stays_within_the_scale(study):
    for scenario, scores in enumerate([[9, 9], [0, 0]]):
        episode = play(study, str(scenario))
        rate(episode, "judge", scores)
        rate(episode, "pat", [5, 5])
    [row] = rows(study, "agreement", scale="warmth")
    assert (row["bias_low"], row["bias_high"], row["mae_high"]) == (-10, 10, 10)


def test_the_methods_say_held_out_only_if_the_split_came_first(study):
    populate(study, 4)
    assert "held-out" not in summary(study, "Statistics")
    fix_split(study, 30)
    assert "held-out" in summary(study, "Statistics")
    Rater.objects.filter(kind="judge").update(instructions="Be strict.")
    assert "held" not in summary(study, "Statistics")
    assert "judge was edited before that split" in summary(study, "Statistics")


def test_a_small_p_is_never_shown_as_zero():
    section = Section("k", "Title", "So.", [ADJUSTED_P], [{"p_adjusted": p} for p in (0.0004, 0.001, None)])
    assert [cell.text for (cell,) in grid(section).rows] == ["<0.001", "0.001", "–"]
    assert "$<$0.001" in latex_table(section)


def test_a_long_latex_table_is_continued_with_its_headings_and_footnotes():
    table = [{"name": f"row{n}", "x": 1.0, "x_low": 0.0, "x_high": 2.0} for n in range(64)]
    table[30] |= {"x_note": "is shaky"}
    section = Section("k", "Title", "So.", [Column("name", "Name"), Column("x", "X")], table, notes=["Last."])
    parts = latex_table(section).split(r"\begin{table}")[1:]
    held = [re.findall(r"row(\d+)", part) for part in parts]
    assert [int(n) for part in held for n in part] == list(range(64))
    assert max(map(len, held)) <= 21
    assert all("Name & X" in part for part in parts)
    assert ["Is shaky." in part for part in parts] == ["30" in part for part in held]
    assert [(r"\label" in part, "Continued" in part, "Last." in part) for part in (parts[0], parts[-1])] == [
        (True, False, False),
        (False, True, True),
    ]
