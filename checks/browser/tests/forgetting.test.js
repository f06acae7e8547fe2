// Forgetting and erasing, and what the page shows afterwards.

import assert from "node:assert/strict";
import { test } from "node:test";

import { button, list, openView, region, say, spoken } from "../support/page.js";
import { useServer } from "../support/suite.js";
import { appears, eventually, isGone, reads } from "../support/waiting.js";

const newVisitor = useServer();

const listed = (page) => list(page, "Memories").locator(".excerpt");
const chip = (page) => page.getByRole("link", { name: /^Remembered/ });
const dialog = (page, name) => page.getByRole("dialog", { name });
const confirmForgetting = (page) => button(dialog(page, "Forget this memory?"), "Forget").click();
/** Hidden views and the text for screen readers count too. */
const isNowhere = (page, word) =>
  eventually(async () => (await page.locator("body").innerHTML()).includes(word), false);

for (const purge of [false, true]) {
  test(`forgetting asks first, and leaves the text nowhere (purge: ${purge})`, async (t) => {
    const { page, visit, api } = await newVisitor(t);
    await visit("chat/home");
    await say(page, "I live in Porto.");
    await reads(chip(page), ["Remembered I live in Porto."]);
    await openView(page, "Console");
    await appears(region(page, "Request").getByRole("link", { name: "home" }));
    await openView(page, "Memories");
    await listed(page).click();
    await button(page, "Forget").click();
    await page.keyboard.press("Enter");
    await isGone(page.getByRole("dialog"));
    assert.equal((await api("GET", "/api/memories")).items.length, 1);

    await button(page, "Forget").click();
    await page.getByLabel("Purge").setChecked(purge);
    await confirmForgetting(page);
    await button(page, "Done").click();
    await appears(page.getByText("No memories yet"));
    assert.equal((await api("GET", "/api/stats")).stored.hidden === 0, purge);
    await openView(page, "Chat");
    await appears(spoken(page).getByText("[forgotten]"));
    await isGone(page.getByText("Porto"));
    assert.equal(await page.locator(".learned").count(), 0);
  });
}

test("a chip goes when its memory is forgotten elsewhere, and the others stay", async (t) => {
  const { page, visit, api } = await newVisitor(t);
  await visit("chat/home");
  await say(page, "I live in Porto. My sister is called Marisol.");
  await eventually(() => chip(page).count(), 2);
  const [{ id }] = (await api("GET", "/api/memories?q=Marisol")).items;
  await openView(page, "Playground");
  await api("DELETE", `/api/memories/${id}`);
  await openView(page, "Chat");
  await reads(chip(page), ["Remembered I live in Porto."]);
  await isGone(page.getByText("Marisol"));
});

test("a wish to forget is offered as a button, which clears the whole page", async (t) => {
  const { page, visit, api } = await newVisitor(t);
  await api("POST", "/api/chat", { conversation: "home", message: "My sister is called Marisol." });
  await visit("memories");
  await listed(page).click();
  await appears(region(page, "Source"));
  await visit("chat/later");
  await say(page, "Please forget that my sister is called Marisol.");
  const offer = page.getByRole("group", { name: "Still remembered" });
  await appears(offer.getByText("My sister is called Marisol."));
  await openView(page, "Console");
  await appears(region(page, "Request").getByText("Marisol"));
  await openView(page, "Chat");
  assert.equal((await api("GET", "/api/memories")).total, 1);

  await button(offer, "Forget").click();
  await confirmForgetting(page);
  await isGone(offer);
  assert.equal((await api("GET", "/api/memories")).total, 0);
  await isNowhere(page, "Marisol");
});

test("the passages that may still hold it are listed, and each can be erased", async (t) => {
  const { page, visit, api } = await newVisitor(t);
  const replies = [
    "Hello. Mind your peanut allergy.",
    "Well. No peanut oil, then.",
    "Peanuts grow.",
  ];
  const messages = replies.map((content) => ({ role: "assistant", content }));
  await api("POST", "/api/history", { name: "trip", messages });
  await api("PUT", "/api/state/trip", { markdown: "# Goal\nAvoid peanut sauce." });
  await api("POST", "/api/memories", { text: "Satay has peanuts in it." });
  const { memory } = await api("POST", "/api/memories", { text: "I am allergic to peanuts." });
  await visit(`memories/${memory.id}`);
  await button(page, "Forget").click();
  await confirmForgetting(page);

  const rows = list(page, "Passages").getByRole("listitem");
  const erase = async (text, isWhole) => {
    await button(rows.filter({ hasText: text }), "Erase").click();
    if (isWhole) await page.getByLabel("Erase the whole message").check();
    await button(dialog(page, "Erase this passage?"), "Erase").click();
  };
  await eventually(() => rows.count(), 5);
  for (const [text, isWhole] of [["peanut allergy"], ["peanut oil", true], ["peanut sauce"]]) {
    await erase(text, isWhole);
    await isNowhere(page, text);
  }
  await button(rows.filter({ hasText: "Satay" }), "Forget").click();
  await confirmForgetting(page);
  await button(dialog(page, "What may still hold it").nth(1), "Done").click();
  await eventually(() => rows.getByText("Erased.").count(), 4);

  const [first, second, third] = (await api("GET", "/api/history/trip")).items;
  assert.match(first.text, /^Hello\. \[forgotten\]\.?$/);
  assert.deepEqual([second.text, third.text], ["[forgotten]", replies[2]]);
  assert.doesNotMatch((await api("GET", "/api/state/trip")).markdown, /peanut/);
  assert.equal((await api("GET", "/api/memories")).total, 0);

  await api("DELETE", "/api/history/trip");
  await erase("Peanuts grow");
  const cause = "It has changed since it was listed, and may be erased already.";
  await reads(page.getByRole("alert"), [cause]);
});

test("a name that was too common to hide is named, and so is what is not listed", async (t) => {
  const { page, visit, api } = await newVisitor(t);
  const tram = (_, n) => ({ role: "assistant", content: `Tram ${n} runs through Porto.` });
  await api("POST", "/api/history", { name: "trams", messages: Array.from({ length: 23 }, tram) });
  const { memory } = await api("POST", "/api/memories", { text: "I live in Porto." });
  await visit(`memories/${memory.id}`);
  await button(page, "Forget").click();
  await confirmForgetting(page);
  await appears(page.getByText(/Not hidden.*“Porto”/i));
  await appears(page.getByText("3 less likely passages did not fit"));
});
