// Chromium, and pages of the server in it.

/** @import { BrowserContext } from "playwright-core" */

import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

import { ROOT } from "./server.js";

const NAMES = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"];

function findChromium() {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const candidates = NAMES.flatMap((name) => folders.map((folder) => join(folder, name)));
  const found = process.env.CHROMIUM ?? candidates.find(existsSync);
  if (!found) throw new Error("there is no chromium on PATH: install it, or set CHROMIUM");
  return found;
}

export const launchBrowser = () =>
  chromium.launch({ executablePath: findChromium(), args: ["--disable-gpu", "--disable-quic"] });

/**
 * With CTXMEM_WEB_FROM_DISK set, the page's files come from the working tree under the server's
 * headers, so that an edit needs no new build.
 * @param {BrowserContext} context
 * @param {string} url
 */
export async function preferFilesOnDisk(context, url) {
  if (!process.env.CTXMEM_WEB_FROM_DISK) return;
  const served = [...(await fetch(url)).headers];
  const headers = Object.fromEntries(
    served.filter(([name]) => !/^content-(type|length)$/.test(name)),
  );
  await context.route(
    ({ pathname }) => pathname === "/" || pathname.startsWith("/web/"),
    (route) => {
      const { pathname } = new URL(route.request().url());
      const file = pathname === "/" ? "web/index.html" : pathname;
      return route.fulfill({ headers, path: join(ROOT, "crates/server", file) });
    },
  );
}
