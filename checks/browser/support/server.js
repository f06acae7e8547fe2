// The real binary, on a free port and an empty database.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";

export const ROOT = resolve(import.meta.dirname, "../../..");

const BINARY = resolve(
  ROOT,
  process.env.CTXMEM_BIN ?? `target/debug/ctxmem${process.platform === "win32" ? ".exe" : ""}`,
);

/**
 * @typedef {object} Setup
 * @property {string[]} [flags]
 * @property {Record<string, string>} [env]
 * @property {Record<string, string>} [files] Written to the server's working folder.
 */

/** @param {Setup} [setup] */
export async function startServer({ flags = [], env = {}, files = {} } = {}) {
  if (!existsSync(BINARY)) {
    throw new Error(`there is no ${BINARY}: run cargo build -p ctxmem, or set CTXMEM_BIN`);
  }
  const folder = await mkdtemp(join(tmpdir(), "ctxmem-browser-"));
  for (const [name, content] of Object.entries(files)) await writeFile(join(folder, name), content);
  const inherited = Object.entries(process.env).filter(([name]) => !/^(OPENAI|CTXMEM)_/.test(name));
  const child = spawn(BINARY, ["serve", "--port", "0", "--db", "test.db", ...flags], {
    cwd: folder,
    env: { ...Object.fromEntries(inherited), CTXMEM_MODELS: join(folder, "models"), ...env },
    stdio: ["ignore", "pipe", "pipe"],
  });
  let log = "";
  child.stderr.on("data", (piece) => (log += piece));
  const closed = once(child, "close");
  const stop = async () => {
    child.kill("SIGKILL");
    await closed;
    await rm(folder, { recursive: true, force: true });
  };

  const [line] = await Promise.race([once(createInterface(child.stdout), "line"), closed]);
  const url = /^ctxmem is listening on (\S+)$/.exec(line)?.[1];
  if (!url) {
    await stop();
    throw new Error(`the server did not start: ${line}\n${log}`);
  }
  return { url, stop };
}

/**
 * Calls the server as `user`, and fails on any status but success.
 * @param {string} url
 * @param {string} user
 */
export function clientOf(url, user) {
  /**
   * @param {string} method
   * @param {string} path
   * @param {object} [body]
   * @param {Record<string, string>} [headers]
   */
  return async (method, path, body, headers = {}) => {
    const response = await fetch(url + path, {
      method,
      headers: {
        "content-type": "application/json",
        "x-ctxmem-user": `UTF-8''${encodeURIComponent(user)}`,
        ...headers,
      },
      body: body && JSON.stringify(body),
    });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path} gave ${response.status}: ${text}`);
    return JSON.parse(text);
  };
}
