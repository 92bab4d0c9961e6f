// Sums over the sheet `stacks`. Its rows are frames, each after its `parent`, with a `function`,
// a `line`, and their own amounts in a column for each metric.
import {NONE} from './sheet.js';

export class Stacks {
  /** @type {Map<string, Float64Array>} */
  #own = new Map();
  /** @type {Map<string, Float64Array>} */
  #totals = new Map();

  /** @param {import('./sheet.js').Sheet} sheet */
  constructor(sheet) {
    const {length} = sheet;
    this.sheet = sheet;
    this.parents = Int32Array.from({length}, (_, row) => sheet.index('parent', row));
    this.functions = Int32Array.from({length}, (_, row) => sheet.index('function', row));
    /** @type {number[]} */
    this.roots = [];
    /** @type {number[][]} */
    this.children = Array.from({length}, () => []);
    this.parents.forEach((parent, row) => (this.children[parent] ?? this.roots).push(row));
    /** Each frame is followed by all that are below it, `sizes` with itself. */
    this.preorder = new Int32Array(length);
    this.sizes = this.#addUp(new Float64Array(length).fill(1));
    const pending = [...this.roots];
    for (let place = 0, row = pending.pop(); row !== undefined; row = pending.pop()) {
      this.preorder[place++] = row;
      for (const child of this.children[row]) pending.push(child);
    }
  }

  /**
   * Each frame's amount without its callees'.
   * @param {string} key
   */
  own(key) {
    const {sheet} = this;
    const own = this.#own.get(key) ??
      Float64Array.from(this.parents, (_, i) => sheet.value(key, i));
    this.#own.set(key, own);
    return own;
  }

  /**
   * Each frame's amount with its callees'.
   * @param {string} key
   */
  totals(key) {
    const totals = this.#totals.get(key) ?? this.#addUp(this.own(key).slice());
    this.#totals.set(key, totals);
    return totals;
  }

  /**
   * The totals of groups of frames. A frame below another of its group is not counted again.
   * @param {string} key
   * @param {(row: number) => number} groupOf gives NONE for a frame that is in no group
   */
  sumByGroup(key, groupOf) {
    const totals = this.totals(key);
    /** @type {Map<number, number>} */
    const sums = new Map();
    /** @type {Map<number, number>} */
    const countedUntil = new Map();
    this.preorder.forEach((row, place) => {
      const group = totals[row] > 0 ? groupOf(row) : NONE;
      if (group === NONE || place < (countedUntil.get(group) ?? 0)) return;
      countedUntil.set(group, place + this.sizes[row]);
      sums.set(group, (sums.get(group) ?? 0) + totals[row]);
    });
    return sums;
  }

  /**
   * What some functions add up to.
   * @param {string} key
   * @param {(fn: number) => unknown} test
   */
  sumOfFunctions(key, test) {
    const passes = (/** @type {number} */ row) => test(this.functions[row]);
    return {
      self: this.sheet.sum(key, this.sheet.rows(passes)),
      total: this.sumByGroup(key, row => (passes(row) ? 0 : NONE)).get(0) ?? 0,
    };
  }

  /**
   * The function of a frame's caller.
   * @param {number} row
   */
  callerOf(row) {
    return this.functions[this.parents[row]] ?? NONE;
  }

  /** @param {Float64Array} amounts */
  #addUp(amounts) {
    for (let row = amounts.length - 1; row >= 0; row--) {
      if (this.parents[row] !== NONE) amounts[this.parents[row]] += amounts[row];
    }
    return amounts;
  }
}
