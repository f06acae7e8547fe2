// Remakes docs/screenshot.png from a real server with the offline model.

import { readFile } from "node:fs/promises";
import { join } from "node:path";

import { launchBrowser, preferFilesOnDisk } from "./support/browser.js";
import { SAMPLE, button, list, say } from "./support/page.js";
import { ROOT, clientOf, startServer } from "./support/server.js";
import { appears } from "./support/waiting.js";

const USER = "ana";
const QUESTION = "Where does the caretaker keep the spare key?";

const server = await startServer();
const browser = await launchBrowser();
try {
  const api = clientOf(server.url, USER);
  for (const name of ["orders-bug", "trip-zh"]) {
    const messages = await readFile(join(ROOT, `data/samples/${name}.json`), "utf8");
    await api("POST", "/api/history", { name, messages });
  }
  await api("POST", "/api/history", { name: "move", messages: SAMPLE.slice(0, -1) });

  const context = await browser.newContext({
    viewport: { width: 1280, height: 780 },
  });
  await preferFilesOnDisk(context, server.url);
  const page = await context.newPage();
  await page.goto(`${server.url}/?user=${USER}#/chat/move`);
  await page.getByLabel("Budget", { exact: true }).fill("800");
  await say(page, QUESTION);
  await appears(button(page, `m${SAMPLE.length + 1}`));
  await appears(list(page, "Recalled"));
  await appears(list(page, "Conversations").getByText(`${SAMPLE.length + 1} messages`));
  await page.screenshot({ path: join(ROOT, "docs/screenshot.png") });
} finally {
  await Promise.all([browser.close(), server.stop()]);
}
