// Addresses within the page: `#/VIEW`, `#/VIEW/ITEM`, or `#/VIEW/ITEM?at=N` for a place in the item.

/**
 * @param {string} view
 * @param {string | number} [item]
 * @param {number} [at]
 */
export function routeTo(view, item = "", at) {
  if (item === "") return `#/${view}`;
  return `#/${view}/${encodeURIComponent(item)}${at === undefined ? "" : `?at=${at}`}`;
}

export function currentRoute() {
  const [address, place] = location.hash.split(/\?at=(\d+)$/);
  const [, view = "", ...rest] = address.split("/");
  const item = rest.join("/");
  const at = place === undefined ? undefined : Number(place);
  try {
    return { view, item: decodeURIComponent(item), at };
  } catch {
    return { view, item, at };
  }
}
