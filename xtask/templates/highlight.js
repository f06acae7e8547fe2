// Marking a question's expected value and its evidence in a text.
/* exported highlighter */

/** A shorter sentence, such as "Thanks.", would match by chance. */
const LEAST_SENTENCE_BYTES = 16;
const MARKS = ["", "evidence", "expected"];

/**
 * @param {Question} question
 * @returns {(text: string) => DocumentFragment}
 */
function highlighter(question) {
  const evidence = question.evidence.flatMap(quotable).map(folded);
  const expected = folded(question.answer.trim());
  return (text) => {
    const haystack = folded(text);
    const marks = new Uint8Array(text.length);
    for (const needle of evidence) {
      for (const [start, end] of occurrences(needle, haystack)) {
        marks.fill(MARKS.indexOf("evidence"), start, end);
      }
    }
    for (const [start, end] of occurrences(expected, haystack)) {
      marks.fill(MARKS.indexOf("expected"), start, end);
    }
    return marked(text, marks);
  };
}

/**
 * A message and its sentences, since a context may quote only some of them.
 * @param {string} message
 */
function quotable(message) {
  const segments = new Intl.Segmenter("en", { granularity: "sentence" }).segment(message);
  const sentences = Array.from(segments, ({ segment }) => segment.trim());
  const encoder = new TextEncoder();
  const long = sentences.filter((text) => encoder.encode(text).length >= LEAST_SENTENCE_BYTES);
  return [message.trim(), ...long];
}

/**
 * In lower case and with plain spaces, with every character still in its place.
 * @param {string} text
 */
function folded(text) {
  return text.replace(/\s/g, " ").replace(/\p{Lu}/gu, (letter) => {
    const lower = letter.toLowerCase();
    return lower.length === letter.length ? lower : letter;
  });
}

/**
 * Where `needle` stands, except inside a longer word or number: 443 is not in 8443.
 * @param {string} needle
 * @param {string} text
 * @returns {Generator<[number, number]>}
 */
function* occurrences(needle, text) {
  if (!needle) return;
  /** @param {number} place */
  const splitsWord = (place) => place > 0 && /[a-z\d]{2}/.test(text.slice(place - 1, place + 1));
  for (let start = text.indexOf(needle); start >= 0; start = text.indexOf(needle, start + 1)) {
    const end = start + needle.length;
    if (!splitsWord(start) && !splitsWord(end)) yield [start, end];
  }
}

/**
 * @param {string} text
 * @param {Uint8Array} marks For each place in the text, an index into `MARKS`.
 */
function marked(text, marks) {
  const pieces = new DocumentFragment();
  for (let start = 0, end = 1; start < text.length; end += 1) {
    if (marks[end] === marks[start]) continue;
    const [piece, mark] = [text.slice(start, end), MARKS[marks[start]]];
    pieces.append(mark ? element("mark", mark, piece) : piece);
    start = end;
  }
  return pieces;
}
