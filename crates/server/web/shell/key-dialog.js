// Asking for the server's API key.

import { setupWithKey } from "../api/client.js";
import { pinnedUser, saveKey, savedKey, switchUser } from "../api/identity.js";
import { button, field } from "../ui/controls.js";
import { openForm } from "../ui/dialog.js";
import { el, fill } from "../ui/dom.js";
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
  const offer = el("div");
  return openForm({
    title: "This server needs a key",
    content: [
      el("p", {}, "Give a key from the server's --keys file. It is kept until this tab closes."),
      field("API key", input),
      savedKey() && errorNote("The server did not accept the last key."),
      offer,
    ],
    action: "Continue",
    async submit() {
      const key = input.value.trim();
      if (!/^[ -~]+$/.test(key)) throw new Error("A key has only ASCII letters, digits and signs.");
      fill(offer);
      const user = pinnedUser();
      const owner = user && (await otherOwner(key, user));
      if (owner) {
        fill(offer, switchButton(key, owner));
        throw new Error(`This key is for ${owner}, and the page is open as ${user}.`);
      }
      saveKey(key);
    },
  });
}

/**
 * Whose key it is, if it is one that does not cover `user`.
 * @param {string} key
 * @param {string} user
 */
async function otherOwner(key, user) {
  const setup = await setupWithKey(key);
  const covers = !setup?.users || setup.user === user || setup.users.includes(user);
  return covers ? null : setup.user;
}

/**
 * What waits to be sent stays behind, with the user who wrote it.
 * @param {string} key
 * @param {string} owner
 */
const switchButton = (key, owner) =>
  button(`Switch to ${owner}`, () => {
    saveKey(key);
    switchUser(owner);
  });
