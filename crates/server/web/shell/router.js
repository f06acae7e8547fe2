// Shows the view that the address names. The others stay in the page, so a reply goes on streaming.

import { fill } from "../ui/dom.js";
import { capitalised } from "../ui/format.js";
import { currentRoute, routeTo } from "./routes.js";

/** @typedef {{ element: HTMLElement, show: (item: string, at?: number) => void }} View */

/**
 * @param {HTMLElement} main
 * @param {Record<string, View>} views The first is the default.
 */
export function startRouter(main, views) {
  const follow = () => {
    const route = currentRoute();
    const name = Object.hasOwn(views, route.view) ? route.view : Object.keys(views)[0];
    const item = name === route.view ? route.item : "";
    for (const [other, view] of Object.entries(views)) view.element.hidden = other !== name;
    for (const link of document.querySelectorAll("a")) {
      if (link.dataset.view) link.ariaCurrent = link.dataset.view === name ? "page" : null;
      // Coming back to the chat leads to the conversation that was open.
      if (link.dataset.view === "chat" && name === "chat") link.href = routeTo(name, item);
    }
    document.title = `${capitalised(name)} · ctxmem`;
    views[name].show(item, route.at);
  };
  fill(main, ...Object.values(views).map((view) => view.element));
  addEventListener("hashchange", follow);
  // A link to the place that is open changes no address, but the reader may have scrolled away.
  main.addEventListener("click", ({ target }) => {
    const link = target instanceof Element ? target.closest("a") : null;
    if (link?.href === location.href && currentRoute().at !== undefined) follow();
  });
  follow();
}
