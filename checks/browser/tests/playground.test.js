import assert from "node:assert/strict";
import { test } from "node:test";

import {
  SAMPLE,
  button,
  chooseFile,
  dropFile,
  holdRequest,
  isOnScreen,
  list,
  region,
} from "../support/page.js";
import { useServer } from "../support/suite.js";
import { appears, eventually, isGone, reads } from "../support/waiting.js";

const newVisitor = useServer({ flags: ["--max-body", "1"] });

const LINES = [
  { role: "user", content: "不要修改 config/app.toml。" },
  { role: "assistant", content: "好的。" },
  { role: "user", content: "Carry on." },
]
  .map((message) => JSON.stringify(message))
  .join("\r\n");

const budget = (page) => page.getByLabel("Budget in tokens");

async function openSample(t) {
  const visitor = await newVisitor(t);
  await visitor.visit("playground");
  await button(visitor.page, "Try the sample").click();
  await appears(region(visitor.page, "managed"));
  return visitor;
}

/** Waits until the page shows what the API gives for these settings. */
async function showsComparison({ page, api }, settings) {
  const strategies = ["truncate", "summary", "managed"];
  const comparison = await api("POST", "/api/compare", {
    transcript: SAMPLE,
    strategies,
    ...settings,
  });
  for (const { strategy, kept, receipt } of comparison.arms) {
    const card = region(page, strategy);
    await reads(card.locator(".headline"), [
      `${kept.filter(Boolean).length} of ${kept.length} facts kept`,
    ]);
    await reads(card.locator(".size"), [`${receipt.tokens.toLocaleString("en")} tokens`]);
  }
  return comparison;
}

test("strategies stand side by side with what each loses, and nothing is stored", async (t) => {
  const visitor = await openSample(t);
  const { page, api } = visitor;
  await budget(page).fill("600");
  const { facts, arms } = await showsComparison(visitor, { budget: 600 });
  const lost = facts.filter((_, index) => !arms[0].kept[index]);
  const losses = list(region(page, "truncate"), "Lost facts");
  assert.equal(await losses.locator(".said").first().textContent(), lost[0].text);
  await reads(
    page.getByRole("row").filter({ hasText: "Sunday morning" }).getByRole("cell"),
    arms.map(({ kept }) =>
      kept[facts.findIndex(({ text }) => text.includes("Sunday morning"))] ? "kept" : "lost",
    ),
  );
  const [left, right] = await Promise.all(
    ["truncate", "managed"].map((name) => region(page, name).boundingBox()),
  );
  assert.ok(left.y === right.y && left.x + left.width < right.x);

  await losses.getByRole("button").first().click();
  const source = SAMPLE[Number(/\d+/.exec(lost[0].handle)[0]) - 1];
  await reads(page.getByRole("dialog").locator("pre"), [source.content]);
  assert.deepEqual((await api("GET", "/api/history")).items, []);
});

test("the slider moves the budget, and a late answer is dropped", async (t) => {
  const visitor = await openSample(t);
  const { page } = visitor;
  const { held } = await holdRequest(page, (url) => url.pathname === "/api/compare");
  await page.getByRole("slider").press("Home");
  const release = await held;
  await page.getByRole("slider").press("End");
  const { original_tokens, budget: largest } = await showsComparison(visitor, {
    budget: Number(await budget(page).inputValue()),
  });
  assert.ok(largest > original_tokens);
  await release();
  assert.equal(await page.getByText("Loses none").count(), 3);
});

test("a question is recalled into the context, and a strategy that fails says why", async (t) => {
  const visitor = await openSample(t);
  const { page } = visitor;
  const query = "Who mended the kettle?";
  await budget(page).fill("600");
  await page.getByLabel("Next question").fill(query);
  await showsComparison(visitor, { budget: 600, query });
  await button(region(page, "managed"), "Read the context").click();
  await appears(page.getByRole("dialog").getByText("mended our kettle"));
  await page.keyboard.press("Escape");

  await button(region(page, "truncate"), "Receipt").click();
  await list(page.getByRole("dialog"), "Messages").getByRole("button").last().click();
  await appears(page.getByRole("dialog", { name: "Original of" }).getByText(query));
  await page.keyboard.press("Escape");
  await page.keyboard.press("Escape");

  await page.getByRole("checkbox", { name: "buffer" }).check();
  await appears(region(page, "buffer").getByText("600"));
  await page.getByRole("checkbox", { name: "summary" }).uncheck();
  await isGone(region(page, "summary"));
});

test("JSON Lines are read in UTF-8 and UTF-16, with or without a byte-order mark", async (t) => {
  const { page, visit } = await newVisitor(t);
  await visit("playground");
  const files = {
    "marked-8.jsonl": Buffer.from(`\ufeff${LINES}`),
    "marked-16le.jsonl": Buffer.from(`\ufeff${LINES}`, "utf16le"),
    "marked-16be.jsonl": Buffer.from(`\ufeff${LINES}`, "utf16le").swap16(),
    "bare-16le.jsonl": Buffer.from(LINES, "utf16le"),
  };
  for (const [name, buffer] of Object.entries(files)) {
    await chooseFile(page, name, buffer);
    await appears(page.getByRole("heading", { name }));
    await appears(page.getByRole("table").getByText("不要修改 config/app.toml"));
  }
});

test("a transcript can be dropped or pasted", async (t) => {
  const { page, visit } = await newVisitor(t);
  await visit("playground");
  await dropFile(page, "dropped.jsonl", LINES);
  await appears(page.getByRole("heading", { name: "dropped.jsonl" }));
  await appears(page.getByText("3 messages"));

  await page.context().grantPermissions(["clipboard-write"]);
  await page.evaluate((text) => navigator.clipboard.writeText(text), JSON.stringify(SAMPLE));
  await page.keyboard.press("ControlOrMeta+V");
  await appears(page.getByText(`${SAMPLE.length} messages`));

  await button(page, "Paste").click();
  await page.getByLabel("Transcript", { exact: true }).fill(LINES);
  await button(page, "Compare").click();
  await appears(page.getByText("3 messages"));
});

test("a file that cannot be read gets an error, and the last transcript stays", async (t) => {
  const { page } = await openSample(t);
  await chooseFile(page, "photo.png", Buffer.from([0x89, 0x50, 0x4e, 0x47, 0xff]));
  await appears(page.getByRole("alert").getByText("photo.png is not UTF-8 or UTF-16"));
  await chooseFile(page, "cut.json", Buffer.from('[{"role": "user", '));
  await appears(page.getByRole("alert").getByText(/line 1/));
  await eventually(() => region(page, "managed").isVisible(), true);
});

test("the error for a file that is dropped far down the page is on screen", async (t) => {
  const { page } = await openSample(t);
  await page.getByRole("row").last().scrollIntoViewIfNeeded();
  await dropFile(page, "notes.txt", "Just some notes.");
  await eventually(() => isOnScreen(page.getByRole("alert")), true);
});

test("a zip and an oversized file are told what to do", async (t) => {
  const { page, visit } = await newVisitor(t);
  await visit("playground");
  await chooseFile(page, "export.zip", Buffer.from([0x50, 0x4b, 3, 4, 0xff, 0xfe, 0x80]));
  await appears(page.getByRole("alert").getByText(/export.zip is a zip.*conversations.json/));
  for (const mebibytes of [1.5, 3]) {
    const content = "x".repeat(mebibytes * 2 ** 20);
    const name = `${mebibytes}.json`;
    await chooseFile(page, name, Buffer.from(JSON.stringify([{ role: "user", content }])));
    const advice = new RegExp(`${name}.* is too large.*server takes 1 MiB.*--max-body`);
    await appears(page.getByRole("alert").getByText(advice));
  }
});

test("one chat of a ChatGPT export is chosen, and then another", async (t) => {
  const { page, visit } = await newVisitor(t);
  const chat = (title, text) => {
    const message = { author: { role: "user" }, content: { content_type: "text", parts: [text] } };
    return { title, current_node: "a", mapping: { a: { id: "a", message, parent: null } } };
  };
  const chats = [chat("Garden", "Never plant mint here."), chat("Taxes", "Always keep receipts.")];
  await visit("playground");
  await chooseFile(page, "conversations.json", Buffer.from(JSON.stringify(chats)));
  const choices = list(page, "Chats").getByRole("button");
  await reads(choices, ["Garden 1 message", "Taxes 1 message"]);
  await page.getByLabel("Find a chat").fill("tax");
  await reads(choices, ["Taxes 1 message"]);
  await choices.click();
  await appears(page.getByRole("heading", { name: "Taxes" }));
  await page.getByRole("table").getByRole("button").click();
  await reads(page.getByRole("dialog").locator("pre"), ["Always keep receipts."]);
  await page.keyboard.press("Escape");

  await button(page, "Another chat").click();
  await choices.first().click();
  await appears(page.getByRole("heading", { name: "Garden" }));
  await button(region(page, "managed"), "Read the context").click();
  await appears(page.getByRole("dialog").getByText("Never plant mint here."));
});
