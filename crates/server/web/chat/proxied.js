// What stands in place of the composer in a conversation that a client of the proxy writes.

import { api } from "../api/client.js";
import { routeTo } from "../shell/routes.js";
import { button } from "../ui/controls.js";
import { el } from "../ui/dom.js";
import { describe, toast } from "../ui/notices.js";

const WHY = "A client writes this conversation, and would never see a message typed here.";

/** @param {() => string} conversation The one that is open. */
export function proxiedNote(conversation) {
  const fork = button("Continue in a copy", async () => {
    if (fork.ariaDisabled) return;
    fork.ariaDisabled = "true";
    try {
      location.hash = routeTo("chat", (await api.fork(conversation())).name);
    } catch (error) {
      toast(describe(error));
    }
    fork.ariaDisabled = null;
  });
  return el("div", { class: "note", hidden: true }, el("span", {}, WHY), fork);
}
