// The little Markdown that makes a message readable. It yields elements and text, never HTML, and
// no links or images, so a message cannot make the page load anything.

/** @import { Reader } from "../receipt/originals.js" */

import { withHandles } from "../receipt/originals.js";
import { el } from "../ui/dom.js";

const FENCE = /^\s*(`{3,}|~{3,})([^`]*)$/;
const QUOTE = /^> ?/;
const EMPHASIS = /(`[^`\n]+`|\*\*[^*\n]+\*\*|^#{1,6} .+$)/m;

/** @typedef {{ kind: "prose" | "quote" | "code", lines: string[], language?: string }} Block */

/** @param {string} text */
function blocks(text) {
  /** @type {Block[]} */
  const found = [];
  let openFence = "";
  for (const line of text.split(/\r?\n/)) {
    const [, fence, language] = FENCE.exec(line) ?? [];
    const last = found.at(-1);
    if (openFence) {
      if (fence?.startsWith(openFence) && !language.trim()) openFence = "";
      else last?.lines.push(line);
    } else if (fence) {
      openFence = fence;
      found.push({ kind: "code", lines: [], language: language.trim() });
    } else {
      const kind = QUOTE.test(line) ? "quote" : "prose";
      if (last?.kind === kind) last.lines.push(line.replace(QUOTE, ""));
      else if (line.trim()) found.push({ kind, lines: [line.replace(QUOTE, "")] });
    }
  }
  return found;
}

/**
 * @param {string} text
 * @param {Reader} reader
 */
const emphasised = (text, reader) =>
  text.split(EMPHASIS).flatMap((piece, index) => {
    if (index % 2 === 0) return withHandles(piece, reader);
    if (piece.startsWith("`")) return el("code", {}, withHandles(piece.slice(1, -1), reader));
    const words = piece.startsWith("#") ? piece.replace(/^#+ /, "") : piece.slice(2, -2);
    return el("strong", {}, withHandles(words, reader));
  });

/**
 * @param {string} text
 * @param {Reader} reader
 * @param {boolean} isMarkdown Models write it. What people type keeps its asterisks and hashes.
 */
export const richText = (text, reader, isMarkdown) =>
  blocks(text).map(({ kind, lines, language }) => {
    const body = lines.join("\n");
    if (kind === "code") {
      return el("pre", { tabindex: 0, "data-language": language || null }, el("code", {}, body));
    }
    const content = (isMarkdown ? emphasised : withHandles)(body.trimEnd(), reader);
    return el(kind === "quote" ? "blockquote" : "p", { dir: "auto" }, content);
  });
