// Checked by tsc, and never run.

import * as ai6 from "ai";
import * as aiCode from "../lib/ai/index.js";
import * as code from "../lib/index.js";
import * as aiDeclared from "../types/ai.js";
import * as declared from "../types/index.js";

code satisfies typeof declared;
aiCode satisfies typeof aiDeclared;

type Turn = { role: "user" | "assistant"; content: string };
declare const turns: Turn[];

declared.fit(turns, { budget: "3k" }).messages satisfies Turn[];
declared.fit({ model: "gpt-5", messages: turns }, { budget: 3000 }).request.model satisfies string;
declared.fitAsync(turns, { budget: 3000, summariser: async (prompt) => prompt.slice(0, 9) });
// @ts-expect-error A function needs the async form.
declared.fit(turns, { budget: 3000, summariser: () => "" });
// @ts-expect-error Settings are in camel case.
declared.fit(turns, { budget: 3000, compact_at: 0.9 });

const middleware = aiDeclared.ctxmemMiddleware({ budget: 3000 });
declare const model: Parameters<typeof ai6.wrapLanguageModel>[0]["model"];
ai6.generateText({
  model: ai6.wrapLanguageModel({ model, middleware }),
  tools: middleware.tools,
  prompt: "Hello",
});
