// A server that was started with --keys.

import assert from "node:assert/strict";
import { test } from "node:test";

import { button, say } from "../support/page.js";
import { useServer } from "../support/suite.js";
import { appears } from "../support/waiting.js";

const KEY = "a-key-for-the-browser-tests";
const newVisitor = useServer({
  flags: ["--keys", "keys.toml"],
  files: { "keys.toml": `[shop]\nkey = "${KEY}"\nusers = ["ana", "bo"]\n` },
});

async function giveKey(page, key) {
  await page.getByLabel("API key").fill(key);
  await page.getByLabel("API key").press("Enter");
}

test("the page asks for the key until it is right, and keeps it out of addresses", async (t) => {
  const { page, url } = await newVisitor(t);
  const addresses = [];
  page.on("request", (request) => addresses.push(request.url()));
  await page.goto(`${url}/?user=ana`);
  await giveKey(page, "not-the-key-of-this-server");
  await appears(page.getByText("did not accept the last key"));
  await giveKey(page, KEY);
  await say(page, "Hello");
  await appears(button(page, "m2"));

  await page.reload();
  await appears(button(page, "m2"));
  const lasting = await page.evaluate(() => JSON.stringify(localStorage) + document.cookie);
  assert.ok(![...addresses, page.url(), lasting].some((text) => text.includes(KEY)));

  await page.getByRole("button", { name: "Switch user" }).click();
  await button(page, "bo").click();
  await appears(button(page, "Switch user: bo"));
});

test("a user that the key does not cover is refused, and can be changed", async (t) => {
  const { page, url } = await newVisitor(t);
  await page.goto(`${url}/?user=cy`);
  await giveKey(page, KEY);
  await appears(page.getByRole("alert"));
  await page.getByRole("button", { name: "Switch user" }).click();
  await page.getByLabel("User", { exact: true }).fill("ana");
  await button(page, "Switch").click();
  await appears(page.getByText("Start a conversation"));
});
