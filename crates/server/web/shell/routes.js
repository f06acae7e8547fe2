// Addresses within the page: `#/VIEW` or `#/VIEW/ITEM`.

/**
 * @param {string} view
 * @param {string | number} [item]
 */
export const routeTo = (view, item = "") =>
  item === "" ? `#/${view}` : `#/${view}/${encodeURIComponent(item)}`;

export function currentRoute() {
  const [, view = "", ...rest] = location.hash.split("/");
  const item = rest.join("/");
  try {
    return { view, item: decodeURIComponent(item) };
  } catch {
    return { view, item };
  }
}
