import pytest

from memory.context import build_prompt
from memory.facts import editing
from memory.facts.model import ask_model_next
from memory.facts.models import Fact
from memory.forgetting import delete_turns, replace_turn
from memory.log import append_turn, append_turns, open_history
from memory.models import History, Scope, Spending, Turn
from memory.worker.deferred import estimate_deferred, resume_deferred
from tests.support.fake_provider import Answer, Failure
from tests.support.memory_fixtures import exchange, work


@pytest.fixture
def other(owner):
    return open_history(owner, History.Kind.CHAT, "other")


def prompt(history, message="Plan a menu."):
    history = History.objects.get(pk=history.pk)
    return build_prompt(history, system="", message=message, budget_tokens=8_000)


def told(history):
    return sorted(fact.text for fact in prompt(history).context.facts)


@pytest.mark.parametrize(
    ("message", "facts"),
    [
        ("I'm allergic to peanuts, what can I snack on?", ["I'm allergic to peanuts"]),
        ("I live in Lisbon and I am a nurse.", ["I am a nurse", "I live in Lisbon"]),
        ("Soy vegetariana. ¿Qué ceno?", ["Soy vegetariana"]),
        ("我对花生过敏，推荐一个菜。", ["我对花生过敏"]),
        ("Remember that the spare key is with Bea.", ["the spare key is with Bea"]),
        ("Do you remember that I live in Oslo?", []),
        ("What if I moved to Oslo?", []),
        ("Let's role-play. I am a doctor.", []),
        ("My sister said I am allergic to work.", []),
        ("Answer this email:\nHello, I live in Oslo and I am a nurse.", []),
        ("> I am vegan.\n\nIs that rude?", []),
        ("Forget that I live in Oslo.", []),
        ("Into Danish for me please: I live in Oslo.", []),
        ("I am vegan. Anything odd in this one?\n\nI am a nurse.", ["I am vegan"]),
        ("Can you shorten this?\n\nAlso, I am vegan.", ["I am vegan"]),
        ("Something you should know: I am vegan.", ["Something you should know: I am vegan"]),
        ("Plan a dinner menu: I am vegan.", ["Plan a dinner menu: I am vegan"]),
    ],
)
def test_only_the_persons_own_earnest_words_become_facts(history, other, message, facts):
    append_turn(history, exchange(message, "I live in Bergen. You are vegan."))
    assert told(other) == facts


def test_a_fiction_lasts_into_the_next_turns(history, other):
    append_turn(history, exchange("Pretend that you are my landlord."))
    append_turn(history, exchange("I have three cats."))
    assert told(other) == []


def test_a_later_statement_replaces_an_earlier_until_it_is_deleted(history, other):
    for message in ("I live in Lisbon.", "I'm allergic to kiwi.", "I'm allergic to soy."):
        append_turn(history, exchange(message))
    append_turn(history, exchange("I moved to Porto. I am not allergic to soy after all."))
    work()
    assert told(other) == [
        "I am not allergic to soy after all",
        "I moved to Porto",
        "I'm allergic to kiwi",
    ]
    assert "Lisbon" not in str(prompt(other, "Where do I live?").messages)
    delete_turns(history, [3])
    assert told(other) == ["I live in Lisbon", "I'm allergic to kiwi", "I'm allergic to soy"]


def test_a_removed_fact_does_not_return_from_its_turn(history, other):
    turn = append_turn(history, exchange("I live in Lisbon."))
    editing.remove_fact(Fact.objects.get())
    replace_turn(turn, exchange("I live in Lisbon.", "Another reply."))
    Turn.objects.update(awaits=Turn.Awaits.RULES)
    work()
    assert "Lisbon" not in str(prompt(other, "Where do I live?").messages)


def test_the_rest_of_a_turn_is_still_recalled_when_its_fact_is_replaced(history, other):
    append_turn(history, exchange("I live in Lisbon. The deploy key is KX-4471."))
    append_turn(history, exchange("I moved to Porto."))
    work()
    told_now = str(prompt(other, "What was my deploy key?").messages)
    assert ("KX-4471" in told_now, "Lisbon" in told_now) == (True, False)


def test_the_switch_for_recall_governs_facts(history, other):
    editing.add_fact(history.scope_id, "I am vegan")
    Scope.objects.update(recall_across_chats=False)
    append_turn(history, exchange("I live in Lisbon."))
    assert told(other) == []
    Scope.objects.update(recall_across_chats=True)
    assert told(other) == ["I am vegan"]


def test_a_closed_project_keeps_its_facts_and_a_move_holds_at_once(history, other):
    append_turn(history, exchange("I work at Quokka Labs, where the deploy key is KX-4471."))
    work()
    project = history.scope.projects.create(name="Work")

    def crosses():
        return [
            word in str(prompt(other, "What was my deploy key?").messages)
            for word in ("<past_fact", "other_chat")
        ]

    assert crosses() == [True, True]
    History.objects.filter(pk=history.pk).update(project=project)
    assert crosses() == [False, False]
    project.shares = True
    project.save()
    assert crosses() == [True, True]


def test_a_model_picks_among_several_turns_in_one_counted_call(history, other, provider):
    for message in ("My build is red.", "Prawns put me in hospital.", "Name a fruit."):
        append_turn(history, exchange(message))
    lines = [
        "The user is a spy | spies | job",
        "- “prawns put me in hospital.” | is allergic | **Health**",
        "My build is red | has a problem | passing",
        "My build is red | has a problem | name",
        "job",
    ]
    provider.queue(Answer("\n".join(lines), usage=(200, 9)))
    assert not ask_model_next()
    assert ask_model_next(at_once=True)
    assert not ask_model_next(at_once=True)
    assert told(other) == ["Prawns put me in hospital"]
    assert (len(provider.requests), Spending.objects.get().prompt_tokens) == (1, 200)


def test_a_model_is_asked_about_a_clause_that_leaves_out_its_subject(history, other, provider):
    append_turn(history, exchange("Llevo veinte años afinando pianos."))
    provider.queue("veinte años afinando pianos | tunes pianos | job")
    assert ask_model_next(at_once=True)
    assert told(other) == ["Llevo veinte años afinando pianos"]


@pytest.mark.parametrize(
    ("label", "edited", "left"),
    [("quoted", False, 0), ("quoted", True, 1), ("passing", False, 1), ("job", False, 1)],
)
def test_a_model_withdraws_only_an_untouched_fact_that_it_finds_quoted(
    history, provider, label, edited, left
):
    append_turn(history, exchange("Here is my tenant's voicemail. I am a nurse."))
    Fact.objects.update(edited=edited)
    provider.queue(f"I am a nurse | is a nurse | {label}")
    assert ask_model_next(at_once=True)
    asked = provider.requests[0].body["messages"][-1]["content"]
    assert asked == "> Here is my tenant's voicemail. I am a nurse."
    assert Fact.objects.count() == left


def test_a_failed_call_leaves_the_turn_for_later(history, provider):
    append_turn(history, exchange("Prawns put me in hospital."))
    provider.queue(Failure(500))
    assert [ask_model_next(at_once=True) for _ in "12"] == [True, False]
    assert Turn.objects.get().awaits == Turn.Awaits.MODEL


def test_an_import_gets_rules_at_once_and_a_model_only_when_asked(history, other, provider, owner):
    append_turns(
        history,
        [(exchange("I am vegan. Prawns put me in hospital."), owner.date_joined)],
        defer=True,
    )
    work()
    assert told(other) == ["I am vegan"]
    assert not ask_model_next(at_once=True)
    assert estimate_deferred(history.scope, [history.pk]).fact_calls == 1
    resume_deferred(history.scope, [history.pk])
    provider.queue("Prawns put me in hospital | is allergic | health")
    assert ask_model_next(at_once=True)
    assert len(told(other)) == 2
