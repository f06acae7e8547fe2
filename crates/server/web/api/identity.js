// Whom the page acts for, and with which key.

import { browserStore, tabStore } from "../ui/storage.js";

const MOST_RECENT_USERS = 8;

/** The user in the address, or else the one last chosen. Null leaves it to the server. */
export const chosenUser = userOfThisTab();

function userOfThisTab() {
  const address = new URL(location.href);
  const user = address.searchParams.get("user") || browserStore.get("user");
  if (user) {
    // In the address, it stays this tab's user whatever another tab chooses.
    address.searchParams.set("user", user);
    history.replaceState(null, "", address);
  }
  return user;
}

/** Whom the page is showing, once the server has said. */
let shownUser = "";

/** @param {string} user Every later request names this user, whatever key it goes with. */
export const pinUser = (user) => (shownUser = user);

export const pinnedUser = () => shownUser;

/** @returns {string[]} */
export function recentUsers() {
  return browserStore.get("recent-users")?.split("\n") ?? [];
}

/**
 * Loads the page anew, so that nothing of one user can show up under another.
 * @param {string} user Empty for the server's choice.
 */
export function switchUser(user) {
  const recent = new Set([user, chosenUser, ...recentUsers()].filter(Boolean));
  browserStore.set("recent-users", [...recent].slice(0, MOST_RECENT_USERS).join("\n"));
  browserStore.set("user", user);
  const address = new URL(location.href);
  address.search = user && new URLSearchParams({ user }).toString();
  address.hash = address.hash.split("/").slice(0, 2).join("/");
  const isSame = address.search === location.search;
  location.assign(address);
  if (isSame) location.reload();
}

export const savedKey = () => tabStore.get("key");

/** @param {string} key */
export const saveKey = (key) => tabStore.set("key", key);

/** @returns {Record<string, string>} */
export function identityHeaders() {
  const key = savedKey();
  const user = shownUser || chosenUser;
  return {
    ...(key && { "x-ctxmem-key": key }),
    ...(user && { "x-ctxmem-user": `UTF-8''${encodeURIComponent(user)}` }),
  };
}
