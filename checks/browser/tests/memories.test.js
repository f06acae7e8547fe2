import assert from "node:assert/strict";
import { test } from "node:test";

import { button, holdRequest, list, openView, region, say, spoken } from "../support/page.js";
import { useServer } from "../support/suite.js";
import { appears, isGone, reads } from "../support/waiting.js";

const newVisitor = useServer();

const listed = (page) => list(page, "Memories").locator(".excerpt");

test("a memory is added, edited and pinned, and keeps its history", async (t) => {
  const { page, visit, api } = await newVisitor(t);
  await visit("memories");
  await appears(page.getByText("No memories yet"));
  await button(page, "Add memory").click();
  await page.getByLabel("Text", { exact: true }).fill("我喜欢喝乌龙茶");
  await page.getByLabel("Kind", { exact: true }).selectOption("preference");
  await button(page, "Add").click();
  await reads(listed(page), ["我喜欢喝乌龙茶"]);

  await button(page, "Edit").click();
  await page.getByLabel("Text", { exact: true }).fill("我喜欢喝普洱茶");
  await page.keyboard.press("Control+Enter");
  await reads(listed(page), ["我喜欢喝普洱茶"]);
  await appears(region(page, "History").getByText("我喜欢喝乌龙茶"));

  await button(page, "Pin").click();
  await appears(button(page, "Unpin"));
  const [{ text, kind, pinned }] = (await api("GET", "/api/memories")).items;
  assert.deepEqual([text, kind, pinned], ["我喜欢喝普洱茶", "preference", true]);
});

test("a refused memory keeps its form and names the cause", async (t) => {
  const { page, visit } = await newVisitor(t);
  await visit("memories");
  await button(page, "Add memory").click();
  await page.getByLabel("Text", { exact: true }).fill("I ride a red bicycle.");
  await page.getByLabel("Scope").fill("galaxy");
  await button(page, "Add").click();
  await appears(page.getByRole("dialog").getByRole("alert").getByText("galaxy"));
  assert.equal(
    await page.getByLabel("Text", { exact: true }).inputValue(),
    "I ride a red bicycle.",
  );
});

test("search and the filter narrow the list, and a late answer is dropped", async (t) => {
  const { page, visit, api } = await newVisitor(t);
  await api("POST", "/api/memories", { text: "My cat is called Fig.", kind: "fact" });
  await api("POST", "/api/memories", { text: "我对花生过敏。", kind: "fact" });
  await api("POST", "/api/memories", { text: "Never book night trains.", kind: "rule" });
  await visit("memories");
  const search = page.getByLabel("Search memories");

  const { held } = await holdRequest(page, (url) => url.searchParams.get("q") === "cat");
  await search.fill("cat");
  const release = await held;
  await search.fill("花生");
  await reads(listed(page), ["我对花生过敏。"]);
  await release();
  assert.deepEqual(await listed(page).allTextContents(), ["我对花生过敏。"]);

  await search.fill("zeppelin");
  await appears(page.getByText("No memory matches"));
  await search.fill("");
  await page.getByLabel("Filter by kind").selectOption("rule");
  await reads(listed(page), ["Never book night trains."]);
});

test("what the chat learns links to its source and to what it replaced", async (t) => {
  const { page, visit, api } = await newVisitor(t);
  await api("POST", "/api/chat", { conversation: "spring", message: "I live in Porto." });
  await visit("chat/autumn");
  await say(page, "Good morning! I moved to Lisbon.");
  await page.getByRole("link", { name: /^Updated.*Lisbon/ }).click();

  await appears(region(page, "Replaces").getByText("I live in Porto"));
  await button(region(page, "Source"), "m1").click();
  await reads(page.getByRole("dialog").locator("pre"), ["Good morning! I moved to Lisbon."]);
  await page.keyboard.press("Escape");

  await appears(listed(page).getByText("Lisbon"));
  assert.equal(await listed(page).count(), 1);
  await page.getByLabel("Include superseded").check();
  await listed(page).getByText("Porto").click();
  await appears(page.getByText("Replaced by"));
});

for (const purge of [false, true]) {
  test(`forgetting asks first, and hides the source (purge: ${purge})`, async (t) => {
    const { page, visit, api } = await newVisitor(t);
    await api("POST", "/api/chat", { conversation: "home", message: "I live in Porto." });
    await visit("chat/home");
    await appears(spoken(page).getByText("I live in Porto."));
    await openView(page, "Memories");
    await listed(page).click();
    await button(page, "Forget").click();
    await page.keyboard.press("Enter");
    await isGone(page.getByRole("dialog"));
    assert.equal((await api("GET", "/api/memories")).items.length, 1);

    await button(page, "Forget").click();
    await page.getByLabel("Purge").setChecked(purge);
    await button(page.getByRole("dialog"), "Forget").click();
    await appears(page.getByText("No memories yet"));
    assert.equal((await api("GET", "/api/stats")).stored.hidden === 0, purge);
    await openView(page, "Chat");
    await appears(spoken(page).getByText("[forgotten]"));
    await isGone(page.getByText("Porto"));
  });
}
