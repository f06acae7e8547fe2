// Reading a transcript's file as text.

const LARGEST_MIB = 128;

/**
 * By the byte-order mark, or else by the zero byte that UTF-16 puts beside JSON's first character.
 * @param {Uint8Array} bytes
 */
function encodingOf([first, second]) {
  if ((first === 0xff && second === 0xfe) || second === 0) return "utf-16le";
  if ((first === 0xfe && second === 0xff) || first === 0) return "utf-16be";
  return "utf-8";
}

/** @param {File} file */
export async function readText(file) {
  if (file.size > LARGEST_MIB * 2 ** 20) {
    throw new Error(`The file ${file.name} is over ${LARGEST_MIB} MiB. Use ctxmem fit for it.`);
  }
  const bytes = new Uint8Array(await file.arrayBuffer());
  try {
    return new TextDecoder(encodingOf(bytes), { fatal: true }).decode(bytes);
  } catch {
    throw new Error(`The file ${file.name} is not UTF-8 or UTF-16 text.`);
  }
}
