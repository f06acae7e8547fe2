// Web storage that falls back on memory where the browser refuses it or it is full.

class Store {
  /** @type {Map<string, string>} */
  #unsaved = new Map();
  #area;

  /** @param {() => Storage} area */
  constructor(area) {
    this.#area = area;
  }

  /** @param {string} name */
  get(name) {
    try {
      return (this.#unsaved.get(name) ?? this.#area().getItem(`ctxmem:${name}`)) || null;
    } catch {
      return null;
    }
  }

  /**
   * @param {string} name
   * @param {string} value Empty to remove it.
   */
  set(name, value) {
    try {
      if (value) this.#area().setItem(`ctxmem:${name}`, value);
      else this.#area().removeItem(`ctxmem:${name}`);
      this.#unsaved.delete(name);
    } catch {
      this.#unsaved.set(name, value);
    }
  }
}

/** Lasts until the tab is closed: for the key, and for anything that a user wrote. */
export const tabStore = new Store(() => sessionStorage);

/** Lasts between visits: for preferences. */
export const browserStore = new Store(() => localStorage);
