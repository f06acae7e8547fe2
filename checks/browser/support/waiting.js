// Assertions that wait for the page.

/** @import { Locator } from "playwright-core" */

import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";

/** Only ends a test that has failed. It is far above what a slow machine needs. */
export const PATIENCE_MS = Number(process.env.CTXMEM_PATIENCE_MS ?? 60_000);

/**
 * @param {() => unknown} read
 * @param {unknown} expected
 */
export async function eventually(read, expected) {
  const deadline = Date.now() + PATIENCE_MS;
  let actual = await read();
  while (!isDeepStrictEqual(actual, expected) && Date.now() < deadline) {
    await sleep(25);
    actual = await read();
  }
  assert.deepEqual(actual, expected);
}

/** @param {Locator} locator */
export const appears = (locator) => locator.filter({ visible: true }).first().waitFor();

/** @param {Locator} locator */
export const isGone = (locator) => eventually(() => locator.filter({ visible: true }).count(), 0);

/**
 * @param {Locator} locator
 * @param {string[]} texts
 */
export const reads = (locator, texts) => eventually(() => locator.allTextContents(), texts);
