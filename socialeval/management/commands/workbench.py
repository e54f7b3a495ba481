from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from socialeval.common.atomic_files import atomic_write
from socialeval.common.errors import UserError
from socialeval.common.storable import typed
from socialeval.common.wording import counted, listed
from socialeval.formats.documents import Document
from socialeval.management.base import SocialevalCommand, add_study_argument, positive
from socialeval.management.following import add_budget_arguments, follow
from socialeval.management.reporting import add_output_arguments, assignment, print_report
from socialeval.models.ratings import Rater
from socialeval.models.splits import Split
from socialeval.models.studies import Study
from socialeval.models.workbench import Proposal
from socialeval.protocols.rating.edits import JudgeEdits
from socialeval.protocols.sections import Section
from socialeval.ratings.rubrics import revised_rubrics, save_rubric
from socialeval.reports.splits import fix_split
from socialeval.runs.budgets import kept_cap
from socialeval.runs.control import resume
from socialeval.runs.stored_episodes import JudgingRequest, review_judging, start_judging
from socialeval.workbench import derived, files, proposals, sections, trials, versions
from socialeval.workbench.examples import make_examples
from socialeval.workbench.labels import HELD_OUT, TUNING, labelled_items

STEPS = {
    "split": "set a random share of the scenarios aside for tuning, once",
    "versions": "list the versions with their agreement and cost",
    "read": "the largest disagreements on the tuning scenarios, with the reasons",
    "change": "make a version from another, and print its name",
    "propose": "have a model write guidelines, and print the name of the resulting version",
    "mean": "make a judge that is the mean of others, and print its name",
    "fit": "make a judge that is another shifted and scaled to people, and print its name",
    "diff": "how a version's wording differs from another's",
    "try": "judge the labelled tuning items, and show what changed",
    "confirm": "judge the labelled held-out items, and show the change with its interval",
    "adopt": "make a version the study's judge",
    "export": "write a version to a file",
    "revise": "make a built-in rubric's revised wording its next version, for annotators too",
    "load": "add a version from such a file, and print its name",
}


class Command(SocialevalCommand):
    help = "Make a judge agree better with people, and test on held-out labels whether it worked."

    def add_arguments(self, parser: ArgumentParser) -> None:
        subparsers = parser.add_subparsers(dest="step", required=True)
        steps = {
            name: subparsers.add_parser(name, help=text, description=text) for name, text in STEPS.items()
        }

        def add(names: str, *flags: str, **settings: Any) -> None:
            for name in names.split():
                steps[name].add_argument(*flags, **settings)

        for step in steps.values():
            add_study_argument(step)
        for name in ("versions", "read", "try", "confirm"):
            add_output_arguments(steps[name])
        for name in ("propose", "try", "confirm", "adopt"):
            add_budget_arguments(steps[name])
        judged = "read change propose fit diff try confirm adopt export"
        add(
            f"{judged} versions mean",
            "--rubric",
            metavar="KEY[@N]",
            help="default: one that people have labelled under",
        )
        add(
            judged,
            "--judge",
            default="",
            metavar="NAME",
            help="a version (default: the adopted one, or the newest that no proposal rejected)",
        )
        add(
            "diff try confirm", "--against", metavar="NAME", help="default: the version that it descends from"
        )
        add(
            "propose try confirm adopt",
            "--dry-run",
            action="store_true",
            help="only show the expected calls and cost",
        )
        add("split", "--percent", type=positive, default=30, metavar="N", help="for tuning (default: 30)")
        add("read", "--scale", metavar="KEY", help="only this scale")
        add("change load", "--model", default="", metavar="M", help="the judge's model (default: as it was)")
        add(
            "change", "--guidelines", metavar="TEXT", help="added to the prompt, in place of the earlier ones"
        )
        add("change", "--prompt", type=Path, metavar="FILE", help="the whole template, in UTF-8")
        add(
            "change",
            "--guidance",
            type=assignment,
            action="append",
            default=[],
            metavar="SCALE=TEXT",
            help="in place of a scale's question (repeatable)",
        )
        add("change", "--rubric-guidelines", metavar="TEXT", help="in place of the rubric's guidelines")
        add(
            "change",
            "--revised",
            action="store_true",
            help="take the guidance of the rubric's revised wording",
        )
        add(
            "change",
            "--example",
            nargs="+",
            action="append",
            default=[],
            metavar="ID",
            help="a labelled tuning episode, or a pair's two (repeatable)",
        )
        add("change", "--no-examples", action="store_true", help="drop the earlier examples")
        add(
            "propose", "--model", default="", metavar="M", help="who writes them (default: the judge's model)"
        )
        add(
            "propose",
            "--rounds",
            type=positive,
            default=0,
            metavar="N",
            help="try each, and keep those that help",
        )
        add(
            "mean",
            "--judge",
            dest="judges",
            action="append",
            required=True,
            metavar="NAME",
            help="two or more times",
        )
        add("adopt", "--judge-all", action="store_true", help="also judge every episode that it has not yet")
        add("export", "--out", type=Path, required=True, metavar="PATH")
        add("revise", "--rubric", required=True, metavar="KEY")
        add("load", "file", type=Path)

    def handle(self, **options: Any) -> str:
        self.options, self.study = options, Study.objects.existing(options["study"])
        if options["step"] not in ("split", "load", "revise"):
            rubrics = versions.workbench_rubrics(self.study)
            named = [r for r in rubrics if options["rubric"] in (None, r.key, f"{r.key}@{r.version}")]
            if not named:
                known = listed(f"{rubric.key}@{rubric.version}" for rubric in rubrics)
                raise UserError(
                    f"Nothing has been rated under such a rubric. The study's rated rubrics: {known}."
                )
            self.rubric = named[0]
        return str(getattr(self, f"_{options['step']}")())

    def _judge(self) -> Rater:
        return versions.find_version(self.rubric, self.options["judge"])

    def _compared(self) -> tuple[Rater, Rater]:
        judge, name = self._judge(), self.options["against"]
        return judge, versions.find_version(self.rubric, name) if name else versions.first_version(judge)

    def _print(self, shown: Sequence[Section]) -> str:
        return print_report(shown, shown[0].key, self.options)

    def _review(self, wanted: JudgingRequest | None) -> tuple[str, bool]:
        """The cost in words, and whether there is anything to judge."""
        if wanted is None:
            return "This takes no model call.", False
        review = review_judging(self.study, wanted, cap=self.options["cap"])
        return "\n".join([review.sentence, *review.changes, *review.warnings]), bool(review.sheets)

    def _run(self, wanted: JudgingRequest | None) -> None:
        sentence, needed = self._review(wanted)
        if wanted and needed:
            self.stderr.write(sentence)
            run = start_judging(
                self.study, wanted, cap=self.options["cap"], concurrency=self.options["concurrency"]
            )
            follow(run, quiet=True)
        derived.update_derived(self.study)

    def _split(self) -> str:
        if not 5 <= self.options["percent"] <= 95:
            raise UserError("Set from 5 to 95 percent aside.")
        split = fix_split(self.study, self.options["percent"])
        return f"Set aside for tuning: {counted(len(split.tuning), 'scenario')}. All others are held out."

    def _revise(self) -> str:
        key = self.options["rubric"]
        if key not in revised_rubrics():
            raise UserError(
                f"The rubric {key!r} has no revised wording. These have: {listed(revised_rubrics())}."
            )
        return f"Saved as version {save_rubric(self.study, revised_rubrics()[key]).version} of {key}."

    def _versions(self) -> str:
        tuning = (
            labelled_items(self.rubric, TUNING) if Split.objects.filter(study=self.study).exists() else []
        )
        return self._print([sections.versions_section(self.rubric, tuning)])

    def _read(self) -> str:
        scale, known = self.options["scale"], [scale.key for scale in self.rubric.wording.stored_scales]
        if scale not in (None, *known):
            raise UserError(f"There is no scale {scale!r}. Choose from {listed(known)}.")
        items = [item for item in labelled_items(self.rubric, TUNING) if scale in (None, item.slot.scale)]
        return self._print([sections.disagreements_section(self.rubric, items, self._judge())])

    def _change(self) -> str:
        given, rubric = self.options, self.rubric
        base = self._judge() if given["judge"] or versions.versions_of(rubric) else None
        earlier = versions.edits_of(base)
        guidance = earlier.guidance | (versions.revised_guidance(rubric) if given["revised"] else {})
        guidance |= dict(given["guidance"])
        guidance |= {} if given["rubric_guidelines"] is None else {"": given["rubric_guidelines"]}
        try:
            prompt = typed(given["prompt"].read_text("utf-8-sig")) if given["prompt"] else earlier.prompt
        except UnicodeDecodeError:
            raise UserError(f"{given['prompt']} is not UTF-8 text.") from None
        examples = (
            *(() if given["no_examples"] else earlier.examples),
            *make_examples(rubric, given["example"]),
        )
        guidelines = (
            (base.instructions if base else "") if given["guidelines"] is None else given["guidelines"]
        )
        edits = JudgeEdits(prompt=prompt, guidance=guidance, examples=examples)
        return versions.make_version(
            rubric, base, given["model"] or (base.model if base else ""), guidelines, edits
        ).name

    def _propose(self) -> str:
        given = self.options
        if not (proposal := self._unfinished_proposal()):
            asked = (self.rubric, self._judge(), given["model"], given["rounds"])
            cost = proposals.proposal_cost(*asked)
            if given["dry_run"]:
                return cost
            self.stderr.write(cost)
            proposal = proposals.start_proposal(
                *asked, cap=kept_cap(given["cap"], None), concurrency=given["concurrency"]
            )
        assert proposal.run
        follow(proposal.run, quiet=True)
        proposal.refresh_from_db()
        for each in proposal.written:
            fate = {True: "Kept. ", False: "Not kept. ", None: ""}[each.get("kept")]
            self.stderr.write(f"{each['judge']}: {fate}{each.get('outcome', 'Not tried yet.')}")
        return (
            proposal.best.name if proposal.rounds or not proposal.written else proposal.written[-1]["judge"]
        )

    def _unfinished_proposal(self) -> Proposal | None:
        """The same command goes on with one that its cap or a failure stopped."""
        given = self.options
        stopped = self.rubric.proposals.filter(rounds=given["rounds"], run__cancelled=False)
        for proposal in stopped.exclude(status=Proposal.Status.DONE).order_by("-id"):
            names = ("", *(rater.name for rater in versions.lineage(proposal.best)))
            same = given["judge"] in names and proposal.model == (given["model"] or proposal.best.model)
            if same and proposal.run and not given["dry_run"]:
                proposal.run.cap = kept_cap(given["cap"], proposal.run)
                resume(proposal.run, retry=True)
                self.stderr.write(f"Resuming run {proposal.run.id}.")
                return proposal
        return None

    def _mean(self) -> str:
        judges = [versions.find_version(self.rubric, name) for name in self.options["judges"]]
        return derived.mean_of(self.rubric, judges).name

    def _fit(self) -> str:
        return derived.fitted(self.rubric, self._judge()).name

    def _diff(self) -> str:
        judge, against = self._compared()
        return "\n".join(versions.difference(self.rubric, against, judge))

    def _try(self) -> str:
        both = self._compared()
        wanted = trials.on_labelled(self.rubric, both, TUNING)
        if self.options["dry_run"]:
            return self._review(wanted)[0]
        self._run(wanted)
        return self._print(sections.trial_sections(self.rubric, labelled_items(self.rubric, TUNING), *both))

    def _confirm(self) -> str:
        both = self._compared()
        wanted = trials.on_labelled(self.rubric, both, HELD_OUT)
        cost = self._review(wanted)[0]
        if self.options["dry_run"]:
            return cost
        trials.record_confirmation(self.rubric, both[0])
        self._run(wanted)
        return self._print([sections.confirmation_section(self.rubric, *both)])

    def _adopt(self) -> str:
        judge = self._judge()
        wanted = trials.on_everything(self.rubric, [judge]) if self.options["judge_all"] else None
        if self.options["dry_run"]:
            return self._review(wanted)[0]
        said = versions.adopt(self.rubric, judge)
        self._run(wanted)
        return said

    def _export(self) -> str:
        with atomic_write(self.options["out"]) as path:
            path.write_text(files.export_version(self.rubric, self._judge()), "utf-8")
        return ""

    def _load(self) -> str:
        path = self.options["file"]
        _, rater, notes = files.load_version(
            self.study, Document(path.name, path.read_bytes()), self.options["model"]
        )
        for note in notes:
            self.stderr.write(note)
        return rater.name
