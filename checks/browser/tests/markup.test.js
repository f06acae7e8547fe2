// Whatever a user wrote stays text, wherever the page shows it.

import assert from "node:assert/strict";
import { test } from "node:test";

import { button, chooseFile, list, openView, region, say, spoken } from "../support/page.js";
import { useServer } from "../support/suite.js";
import { appears } from "../support/waiting.js";

const newVisitor = useServer();

const MARKUP = `<img data-mark src=x onerror="window.ran=1"><b data-mark>bold</b>&amp;`;
const RULE = `Never write ${MARKUP} in a reply.`;

/** The page's content policy is off in these tests, so they pass only if the page itself is safe. */
const UNGUARDED = { bypassCSP: true };

async function showsAsText(scope, text = MARKUP) {
  await appears(scope.getByText(text));
  assert.equal(await scope.page().locator("[data-mark]").count(), 0);
  assert.equal(await scope.page().evaluate(() => window.ran), undefined);
}

test("in a message, its reply, its original, the list and a search", async (t) => {
  const { page, visit } = await newVisitor(t, UNGUARDED);
  await visit("chat");
  await say(page, RULE);
  await appears(button(page, "m2"));
  assert.equal(await spoken(page).first().textContent(), RULE);
  await showsAsText(list(page, "Conversations"), "<img data-mark");
  await say(page, "What must you never write in a reply?");
  // A stored reply is Markdown, in which an entity stands for its character and a tag for itself.
  await appears(button(page, "m4"));
  await showsAsText(spoken(page).nth(3), `${MARKUP.replace("&amp;", "&")} in a reply.`);

  await button(page, "m1").click();
  await showsAsText(page.getByRole("dialog"));
  await page.keyboard.press("Escape");
  await page.getByLabel("Search messages").fill("bold");
  await showsAsText(list(page, "Search results"));
});

test("in names, tool calls and the console", async (t) => {
  const { page, visit, api } = await newVisitor(t, UNGUARDED);
  const name = "<b data-mark>name";
  const call = { id: "c1", type: "function", function: { name: "run", arguments: MARKUP } };
  const messages = [
    { role: "user", name: "<i data-mark>", content: "Run it." },
    { role: "assistant", content: null, tool_calls: [call] },
    { role: "tool", tool_call_id: "c1", content: `result ${MARKUP}` },
  ];
  await api("POST", "/api/history", { name, messages });
  await api("POST", "/api/chat", { conversation: name, message: "Thanks." });
  await visit(`chat/${encodeURIComponent(name)}`);
  for (const text of ["<i data-mark>", MARKUP, `result ${MARKUP}`]) {
    await showsAsText(region(page, "Messages"), text);
  }
  await openView(page, "Console");
  await showsAsText(region(page, "Request"), name);
});

test("in a memory and in an error", async (t) => {
  const { page, visit, api } = await newVisitor(t, UNGUARDED);
  const { memory } = await api("POST", "/api/memories", {
    text: RULE,
    metadata: { "<i data-mark>": MARKUP },
  });
  await visit(`memories/${memory.id}`);
  await showsAsText(list(page, "Memories"));
  await showsAsText(region(page, "Memory"));
  await showsAsText(region(page, "Metadata"));
  await button(page, "Add memory").click();
  await page.getByLabel("Text", { exact: true }).fill("Anything");
  await page.getByLabel("Expires").fill("<b data-mark>");
  await button(page, "Add").click();
  await showsAsText(page.getByRole("alert"), "<b data-mark>");
});

test("in what a forgetting leaves", async (t) => {
  const { page, visit, api } = await newVisitor(t, UNGUARDED);
  const name = "<b data-mark>name";
  const messages = [{ role: "assistant", content: `Peanuts ${MARKUP}` }];
  await api("POST", "/api/history", { name, messages });
  const { memory } = await api("POST", "/api/memories", { text: "I am allergic to peanuts." });
  await visit(`memories/${memory.id}`);
  await button(page, "Forget").click();
  await button(page.getByRole("dialog"), "Forget").click();
  for (const text of [MARKUP, name]) await showsAsText(list(page, "Passages"), text);
});

test("in the playground", async (t) => {
  const { page, visit } = await newVisitor(t, UNGUARDED);
  await visit("playground");
  // A sentence that reads as code is not kept as a fact.
  const content = "Never write <b data-mark>bold</b> in a reply.";
  const buffer = Buffer.from(JSON.stringify([{ role: "user", content }]));
  const name = "<b data-mark>.json";
  await chooseFile(page, name, buffer);
  await showsAsText(page.getByRole("heading", { level: 1 }), name);
  await showsAsText(page.getByRole("table"), content);
  await button(region(page, "managed"), "Read the context").click();
  await showsAsText(page.getByRole("dialog"), content);
});
