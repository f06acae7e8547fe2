// Long-term memory with a model, whose decisions the tests write.

import { after, test } from "node:test";

import { startMockModel } from "../support/mock-model.js";
import { button, list, openView, say } from "../support/page.js";
import { useServer } from "../support/suite.js";
import { appears, eventually, isGone, reads } from "../support/waiting.js";

const model = await startMockModel();
after(() => model.stop());
const newVisitor = useServer({
  env: { OPENAI_BASE_URL: `${model.url}/v1`, OPENAI_MODEL: "mock", CTXMEM_MAX_RETRIES: "0" },
});

const chips = (page) => page.locator(".learned");

/** Says whether the reply came with decisions. */
async function turn(page, message) {
  let events = "";
  const overhear = async (route) => {
    const response = await route.fetch();
    events = await response.text();
    await route.fulfill({ response });
  };
  await page.route("**/api/chat", overhear, { times: 1 });
  await say(page, message);
  (await model.nextCall()).finish("Noted.");
  await isGone(button(page, "Stop"));
  return events.includes('"verdict"');
}

/** Nothing tells when learning has ended, so this talks on. */
const talkUntilReported = (page) => eventually(() => turn(page, "Thanks."), true);

/** Says `message`, and gives the model's call to learn from it. */
async function tell(page, message) {
  const [call] = await Promise.all([model.learningFrom(message), turn(page, message)]);
  return call;
}

test("messages that wait for the model are mentioned until it has answered", async (t) => {
  const { page, visit } = await newVisitor(t);
  const quote = "I live in Porto.";
  await visit("chat/home");
  const call = await tell(page, quote);
  await openView(page, "Memories");
  await appears(page.getByText("1 message is waiting for the model"));
  call.decide([{ verdict: "add", quote }]);
  await isGone(page.getByText("waiting for the model"));
  await reads(list(page, "Memories").locator(".excerpt"), [quote]);
});

test("what the model replaced and forgot shows with the next reply", async (t) => {
  const { page, visit, api } = await newVisitor(t);
  const { memory } = await api("POST", "/api/memories", { text: "I live in Porto." });
  const [move, wish] = ["I moved to Lisbon.", "Forget where my home is."];
  await visit("chat/home");
  (await tell(page, move)).decide([{ verdict: "supersede", ids: [memory.id], quote: move }]);
  await talkUntilReported(page);
  await reads(chips(page), [`Updated ${move}`]);

  const [{ id }] = (await api("GET", "/api/memories")).items;
  (await tell(page, wish)).decide([{ verdict: "forget", ids: [id], quote: wish }]);
  await talkUntilReported(page);
  await reads(chips(page), ["Forgot 2 memories, as you asked"]);
  await isGone(page.getByText("Lisbon"));
});

test("a memory that is forgotten before the next reply gets no chip", async (t) => {
  const { page, visit, api } = await newVisitor(t);
  const quotes = ["I live in Porto.", "My sister is called Marisol."];
  await visit("chat/home");
  (await tell(page, quotes.join(" "))).decide(quotes.map((quote) => ({ verdict: "add", quote })));
  await eventually(async () => (await api("GET", "/api/memories")).total, 2);
  const [{ id }] = (await api("GET", "/api/memories?q=Marisol")).items;
  await api("DELETE", `/api/memories/${id}`);
  await talkUntilReported(page);
  await reads(chips(page), ["Remembered I live in Porto."]);
});
