import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { InputError, Memory, NotFoundError, SettingError, StoreError } from "../lib/index.js";
import { folder } from "./support/data.mjs";

function open(t, settings) {
  const memory = new Memory({ db: join(folder(t), "memory.db"), user: "ana", ...settings });
  t.after(() => memory.close());
  return memory;
}

test("what one conversation said reaches another, for that user alone", async (t) => {
  const memory = open(t);
  const added = await memory.add("My kettle leaks. It is a Bosch TWK7.", { conversation: "a" });
  assert.deepEqual([added.conversation, added.messages], ["a", 1]);
  await memory.add([{ role: "user", content: "Good morning." }], { conversation: "b" });

  const query = "Which kettle do I have?";
  const context = await memory.context("b", { query, budget: 2000 });
  assert.match(JSON.stringify(context.messages), /Bosch TWK7/);
  assert.equal(context.receipt.budget, 2000);
  assert.match((await memory.recall(query)).text, /Bosch TWK7/);
  assert.equal((await memory.recall(query, { user: "bo" })).text, "");
  await assert.rejects(memory.context("b", { user: "bo" }), NotFoundError);

  assert.deepEqual((await memory.deleteConversation("a")).conversations, ["a"]);
  assert.doesNotMatch((await memory.recall(query)).text, /Bosch/);
  await memory.deleteUser("ana");
  assert(!(await memory.users()).includes("ana"));
});

test("a note is found, changed and forgotten", async (t) => {
  const memory = open(t);
  const metadata = { order_id: 7 };
  const { memory: note } = await memory.remember("I live in Porto.", { metadata });
  assert.deepEqual(note.metadata, metadata);
  assert.equal(note.superseded_by, null);
  const [hit] = await memory.search("Porto", { metadata });
  assert(hit.id === note.id && hit.score > 0);

  assert.equal((await memory.update(note.id, { pinned: true })).pinned, true);
  assert.equal((await memory.get(note.id)).pinned, true);
  assert.deepEqual((await memory.forget(note.id, { purge: true })).memories, [note.id]);
  assert.deepEqual(await memory.list(), []);
  await assert.rejects(memory.get(note.id), NotFoundError);
});

test("calls may run at once, and close waits for them", async (t) => {
  const memory = open(t);
  let done = 0;
  const pets = ["cat", "dog", "owl", "eel", "hen", "yak"];
  for (const pet of pets) memory.remember(`I keep one ${pet}.`).then(() => done++);
  await memory.close();
  assert.equal(done, pets.length);
  assert.equal((await memory.list()).length, pets.length);
});

test("a missing user id is refused, and does not mean the default user", async (t) => {
  const memory = open(t);
  for (const user of [undefined, null]) {
    await assert.rejects(memory.recall("Who am I?", { user }), InputError);
    await assert.rejects(memory.context("a", { user }), InputError);
    await assert.rejects(memory.deleteUser(user), InputError);
    assert.throws(() => new Memory({ user }), SettingError);
  }
});

test("a wrong argument or database is a typed error", async (t) => {
  await assert.rejects(open(t).search("Porto", { limt: 1 }), {
    name: "InputError",
    message: /limt/,
  });
  const db = join(folder(t), "notes.txt");
  writeFileSync(db, "This is no database. ".repeat(20));
  await assert.rejects(open(t, { db }).list(), StoreError);
});
