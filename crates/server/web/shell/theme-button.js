// The switch between light and dark.

import { button } from "../ui/controls.js";
import { fill } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { chooseTheme, currentTheme, systemIsDark } from "./theme.js";

export function themeButton() {
  const other = () => (currentTheme() === "dark" ? "light" : "dark");
  const update = () => {
    fill(element, icon(other() === "dark" ? "moon" : "sun"));
    element.title = element.ariaLabel = `Use the ${other()} theme`;
  };
  const toggle = () => {
    chooseTheme(other());
    update();
  };
  const element = button("", toggle, "quiet square");
  systemIsDark.addEventListener("change", update);
  update();
  return element;
}
