// A server that was started with --keys.

import assert from "node:assert/strict";
import { test } from "node:test";

import { button, say } from "../support/page.js";
import { useServer } from "../support/suite.js";
import { appears, isGone } from "../support/waiting.js";

const KEY = "a-key-for-the-browser-tests";
const OWN_KEYS = { dee: "the-key-that-only-dee-has", eli: "the-key-that-only-eli-has" };
const ownKeys = Object.entries(OWN_KEYS).map(
  ([name, key]) => `[${name}]\nkey = "${key}"\nusers = ["${name}"]\n`,
);
const newVisitor = useServer({
  flags: ["--keys", "keys.toml"],
  files: { "keys.toml": `[shop]\nkey = "${KEY}"\nusers = ["ana", "bo"]\n${ownKeys.join("")}` },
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

test("a waiting message is not sent with another user's key", async (t) => {
  const { page, url } = await newVisitor(t);
  const conversationsOf = async (name) => {
    const headers = { "x-ctxmem-key": OWN_KEYS[name] };
    return (await (await fetch(`${url}/api/history`, { headers })).json()).items;
  };
  await page.goto(url);
  await giveKey(page, OWN_KEYS.dee);
  await appears(page.getByText("No conversations yet"));
  await page.evaluate(() => sessionStorage.setItem("ctxmem:key", "a-key-that-was-withdrawn"));
  await say(page, "This is Dee's secret.");
  await giveKey(page, OWN_KEYS.eli);
  await appears(page.getByText("This key is for eli, and the page is open as dee."));

  await button(page, "Switch to eli").click();
  await appears(button(page, "Switch user: eli"));
  await appears(page.getByText("No conversations yet"));
  await isGone(page.getByText("secret"));
  assert.deepEqual([await conversationsOf("dee"), await conversationsOf("eli")], [[], []]);
});
