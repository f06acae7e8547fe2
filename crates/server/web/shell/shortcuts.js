// Keys that work in every view: `/` for its main field, and the arrows within a list.

export function startShortcuts() {
  addEventListener("keydown", (event) => {
    const { target, key } = event;
    const hasModifier = event.ctrlKey || event.metaKey || event.altKey;
    if (hasModifier || !(target instanceof Element)) return;
    if (target.closest("input, textarea, select, dialog")) return;
    const row = target.closest(".rows > li");
    const next = {
      "/": document.querySelector(".view:not([hidden]) [data-main-field]"),
      ArrowDown: row?.nextElementSibling?.firstElementChild,
      ArrowUp: row?.previousElementSibling?.firstElementChild,
    }[key];
    if (next instanceof HTMLElement) {
      event.preventDefault();
      next.focus();
    }
  });
}
