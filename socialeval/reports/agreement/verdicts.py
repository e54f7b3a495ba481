"""A comparison in plain words."""

from socialeval.common.wording import counted, listed
from socialeval.reports.agreement.figures import TOO_MANY, Comparison
from socialeval.stats.estimate import ENOUGH_CLUSTERS, ENOUGH_ITEMS


def verdict(found: Comparison) -> str:
    if found.judge is None:
        return f"No judge has rated this scale. {_among_people(found)}"
    if not found.n:
        return f"No item was rated by both the judge and a person. {_shortfall(found)}"
    if shortfall := _shortfall(found):
        so_far = f"{counted(found.n, 'item')} from {counted(found.scenarios, 'scenario')}"
        first_look = "" if found.pearson.value is None else f", on which r = {found.pearson.value:z.2f}"
        if found.categories:
            first_look = f", on which its accuracy is {found.categories.accuracy.value:.2f}"
        return f"Too little data to say: {so_far}{first_look}. {shortfall}"
    if judged := found.categories:
        relation = {1: "beats", 0: "is not shown to beat", -1: "does worse than"}[judged.kappa.sign]
        figures = f"accuracy {judged.accuracy}, kappa {judged.kappa}"
        return f"The judge {relation} chance: {figures}. {_among_people(found)} {_replacement(found)}"
    if found.pearson.value is None:
        return f"No correlation can be given, because {found.pearson.reason}. {_shift(found)}"
    if found.pearson.warnings:
        return f"Too little to go on: r = {found.pearson.value:.2f} {found.pearson.warnings[-1]}."
    return " ".join([_tracking(found), _against_annotator(found), _shift(found), _replacement(found)])


def _shortfall(found: Comparison) -> str:
    missing = [(ENOUGH_ITEMS - found.n, "more item"), (ENOUGH_CLUSTERS - found.scenarios, "more scenario")]
    needs = [counted(n, noun) for n, noun in missing if n > 0]
    return f"The judge and a person must both rate at least {listed(needs)}." if needs else ""


def _among_people(found: Comparison) -> str:
    if found.alpha.value is None:
        return f"Agreement among people is undefined: {found.alpha.reason}."
    return f"Among people, alpha is {found.alpha}."


def _tracking(found: Comparison) -> str:
    if labels := found.confusion:
        return f"The judge finds people's labels with F1 {labels.f1}."
    relation = {1: "tracks", 0: "is not shown to track", -1: "runs against"}[found.pearson.sign]
    return f"The judge {relation} people: r = {found.pearson}."


def _against_annotator(found: Comparison) -> str:
    human, judge, gap = found.held_out.human, found.held_out.judge, found.held_out.gap
    if human.value is None or judge.value is None or gap.value is None:
        return f"It can't be set beside a held-out annotator: {gap.reason}."
    relation = {1: "higher than", 0: "not clearly different from", -1: "lower than"}[gap.sign]
    figures = f"{judge.value:z.2f} against {human.value:z.2f}"
    return f"Its agreement with the others is {relation} a held-out annotator's ({figures})."


def _shift(found: Comparison) -> str:
    bias = found.bias
    if bias.value is None or not bias.sign:
        return f"It shows no clear shift from people: {bias}."
    if found.items.is_label:
        return f"It says yes {'more' if bias.sign > 0 else 'less'} often than people, by {bias}."
    return f"It scores {abs(bias.value):.2f} {'higher' if bias.sign > 0 else 'lower'} than people."


def _replacement(found: Comparison) -> str:
    test = found.alt_test
    if test.reason == TOO_MANY:
        return "Choose it under Judge to test whether it can replace an annotator."
    if test.winning_rate is None:
        more = counted(test.items_short, "more item")
        return f"To test whether it can replace one, an annotator must share at least {more} with others."
    tested = len(test.p_values)
    wins = f"it wins against {round(test.winning_rate * tested)} of {tested}"
    if not test.passed:
        return f"It is not shown to be able to replace an annotator ({wins})."
    if found.constant_test.passed:
        return "It passes the replacement test, but so does a constant judge, so the test is uninformative."
    return f"It can replace an annotator ({wins})."
