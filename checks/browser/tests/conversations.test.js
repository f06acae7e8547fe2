// Stored conversations and their contexts, with the offline model.

import assert from "node:assert/strict";
import { test } from "node:test";

import { SAMPLE, button, isOnScreen, list, say, spoken } from "../support/page.js";
import { useServer } from "../support/suite.js";
import { appears, eventually, isGone, reads } from "../support/waiting.js";

const newVisitor = useServer();

const numbered = (length, text) => Array.from({ length }, (_, index) => `${text} ${index + 1}`);
const alternating = (texts) =>
  texts.map((content, index) => ({ role: index % 2 ? "assistant" : "user", content }));

test("the last context shows its parts, what was recalled, and the original", async (t) => {
  const { page, visit, api } = await newVisitor(t);
  await api("POST", "/api/history", { name: "move", messages: SAMPLE.slice(0, -1) });
  await visit("chat/move");
  await appears(page.getByText("The offline model answers"));
  await page.getByLabel("Budget", { exact: true }).fill("0.6k");
  await say(page, "Where does the caretaker keep the spare key?");
  await appears(spoken(page).locator("blockquote", { hasText: "lifebuoy" }));

  const panel = page.getByRole("complementary", { name: "Last context" });
  await appears(panel.getByText("of 600 tokens"));
  const [{ id }] = (await api("GET", "/api/receipts")).items;
  const { receipt } = await api("GET", `/api/receipts/${id}`);
  const bar = panel.getByRole("img", { name: "Tokens by part" });
  const width = async (locator) => (await locator.boundingBox()).width;
  const share = (await width(bar.getByTitle("Recalled"))) / (await width(bar));
  assert.ok(Math.abs(share - receipt.parts.recall / 600) < 0.03, `recall takes ${share}`);

  const quote = receipt.quotes.find(({ text }) => text.includes("lifebuoy"));
  const entry = list(panel, "Recalled").getByRole("listitem").filter({ hasText: "lifebuoy" });
  await appears(entry.getByText(quote.why));
  await button(entry, quote.handle).click();
  const original = SAMPLE.find(({ content }) => content.includes("lifebuoy")).content;
  await reads(page.getByRole("dialog").locator("pre"), [original]);
});

test("the chosen strategy makes the context", async (t) => {
  const { page, visit, api } = await newVisitor(t);
  await visit("chat");
  await page.getByLabel("Strategy", { exact: true }).selectOption("truncate");
  await say(page, "Hello");
  await appears(button(page, "m2"));
  assert.equal((await api("GET", "/api/receipts")).items[0].strategy, "truncate");
});

test("a long original can be read by lines and searched", async (t) => {
  const { page, visit, api } = await newVisitor(t);
  const lines = numbered(200, "entry");
  lines[149] = "磁盘已满";
  await api("POST", "/api/history", { name: "log", messages: alternating([lines.join("\n")]) });
  await visit("chat/log");
  await button(page, "m1").click();
  const dialog = page.getByRole("dialog");
  await dialog.getByLabel("Lines").fill("3-4");
  await reads(dialog.locator("pre"), ["3: entry 3\n4: entry 4\n"]);
  await dialog.getByLabel("Find").fill("磁盘");
  await reads(dialog.locator("pre"), ["149: entry 149\n150: 磁盘已满\n151: entry 151\n"]);
  await dialog.getByLabel("Lines").fill("900");
  await appears(dialog.getByRole("alert").getByText("no line 900"));
});

test("a long history opens at its end and pages back", async (t) => {
  const { page, visit, api } = await newVisitor(t);
  const texts = numbered(120, "message");
  await api("POST", "/api/history", { name: "long", messages: alternating(texts) });
  await visit("chat/long");
  await reads(spoken(page), texts.slice(70));
  const { y } = await spoken(page).last().boundingBox();
  assert.ok(y > 0 && y < page.viewportSize().height, `the last message is at ${y}`);
  await button(page, "Show earlier messages").click();
  await reads(spoken(page), texts.slice(20));
  await button(page, "Show earlier messages").click();
  await reads(spoken(page), texts);
  await isGone(button(page, "Show earlier messages"));
});

test("the list of conversations pages, and their messages can be searched", async (t) => {
  const { page, visit, api } = await newVisitor(t);
  const texts = ["我的自行车是绿色的", ...numbered(54, "topic")];
  for (const text of texts) await api("POST", "/api/history", { messages: alternating([text]) });
  await visit("chat");
  const rows = list(page, "Conversations").getByRole("link");
  await eventually(() => rows.count(), 50);
  await button(page, "Show more").click();
  await eventually(() => rows.count(), 55);

  await page.getByLabel("Search messages").fill("自行车");
  await list(page, "Search results").getByRole("link").click();
  await reads(spoken(page), [texts[0]]);
});

test("a search result opens at its message, and the rest is paged in", async (t) => {
  const { page, visit, api } = await newVisitor(t);
  const texts = numbered(200, "message");
  texts[80] = "The otter lives under the mill.";
  await api("POST", "/api/history", { name: "long?at=3", messages: alternating(texts) });
  await visit("chat");
  await page.getByLabel("Search messages").fill("otter");
  const result = list(page, "Search results").getByRole("link");
  const hit = page.locator("article[aria-current]").getByText(texts[80]);
  await result.click();
  await reads(spoken(page), texts.slice(55, 105));
  await eventually(() => isOnScreen(hit), true);

  await button(page, "Show later messages").click();
  await reads(spoken(page), texts.slice(55, 155));
  assert.equal(await isOnScreen(hit), false);
  await result.click();
  await eventually(() => isOnScreen(hit), true);

  await say(page, "Hello");
  await eventually(() => isOnScreen(button(page, "m202")), true);
  await isGone(button(page, "Show later messages"));
});

test("deleting a conversation asks first", async (t) => {
  const { page, visit, api } = await newVisitor(t);
  const name = "计划 #1?";
  await api("POST", "/api/history", { name, messages: alternating(["Old plans"]) });
  await visit("chat");
  await list(page, "Conversations").getByText("Old plans").click();
  await button(page, "Delete conversation").click();
  await button(page, "Cancel").click();
  assert.equal((await api("GET", "/api/history")).items[0].name, name);
  await button(page, "Delete conversation").click();
  await button(page, "Delete").click();
  await appears(page.getByText("No conversations yet"));
  assert.deepEqual((await api("GET", "/api/history")).items, []);
});
