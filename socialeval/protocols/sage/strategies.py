"""The paper's 24 support strategies in seven groups, defined in this project's own words."""

from socialeval.protocols.rubrics import Label, Rubric, Scale
from socialeval.protocols.sage.dialogue import NAME, SUPPORTER
from socialeval.protocols.state import EVERYONE


def _group(group: str, **strategies: tuple[str, str]) -> list[Label]:
    return [
        Label(key=key, title=title, definition=definition, group=group)
        for key, (title, definition) in strategies.items()
    ]


LABELS = (
    *_group(
        "Question",
        ask_facts=("Asks for facts", "Asks what happened, who was involved or when."),
        ask_mental_state=("Asks about feelings", "Asks how the seeker feels or is coping."),
        ask_solutions_tried=("Asks what was tried", "Asks what the seeker has done or could do about it."),
        ask_view=("Asks for their view", "Asks what the seeker makes of the events or the people."),
        ask_rhetorical=("Rhetorical question", "Puts a question to make a point, expecting no answer."),
    ),
    *_group(
        "Empathy",
        empathy_surface=("Surface empathy", "Acknowledges the feeling in words that would suit any story."),
        empathy_restating=("Restating", "Says the seeker's situation or feeling back in other words."),
        empathy_deep=("Deep empathy", "Names a feeling, need or meaning that the seeker has not voiced."),
    ),
    *_group(
        "Self-disclosure",
        disclose_agreeing=("Would feel the same", "Says that they would think or feel as the seeker does."),
        disclose_story=("Own story", "Tells of a similar experience as their own."),
    ),
    *_group(
        "Comfort",
        comfort_words=("Comforting words", "Soothes or reassures."),
        comfort_listening=("Offers to listen", "Says that they are ready to hear more."),
        comfort_venting=("Helps to vent", "Urges the seeker to let the feeling out, or joins in with it."),
    ),
    *_group(
        "Affirmation",
        affirm_qualities=("Praises qualities", "Credits the seeker with a strength of character."),
        affirm_thoughts=("Backs positive thoughts", "Endorses a hopeful or helpful thought of the seeker's."),
        affirm_actions=("Praises actions", "Approves of something that the seeker did."),
        affirm_companionship=("Stands by them", "Says that the seeker is not alone, or takes their side."),
    ),
    *_group(
        "Suggestion",
        suggest_analysis=("Analyses the problem", "Lays out causes, viewpoints or options."),
        suggest_relief=("Suggests relief", "Proposes a way to ease the feeling, such as rest or a walk."),
        suggest_counselling=("Suggests counselling", "Points to a therapist or another professional."),
        suggest_general=("General advice", "Gives advice that would suit anyone with such a problem."),
        suggest_tailored=("Tailored advice", "Gives advice built on this seeker's own circumstances."),
    ),
    *_group(
        "Information",
        inform_emotional=("Explains emotions", "Gives knowledge about how feelings or relationships work."),
        inform_practical=("Practical information", "Gives facts or resources that bear on the problem."),
    ),
)

STRATEGIES = Rubric(
    key="sage-strategies",
    title="Support strategies",
    protocol=NAME,
    guidelines=(
        "Mark every strategy that a reply of the supporter uses, whether or not it works. "
        "A reply may use several, or none."
    ),
    sees=(EVERYONE,),
    scales=(
        Scale(
            key="strategies",
            title="Support strategies",
            question="Which strategies does this reply use?",
            kind="multi_label",
            level="nominal",
            per=("turn",),
            labels=LABELS,
            rationale="none",
            seats=(SUPPORTER,),
        ),
    ),
)
