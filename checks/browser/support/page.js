// The parts of the page that several tests use, found as a user finds them.

/** @import { Locator, Page } from "playwright-core" */

import { readFileSync } from "node:fs";
import { join } from "node:path";

import { ROOT } from "./server.js";

/** @type {{ role: string, content: string }[]} */
export const SAMPLE = JSON.parse(
  readFileSync(join(ROOT, "crates/server/web/playground/sample.json"), "utf8"),
);

/**
 * @param {Page | Locator} scope
 * @param {string} name
 */
export const button = (scope, name) => scope.getByRole("button", { name, exact: true });

/**
 * @param {Page | Locator} scope
 * @param {string} name
 */
export const list = (scope, name) => scope.getByRole("list", { name, exact: true });

/**
 * @param {Page | Locator} scope
 * @param {string} name
 */
export const region = (scope, name) => scope.getByRole("region", { name, exact: true });

/** @param {Page} page */
export const composer = (page) => page.getByRole("textbox", { name: "Message", exact: true });

/** @param {Page} page */
export const spoken = (page) => region(page, "Messages").locator(".prose");

/**
 * @param {Page} page
 * @param {string} text
 */
export async function say(page, text) {
  // Until the last turn has ended, Enter sends nothing.
  await button(page, "Send").waitFor();
  await composer(page).fill(text);
  await composer(page).press("Enter");
}

/**
 * @param {Page} page
 * @param {string} name
 */
export const openView = (page, name) =>
  page.getByRole("navigation").getByRole("link", { name }).click();

/**
 * @param {Page} page
 * @param {string} name
 * @param {Buffer} buffer
 */
export async function chooseFile(page, name, buffer) {
  const [chooser] = await Promise.all([
    page.waitForEvent("filechooser"),
    button(page, "Choose a file").click(),
  ]);
  await chooser.setFiles({ name, mimeType: "application/octet-stream", buffer });
}

/**
 * Keeps back the next request that `matches`, until the test lets it through.
 * @param {Page} page
 * @param {(url: URL) => boolean} matches
 * @returns {Promise<{ held: Promise<() => Promise<unknown>> }>} `held` gives the way to release it.
 */
export async function holdRequest(page, matches) {
  /** @type {(release: () => Promise<unknown>) => void} */
  let onHeld = () => {};
  const held = new Promise((resolve) => (onHeld = resolve));
  await page.route(
    matches,
    (route) =>
      onHeld(async () => {
        await route.continue();
        await (await route.request().response())?.finished();
        await page.evaluate(() => new Promise(requestAnimationFrame));
      }),
    { times: 1 },
  );
  return { held };
}

/**
 * Drops a file on the page.
 * @param {Page} page
 * @param {string} name
 * @param {string} text
 */
export async function dropFile(page, name, text) {
  const dataTransfer = await page.evaluateHandle(
    ([name, text]) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([text], name));
      return transfer;
    },
    [name, text],
  );
  await page.getByRole("main").dispatchEvent("drop", { dataTransfer });
}

/**
 * Whether the middle of an element is what the reader sees at that place.
 * @param {Locator} locator
 */
export const isOnScreen = (locator) =>
  locator.evaluate((element) => {
    const { x, y, width, height } = element.getBoundingClientRect();
    return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
  });
