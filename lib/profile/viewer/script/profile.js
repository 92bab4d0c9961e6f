// The profile that the page holds, or the comparison of two.
//
//   about      one row: the whole of each metric, and settings
//   functions  `name`, `kind`, its first `line`
//   files      `name`, `text`, or a `note` on why there is none; `listed` if a listing shows it
//   lines      `name`, `file`, `number`, `function`; `code` if it is one instruction
//   calls      the calling `function` and `line`, and the `callee`
//   stacks     see stacks.js
//
// Their other columns are figures, which columns.js describes. A table lists the rows that have a
// `rank`, in that order. A row that is `outside` all code, such as the scheduler's, has no links.
import {NONE, loadPart} from './sheet.js';
import {Stacks} from './stacks.js';
import {formatBytes, formatTime} from './units.js';

/** @typedef {import('./sheet.js').Sheet} Sheet */
/** @typedef {{function: number, line: number}} Selection */

/**
 * @typedef {object} Metric
 * @property {string} key its column of `stacks`, and of `about`
 * @property {string} title
 * @property {string} heat its column of `lines`
 * @property {(amount: number) => string} format
 */

/** @type {Metric[]} */
export const METRICS = [
  {key: 'time', title: 'Time', heat: 'self', format: formatTime},
  {key: 'old_time', title: 'Old time', heat: 'old_self', format: formatTime},
  {key: 'bytes', title: 'Bytes', heat: 'bytes', format: formatBytes},
  {key: 'blocked', title: 'Blocked time', heat: 'blocked', format: formatTime},
];

/** A sheet's rows by name, for the address. The second row of one name is "name~2". */
class Names {
  /** @param {Sheet} sheet */
  constructor(sheet) {
    this.names = sheet.texts.name ?? [];
  }

  /** @param {number} row */
  keyOf(row) {
    const name = this.names[row] ?? '';
    let nth = 1;
    for (let i = 0; i < row; i++) if (this.names[i] === name) nth++;
    return nth > 1 || /~\d+$/.test(name) ? `${name}~${nth}` : name;
  }

  /** @param {string} key */
  rowOf(key) {
    const [, name, nth] = /^(.*)~(\d+)$/s.exec(key) ?? ['', key, '1'];
    let row = key ? this.names.indexOf(name) : NONE;
    for (let i = 1; i < Number(nth) && row !== NONE; i++) row = this.names.indexOf(name, row + 1);
    return row;
  }
}

export class Profile {
  /** @type {string[][]} */
  #texts = [];
  /** @type {Promise<Sheet>[]} */
  #code = [];
  /** @type {Stacks | null} */
  #stacks = null;

  /** @param {(name: string) => Sheet} sheet */
  constructor(sheet) {
    this.sheet = sheet;
    this.about = sheet('about');
    this.functions = sheet('functions');
    this.files = sheet('files');
    this.lines = sheet('lines');
    this.calls = sheet('calls');
    this.isComparison = this.about.has('old_time');
    this.functionNames = new Names(this.functions);
    this.lineNames = new Names(this.lines);
    this.fileNames = new Names(this.files);
    const baseOf = (/** @type {number} */ file) =>
      this.files.text('name', file).replace(/.*\//, '');
    /** @type {number[]} */
    this.fileRanks = [];
    this.files.rows(() => true).sort((a, b) => baseOf(a).localeCompare(baseOf(b)))
      .forEach((file, rank) => (this.fileRanks[file] = rank));
  }

  get stacks() {
    this.#stacks ??= new Stacks(this.sheet('stacks'));
    return this.#stacks;
  }

  /** @param {string} key a metric's */
  whole(key) {
    return this.about.value(key, 0);
  }

  /** @param {number} fn */
  functionName(fn) {
    return this.functions.text('name', fn);
  }

  /**
   * Its lines; none if its text is not at hand.
   * @param {number} file
   */
  fileText(file) {
    this.#texts[file] ??= this.files.text('text', file).split('\n').slice(0, -1);
    return this.#texts[file];
  }

  /** @param {number} line */
  lineText(line) {
    const {lines} = this;
    if (lines.index('file', line) === NONE) return '';
    return this.fileText(lines.index('file', line))[lines.value('number', line) - 1] ??
      lines.text('code', line);
  }

  /**
   * A number that orders lines by the name of their file, and then as they stand in it.
   * @param {number} line
   */
  placeOf(line) {
    const rank = this.fileRanks[this.lines.index('file', line)] ?? this.files.length;
    return rank * 2 ** 32 + this.lines.value('number', line);
  }

  /**
   * The line's own row, and one for each of its instructions.
   * @param {number} line
   */
  async code(line) {
    const part = Math.floor(line / this.about.value('lines_per_part', 0));
    this.#code[part] ??= loadPart(`code-${part}`).then(sheet => sheet('code'));
    const sheet = await this.#code[part];
    return {sheet, rows: sheet.rows(row => sheet.index('line', row) === line)};
  }

  /** @param {import('./address.js').State} state @returns {Selection} */
  selection(state) {
    const line = this.lineNames.rowOf(state.line);
    const fn = this.functionNames.rowOf(state.function);
    return {function: fn === NONE ? this.lines.index('function', line) : fn, line};
  }

  /**
   * The changes of state that select a function, a line, or both.
   * @param {Selection} selection
   */
  select({function: fn, line}) {
    const known = fn === NONE ? this.lines.index('function', line) : fn;
    return {function: this.functionNames.keyOf(known), line: this.lineNames.keyOf(line), file: ''};
  }

  /**
   * The changes of state that show the selection's source, with its line opened.
   * @param {Selection} selection
   */
  selectInSource(selection) {
    const open = selection.line === NONE ? '' : `${selection.line}`;
    return {...this.select(selection), view: 'source', by: '', sort: '', open};
  }

  /**
   * The line to show for a selection.
   * @param {Selection} selection
   */
  lineOf({function: fn, line}) {
    return line === NONE ? this.functions.index('line', fn) : line;
  }
}
