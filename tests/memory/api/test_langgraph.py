"""Taisce's LangGraph adapter, unchanged, in a real agent against a real server."""

import asyncio
import json

from langchain.agents import create_agent
from langchain_core.language_models.fake_chat_models import FakeListChatModel
from taisce import Client
from taisce_langgraph import TaisceMemory


class RecordingModel(FakeListChatModel):
    prompts: list = []

    def _call(self, messages, *arguments, **options):
        self.prompts.append([message.content for message in messages])
        return super()._call(messages, *arguments, **options)


def memory_in(message):
    return json.loads(message.partition("\n")[2])


def test_agent_remembers_across_runs_and_compacts_a_long_history(live):
    model = RecordingModel(responses=["Understood."])
    swallowed = []

    async def converse():
        async with Client(live.url, live.token("agent"), timeout=120) as client:
            memory = TaisceMemory(
                client,
                data_subject_id="sam",
                compact_after_messages=20,
                max_characters=4000,
                on_error=lambda stage, error: swallowed.append((stage, error)),
            )
            agent = create_agent(model, middleware=[memory])

            async def say(text, earlier=()):
                await agent.ainvoke({"messages": [*earlier, ("user", text)]})

            await say("The shed's door code is 7741-KX.")
            for number in [*range(15), 14]:  # The last is a repeat, and is stored once.
                await say(f"Weeded bed {number}.")
            while (await client.freshness()).formed != 15:
                await asyncio.sleep(0.1)
            await say("What is the door code?", [("user", "Old."), ("assistant", "Old.")] * 10)
            assert (await client.freshness()).stored == 16

    asyncio.run(converse())
    assert swallowed == []
    assert model.prompts[0] == ["The shed's door code is 7741-KX."]
    context, recall, question = model.prompts[-1]
    assert question == "What is the door code?"
    assert memory_in(recall)["passages"][0]["quote"] == "The shed's door code is 7741-KX."
    assert [segment["covered"] for segment in memory_in(context)["segments"]] == [8]
    assert [turn["log_offset"] for turn in memory_in(context)["turns"]] == list(range(8, 16))
