// Requests that replace one another.

/** Runs one request at a time, so that a slow old answer never covers a newer one. */
export class Latest {
  /** @type {AbortController | null} */
  #running = null;

  get isBusy() {
    return this.#running !== null;
  }

  cancel() {
    this.#running?.abort();
    this.#running = null;
  }

  /**
   * @template Result
   * @param {(signal: AbortSignal) => Promise<Result>} load
   * @param {(result: Result) => void} show
   * @param {(error: unknown) => void} fail
   */
  async run(load, show, fail) {
    this.cancel();
    const { signal } = (this.#running = new AbortController());
    try {
      const result = await load(signal);
      if (!signal.aborted) show(result);
    } catch (error) {
      if (!signal.aborted) fail(error);
    } finally {
      if (!signal.aborted) this.#running = null;
    }
  }
}
