// Asking for the server's API key.

import { saveKey, savedKey } from "../api/identity.js";
import { field } from "../ui/controls.js";
import { openForm } from "../ui/dialog.js";
import { el } from "../ui/dom.js";
import { errorNote } from "../ui/notices.js";

/** @type {Promise<boolean> | null} Requests that are refused together share one dialog. */
let asking = null;

/** Says whether a key was given. */
export function askForKey() {
  asking ??= openKeyForm().finally(() => (asking = null));
  return asking;
}

function openKeyForm() {
  const input = el("input", { type: "password", required: true, autocomplete: "off" });
  return openForm({
    title: "This server needs a key",
    content: [
      el("p", {}, "Give a key from the server's --keys file. It is kept until this tab closes."),
      field("API key", input),
      savedKey() && errorNote("The server did not accept the last key."),
    ],
    action: "Continue",
    submit() {
      const key = input.value.trim();
      if (!/^[ -~]+$/.test(key)) throw new Error("A key has only ASCII letters, digits and signs.");
      saveKey(key);
    },
  });
}
