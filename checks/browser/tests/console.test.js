// The console, with traffic through the proxy.

import assert from "node:assert/strict";
import { after, test } from "node:test";

import { startMockModel } from "../support/mock-model.js";
import { SAMPLE, button, list, region } from "../support/page.js";
import { useServer } from "../support/suite.js";
import { appears, eventually, reads } from "../support/waiting.js";

const upstream = await startMockModel();
after(() => upstream.stop());
const newVisitor = useServer({ flags: ["--upstream", upstream.url, "--budget", "600"] });

async function proxy(api, conversation, messages, reply) {
  const headers = { "x-ctxmem-conversation": conversation };
  const answer = api("POST", "/v1/chat/completions", { model: "gpt-4o", messages }, headers);
  (await upstream.nextCall()).finish(reply);
  await answer;
}

test("proxy traffic appears by itself, with its recall, reply and originals", async (t) => {
  const { page, visit, api, url } = await newVisitor(t);
  await visit("console");
  await appears(page.getByText(`${url}/v1`));

  const question = { role: "user", content: "Where does the caretaker keep the spare key?" };
  await proxy(api, "station", [...SAMPLE.slice(0, -1), question], "By the north wall.");
  const context = region(page, "Context");
  await appears(list(page, "Contexts").getByText("proxy"));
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

test("a chosen context stays until the console follows the newest again", async (t) => {
  const { page, visit, api } = await newVisitor(t);
  const heading = region(page, "Context").getByRole("heading");
  await proxy(api, "first", [{ role: "user", content: "One" }], "1");
  await visit("console");
  await list(page, "Contexts").getByText("first").click();
  await eventually(() => page.getByLabel("Follow newest").isChecked(), false);

  await proxy(api, "second", [{ role: "user", content: "Two" }], "2");
  await appears(list(page, "Contexts").getByText("second"));
  assert.equal(await heading.textContent(), "first");
  await page.getByLabel("Follow newest").check();
  await reads(heading, ["second"]);
});

test("a receipt that is gone is explained", async (t) => {
  const { page, visit } = await newVisitor(t);
  await visit("console/r-0000000000000000");
  await appears(page.getByText("This context is not stored"));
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
