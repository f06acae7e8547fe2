// Choosing whose conversations and memories the page shows.

import { recentUsers, saveKey, savedKey, switchUser } from "../api/identity.js";
import { button, field } from "../ui/controls.js";
import { openForm } from "../ui/dialog.js";
import { el } from "../ui/dom.js";
import { icon } from "../ui/icons.js";

/**
 * @param {string} user
 * @param {string[] | null} allowed Those that the key may name, or null for anyone.
 */
export function userButton(user, allowed) {
  const label = [icon("user"), el("span", { class: "clipped" }, user)];
  const element = button(label, () => openUserForm(user, allowed), "quiet user");
  element.title = element.ariaLabel = `Switch user: ${user}`;
  return element;
}

/**
 * @param {string} user
 * @param {string[] | null} allowed
 */
function openUserForm(user, allowed) {
  const input = el("input", { value: user, autocomplete: "off", spellcheck: "false" });
  const others = (allowed ?? recentUsers()).filter((name) => name !== user);
  const shortcuts = others.map((name) => button(name, () => switchUser(name)));
  const dropKey = () => {
    saveKey("");
    switchUser("");
  };
  openForm({
    title: "Switch user",
    content: [
      el("p", {}, "Each user has their own conversations and memories. Empty means the default."),
      field("User", input),
      others.length > 0 && el("div", { class: "cluster" }, shortcuts),
      savedKey() && el("div", {}, button("Use another key", dropKey)),
    ],
    action: "Switch",
    submit() {
      const name = input.value.trim();
      if (name && allowed && name !== user && !allowed.includes(name)) {
        throw new Error(`This key covers only ${allowed.join(", ") || user}.`);
      }
      switchUser(name);
    },
  });
  input.select();
}
