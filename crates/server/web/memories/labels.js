// The words for a memory's kind and standing.

/** @import { Memory } from "../api/types.js" */

import { el } from "../ui/dom.js";

export const KINDS = ["fact", "preference", "rule", "decision"];

export const VERDICTS = {
  add: "Remembered",
  merge: "Already known",
  supersede: "Updated",
  ignore: "Not stored",
  forget: "Forgot",
};

/** @param {Memory} memory */
export const isExpired = ({ expires }) => expires !== null && new Date(expires) <= new Date();

/** @param {Memory} memory */
export function badges(memory) {
  return [
    el("span", { class: `badge ${memory.kind}` }, memory.kind),
    memory.scope !== "user" && el("span", { class: "badge clipped" }, memory.scope),
    memory.pinned && el("span", { class: "badge" }, "pinned"),
    memory.superseded_by !== null && el("span", { class: "badge past" }, "superseded"),
    isExpired(memory) && el("span", { class: "badge past" }, "expired"),
  ];
}
