import asyncio
import json
import multiprocessing
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

import binary
import ctxmem
from chats import RULE, long_chat, text_of

HOME = "I live in Porto."


@pytest.fixture
def memory(db):
    with ctxmem.Memory(db, user="ana") as memory:
        yield memory


def texts(memories):
    return [memory["text"] for memory in memories]


def test_what_a_user_says_is_found_recalled_and_forgotten(memory):
    said = [{"role": "user", "content": HOME}, {"role": "assistant", "content": "Noted."}]
    assert memory.add(said, conversation="first")["messages"] == 2
    [found] = memory.search("Where do I live?")
    assert (found["text"], found["score"] > 0) == (HOME, True)
    assert HOME in memory.recall("Where do I live?")["text"]
    memory.add("Hello again.", conversation="second")
    assert HOME in text_of(memory.context("second", "Where do I live?"))

    memory.forget(found["id"])
    assert memory.search("Where do I live?") == []
    assert "Porto" not in memory.recall("Do I live in Porto?")["text"]
    assert "Porto" not in text_of(memory.context("first"))
    with pytest.raises(ctxmem.NotFoundError):
        memory.get(found["id"])


def test_users_are_apart_and_one_can_be_deleted(memory):
    memory.add(HOME)
    memory.add("I live in Oslo.", user="an%")
    assert texts(memory.search("live", user="an%")) == ["I live in Oslo."]
    assert memory.search("live", user="nobody") == memory.list(user="nobody") == []
    assert len(memory.delete_user("ana")["conversations"]) == 1
    assert (memory.users(), memory.list()) == (["an%"], [])


def test_a_missing_id_is_not_the_default_user():
    memory = ctxmem.Memory(":memory:")
    for call in [memory.add, memory.search, memory.recall, memory.context, ctxmem.Memory]:
        with pytest.raises(ctxmem.InputError, match="`user` is None"):
            call(HOME, user=None)
    with pytest.raises(ctxmem.InputError):
        memory.add(HOME, user="")


def test_the_command_shares_the_database(memory, db):
    memory.add(HOME)
    flags = ["--db", str(db), "--user", "ana"]
    assert HOME in binary.run("mem", "list", *flags)
    binary.run("mem", "add", "My cat is called Miso.", *flags)
    assert texts(memory.search("cat")) == ["My cat is called Miso."]


def test_a_stored_context_is_the_commands(memory, db):
    memory.add(long_chat(), conversation="shop")
    context = memory.context("shop", budget="1k")
    assert RULE in text_of(context)
    assert context.receipt.tokens <= 1000
    flags = ["--db", str(db), "--user", "ana", "--budget", "1k", "--json", "--no-tools"]
    assert json.loads(binary.run("conv", "context", "shop", *flags))["messages"] == context.messages


def test_notes_are_filtered_reworded_and_replaced(memory):
    tea = memory.remember("Likes tea.", kind="preference", metadata={"app": "shop"})["memory"]
    memory.remember("Likes green tea too.", expires="30d")
    assert texts(memory.search("tea", metadata={"app": "shop"})) == ["Likes tea."]
    assert memory.update(tea["id"], "Likes black tea.", pinned=True)["pinned"]
    assert texts(memory.list(pinned=True)) == ["Likes black tea."]
    memory.remember("Drinks only coffee.", replaces=[tea["id"]])
    assert texts(memory.list(limit=1)) == ["Drinks only coffee."]
    assert (len(memory.list()), len(memory.list(history=True))) == (2, 3)


def test_the_notes_of_a_scope_are_set_whole_or_not_at_all(memory):
    memory.remember("Same text.")
    memory.set_notes("project:a", [{"text": "Same text."}, {"text": "Same text."}])
    with pytest.raises(ctxmem.InputError, match="no text"):
        memory.set_notes("project:a", [{"text": "Other."}, {"text": " "}])
    with pytest.raises(ctxmem.InputError, match="not for all"):
        memory.set_notes("user", [])
    assert texts(memory.list(scope="project:a")) == ["Same text."] * 2
    memory.set_notes("project:a", [])
    assert texts(memory.list()) == ["Same text."]


def test_what_is_not_to_be_learned_is_not_recalled(memory):
    memory.add(HOME, conversation="private", learn=False)
    assert (memory.list(), memory.recall("Do I live in Porto?")["text"]) == ([], "")
    memory.add(HOME, conversation="open")
    memory.delete_conversation("open")
    assert memory.list() == []


def test_threads_lose_no_message(memory):
    with ThreadPoolExecutor(4) as pool:
        added = pool.map(
            lambda n: memory.add(f"Line {n}", conversation="busy")["messages"], range(16)
        )
    assert sorted(added) == list(range(1, 17))


def test_async_calls(db):
    async def talk():
        async with ctxmem.AsyncMemory(db) as memory:
            await asyncio.gather(*(memory.add(HOME, user=user) for user in ["ana", "bo"]))
            await memory.delete_user("bo")
            return await memory.users(), await memory.search("live", user="ana")

    users, found = asyncio.run(talk())
    assert (users, texts(found)) == (["ana"], [HOME])


def test_the_database_defaults_as_the_commands_does(tmp_path, monkeypatch):
    monkeypatch.setenv("CTXMEM_DB", str(tmp_path / "named.db"))
    monkeypatch.setenv("OPENAI_API_KEY", "sk-unused")
    with ctxmem.Memory() as memory:
        memory.add(HOME)
    assert HOME in binary.run("mem", "list", "--db", str(tmp_path / "named.db"))


def test_a_memory_in_memory_leaves_no_file(tmp_path):
    memory = ctxmem.Memory(":memory:")
    memory.add(HOME)
    assert (texts(memory.list()), list(tmp_path.iterdir())) == ([HOME], [])


def test_errors_have_their_type_and_no_password(tmp_path):
    (tmp_path / "notes.txt").write_text("Not a database, but somebody's notes.")
    with pytest.raises(ctxmem.StoreError, match=r"notes\.txt"):
        ctxmem.Memory(tmp_path / "notes.txt").users()
    with pytest.raises(ctxmem.InputError, match="not a mysql://") as raised:
        ctxmem.Memory("mysql://me:hunter2@localhost/app").users()
    assert "hunter2" not in str(raised.value)
    with pytest.raises(ctxmem.SettingError, match="learn: "):
        ctxmem.Memory(learn="always")
    with pytest.raises(ctxmem.InputError, match=r"^limit: "):
        ctxmem.Memory(":memory:").search("tea", limit=-1)
    with pytest.raises(ctxmem.NotFoundError, match="nowhere"):
        ctxmem.Memory(":memory:").context("nowhere")


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork")
def test_a_forked_worker_works_or_is_told_why_not(tmp_path):
    fork = multiprocessing.get_context("fork")
    results = fork.SimpleQueue()

    def worker():
        try:
            results.put(texts(memory.search("live")))
        except ctxmem.StoreError as error:
            results.put(str(error))

    def forked():
        process = fork.Process(target=worker, daemon=True)
        process.start()
        process.join(120)
        assert process.exitcode == 0
        return results.get()

    memory = ctxmem.Memory(tmp_path / "app.db")
    memory.add(HOME)
    assert "close the memory before a fork" in forked()
    memory.close()
    assert forked() == [HOME]
