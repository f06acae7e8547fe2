// One server and one browser for a test file. Each test is a user of its own.

/** @import { TestContext } from "node:test" */
/** @import { Browser, BrowserContextOptions } from "playwright-core" */
/** @import { Setup } from "./server.js" */

import assert from "node:assert/strict";
import { after, before } from "node:test";

import { launchBrowser, preferFilesOnDisk } from "./browser.js";
import { clientOf, startServer } from "./server.js";
import { PATIENCE_MS } from "./waiting.js";

/** @param {Setup} [setup] */
export function useServer(setup) {
  /** @type {Awaited<ReturnType<typeof startServer>>} */
  let server;
  /** @type {Browser} */
  let browser;
  let users = 0;
  before(async () => {
    server = await startServer(setup);
    browser = await launchBrowser();
  });
  after(() => Promise.all([browser?.close(), server?.stop()]));

  /**
   * A page that fails its test if it throws, breaks the content policy or calls another origin.
   * @param {TestContext} test
   * @param {BrowserContextOptions} [options]
   */
  return async function newVisitor(test, options) {
    const context = await browser.newContext({
      viewport: { width: 1280, height: 800 },
      ...options,
    });
    context.setDefaultTimeout(PATIENCE_MS);
    await preferFilesOnDisk(context, server.url);
    const page = await context.newPage();
    /** @type {string[]} */
    const faults = [];
    page.on("pageerror", (error) => faults.push(String(error.stack)));
    page.on("console", (message) => {
      if (message.text().includes("Content Security Policy")) faults.push(message.text());
    });
    page.on("request", (request) => {
      if (!request.url().startsWith(`${server.url}/`)) faults.push(`loaded ${request.url()}`);
    });
    test.after(async () => {
      await context.close();
      assert.deepEqual(faults, []);
    });

    const user = `user-${++users}`;
    return {
      page,
      user,
      url: server.url,
      api: clientOf(server.url, user),
      /** @param {string} route Such as `chat/trip`. */
      visit: (route) => page.goto(`${server.url}/?user=${user}#/${route}`),
    };
  };
}
