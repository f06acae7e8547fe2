// Numbers and times as people read them.

import { el } from "./dom.js";

const NUMBER = new Intl.NumberFormat("en");
const DOLLARS = new Intl.NumberFormat("en", { style: "currency", currency: "USD" });
const TIME = new Intl.DateTimeFormat("en-GB", { timeStyle: "short" });
const DAY = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium" });
const MOMENT = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "medium" });

/** @param {number} value */
export const number = (value) => NUMBER.format(value);

/**
 * @param {number} value
 * @param {string} one
 * @param {string} [many]
 */
export const count = (value, one, many = `${one}s`) =>
  `${number(value)} ${value === 1 ? one : many}`;

/** @param {number} value One request may cost less than a cent. */
export const dollars = (value) =>
  value > 0 && value < 0.1 ? `$${value.toFixed(4)}` : DOLLARS.format(value);

/** @param {string} text */
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** @param {string} timestamp */
export const moment = (timestamp) => MOMENT.format(new Date(timestamp));

/**
 * The time if it is today and the date otherwise, with both on hover.
 * @param {string} timestamp
 */
export function when(timestamp) {
  const date = new Date(timestamp);
  const format = date.toDateString() === new Date().toDateString() ? TIME : DAY;
  return el("time", { datetime: timestamp, title: moment(timestamp) }, format.format(date));
}

/**
 * Reads `8000`, `8,000` or `32k`, in the full-width digits of a Chinese input method too.
 * @param {string} text
 */
export function parseTokens(text) {
  const plain = text.normalize("NFKC").replace(/[\s,_]/g, "");
  const [, digits, unit] = /^(\d+(?:\.\d+)?)([km]?)$/.exec(plain.toLowerCase()) ?? [];
  const tokens = Math.round(Number(digits) * ({ k: 1e3, m: 1e6 }[unit] ?? 1));
  return Number.isSafeInteger(tokens) && tokens > 0 ? tokens : null;
}
