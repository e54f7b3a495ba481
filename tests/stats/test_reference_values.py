"""Figures against those of the methods' own authors' code."""

import csv
import json
from dataclasses import replace

import numpy as np
import pytest

from socialeval.stats.held_out import alt_test, constant_judge, leave_one_out
from socialeval.stats.panel import Panel
from socialeval.stats.ppi import Sample, corrected_mean
from socialeval.stats.reliability import alpha
from tests.reference import reference


def load(path, scale):
    with reference(path).open() as file:
        rows = [row for row in csv.DictReader(file) if row["scale"] == scale]
    episodes, item = np.unique([row["episode"] for row in rows], return_inverse=True)
    names, rater = np.unique([row["rater"] for row in rows], return_inverse=True)
    value = np.array([float(row["value"]) for row in rows])
    human = np.array([row["rater_kind"] == "human" for row in rows])
    judges = {names[j]: value[rater == j][np.argsort(item[rater == j])] for j in set(rater[~human])}
    return (
        episodes,
        Panel("ordinal", np.arange(len(episodes)), item[human], rater[human], value[human]),
        judges,
    )


def test_alpha_matches_krippendorffs_worked_example():
    _, panel, _ = load("textbook/krippendorff.csv", "rating")
    for level, value in json.loads(reference("textbook/krippendorff.json").read_text())["alpha"].items():
        assert alpha(replace(panel, level=level)).value == pytest.approx(value)


def assert_alt_test(panel, judge, expected):
    for epsilon, figures in expected.items():
        found = alt_test(panel, judge, float(epsilon))
        assert found.p_values == pytest.approx(figures["p_values"])
        assert found.winning_rate == pytest.approx(figures["winning_rate"])
        assert found.advantage == pytest.approx(figures["advantage_probability"])


def test_every_scale_and_judge_of_lend_an_ear():
    expected = json.loads(reference("lend-an-ear/expected.json").read_text())
    assert len(expected["scales"]) == 6
    for scale, figures in expected["scales"].items():
        episodes, panel, judges = load("lend-an-ear/ratings.csv", scale)
        for level, value in figures["alpha"].items():
            assert alpha(replace(panel, level=level)).value == pytest.approx(value)
        assert_alt_test(panel, constant_judge(panel, judges["gpt"]), figures["constant_judge"]["alt_test"])
        sampled = np.where(np.isin(episodes, expected["labelled_items"]), panel.mean, np.nan)
        for name, own in figures["judges"].items():
            assert_alt_test(panel, judges[name], own["alt_test"])
            held_out = leave_one_out(panel, judges[name])
            assert held_out.human.value == pytest.approx(figures["leave_one_out"]["mean_pearson"])
            assert held_out.judge.value == pytest.approx(own["leave_one_out"]["mean_pearson"])
            corrected = corrected_mean(Sample(judges[name], sampled, panel.cluster))
            assert corrected.estimate.value == pytest.approx(own["ppi"]["estimate"])
            assert corrected.weight == pytest.approx(own["ppi"]["lambda"])
