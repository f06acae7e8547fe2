import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../../../..", import.meta.url));
export const PACKAGE = join(ROOT, "crates/node/lib/index.js");

// No test may reach the model or the database of whoever runs it.
for (const name of Object.keys(process.env)) {
  if (/^(OPENAI|CTXMEM)_/.test(name)) delete process.env[name];
}
process.env.CTXMEM_MODELS = join(ROOT, "target/no-models");

export function sample(name) {
  return JSON.parse(readFileSync(join(ROOT, "data/samples", `${name}.json`), "utf8"));
}

/** A folder that goes when the test ends. */
export function folder(test) {
  const path = mkdtempSync(join(tmpdir(), "ctxmem-node-"));
  test.after(() => rmSync(path, { recursive: true, force: true }));
  return path;
}

/** A chat of some 60 tokens a turn that opens with `opening`, and ends with a reply. */
export function chat(opening, turns = 40) {
  const messages = [
    { role: "user", content: opening },
    { role: "assistant", content: "Noted." },
  ];
  for (let turn = 1; turn <= turns; turn++) {
    messages.push(
      { role: "user", content: `How did the tomatoes in bed ${turn} grow this week?` },
      {
        role: "assistant",
        content: `Bed ${turn} did well. ${"The soil stayed moist. ".repeat(8)}`,
      },
    );
  }
  return messages;
}
