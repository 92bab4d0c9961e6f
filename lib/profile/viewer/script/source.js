// A source file as a heat map, whose lines open into their instructions.
import {numbersOf} from './address.js';
import {columnsOf, drawFigure, drawHeading, widthsOf} from './columns.js';
import {Choice, keyHints, make, onKey} from './dom.js';
import {FileChoice, FileMap, linesByFile, stepAlong} from './files.js';
import {instructionRows} from './instructions.js';
import {List, clamp} from './list.js';
import {METRICS} from './profile.js';
import {marked, patternOf} from './search.js';
import {NONE} from './sheet.js';
import {counted, formatShare} from './units.js';

/** @typedef {{number: number, text: string, line: number}} SourceRow */

/**
 * The figures beside the text, by metric.
 * @type {Record<string, string>}
 */
const SOURCE_FIGURES = {
  time: 'self total count mean max cause',
  bytes: 'bytes bytes_share allocations live',
  blocked: 'blocked waits blocked_max',
};

export class Source {
  /** @type {SourceRow[]} */
  #text = [];
  /**
   * The same, with the opened lines' instructions.
   * @type {(SourceRow | (() => HTMLElement))[]}
   */
  #rows = [];
  /** @type {Map<number, (() => HTMLElement)[]>} */
  #instructions = new Map();
  /**
   * The lines that n and p go through.
   * @type {number[]}
   */
  #tour = [];
  /** @type {import('./columns.js').Column[]} */
  #columns = [];
  /** @type {RegExp | null} */
  #pattern = null;
  #shown = {file: NONE, metric: '', search: '', open: '', target: NONE, line: NONE};
  #hottest = 0;

  /** @param {import('./names.js').Page} page */
  constructor(page) {
    const {profile, address} = page;
    this.page = page;
    this.byFile = linesByFile(profile);
    this.metrics = METRICS.filter(({key, heat}) => key === 'time' || profile.lines.has(heat));
    /** @type {import('./profile.js').Metric} */
    this.metric = this.metrics[0];
    this.files = new FileChoice(page);
    this.choice = new Choice('Heat', this.metrics, metric => address.go({metric, zoom: ''}));
    this.note = make('span', {class: 'muted'});
    this.status = make('span', {role: 'status'});
    this.list = new List('Source', this);
    this.map = new FileMap(this.list);
    const hints = keyHints({'n p': 'by cost', '↑ ↓': 'step', Enter: 'instructions'});
    this.element = make('div', {class: 'view source'},
      make('div', {class: 'tools'}, this.files.element, this.choice.element, this.note),
      make('div', {class: 'beside'}, this.list.element, this.map.element),
      make('footer', {}, this.status, hints));
    this.list.element.addEventListener('keydown', event =>
      onKey(event, {n: () => this.#tourBy(1), p: () => this.#tourBy(-1)}));
  }

  /** @param {import('./address.js').State} state */
  show(state) {
    const {profile} = this.page;
    const was = this.#shown;
    const selection = profile.selection(state);
    this.metric = this.metrics.find(({key}) => key === state.metric) ?? this.metrics[0];
    const metric = this.metric.key;
    if (metric !== was.metric) this.#offerFiles();
    if (metric !== was.metric || state.search !== was.search) this.#planTour(state.search);

    const chosen = profile.fileNames.rowOf(state.file);
    const selected = profile.lineOf(selection);
    const file = [chosen, profile.lines.index('file', selected), was.file, this.#usualFile()]
      .find(each => each !== NONE) ?? 0;
    const isNewFile = file !== was.file;
    const isHere = profile.lines.index('file', selected) === file;
    const target = isHere ? selected : this.#hottestLine(file);
    this.#shown =
      {file, metric, search: state.search, open: state.open, target, line: selection.line};
    if (isNewFile) this.#read(file);
    if (isNewFile || metric !== was.metric) this.#drawHeading(file);
    if (isNewFile || metric !== was.metric || state.open !== was.open) this.#arrange();

    this.files.show(file);
    this.choice.show(metric);
    this.list.show(this.#rows.length, isHere ? this.#indexOf(selected) : NONE);
    if (isNewFile) this.list.scrollTo(0);
    if (isNewFile || (isHere && target !== was.target)) this.#reveal(target);
    this.#fetchOpened();
  }

  focus() {
    this.list.element.focus({preventScroll: true});
  }

  firstMatch() {
    this.#select(this.#tour[0] ?? NONE);
  }

  escape() {
    const isOpen = this.#opened.includes(this.#shown.target);
    if (isOpen) this.#toggle(this.#shown.target);
    return isOpen;
  }

  /** @param {number} index */
  drawRow(index) {
    const row = this.#rows[index];
    if (typeof row === 'function') return row();
    const {lines} = this.page.profile;
    const {number, text, line} = row;
    const repeats = (/** @type {string} */ key) =>
      key === 'total' && lines.text(key, line) === lines.text('self', line);
    const element = make('div', {class: 'line'},
      make('span', {class: 'figure number'}, `${number}`),
      ...this.#columns.map(({key}) => drawFigure(lines, key, repeats(key) ? NONE : line)),
      make('code', {}, ...marked(text, this.#pattern)));
    if (line === NONE) return element;
    element.setAttribute('aria-expanded', `${this.#opened.includes(line)}`);
    element.style.setProperty('--heat', `${this.#heatOf(line)}`);
    const coverage = lines.value('partly_run', line) ? 'part' : 'never';
    if (coverage === 'part' || lines.text('count', line) === '0') {
      element.classList.add(coverage);
      element.title = coverage === 'part' ? 'Only a part of it ran' : 'It never ran';
    }
    return element;
  }

  /**
   * Goes to the nearest line with code that is so many rows on.
   * @param {number} rows
   */
  move(rows) {
    const from = this.#indexOf(this.#shown.target);
    const step = Math.sign(rows);
    const start = clamp(from + (this.list.current === NONE && Math.abs(rows) === 1 ? 0 : rows),
      0, this.#rows.length - 1);
    for (const way of [step, -step]) {
      for (let index = start; this.#rows[index]; index += way) {
        if (this.#lineAt(index) === NONE) continue;
        this.#select(this.#lineAt(index));
        return;
      }
    }
  }

  /** @param {number} index */
  click(index) {
    if (this.#lineAt(index) !== NONE && getSelection()?.isCollapsed) {
      this.#toggle(this.#lineAt(index));
    }
  }

  enter() {
    if (this.#shown.target !== NONE) this.#toggle(this.#shown.target);
  }

  get #opened() {
    return numbersOf(this.#shown.open)
      .filter(line => this.page.profile.lines.index('file', line) === this.#shown.file);
  }

  /** @param {number} index */
  #lineAt(index) {
    const row = this.#rows[index];
    return typeof row === 'function' ? NONE : row.line;
  }

  /** @param {number} line */
  #indexOf(line) {
    return line === NONE ? NONE : this.#rows.findIndex((_, index) => this.#lineAt(index) === line);
  }

  /** @param {number} line */
  #amountOf(line) {
    return this.page.profile.lines.value(this.metric.heat, line);
  }

  /**
   * The square root lets a line with a hundredth of the hottest's cost show.
   * @param {number} line
   */
  #heatOf(line) {
    return Math.sqrt(this.#amountOf(line) / (this.#hottest || 1));
  }

  /** @param {number} file */
  #hottestLine(file) {
    const [first = NONE] = this.byFile[file];
    return this.byFile[file].reduce((best, line) =>
      (this.#amountOf(line) > this.#amountOf(best) ? line : best), first);
  }

  /** That of the costliest line, among the files that a listing would show. */
  #usualFile() {
    const {files, lines} = this.page.profile;
    const fileOf = (/** @type {number} */ line) => lines.index('file', line);
    return fileOf(this.#tour.find(line => files.value('listed', fileOf(line))) ?? NONE);
  }

  /** @param {number} line */
  #select(line) {
    if (line === NONE) return;
    this.page.address.adjust(this.page.profile.select({function: NONE, line}));
    this.#reveal(line);
  }

  /** @param {number} step */
  #tourBy(step) {
    this.#select(stepAlong(this.#tour, this.#shown.line, step));
  }

  /** @param {number} line */
  #toggle(line) {
    const others = this.#opened.filter(each => each !== line);
    const open = (others.length < this.#opened.length ? others : [...others, line]).join('.');
    this.page.address.adjust({...this.page.profile.select({function: NONE, line}), open});
    this.#reveal(line);
  }

  /** @param {number} line */
  #reveal(line) {
    const below = this.#opened.includes(line) ? this.#instructions.get(line)?.length ?? 0 : 0;
    if (line !== NONE) this.list.reveal(this.#indexOf(line), 1 + below);
  }

  #offerFiles() {
    const {profile} = this.page;
    const {heat, key} = this.metric;
    const sums = this.byFile.map(lines => profile.lines.sum(heat, lines));
    this.files.offer([...sums.keys()].sort((a, b) => sums[b] - sums[a])
      .map(file => [file, formatShare(sums[file], profile.whole(key))]));
    this.#hottest = this.byFile.flat()
      .reduce((most, line) => Math.max(most, this.#amountOf(line)), 0);
  }

  /** @param {string} search */
  #planTour(search) {
    const {profile} = this.page;
    const {lines} = profile;
    const {heat, key, format} = this.metric;
    const pattern = this.#pattern = patternOf(search);
    this.#tour = lines.rows(line => lines.index('file', line) !== NONE &&
      (pattern ? pattern.test(profile.lineText(line)) : this.#amountOf(line) > 0));
    this.#tour.sort((a, b) => this.#amountOf(b) - this.#amountOf(a));
    const sum = lines.sum(heat, this.#tour);
    this.status.textContent = pattern
      ? `Matched ${counted(this.#tour.length, 'line')} of code in all files: ${format(sum)} ` +
        `(${formatShare(sum, profile.whole(key))})`
      : 'A solid edge marks a line that never ran, and a dotted one a line that ran in part.';
  }

  /** @param {number} file */
  #read(file) {
    const {profile} = this.page;
    const rows = profile.fileText(file).map((text, i) => ({number: i + 1, text, line: NONE}));
    const textless = [];
    for (const line of this.byFile[file]) {
      const number = profile.lines.value('number', line);
      if (rows[number - 1]) rows[number - 1].line = line;
      else textless.push({number, text: profile.lineText(line), line});
    }
    this.#text = rows.concat(textless.sort((a, b) => a.number - b.number));
    this.note.textContent = profile.files.text('note', file);
  }

  /** @param {number} file */
  #drawHeading(file) {
    const {lines} = this.page.profile;
    this.#columns = columnsOf(lines, SOURCE_FIGURES[this.metric.key])
      .filter(({key}, i) => i === 0 || this.byFile[file].some(line => lines.text(key, line)));
    const digits = Math.max(4, `${this.#text.at(-1)?.number}`.length);
    const {style} = this.list.element;
    const widths = (/** @type {number} */ count) =>
      `${digits + 2}ch ${widthsOf(lines, this.#columns.slice(0, count), this.byFile[file])} 1fr`;
    style.setProperty('--columns', widths(Infinity));
    style.setProperty('--few-columns', widths(1));
    this.list.heading.classList.add('line');
    this.list.heading.replaceChildren(make('span', {class: 'figure number'}, 'line'),
      ...this.#columns.map(drawHeading), make('code'));
  }

  #arrange() {
    const opened = new Set(this.#opened);
    this.#rows = [];
    for (const row of this.#text) {
      this.#rows.push(row);
      if (!opened.has(row.line)) continue;
      for (const draw of this.#instructions.get(row.line) ?? []) this.#rows.push(draw);
    }
    this.map.show(this.#rows.length, index => this.#heatOf(this.#lineAt(index)));
  }

  #fetchOpened() {
    for (const line of this.#opened.filter(each => !this.#instructions.has(each))) {
      this.#instructions.set(line, []);
      this.page.profile.code(line).then(code => {
        const current = this.list.current === NONE ? NONE : this.#shown.target;
        this.#instructions.set(line, instructionRows(code));
        this.#arrange();
        if (!this.element.isConnected) return;
        this.list.show(this.#rows.length, this.#indexOf(current));
        this.#reveal(current);
      });
    }
  }
}
