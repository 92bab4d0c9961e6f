// Sets two versions of a file side by side. The comparison has matched the lines that have code;
// the lines between them are matched here by their text.

/** @typedef {{text: string[], lines: Map<number, number>}} Version rows of `lines` by number */
/** @typedef {[number, number]} Pair */

/**
 * The longest run of pairs that rises on both sides.
 * @param {Pair[]} pairs in rising order
 */
function longestRise(pairs) {
  /** @type {number[]} */
  const ends = [];
  const before = pairs.map(([, number], i) => {
    let low = 0;
    for (let high = ends.length; low < high;) {
      const middle = (low + high) >> 1;
      if (pairs[ends[middle]][1] < number) low = middle + 1;
      else high = middle;
    }
    ends[low] = i;
    return ends[low - 1];
  });
  const run = [];
  for (let i = ends.at(-1); i !== undefined; i = before[i]) run.push(pairs[i]);
  return run.reverse();
}

/**
 * The numbers of its lines; without its text, of those that have code.
 * @param {Version} version
 */
function lineNumbers({text, lines}) {
  const beyond = [...lines.keys()].filter(number => number < 1 || number > text.length);
  return text.map((_, i) => i + 1).concat(beyond.sort((a, b) => a - b));
}

/**
 * Every line of both, once and in order; 0 stands opposite a line that the other version lacks.
 * @param {Version} old
 * @param {Version} now
 */
export function alignLines(old, now) {
  const [left, right] = [old, now].map(lineNumbers);
  const placeOf = new Map(right.map((number, j) => [now.lines.get(number), j]));
  placeOf.delete(undefined);
  const anchors = longestRise(left.flatMap((number, i) => {
    const j = placeOf.get(old.lines.get(number));
    return j === undefined ? [] : [/** @type {Pair} */ ([i, j])];
  }));
  const isSame = (/** @type {number} */ i, /** @type {number} */ j) =>
    !old.lines.has(left[i]) && !now.lines.has(right[j]) &&
    old.text[left[i] - 1] === now.text[right[j] - 1];

  /** @type {Pair[]} */
  const rows = [];
  let [i, j] = [0, 0];
  for (const [leftEnd, rightEnd] of [...anchors, [left.length, right.length]]) {
    while (i < leftEnd && j < rightEnd && isSame(i, j)) rows.push([left[i++], right[j++]]);
    let same = 0;
    while (leftEnd - same > i && rightEnd - same > j &&
      isSame(leftEnd - same - 1, rightEnd - same - 1)) same++;
    // Unmatched lines with code get rows of their own, so that a row has one line's figures.
    while (i < leftEnd - same || j < rightEnd - same) {
      const hasLeft = i < leftEnd - same;
      const hasRight = j < rightEnd - same;
      if (hasLeft && (!hasRight || old.lines.has(left[i]))) rows.push([left[i++], 0]);
      else if (!hasLeft || now.lines.has(right[j])) rows.push([0, right[j++]]);
      else rows.push([left[i++], right[j++]]);
    }
    while (i <= leftEnd && i < left.length) rows.push([left[i++], right[j++]]);
  }
  return rows;
}
