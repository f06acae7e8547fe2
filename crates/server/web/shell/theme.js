// Applies the chosen theme before the first paint. With none, the styles follow the system.

import { browserStore } from "../ui/storage.js";

export const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

const systemTheme = () => (systemIsDark.matches ? "dark" : "light");

export const currentTheme = () => browserStore.get("theme") ?? systemTheme();

/**
 * Choosing the system's own theme goes back to following the system.
 * @param {string} theme
 */
export function chooseTheme(theme) {
  browserStore.set("theme", theme === systemTheme() ? "" : theme);
  apply();
}

function apply() {
  document.documentElement.dataset.theme = browserStore.get("theme") ?? "system";
}

apply();
