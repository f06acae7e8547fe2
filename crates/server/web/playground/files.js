// Reading a transcript's file as text.

const ZIP_MAGIC = "PK\x03\x04";

/**
 * By the byte-order mark, or else by the zero byte that UTF-16 puts beside JSON's first character.
 * @param {Uint8Array} bytes
 */
function encodingOf([first, second]) {
  if ((first === 0xff && second === 0xfe) || second === 0) return "utf-16le";
  if ((first === 0xfe && second === 0xff) || first === 0) return "utf-16be";
  return "utf-8";
}

/** @param {number} bytes */
const mebibytes = (bytes) => `${Math.ceil((bytes / 2 ** 20) * 10) / 10} MiB`;

/**
 * @param {string} name
 * @param {number} bytes
 * @param {number} limit The largest body that the server takes.
 */
export const tooLarge = (name, bytes, limit) =>
  new Error(
    `${name} is too large: it takes ${mebibytes(bytes)} to send, and this server takes ` +
      `${mebibytes(limit)}. Use ctxmem fit for it, or start the server with a larger --max-body.`,
  );

/**
 * @param {File} file
 * @param {number} limit The largest body that the server takes.
 */
export async function readText(file, limit) {
  if ((await file.slice(0, ZIP_MAGIC.length).text()) === ZIP_MAGIC) {
    throw new Error(
      `The file ${file.name} is a zip archive. Unpack it first: a ChatGPT export has its chats in conversations.json.`,
    );
  }
  // UTF-16 may take half as much once it is sent.
  if (file.size > 2 * limit) throw tooLarge(`The file ${file.name}`, file.size, limit);
  const bytes = new Uint8Array(await file.arrayBuffer());
  try {
    return new TextDecoder(encodingOf(bytes), { fatal: true }).decode(bytes);
  } catch {
    throw new Error(`The file ${file.name} is not UTF-8 or UTF-16 text.`);
  }
}
