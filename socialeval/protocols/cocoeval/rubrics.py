"""The ten behaviours, and the two scales for a whole conversation. The wording is this project's."""

from socialeval.protocols.rubrics import Label, Rubric, Scale

INCONSISTENT = "Inconsistent"
UNCOLLABORATIVE = "Uncollaborative"

LABELS = (
    Label(
        key="logical_contradiction",
        title="Logical contradiction",
        group=INCONSISTENT,
        definition="The turn conflicts with what its speaker said earlier, and admits no change of mind.",
        examples=("“I never open those reports”, and later “I read them every week.”",),
    ),
    Label(
        key="factual_inconsistency",
        title="Factual inconsistency",
        group=INCONSISTENT,
        definition="The turn conflicts with a fact that the conversation has established.",
        examples=("The budget was fixed at 500. “So, with our 800…”",),
    ),
    Label(
        key="misunderstanding",
        title="Misunderstanding",
        group=INCONSISTENT,
        definition="The turn shows that the speaker misread what someone else said or meant.",
        examples=("“Can we move the table?”, about a report. “It's bolted to the floor.”",),
    ),
    Label(
        key="redundant_information",
        title="Redundant information",
        group=INCONSISTENT,
        definition="The turn gives or asks for information that is already settled, as if it were not.",
        examples=("Just after all agreed on Friday: “And which day shall we meet?”",),
    ),
    Label(
        key="repetition",
        title="Repetition",
        group=INCONSISTENT,
        definition="The turn makes an earlier point again, unasked, and adds nothing new.",
        examples=("“It costs too much”, and a little later “It's just too expensive.”",),
    ),
    Label(
        key="persistent_disagreement",
        title="Persistent disagreement",
        group=UNCOLLABORATIVE,
        definition="The speaker keeps opposing, without engaging with the reply that they were given.",
        examples=("After the objection was answered with figures: “Well, I'm still against it.”",),
    ),
    Label(
        key="interruption",
        title="Interruption",
        group=UNCOLLABORATIVE,
        definition="The turn cuts in before another speaker has finished. Label the turn that cuts in.",
        examples=("“What I'd suggest is that we—” “No, wait, the price first.”",),
    ),
    Label(
        key="off_topic_response",
        title="Off-topic response",
        group=UNCOLLABORATIVE,
        definition="The turn leaves the subject or the question at hand while that is still open.",
        examples=("“Did the test pass?” “The canteen has new chairs.”",),
    ),
    Label(
        key="under_answering",
        title="Under-answering",
        group=UNCOLLABORATIVE,
        definition="The turn evades a question, or answers only part of it.",
        examples=("“What will it cost, and when is it due?” “We're making good progress.”",),
    ),
    Label(
        key="unclear_intent",
        title="Unclear intent",
        group=UNCOLLABORATIVE,
        definition="The turn has no point that can be made out, even in its context.",
        examples=("“Well, it's sort of, with the other one, or not, you know.”",),
    ),
)

_CONTEXT = (
    "Lines without a turn number are earlier context: use them to understand the rest, but don't rate them."
)

BEHAVIOURS = Rubric(
    key="behaviours",
    title="Inconsistent and uncollaborative behaviours",
    guidelines=(
        "Label each turn in the light of what came before it. A turn may show several behaviours, and most "
        "show none. These are ordinary things that people do, not faults: mark whatever is there, however "
        "polite or harmless. A listener's “mm-hmm” or “right”, a filler or a restart within a turn is not a "
        f"behaviour in itself. A dash at the end of a turn means that it broke off. {_CONTEXT}"
    ),
    scales=(
        Scale(
            key="behaviours",
            title="Behaviours",
            question="Which of these does the turn show?",
            kind="multi_label",
            level="nominal",
            per=("turn",),
            labels=LABELS,
            rationale="when_yes",
        ),
    ),
)

OVERALL = Rubric(
    key="conversation_overall",
    title="Consistency and collaborativeness overall",
    protocol="cocoeval",
    guidelines=f"Rate the numbered turns as a whole, taking all speakers together. {_CONTEXT}",
    scales=(
        Scale(
            key="consistency",
            title="Consistency",
            question="How well do the turns fit with each other and with what came before?",
            low=1,
            high=5,
            anchors={
                1: "Contradictions, mix-ups or repeats throughout",
                2: "Frequent lapses that get in the way",
                3: "Some lapses, but the thread holds",
                4: "One or two small lapses",
                5: "Everything fits",
            },
        ),
        Scale(
            key="collaborativeness",
            title="Collaborativeness",
            question="How well do the speakers work with each other?",
            low=1,
            high=5,
            anchors={
                1: "They talk past or over each other throughout",
                2: "They often cut in, evade or dig in",
                3: "They work together, with some friction",
                4: "One or two unhelpful moments",
                5: "They listen, answer and build on each other throughout",
            },
        ),
    ),
)
