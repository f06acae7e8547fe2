// The console, with traffic through the proxy.

import assert from "node:assert/strict";
import { after, test } from "node:test";

import { startMockModel } from "../support/mock-model.js";
import { SAMPLE, button, composer, list, region, say, spoken } from "../support/page.js";
import { useServer } from "../support/suite.js";
import { appears, eventually, isGone, reads } from "../support/waiting.js";

const upstream = await startMockModel();
after(() => upstream.stop());
const newVisitor = useServer({ flags: ["--upstream", upstream.url, "--budget", "600"] });

const asking = (content) => [{ role: "user", content }];
const rows = (page) => list(page, "Requests").getByRole("link");

function send(api, conversation, messages) {
  const headers = { "x-ctxmem-conversation": conversation };
  return api("POST", "/v1/chat/completions", { model: "gpt-4o", messages }, headers);
}

async function proxy(api, conversation, messages, reply, usage) {
  const answer = send(api, conversation, messages);
  (await upstream.nextCall()).finish(reply, usage);
  await answer;
}

test("proxy traffic appears by itself, with its recall, reply and originals", async (t) => {
  const { page, visit, api, url } = await newVisitor(t);
  await visit("console");
  await appears(page.getByText(`${url}/v1`));

  const question = { role: "user", content: "Where does the caretaker keep the spare key?" };
  await proxy(api, "station", [...SAMPLE.slice(0, -1), question], "By the north wall.");
  const context = region(page, "Request");
  await appears(rows(page).getByText("proxy · station"));
  await appears(context.getByText("of 600 tokens"));
  await appears(list(context, "Recalled").getByText("lifebuoy"));
  await appears(context.getByText("By the north wall."));
  await appears(context.getByText(/Reported usage.*321/));

  await page.getByLabel("Handle").fill("m2");
  await button(page, "Show original").click();
  await reads(page.getByRole("dialog").locator("pre"), [SAMPLE[1].content]);
  await page.keyboard.press("Escape");
  await page.getByLabel("Handle").fill("m999");
  await page.getByLabel("Handle").press("Enter");
  await appears(page.getByRole("dialog").getByText("no message 999"));
});

test("a chosen request stays until the console follows the newest again", async (t) => {
  const { page, visit, api } = await newVisitor(t);
  const heading = region(page, "Request").getByRole("heading");
  await proxy(api, "first", [{ role: "user", content: "One" }], "1");
  await visit("console");
  await list(page, "Requests").getByText("first").click();
  await eventually(() => page.getByLabel("Follow newest").isChecked(), false);

  await proxy(api, "second", [{ role: "user", content: "Two" }], "2");
  await appears(list(page, "Requests").getByText("second"));
  assert.equal(await heading.textContent(), "One");
  await page.getByLabel("Follow newest").check();
  await reads(heading, ["Two"]);
});

test("a request that is gone is explained", async (t) => {
  const { page, visit } = await newVisitor(t);
  await visit("console/r-0000000000000000");
  await appears(page.getByText("This request is not in the log"));
});

test("a quoted reply that its client has not sent back yet is explained", async (t) => {
  const { page, visit, api } = await newVisitor(t);
  const asked = [{ role: "user", content: "Where is the spare key?" }];
  await proxy(api, "first", asked, "The spare key hangs behind the lifebuoy.");
  await proxy(
    api,
    "second",
    [{ role: "user", content: "What hangs behind the lifebuoy?" }],
    "A key.",
  );
  await visit("console");
  const quotes = list(page, "From other conversations").getByRole("listitem");
  await quotes.filter({ hasText: "behind the lifebuoy" }).getByRole("button").click();
  await appears(page.getByRole("dialog").getByText("stored with the next request"));
});

test("a row has its status and question, and the rows can be filtered", async (t) => {
  const { page, visit, api } = await newVisitor(t);
  await proxy(api, "fine", asking("Is the kettle on?"), "Yes.");
  const failing = assert.rejects(send(api, "broken", asking("Is the tap off?")), /500/);
  (await upstream.nextCall()).fail("the model is having a nap");
  await failing;
  const long = `Is this too long? ${"word ".repeat(700)}`;
  await assert.rejects(send(api, "long", asking(long)), /400/);

  await visit("console");
  const badges = rows(page).locator(".badge");
  const request = region(page, "Request");
  await reads(badges, ["refused 400", "failed 500", "answered"]);
  await appears(rows(page).first().getByText("Is this too long?"));
  await appears(request.getByText(/ctxmem refused it.*budget 600 is too small/i));

  await page.getByLabel("Status").selectOption("failed");
  await reads(rows(page).locator(".question"), ["Is the tap off?"]);
  await appears(request.getByText(/It failed \(status 500.*the model is having a nap/i));
  await page.getByLabel("Status").selectOption("");
  await page.getByLabel("Question, project or model").fill("KETTLE");
  await reads(rows(page).locator(".question"), ["Is the kettle on?"]);
  await page.getByLabel("Source").selectOption("chat");
  await appears(page.getByText("No request matches"));
});

test("a row and the total show what was saved", async (t) => {
  const { page, visit, api } = await newVisitor(t);
  await proxy(api, "station", SAMPLE, "Noted.", { prompt_tokens: 500, completion_tokens: 10 });
  const [{ tokens, original_tokens }] = (await api("GET", "/api/receipts")).items;
  const uncut = 500 + Math.round((original_tokens - tokens) * Math.min(1, 500 / tokens));
  const saved = `saved $${(((uncut - 500) * 2.5) / 1e6).toFixed(4)}`;
  await visit("console");
  await appears(rows(page).getByText(saved));
  await button(page, `1 proxied request ${saved}`).click();
  const dialog = page.getByRole("dialog");
  await appears(dialog.getByText("against the same requests uncut"));
  const cells = dialog.getByRole("table", { name: "Day" }).getByRole("cell");
  const figures = [1, 510, uncut + 10, uncut - 500];
  assert.deepEqual(
    (await cells.allTextContents()).slice(0, 4),
    figures.map((figure) => figure.toLocaleString("en")),
  );
});

test("a streamed reply appears while its request is watched", async (t) => {
  const { page, visit, url, user } = await newVisitor(t);
  await visit("console");
  const response = fetch(`${url}/v1/chat/completions`, {
    method: "POST",
    headers: { "x-ctxmem-user": user },
    body: JSON.stringify({ model: "gpt-4o", stream: true, messages: asking("Name a river.") }),
  });
  const call = await upstream.nextCall();
  call.write("The Douro, ");
  const request = region(page, "Request");
  await reads(rows(page).locator(".badge"), ["running"]);
  await appears(request.getByText("has not ended yet"));
  call.finish("in Portugal.");
  await (await response).text();
  await appears(request.getByText("The Douro, in Portugal."));
  await reads(rows(page).locator(".badge"), ["answered"]);
  await appears(rows(page).getByText("no usage reported"));
});

test("after an edit, an old request's handles open what it had", async (t) => {
  const { page, visit, api } = await newVisitor(t);
  await proxy(api, "station", SAMPLE, "Noted.");
  const edited = SAMPLE.with(0, { role: "system", content: "Answer in verse." }).with(3, {
    ...SAMPLE[3],
    content: "Something else altogether.",
  });
  await proxy(api, "station", edited, "Noted again.");
  await visit("console");
  await rows(page).nth(1).click();
  await appears(region(page, "Request").getByText("Noted.", { exact: true }));
  const stretches = list(page, "Messages").getByRole("listitem");
  const original = page.getByRole("dialog").locator("pre");
  await stretches.first().getByRole("button").click();
  await reads(original, [SAMPLE[0].content]);
  await page.keyboard.press("Escape");

  const leftOut = stretches.filter({ hasText: "left out" }).first();
  await appears(leftOut.getByText(/compaction.*free.*prompt cache/));
  await leftOut.getByRole("button").click();
  await appears(original.getByText(SAMPLE[3].content));
});

test("a proxied conversation takes no typing, but a copy of it does", async (t) => {
  const { page, visit, api } = await newVisitor(t);
  const messages = [...asking("One"), { role: "assistant", content: "1" }, ...asking("Two")];
  await proxy(api, "theirs", messages, "2");
  await visit("chat/theirs");
  await appears(page.getByText("A client writes this conversation"));
  await isGone(composer(page));
  await button(page, "Continue in a copy").click();
  await say(page, "Three");
  await appears(button(page, "m6"));
  assert.deepEqual((await spoken(page).allTextContents()).slice(0, 5), [
    "One",
    "1",
    "Two",
    "2",
    "Three",
  ]);
  assert.equal((await api("GET", "/api/history/theirs")).items.length, 3);
});
