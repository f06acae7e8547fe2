// What a receipt says of long-term memory.

import assert from "node:assert/strict";
import { test } from "node:test";

import { button, list, say, spoken } from "../support/page.js";
import { useServer } from "../support/suite.js";
import { appears, isGone, reads } from "../support/waiting.js";

const newVisitor = useServer();

test("a quote from another conversation names it, and opens its original", async (t) => {
  const { page, visit, api } = await newVisitor(t);
  const content = "The spare key hangs behind the lifebuoy.";
  await api("POST", "/api/history", { name: "light/house", messages: [{ role: "user", content }] });
  await visit("chat/later");
  await say(page, "Where is the spare key?");
  const quotes = list(page, "From other conversations");
  await appears(quotes.getByText(content));
  await quotes.getByRole("button").click();
  await reads(page.getByRole("dialog").locator("pre"), [content]);
  await button(page, "Close").click();
  await quotes.getByRole("link", { name: "light/house" }).click();
  await reads(spoken(page), [content]);
});

test("the memories that had no room are listed", async (t) => {
  const { page, visit, api } = await newVisitor(t);
  const text = `The garden has ${"roses, tulips and ferns, ".repeat(150)}and a pond.`;
  const { memory } = await api("POST", "/api/memories", { text, pinned: true });
  await api("POST", "/api/memories", { text: "The garden faces south.", pinned: true });
  await visit("chat/garden");
  await page.getByLabel("Budget", { exact: true }).fill("800");
  await say(page, "What does the garden have?");
  const leftOut = list(page, "Memories with no room");
  await reads(leftOut.getByRole("link"), [`memory ${memory.id}`]);
  assert.match(await leftOut.textContent(), /The garden has roses/);
  await appears(list(page, "Memories").getByText("The garden faces south."));
  await isGone(page.getByText("nothing was left out"));
});
