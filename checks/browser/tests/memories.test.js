import assert from "node:assert/strict";
import { test } from "node:test";

import { button, holdRequest, list, region, say } from "../support/page.js";
import { useServer } from "../support/suite.js";
import { appears, eventually, reads } from "../support/waiting.js";

const newVisitor = useServer();

const listed = (page) => list(page, "Memories").locator(".excerpt");
const textField = (page) => page.getByLabel("Text", { exact: true });
const problem = (page) => page.getByRole("dialog").getByRole("alert");
const tally = (page) => page.locator(".memories").getByRole("status");
const actions = (page) => region(page, "Memory").locator(".cluster").getByRole("button");
const figures = (scope) =>
  scope
    .locator(".figures > div")
    .evaluateAll((pairs) => pairs.map((pair) => [...pair.children].map((e) => e.textContent)))
    .then(Object.fromEntries);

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

test("a memory expires never, or when the form says", async (t) => {
  const { page, visit, api } = await newVisitor(t);
  await visit("memories");
  for (const [text, expires] of [
    ["Tea", "Never"],
    ["Coffee", "2999-01-01"],
  ]) {
    await button(page, "Add memory").click();
    await appears(page.getByText("The expiry is “never”"));
    await textField(page).fill(text);
    await page.getByLabel("Expires").fill(expires);
    await page.getByLabel("Applies").selectOption("project");
    await page.getByLabel("Name", { exact: true }).fill("drinks");
    await button(page, "Add").click();
    await appears(page.getByRole("heading", { name: text }));
  }
  const { items } = await api("GET", "/api/memories");
  assert.deepEqual(
    items.map(({ scope, expires }) => [scope, expires]),
    [
      ["project:drinks", "2999-01-02T00:00:00Z"],
      ["project:drinks", null],
    ],
  );
});

test("a refused memory keeps its form, and the cause is in plain words", async (t) => {
  const { page, visit, api } = await newVisitor(t);
  const refusals = [
    [{ text: "  " }, "The text is empty."],
    [{ text: "茶".repeat(6000) }, "The text is too long: only its first 5,461 characters fit."],
    [
      { expires: "soon" },
      "“soon” is not an expiry: give a span such as 12h or 30d, a date such as 2027-01-31, or never.",
    ],
    [{ expires: "2001-01-01" }, "The expiry “2001-01-01” is in the past."],
    [{ name: " " }, "The conversation's name is empty."],
    [{ name: "a\tb" }, "The conversation's name has a tab or another invisible character."],
    [
      { name: "n".repeat(1025) },
      "The conversation's name is too long: only its first 1,024 characters fit.",
    ],
    [{ name: "galaxy" }, "You have no conversation of that name."],
  ];
  await visit("memories");
  await button(page, "Add memory").click();
  await page.getByLabel("Applies").selectOption("conversation");
  for (const [{ text = "I ride a red bicycle.", expires = "", name = "x" }, cause] of refusals) {
    await textField(page).fill(text);
    await page.getByLabel("Expires").fill(expires);
    await page.getByLabel("Name", { exact: true }).fill(name);
    await button(page, "Add").click();
    await reads(problem(page), [cause]);
    assert.equal(await textField(page).inputValue(), text);
  }
  assert.equal((await api("GET", "/api/memories")).total, 0);
});

test("a memory that went meanwhile, and a failing server, are explained", async (t) => {
  const { page, visit, api } = await newVisitor(t);
  const { memory } = await api("POST", "/api/memories", { text: "I ride a red bicycle." });
  await visit(`memories/${memory.id}`);
  await appears(button(page, "Edit"));
  await api("DELETE", `/api/memories/${memory.id}`);
  for (const [opener, action] of [
    ["Edit", "Save"],
    ["Replace", "Replace"],
    ["Forget", "Forget"],
  ]) {
    await button(page, opener).click();
    if (opener !== "Forget") await textField(page).fill("I walk.");
    await button(page.getByRole("dialog"), action).click();
    await reads(problem(page), ["This memory is no longer there. It may have been forgotten."]);
    await button(page, "Cancel").click();
  }

  await page.route("**/api/memories", (route) => route.fulfill({ status: 502, body: "<html>" }));
  await button(page, "Add memory").click();
  await textField(page).fill("I walk.");
  await button(page, "Add").click();
  await reads(problem(page), ["The server did not answer as expected. Try again in a moment."]);
  await button(page, "Cancel").click();

  await visit("memories/bicycle");
  await appears(page.getByText("There is no memory bicycle"));
});

test("the list is counted, finds prefixes, and keeps to pinned ones", async (t) => {
  const { page, visit, api } = await newVisitor(t);
  await api("POST", "/api/memories", { text: "I am vegetarian.", pinned: true });
  for (let n = 0; n < 51; n++) await api("POST", "/api/memories", { text: `Shelf ${n} is full.` });
  await visit("memories");
  await reads(tally(page), ["52 memories"]);
  assert.equal(await listed(page).count(), 50);
  await page.getByLabel("Search memories").pressSequentially("veg");
  await reads(listed(page), ["I am vegetarian."]);
  await reads(tally(page), ["1 match"]);
  await page.getByLabel("Search memories").fill("she");
  await reads(tally(page), ["51 matches"]);
  await page.getByLabel("Pinned only").check();
  await appears(page.getByText("No memory matches"));
  await page.getByLabel("Search memories").fill("");
  await reads(listed(page), ["I am vegetarian."]);
  await reads(tally(page), ["1 memory"]);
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

test("what the chat learns links to its source, and stands until it is replaced", async (t) => {
  const { page, visit, api } = await newVisitor(t);
  await api("POST", "/api/chat", { conversation: "spring", message: "I live in Porto." });
  await visit("chat/autumn");
  await say(page, "Good morning! I live in Lisbon.");
  await page.getByRole("link", { name: /^Remembered.*Lisbon/ }).click();
  await button(region(page, "Source"), "m1").click();
  await reads(page.getByRole("dialog").locator("pre"), ["Good morning! I live in Lisbon."]);
  await page.keyboard.press("Escape");
  await reads(listed(page), ["I live in Lisbon.", "I live in Porto."]);
});

test("a replaced memory keeps its dates, and can only be forgotten", async (t) => {
  const { page, visit, api } = await newVisitor(t);
  const note = { text: "We deploy on Mondays.", kind: "decision", scope: "project:shop" };
  const { memory } = await api("POST", "/api/memories", note);
  await visit(`memories/${memory.id}`);
  await reads(actions(page), ["Edit", "Replace", "Pin", "Forget"]);
  assert.equal((await figures(page))["Held until"], undefined);
  await button(page, "Replace").click();
  await textField(page).fill("We deploy on Fridays.");
  await button(page.getByRole("dialog"), "Replace").click();
  await appears(region(page, "Replaces").getByText(note.text));
  await reads(listed(page), ["We deploy on Fridays."]);
  const [{ kind, scope }] = (await api("GET", "/api/memories")).items;
  assert.deepEqual([kind, scope], [note.kind, note.scope]);
  const changed = (await figures(page))["Held from"];
  assert.match(changed, /\d{4}/);

  await page.getByLabel("Include superseded").check();
  await listed(page).getByText("Mondays").click();
  await appears(page.getByText("Replaced by"));
  await reads(actions(page), ["Forget"]);
  assert.equal((await figures(page))["Held until"], changed);
});

test("a memory shows its speaker, since when it holds, and its metadata", async (t) => {
  const { page, visit, api } = await newVisitor(t, { timezoneId: "UTC" });
  const timestamp = "2024-03-05T10:00:00Z";
  const { learned } = await api("POST", "/api/messages", {
    messages: [{ role: "user", name: "Ana", content: "I live in Porto.", timestamp }],
    metadata: { app: "crm", seats: 0, trial: false },
  });
  await visit(`memories/${learned[0].memory.id}`);
  await eventually(() => figures(region(page, "Metadata")), {
    app: "crm",
    seats: "0",
    trial: "false",
  });
  const shown = await figures(page);
  assert.equal(shown.Speaker, "Ana");
  assert.match(shown["Held from"], /^5 Mar 2024/);
});

test("a source that was deleted says so", async (t) => {
  const { page, visit, api } = await newVisitor(t);
  await api("POST", "/api/chat", { conversation: "home", message: "I live in Porto." });
  const { memory } = await api("POST", "/api/memories", { text: "I live in Porto." });
  await api("DELETE", "/api/history/home");
  await visit(`memories/${memory.id}`);
  await reads(region(page, "Source").locator("p"), ["A message that said it was deleted."]);
  await appears(region(page, "History").getByText("Source deleted"));
});
