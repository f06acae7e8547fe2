"""What holds for every adapter, judged by the requests that reach the provider."""

import asyncio
import json
import re

import pytest
from drivers import LangChain, LangChainV1, OpenAIAgents, PydanticAI, run
from samples import BUDGET, FACT, QUESTION, SYSTEM, old_turns, prose, read_log

import ctxmem
from upstream import Call, Reply, in_order

ROUTES = [
    (LangChain, "chat"),
    (LangChain, "responses"),
    (LangChain, "anthropic"),
    (LangChainV1, "responses"),
    (LangChainV1, "anthropic"),
    (OpenAIAgents, "chat"),
    (OpenAIAgents, "responses"),
    (PydanticAI, "chat"),
    (PydanticAI, "responses"),
    (PydanticAI, "anthropic"),
]
HANDLE = r"m\d+(?:-\d+)?\.[a-z]{3}"

each_mode = pytest.mark.parametrize("mode", ["sync", "async", "stream"])


@pytest.fixture
def mode():
    return "async"


@pytest.fixture(params=ROUTES, ids=lambda route: f"{route[0].__name__}-{route[1]}")
def driver(request, upstream, mode):
    kind, api = request.param
    return kind(upstream.url, api, mode)


def seen(exchange):
    return [(block.role, block.kind, block.name, block.text) for block in exchange.blocks]


def results(exchange):
    return [block.text for block in exchange.blocks if block.kind == "result"]


def test_a_conversation_that_fits_is_sent_as_it_would_be_without_the_adapter(driver, upstream):
    def talk(budget):
        upstream.reset()
        call = Call("write_file", {"path": "a.txt", "content": "héllo"})
        upstream.model = in_order(
            Reply("Plan.", "Writing.", [call]), Reply("Check.", "Done."), Reply(text="Bye.")
        )
        driver.histories.clear()
        driver.start(budget)
        assert [driver.say("Write it."), driver.say("Thanks.")] == ["Done.", "Bye."]
        return [(seen(exchange), exchange.body.get("thinking")) for exchange in upstream.exchanges]

    assert talk(BUDGET) == talk(None)


@each_mode
def test_a_long_chat_fits_and_recalls_and_the_stored_history_stays_whole(driver, upstream):
    contexts = []
    driver.start(on_fit=contexts.append).seed(old_turns())
    upstream.model = lambda _: Reply("Hm.", prose(0, 250))
    for text in ("Go on.", "And then?", QUESTION):
        driver.say(text)

    assert len(upstream.exchanges) == len(contexts) == 3
    for exchange, context in zip(upstream.exchanges, contexts, strict=True):
        assert exchange.tokens <= BUDGET < context.receipt["original_tokens"]
        assert SYSTEM in exchange.text
    last = upstream.exchanges[-1]
    assert FACT in last.text and last.blocks[-1].text.endswith(QUESTION)
    assert b"ctxmem_entry" not in last.raw
    assert not re.search(HANDLE, last.text)
    stored = driver.stored_text()
    assert all(text in stored for turn in old_turns() for text in turn)
    assert "<ctxmem" not in stored


@each_mode
def test_a_long_tool_loop_with_thinking_stays_valid(driver, upstream):
    def step(n):
        write = Call("write_file", {"path": f"{n}.txt", "content": prose(n, 2200 if n % 2 else 20)})
        return Reply(f"Step {n}.", "Next." * (n % 2), [Call("read_log", {"name": f"l{n}"}), write])

    upstream.model = in_order(*map(step, range(4)), Reply("Good.", "Done."), Reply(text="Bye."))
    driver.start()
    assert driver.say("Read the logs, and keep the API stable.") == "Done."
    assert driver.say("Thanks.") == "Bye."

    for exchange in upstream.exchanges:
        assert exchange.tokens <= BUDGET
        assert "keep the API stable" in exchange.text
    loop = upstream.exchanges[1:5]
    assert all("[COMPRESSED]" in exchange.text for exchange in loop)
    if driver.api != "chat":
        assert all(f"Step {n}." in exchange.raw.decode() for n, exchange in enumerate(loop))
    calls = [b for exchange in loop for b in exchange.blocks if b.name == "write_file" and b.id]
    assert any("[COMPRESSED]" in call.text for call in calls)
    assert all(json.loads(call.text).keys() == {"path", "content"} for call in calls)
    stored = driver.stored_text()
    assert all(f"buried-l{n}" in stored for n in range(4)) and prose(1, 2200) in stored
    assert "[COMPRESSED]" not in stored


def test_the_system_prompt_and_the_tools_count(driver, upstream):
    def described(name: str) -> str:
        return name

    # Each takes over half of the budget by this model's count.
    sizes = (400, 650) if driver.api == "anthropic" else (1200, 1200)
    described.__doc__, system = (prose(0, words) for words in sizes)
    driver.start(system=system, tools=[]).say("Hello.")
    driver.start(tools=[described]).say("Hello.", user="bo")
    with pytest.raises(ctxmem.BudgetError):
        driver.start(system=system, tools=[described]).say("Hello.", user="cy")
    assert len(upstream.exchanges) == 2


@each_mode
def test_the_model_opens_a_handle_and_searches(driver, upstream):
    def model(exchange):
        step = len(upstream.exchanges)
        if step == 0:
            return Reply("Look.", calls=[Call("read_log", {"name": "web"})])
        if step == 1:
            handle = re.search(HANDLE, results(exchange)[-1]).group()
            calls = [
                Call("ctxmem_expand", {"handle": handle, "search": "marker"}),
                Call("write_file", {"path": "a", "content": "b"}),
                Call("ctxmem_search", {"query": "staging database port"}),
                Call("ctxmem_expand", {"handle": "nonsense"}),
            ]
            return Reply("Open.", calls=calls)
        return Reply(text="Done.")

    upstream.model = model
    driver.start(4000, lookup_tools=True).seed(old_turns(20))
    assert driver.say("Read the web log.") == "Done."

    _, shown, last = upstream.exchanges
    assert "buried-web" in read_log("web") and "buried-web" not in shown.text
    answers = {block.id: block.text for block in last.blocks if block.kind == "result"}
    expanded, written, found, refused = (answers[call.id] for call in shown.reply.calls)
    assert "buried-web" in expanded and written.startswith("Wrote")
    assert FACT in found and "nonsense" in refused


def test_one_adapter_keeps_users_apart(driver, upstream):
    users = ["ana", "bo", "cy", "di"]

    def model(exchange):
        if exchange.blocks[-1].kind == "result":
            return Reply(text="Done.")
        calls = [
            Call("ctxmem_search", {"query": "locker code"}),
            Call("ctxmem_expand", {"handle": "m18"}),
        ]
        return Reply(calls=calls, delay=0.01)

    async def all_at_once():
        await asyncio.gather(*(driver.say_async(f"I am {user}.", user) for user in users))

    upstream.model = model
    driver.start(4000, lookup_tools=True)
    # The histories differ in one message, so that the users' calls share fitters.
    for user in users:
        turns = old_turns(15)
        turns[8] = (f"My locker code is secret-{user}.", "Noted.")
        driver.seed(turns, user)
    run(all_at_once())
    for user in users:
        driver.say(f"I am {user}.", user)

    assert len(upstream.exchanges) == 4 * len(users)
    for exchange in upstream.exchanges:
        (user,) = set(re.findall(r"I am (\w+)\.", exchange.text))
        assert set(re.findall(r"secret-(\w+)", exchange.text)) <= {user}
        if exchange.blocks[-1].kind == "result":
            found, expanded = results(exchange)[-2:]
            assert f"secret-{user}" in found and f"secret-{user}" in expanded


def test_a_summary_is_asked_for_once(driver, upstream):
    prompts = []

    def summariser(prompt):
        prompts.append(prompt)
        return "They exchanged notes about a garden."

    driver.start(strategy="summary", summariser=summariser).seed(old_turns())
    for text in ("One.", "Two.", "Three."):
        driver.say(text)
    assert prompts and len(prompts) == len(set(prompts))
    assert "notes about a garden" in upstream.exchanges[-1].text


@pytest.mark.parametrize("kind", [LangChain, OpenAIAgents, PydanticAI])
def test_a_bad_setting_fails_before_any_run(kind):
    with pytest.raises(ctxmem.SettingError, match="nope"):
        kind.adapter(BUDGET, strategy="nope")
