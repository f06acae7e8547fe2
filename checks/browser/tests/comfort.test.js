// Themes, narrow screens, the keyboard, and a server that does not answer.

import assert from "node:assert/strict";
import { test } from "node:test";

import { SAMPLE, button, composer, list, openView, region, spoken } from "../support/page.js";
import { useServer } from "../support/suite.js";
import { appears, eventually, isGone } from "../support/waiting.js";

const newVisitor = useServer();

const isDark = (page) =>
  page.evaluate(() => Number(/\d+/.exec(getComputedStyle(document.body).backgroundColor)) < 128);

const hasFocus = (locator) =>
  eventually(() => locator.evaluate((element) => element === document.activeElement), true);

/** The parts of the page that would have to be scrolled sideways. */
const tooWide = (page) =>
  page.evaluate(() =>
    [...document.querySelectorAll("html, .view, .pane, .scroll, .dialog-body, .composer")]
      .filter((element) => element.scrollWidth > element.clientWidth)
      .map((element) => `${element.tagName} ${element.className}`),
  );

test("the theme follows the system until it is switched", async (t) => {
  const { page, visit } = await newVisitor(t, { colorScheme: "dark" });
  await visit("chat");
  assert.equal(await isDark(page), true);
  await page.emulateMedia({ colorScheme: "light" });
  assert.equal(await isDark(page), false);
  await button(page, "Use the dark theme").click();
  await page.reload();
  await appears(button(page, "Use the light theme"));
  assert.equal(await isDark(page), true);
});

test("every view fits a screen 360 pixels wide", async (t) => {
  const { page, visit, api } = await newVisitor(t, { viewport: { width: 360, height: 700 } });
  const unbroken = "x".repeat(150);
  await api("POST", "/api/history", { name: "move", messages: SAMPLE.slice(0, -1) });
  const message = `Where is the key? ${unbroken}\n\`\`\`\n${unbroken}\n\`\`\``;
  await api("POST", "/api/chat", { conversation: "move", message, budget: 700 });
  await api("POST", "/api/memories", { text: `My code is ${unbroken}` });
  const fits = async (landmark) => {
    await appears(landmark);
    assert.deepEqual(await tooWide(page), []);
  };

  await visit("chat");
  await button(page, "Show conversations").click();
  await list(page, "Conversations").getByRole("link").click();
  await fits(spoken(page));
  await page.getByTitle("Show the last context").click();
  await fits(list(page, "Recalled"));
  await button(page, "Back to the chat").click();
  await fits(composer(page));
  await openView(page, "Console");
  await fits(list(region(page, "Request"), "Recalled"));
  await openView(page, "Memories");
  await fits(list(page, "Memories").getByText("My code"));
  await list(page, "Memories").getByText("My code").click();
  await fits(region(page, "History"));
  await button(page, "Edit").click();
  await fits(page.getByRole("dialog"));
  await page.keyboard.press("Escape");
  await openView(page, "Playground");
  await button(page, "Try the sample").click();
  await fits(page.getByRole("table"));
});

test("lists, dialogs and the main field are reached by keyboard", async (t) => {
  const { page, visit, api } = await newVisitor(t);
  await api("POST", "/api/memories", { text: "I play the oboe." });
  await api("POST", "/api/memories", { text: "My cat is called Fig." });
  await visit("memories");
  const rows = list(page, "Memories").getByRole("link");
  await appears(rows);
  await page.keyboard.press("/");
  await hasFocus(page.getByLabel("Search memories"));

  await rows.first().focus();
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await appears(page.getByRole("heading", { name: "I play the oboe." }));
  await page.keyboard.press("Tab");
  await hasFocus(button(page, "Edit"));
  await page.keyboard.press("Enter");
  await hasFocus(page.getByLabel("Text", { exact: true }));
  await page.keyboard.press("Escape");
  await hasFocus(button(page, "Edit"));
});

test("a server that cannot be reached is named, and can be tried again", async (t) => {
  const { page, visit } = await newVisitor(t);
  await page.route("**/api/server", (route) => route.abort(), { times: 1 });
  await visit("chat");
  await appears(page.getByRole("alert").getByText("cannot be reached"));
  await button(page, "Try again").click();
  await appears(composer(page));
  await isGone(page.getByRole("alert"));
});
