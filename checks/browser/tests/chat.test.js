// The chat against a model whose replies the tests write.

import assert from "node:assert/strict";
import { after, test } from "node:test";

import { startMockModel } from "../support/mock-model.js";
import { button, composer, list, openView, region, say, spoken } from "../support/page.js";
import { useServer } from "../support/suite.js";
import { appears, eventually, isGone, reads } from "../support/waiting.js";

const model = await startMockModel();
after(() => model.stop());
const newVisitor = useServer({
  env: { OPENAI_BASE_URL: `${model.url}/v1`, OPENAI_MODEL: "mock", CTXMEM_MAX_RETRIES: "0" },
});

const stored = async (api, name) =>
  (await api("GET", `/api/history/${name}`)).items.map(({ text }) => text);
const exchange = (question, answer) => [
  { role: "user", content: question },
  { role: "assistant", content: answer },
];
const replyIsStored = (page, handle = "m2") => appears(button(page, handle));

test("a reply streams in, is listed, and is there after a reload", async (t) => {
  const { page, visit } = await newVisitor(t);
  await visit("chat");
  await appears(page.getByText("No conversations yet"));
  await say(page, "Name a river.");
  const call = await model.nextCall();
  call.write("The Douro, ");
  await reads(spoken(page), ["Name a river.", "The Douro,"]);
  call.finish("或者长江。");
  await replyIsStored(page);
  await reads(spoken(page), ["Name a river.", "The Douro, 或者长江。"]);
  await appears(list(page, "Conversations").getByText("Name a river."));
  assert.equal(await composer(page).inputValue(), "");

  await page.reload();
  await reads(spoken(page), ["Name a river.", "The Douro, 或者长江。"]);
});

test("Shift+Enter breaks the line, and an input method's Enter does not send", async (t) => {
  const { page, visit, api } = await newVisitor(t);
  await visit("chat/typing");
  await composer(page).fill("first");
  await composer(page).press("Shift+Enter");

  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Input.imeSetComposition", {
    text: "ni",
    selectionStart: 2,
    selectionEnd: 2,
  });
  const enter = { type: "rawKeyDown", key: "Enter", windowsVirtualKeyCode: 13 };
  await devtools.send("Input.dispatchKeyEvent", enter);
  await devtools.send("Input.insertText", { text: "你好" });
  // Safari's order: the composition has ended, and only the key code marks its Enter.
  await devtools.send("Input.dispatchKeyEvent", { ...enter, windowsVirtualKeyCode: 229 });
  assert.equal(await composer(page).inputValue(), "first\n你好");

  await composer(page).press("Enter");
  (await model.nextCall()).finish("Hello.");
  await replyIsStored(page);
  assert.deepEqual(await stored(api, "typing"), ["first\n你好", "Hello."]);
});

test("a failed reply can be retried after a reload, and the message is stored once", async (t) => {
  const { page, visit, api } = await newVisitor(t);
  await visit("chat/flaky");
  await say(page, "Still there?");
  (await model.nextCall()).fail("the model is having a nap");
  await appears(page.getByRole("alert").getByText("the model is having a nap"));

  await page.reload();
  await button(page, "Retry").click();
  (await model.nextCall()).finish("Awake.");
  await replyIsStored(page);
  await reads(spoken(page), ["Still there?", "Awake."]);
  await isGone(page.getByRole("alert"));
  assert.deepEqual(await stored(api, "flaky"), ["Still there?", "Awake."]);
});

test("an answer that was lost on its way is shown, with no error and no second turn", async (t) => {
  const { page, visit, api } = await newVisitor(t);
  await visit("chat/lost");
  const loseAnswer = async (route) => {
    await api("POST", "/api/chat", { ...route.request().postDataJSON(), stream: false });
    await route.abort();
  };
  await page.route("**/api/chat", loseAnswer, { times: 1 });
  await say(page, "Once only.");
  (await model.nextCall()).finish("Once.");
  await replyIsStored(page);
  await reads(spoken(page), ["Once only.", "Once."]);
  await isGone(page.getByRole("alert"));
  assert.deepEqual(await stored(api, "lost"), ["Once only.", "Once."]);
});

test("Retry takes up a turn that failed after a tool call", async (t) => {
  const { page, visit, api } = await newVisitor(t);
  await visit("chat/tools");
  await say(page, "What did I say?");
  (await model.nextCall()).callTool("ctxmem_expand", { handle: "m1" });
  (await model.nextCall()).fail("the model is having a nap");
  await button(page, "Retry").click();
  const call = await model.nextCall();
  assert.equal(call.request.messages.at(-1).role, "tool");
  call.finish("You asked what you said.");
  await reads(spoken(page), ["What did I say?", "You asked what you said."]);
  await replyIsStored(page, "m4");
  const { items } = await api("GET", "/api/history/tools");
  assert.deepEqual(
    items.map(({ role }) => role),
    ["user", "assistant", "tool", "assistant"],
  );
});

test("a double click on Send does not stop the reply", async (t) => {
  const { page, visit } = await newVisitor(t);
  await visit("chat/twice");
  await composer(page).fill("Click, click.");
  await button(page, "Send").dblclick({ delay: 30 });
  (await model.nextCall()).finish("Heard once.");
  await replyIsStored(page);
  await reads(spoken(page), ["Click, click.", "Heard once."]);
});

test("an error goes once its message is written again", async (t) => {
  const { page, visit } = await newVisitor(t);
  await visit("chat/again");
  await page.route("**/api/chat", (route) => route.abort(), { times: 1 });
  await say(page, "Book a table.");
  await appears(button(page, "Retry"));
  await say(page, "Book a table.");
  (await model.nextCall()).finish("Booked.");
  await replyIsStored(page);
  await isGone(button(page, "Retry"));
  await reads(spoken(page), ["Book a table.", "Booked."]);
});

test("a stale Retry does not repeat what another tab has sent", async (t) => {
  const { page, visit, api } = await newVisitor(t);
  await api("POST", "/api/history", { name: "tabs", messages: exchange("Hi", "Hello.") });
  await visit("chat/tabs");
  await replyIsStored(page);
  await page.route("**/api/chat", (route) => route.abort(), { times: 1 });
  await say(page, "Book a table.");
  await appears(button(page, "Retry"));
  const elsewhere = api("POST", "/api/chat", { conversation: "tabs", message: "Book a table." });
  (await model.nextCall()).finish("Booked.");
  await elsewhere;

  await button(page, "Retry").click();
  await reads(spoken(page), ["Hi", "Hello.", "Book a table.", "Booked."]);
  await isGone(page.getByRole("alert"));
  await isGone(button(page, "Stop"));
  assert.deepEqual(await stored(api, "tabs"), ["Hi", "Hello.", "Book a table.", "Booked."]);
});

test("a message that is refused can be taken back into the composer", async (t) => {
  const { page, visit } = await newVisitor(t);
  const text = "word ".repeat(200).trim();
  await visit("chat");
  await page.getByLabel("Budget", { exact: true }).fill("5");
  await say(page, text);
  await appears(page.getByRole("alert").getByText(/too small/));
  await appears(page.getByText("not stored yet"));
  await button(page, "Edit").click();
  assert.equal(await composer(page).inputValue(), text);
  await isGone(page.getByText("not stored yet"));
});

test("Stop hangs up on the model and keeps the message", async (t) => {
  const { page, visit, api } = await newVisitor(t);
  await visit("chat/stopped");
  await say(page, "Count for ever.");
  const call = await model.nextCall();
  call.write("One");
  await reads(spoken(page), ["Count for ever.", "One"]);
  await button(page, "Stop").click();
  await call.closed;
  await appears(page.getByText("The reply was stopped"));
  assert.deepEqual(await stored(api, "stopped"), ["Count for ever."]);

  await say(page, "Just to two.");
  (await model.nextCall()).finish("One, two.");
  await reads(spoken(page), [
    "Count for ever.",
    "[no reply was recorded]",
    "Just to two.",
    "One, two.",
  ]);
});

test("replies and drafts stay with their own conversation", async (t) => {
  const { page, visit, api } = await newVisitor(t);
  await api("POST", "/api/history", { name: "b", messages: exchange("Bees", "Bees hum.") });
  await visit("chat/a");
  await say(page, "Ants");
  const ants = await model.nextCall();
  ants.write("Ants dig");
  await reads(spoken(page), ["Ants", "Ants dig"]);
  await composer(page).fill("a draft");

  await list(page, "Conversations").getByText("Bees").click();
  await reads(spoken(page), ["Bees", "Bees hum."]);
  assert.equal(await composer(page).inputValue(), "");
  await say(page, "And wasps?");
  const wasps = await model.nextCall();
  ants.write(" deep");
  wasps.finish("Wasps sting.");
  await replyIsStored(page, "m4");
  await reads(spoken(page), ["Bees", "Bees hum.", "And wasps?", "Wasps sting."]);

  await page.goBack();
  await reads(spoken(page), ["Ants", "Ants dig deep"]);
  assert.equal(await composer(page).inputValue(), "a draft");
  await openView(page, "Memories");
  ants.finish(" nests.");
  await openView(page, "Chat");
  await replyIsStored(page);
  await reads(spoken(page), ["Ants", "Ants dig deep nests."]);
});

test("switching user in mid-reply shows nothing of the first user", async (t) => {
  const { page, visit } = await newVisitor(t);
  await visit("chat");
  await say(page, "A private matter");
  const call = await model.nextCall();
  call.write("A private answer");
  await appears(page.getByText("A private answer"));
  await page.getByRole("button", { name: "Switch user" }).click();
  await page.getByLabel("User", { exact: true }).fill("小李");
  await button(page, "Switch").click();
  await appears(button(page, "Switch user: 小李"));
  await call.closed;
  await appears(page.getByText("No conversations yet"));
  assert.equal(await page.getByText("A private").count(), 0);
});

test("the working state is edited in the chat and reaches the model", async (t) => {
  const { page, visit, api } = await newVisitor(t);
  await api("POST", "/api/history", { name: "job", messages: exchange("Hi", "Hello.") });
  await visit("chat/job");
  await button(page, "Working state").click();
  await page.getByLabel("State in Markdown").fill("# Goal\nPaint the shed green.");
  await button(page, "Save").click();
  await isGone(page.getByRole("dialog"));
  await say(page, "What next?");
  const call = await model.nextCall();
  assert.match(JSON.stringify(call.request.messages), /Paint the shed green/);
  call.finish("Buy paint.");
  await replyIsStored(page, "m4");
  await button(page, "Working state").click();
  const state = page.getByLabel("State in Markdown");
  await eventually(async () => (await state.inputValue()).includes("Paint the shed green."), true);
});

test("Escape and Close keep edits of the state, and Cancel discards them", async (t) => {
  const { page, visit, api } = await newVisitor(t);
  await api("POST", "/api/history", { name: "job", messages: exchange("Hi", "Hello.") });
  await visit("chat/job");
  const state = page.getByLabel("State in Markdown");
  await button(page, "Working state").click();
  await state.press("Escape");
  await isGone(page.getByRole("dialog"));

  await button(page, "Working state").click();
  await state.fill("# Goal\nAn hour of typing.");
  for (let presses = 0; presses < 3; presses++) await page.keyboard.press("Escape");
  await appears(page.getByRole("alert").getByText("would be lost"));
  await button(page, "Close").click();
  assert.equal(await state.inputValue(), "# Goal\nAn hour of typing.");
  await button(page, "Cancel").click();
  await isGone(page.getByRole("dialog"));
  assert.equal((await api("GET", "/api/state/job")).markdown, "");
});

test("a message goes with the browser's time zone", async (t) => {
  const { page, visit } = await newVisitor(t, { timezoneId: "Pacific/Auckland" });
  await visit("chat");
  const sent = page.waitForRequest("**/api/chat");
  await say(page, "What day is it?");
  assert.equal((await sent).postDataJSON().timezone, "Pacific/Auckland");
  (await model.nextCall()).finish("Tomorrow.");
  await replyIsStored(page);
});

test("an unanswered message is not kept for a retry once it is forgotten", async (t) => {
  const { page, visit, api } = await newVisitor(t);
  await visit("chat/home");
  await say(page, "Hello! I live in Porto.");
  (await model.nextCall()).fail("the model is having a nap");
  await appears(button(page, "Retry"));
  const { memory } = await api("POST", "/api/memories", { text: "I live in Porto." });
  await api("DELETE", `/api/memories/${memory.id}`);
  await page.reload();
  await appears(spoken(page).getByText("[forgotten]"));
  await isGone(button(page, "Retry"));
  assert.doesNotMatch(await page.evaluate(() => JSON.stringify(sessionStorage)), /Porto/);
});

test("a model's code, scripts and images stay text", async (t) => {
  const { page, visit } = await newVisitor(t);
  const code = '<script>document.title = "run"</script>\n  **not bold**';
  const image = "![x](/x.png) [y](javascript:1) <img src=/x.png>";
  await visit("chat");
  await say(page, "Show me.");
  (await model.nextCall()).finish(`**Here** ${image}\n\`\`\`html\n${code}\n\`\`\``);
  await replyIsStored(page);
  const reply = spoken(page).last();
  await reads(reply.locator("pre code"), [code]);
  await reads(reply.locator("p"), [`Here ${image}`]);
  await reads(reply.locator("strong"), ["Here"]);
  assert.equal(await reply.locator("a, img, script").count(), 0);
});

test("a reply's tables, lists and links are shown as such, while it streams too", async (t) => {
  const { page, visit } = await newVisitor(t);
  const typed = ">= 5 and **not bold**\n> nor a quote";
  await visit("chat");
  await say(page, typed);
  const call = await model.nextCall();
  const reply = spoken(page).last();
  call.write("| Size | Fits |\n|---|--:|\n| >= 5 | **yes** |\n\n");
  await reads(reply.getByRole("cell"), [">= 5", "yes"]);
  call.finish(">= 5 is enough.\n\n3. See [the manual](https://example.com/a?b=c).\n4. Done.");
  await replyIsStored(page);
  await reads(reply.getByRole("columnheader"), ["Size", "Fits"]);
  await reads(reply.locator("> p"), [">= 5 is enough."]);
  await reads(reply.locator("ol[start='3'] li"), ["See the manual.", "Done."]);
  const link = reply.getByRole("link", { name: "the manual" });
  assert.equal(await link.getAttribute("href"), "https://example.com/a?b=c");
  assert.equal(await link.getAttribute("rel"), "noreferrer");
  assert.equal(await spoken(page).first().textContent(), typed);
});

test("the thread follows a reply until the reader scrolls back", async (t) => {
  const { page, visit } = await newVisitor(t);
  const thread = region(page, "Messages");
  const below = () =>
    thread.evaluate((e) => Math.round(e.scrollHeight - e.scrollTop - e.clientHeight));
  await visit("chat");
  await say(page, "Go on at length.");
  const call = await model.nextCall();
  call.write(`${"line\n".repeat(100)}halfway`);
  await appears(thread.getByText("halfway"));
  await eventually(below, 0);

  await thread.evaluate(
    (element) =>
      new Promise((resolve) => {
        element.addEventListener("scroll", resolve, { once: true });
        element.scrollTop = 0;
      }),
  );
  call.finish("\nthe end");
  await replyIsStored(page);
  assert.equal(await thread.evaluate((element) => element.scrollTop), 0);
});
