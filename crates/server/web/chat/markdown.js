// A model's Markdown. The server parses it, and the page builds elements from the tree: never HTML,
// and no images, so a reply cannot make the page load anything.

/** @import { Markdown, MarkdownNode } from "../api/types.js" */
/** @import { Reader } from "../receipt/originals.js" */

import { api } from "../api/client.js";
import { withHandles } from "../receipt/originals.js";
import { el } from "../ui/dom.js";
import { foldedText } from "../ui/folding.js";

/** A longer reply is shown as it was written, and folded. */
const LONGEST_PARSED = 100_000;
const LONGEST_AT_FIRST = 20_000;
const INLINE = new Set(["a", "code", "del", "em", "hr", "strong"]);

/**
 * The tree of each text. It is null where there is none to be had, and the text is then shown plain.
 * @param {string[]} texts
 * @param {AbortSignal} [signal]
 * @returns {Promise<(Markdown | null)[]>}
 */
export async function parseMarkdown(texts, signal) {
  const sent = texts.map((text) => (text.length <= LONGEST_PARSED ? text : ""));
  const parsed = sent.some(Boolean) ? await api.markdown(sent, signal).catch(() => null) : null;
  return sent.map((text, index) => (text && parsed?.documents[index]) || null);
}

/**
 * @param {string} text
 * @param {Reader} reader
 */
export function plainView(text, reader) {
  /** @param {string} shown */
  const prose = (shown) =>
    el("div", { class: "prose" }, el("p", { dir: "auto" }, withHandles(shown.trimEnd(), reader)));
  return foldedText(text, prose, LONGEST_AT_FIRST);
}

/**
 * @param {Markdown} markdown
 * @param {Reader} reader
 * @param {string} [rest] What has streamed in since the tree was made.
 */
export function markdownView(markdown, reader, rest = "") {
  const prose = el("div", { class: "prose" }, nodeViews(markdown, reader));
  /** @type {Element} */
  let last = prose;
  while (last.lastChild instanceof HTMLElement && isBlock(last.lastChild)) last = last.lastChild;
  if (rest.trim()) last.append(rest.trimEnd());
  return el("div", {}, prose);
}

/** @param {HTMLElement} element */
const isBlock = (element) => !INLINE.has(element.localName) && element.localName !== "button";

/**
 * @param {MarkdownNode[]} nodes
 * @param {Reader | null} reader Null where a handle is to stay text.
 * @returns {(Node | string | false | null | undefined)[]}
 */
const nodeViews = (nodes, reader) =>
  nodes.flatMap((node) => {
    if (typeof node !== "string") return elementView(node, reader);
    return reader ? withHandles(node, reader) : node;
  });

/**
 * @param {Exclude<MarkdownNode, string>} node
 * @param {Reader | null} reader
 */
function elementView({ tag, children, href, start, language, align }, reader) {
  const content = nodeViews(children, tag === "a" || tag === "pre" ? null : reader);
  switch (tag) {
    case "a":
      return el("a", { href, title: href, target: "_blank", rel: "noreferrer" }, content);
    case "pre":
      return el("pre", { tabindex: 0, "data-language": language }, el("code", {}, content));
    case "table":
      return el("div", { class: "table", tabindex: 0 }, el("table", {}, content));
    // A reply's headings are no part of the page's outline.
    case "heading":
      return el("p", { class: "heading", dir: "auto" }, content);
    default:
      return el(tag, { start, "data-align": align, dir: tag === "p" && "auto" }, content);
  }
}

/** Keeps the tree of a text that grows up to date, with one request at a time. */
export class GrowingMarkdown {
  static #PAUSE_MS = 300;
  /** @type {Markdown | null} */
  #markdown = null;
  /** The text that the tree is of, and the last one that was sent to be parsed. */
  #parsed = "";
  #asked = "";
  #isBusy = false;
  #onChange;

  /** @param {() => void} onChange */
  constructor(onChange) {
    this.#onChange = onChange;
  }

  /**
   * @param {string} text
   * @param {Reader} reader
   */
  view(text, reader) {
    if (!this.#isBusy && text !== this.#asked) this.#parse(text);
    if (!this.#markdown || !text.startsWith(this.#parsed)) {
      return markdownView([{ tag: "p", children: [] }], reader, text);
    }
    return markdownView(this.#markdown, reader, text.slice(this.#parsed.trimEnd().length));
  }

  /** @param {string} text */
  async #parse(text) {
    this.#isBusy = true;
    this.#asked = text;
    const [markdown] = await parseMarkdown([text]);
    if (markdown) {
      this.#markdown = markdown;
      this.#parsed = text;
      this.#onChange();
    }
    await new Promise((resolve) => setTimeout(resolve, GrowingMarkdown.#PAUSE_MS));
    this.#isBusy = false;
    this.#onChange();
  }
}
