"""The store, beside LangGraph's own `InMemoryStore`."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from drivers import langchain_model, run
from langchain.agents import create_agent
from langchain.tools import ToolRuntime
from langgraph.store.base import GetOp, InvalidNamespaceError, PutOp, SearchOp
from langgraph.store.memory import InMemoryStore
from samples import prose

import ctxmem
from ctxmem.langgraph import MemoryStore
from upstream import Call, Reply, in_order

DEEP = tuple("abcdefghij")
NAMESPACES = [
    ("al",),
    ("alice",),
    ("al%",),
    ('"al"',),
    ("al", "ice"),
    ("al", "ice", "7"),
    ("bo", "ice"),
    DEEP,
    (*DEEP[:-1], "k"),
]
VALUES = [
    {},
    {"text": "I like tea."},
    {"text": "i like tea"},
    {"text": "  \n", "n": 0},
    {"n": 2**70, "share": 0.1, "on": True, "off": None, "list": [1, "1", [], {}]},
    {"text": 'NUL \0, half a pair \ud83d, 预算 and "quotes" \\'},
    {"text": prose(0, 6000)},
]


@pytest.fixture
def store(db):
    store = MemoryStore(db)
    yield store
    store.close()


def plain(items):
    return [item and (item.namespace, item.key, item.value) for item in items]


def keys(items):
    return [item.key for item in items]


def on_both(store):
    """Makes a call on the store and on LangGraph's, and wants the same result."""
    model = InMemoryStore()

    def call(method, *arguments, **options):
        own, theirs = (getattr(s, method)(*arguments, **options) for s in (store, model))
        view = {"get": lambda item: plain([item]), "search": plain, "batch": str}.get(method)
        assert (view(own) == view(theirs)) if view else (own == theirs)
        return own

    return call


@pytest.mark.parametrize("value", VALUES, ids=range(len(VALUES)))
def test_any_json_value_is_put_overwritten_deleted_and_put_again(store, value):
    both = on_both(store)
    for key in ("a", "A", "a "):
        both("put", ("al",), key, value)
    both("put", ("al",), "a", {"other": 1})
    both("delete", ("al",), "A")
    both("delete", ("al",), "never there")
    assert both("get", ("al",), "A") is None
    assert both("get", ("al",), "a ").value == value
    both("put", ("al",), "A", value)
    assert keys(both("search", ("al",))) == ["a", "a ", "A"]


@pytest.mark.parametrize("seed", range(3))
def test_random_operations_give_the_same_results(store, seed):
    rng, both = random.Random(seed), on_both(store)
    # InMemoryStore remembers a namespace that was emptied, and its place.
    for namespace in NAMESPACES:
        both("put", namespace, "first", {"n": 0})
    filters = [
        None,
        {"n": 1},
        {"n": "1"},
        {"n": {"$gte": 1, "$lt": 3}},
        {"tag": {"$ne": "x"}},
        {"tag": None},
        {"in": {"n": 2}},
    ]
    for _ in range(80):
        namespace, key, n = rng.choice(NAMESPACES), rng.choice("abc"), rng.randrange(4)
        if rng.random() < 0.7:
            both("put", namespace, key, {"n": n, "in": {"n": n}, **rng.choice([{}, {"tag": "x"}])})
        else:
            both("delete", namespace, key)
        both("get", rng.choice(NAMESPACES), rng.choice("abc"))
        prefix = namespace[: rng.randint(0, len(namespace))]
        page = {"limit": rng.choice([0, 2, 100]), "offset": rng.choice([0, 0, 1, 3])}
        both("search", prefix, filter=rng.choice(filters), **page)
        pattern = {"prefix": rng.choice([prefix, ("*", "ice"), ("al", "*"), None])}
        pattern |= {"suffix": rng.choice([None, ("ice",)]), "max_depth": rng.choice([None, 1, 2])}
        both("list_namespaces", **pattern, **page)


def test_a_batch_reads_before_it_writes_and_its_last_write_wins(store):
    ops = [
        PutOp(("al",), "a", {"n": 1}),
        GetOp(("al",), "a"),
        SearchOp(("al",)),
        PutOp(("al",), "a", {"n": 2}),
    ]
    both = on_both(store)
    both("batch", ops)
    assert both("get", ("al",), "a").value == {"n": 2}


def test_overwriting_keeps_the_time_of_creation(store):
    store.put(("al",), "a", {"n": 1})
    old = store.get(("al",), "a")
    store.put(("al",), "a", {"n": 2})
    new = store.get(("al",), "a")
    assert new.created_at == old.created_at and new.updated_at >= old.updated_at


def test_a_query_ranks_matches_first_within_the_namespace_and_the_filter(store):
    for n in range(30):
        store.put(("bo",), f"bo{n}", {"text": "The cello needs strings."})
        store.put(("al",), f"old{n}", {"text": "The cello needs strings.", "old": True})
    store.put(("al",), "tea", {"text": "I like tea."})
    store.put(("al", "music"), "one", {"text": "I play the cello in a band on Sundays."})
    store.put(("al",), "two", {"notes": [{"text": "My cellos have new strings."}]})

    def search(**page):
        return store.search(("al",), query="cello strings", filter={"old": None}, **page)

    found = search()
    assert keys(found) == ["two", "one", "tea"]
    assert found[0].score > found[1].score > 0 and found[2].score is None
    assert [key for at in range(4) for key in keys(search(limit=1, offset=at))] == keys(found)


def test_only_the_current_value_and_its_indexed_fields_are_searched(db):
    store = MemoryStore(db, fields=["title"])
    store.put(("al",), "default", {"title": "cello", "body": "violin"})
    store.put(("al",), "own", {"title": "cello", "parts": [{"a": "violin"}]}, index=["parts[*].a"])
    store.put(("al",), "off", {"title": "cello"}, index=False)
    store.put(("al",), "changed", {"title": "cello"})
    store.put(("al",), "changed", {"title": "flute"})
    store.put(("al",), "long", {"title": f"{prose(0, 6000)} oboe {prose(1, 6000)}"})

    def matches(query):
        return keys(item for item in store.search(("al",), query=query) if item.score is not None)

    found = [matches(query) for query in ("cello", "violin", "flute", "oboe", "garden")]
    assert found == [["default"], ["own"], ["changed"], ["long"], ["long"]]


def test_a_value_that_cannot_be_stored_changes_nothing(store):
    store.put(("al",), "a", {"n": 1})
    with pytest.raises(ctxmem.InputError, match="not JSON"):
        store.batch([PutOp(("al",), "a", None), PutOp(("al",), "b", {"n": object()})])
    with pytest.raises(ctxmem.InputError, match="item 'a' .* 1,?048,?576"):
        store.put(("al",), "a", {"text": "x" * (1 << 20)}, index=False)
    with pytest.raises(InvalidNamespaceError):
        store.put((), "a", {})
    assert plain(store.search(())) == [(("al",), "a", {"n": 1})]


def test_items_outlast_the_store_and_stay_out_of_other_memory(store, db):
    store.put(("al",), "a", {"text": "I play the cello."})
    store.close()
    assert keys(MemoryStore(db).search(("al",), query="cello")) == ["a"]
    assert MemoryStore(db, user="other").search(()) == []
    memory = ctxmem.Memory(db, user="langgraph")
    assert "cello" not in str(memory.recall("Which instrument do I play? The cello?"))


def test_writers_of_one_key_leave_one_item(store, db):
    stores = [store, MemoryStore(db)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: stores[n % 2].put(("al",), "a", {"n": n}), range(20)))
    assert len(ctxmem.Memory(db, user="langgraph").list()) == 1
    assert store.get(("al",), "a").value["n"] in range(20)


def test_the_async_calls(store):
    async def use():
        await store.aput(("al",), "a", {"text": "cello"})
        await store.aput(("al",), "b", {"text": "violin"})
        assert keys(await store.asearch(("al",), query="violin", limit=1)) == ["b"]
        await store.adelete(("al",), "b")
        return await store.aget(("al",), "b"), await store.alist_namespaces()

    assert run(use()) == (None, [("al",)])


def test_an_agents_tool_uses_it(store, upstream):
    def look_up(query: str, runtime: ToolRuntime) -> str:
        """Searches what is known of the user."""
        return runtime.store.search(("al",), query=query, limit=1)[0].value["text"]

    store.put(("al",), "a", {"text": "I like tea."})
    store.put(("al",), "b", {"text": "I play the cello."})
    upstream.model = in_order(Reply(calls=[Call("look_up", {"query": "playing"})]), Reply("", "Ok"))
    agent = create_agent(langchain_model(upstream.url, "chat"), [look_up], store=store)
    agent.invoke({"messages": ["What do I play?"]})
    assert upstream.exchanges[-1].blocks[-1].text == "I play the cello."
