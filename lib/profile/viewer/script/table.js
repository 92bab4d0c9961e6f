// A sheet as a table that is searched and sorted whole.
import {columnsOf, drawFigure, widthsOf} from './columns.js';
import {keyHints, make} from './dom.js';
import {List, clamp} from './list.js';
import {ITSELF, referred} from './names.js';
import {patternOf} from './search.js';
import {NONE} from './sheet.js';
import {counted, formatCount} from './units.js';

/**
 * @typedef {object} TablePlan
 * @property {string} key
 * @property {string} title
 * @property {string} sheet
 * @property {string} noun what a row is
 * @property {import('./names.js').NameMaker[]} names the first leads the row; the others end it
 * @property {string} figures as columnsOf takes them
 * @property {string} [sort] the usual column; without one, the rows go by rank
 * @property {string} [needs] a column that listed rows have
 * @property {string} [function] the column that says what a row selects, or ITSELF
 * @property {string} [line] likewise
 * @property {{key: string, say: (sum: number, page: import('./names.js').Page) => string}} [sum]
 */

/**
 * Those that the table lists.
 * @param {import('./sheet.js').Sheet} sheet
 * @param {TablePlan} plan
 */
export function listedRows(sheet, {needs = 'rank'}) {
  const ranks = sheet.values.rank ?? [];
  const needed = sheet.values[needs] ?? [];
  const rows = sheet.rows(row => typeof ranks[row] === 'number' && typeof needed[row] === 'number');
  return rows.sort((a, b) => sheet.value('rank', a) - sheet.value('rank', b));
}

export class Table {
  /** @type {number[]} */
  #rows = [];
  /** @type {Map<string, number[]>} */
  #orders = new Map();
  #shown = {sort: '', search: /** @type {string | null} */ (null), function: NONE, line: NONE};
  /** @type {RegExp | null} */
  #pattern = null;
  #currentRow = NONE;

  /** @param {import('./names.js').Page} page @param {TablePlan} plan */
  constructor(page, plan) {
    this.page = page;
    this.plan = plan;
    this.sheet = page.profile.sheet(plan.sheet);
    this.listed = listedRows(this.sheet, plan);
    this.names = plan.names.map(name => name(page, this.sheet))
      .filter(({key}, i) => i === 0 || this.sheet.has(key));
    this.figures = columnsOf(this.sheet, plan.figures)
      .filter(({key}) => this.listed.some(row => this.sheet.text(key, row)));
    const asked = page.profile.about.text('sort', 0)
      .replace('instructions', 'executed').replace('source', ITSELF);
    this.usualSort = this.#sortOf(asked) ?? this.#sortOf(plan.sort ?? '') ?? '';
    this.list = new List(plan.title, this);
    this.status = make('span', {role: 'status'});
    const hints = keyHints({'↑ ↓': 'select', Enter: 'source'});
    const footer = make('footer', {}, this.status, plan.function ? hints : null);
    this.element = make('div', {class: 'view table'}, this.list.element, footer);

    const [first, ...others] = this.names;
    const widths = [first.width, widthsOf(this.sheet, this.figures, this.listed)];
    this.list.element.style.setProperty('--columns',
      [...widths, ...others.map(name => name.width)].join(' '));
    this.list.heading.append(...[first, ...this.figures, ...others].map(c => this.#drawHeading(c)));
  }

  /** @param {import('./address.js').State} state */
  show(state) {
    const sort = this.#sortOf(state.sort) ?? this.usualSort;
    const selection = this.page.profile.selection(state);
    const was = this.#shown;
    this.#shown = {sort, search: state.search, ...selection};
    const isReordered = sort !== was.sort || state.search !== was.search;
    if (isReordered) this.#order(sort, state.search);

    const isSelected = (/** @type {number} */ row) => this.#isSelected(row, selection);
    if (this.plan.function && !isSelected(this.#currentRow)) {
      this.#currentRow = this.#rows.find(isSelected) ?? NONE;
    }
    const current = this.#rows.indexOf(this.#currentRow);
    this.list.show(this.#rows.length, current);
    if (isReordered) this.list.scrollTo(0);
    const hasMoved = selection.function !== was.function || selection.line !== was.line;
    if (hasMoved && current !== NONE) this.list.reveal(current);
  }

  focus() {
    this.list.element.focus({preventScroll: true});
  }

  firstMatch() {
    this.move(-Infinity);
  }

  /** @param {number} index */
  drawRow(index) {
    const row = this.#rows[index];
    const [first, ...others] = this.names.map(name =>
      make('span', {class: 'name'}, ...name.draw(row, this.#pattern)));
    const figures = this.figures.map(({key}) => drawFigure(this.sheet, key, row));
    const element = make('div', {}, first, ...figures, ...others);
    const fn = this.#target(row).function;
    element.classList.toggle('muted', this.sheet.value('outside', row) > 0);
    element.classList.toggle('related', fn !== NONE && fn === this.#shown.function);
    return element;
  }

  /** @param {number} rows */
  move(rows) {
    if (this.#rows.length === 0) return;
    const index = clamp(this.list.current + rows, 0, this.#rows.length - 1);
    this.page.address.adjust(this.#choose(index));
    this.list.reveal(index);
  }

  /** @param {number} index @param {number} clicks */
  click(index, clicks) {
    this.page.address.go(this.#choose(index));
    if (clicks === 2) this.enter();
  }

  enter() {
    const {profile, address} = this.page;
    const target = this.#target(this.#currentRow);
    if (profile.lineOf(target) !== NONE) address.go(profile.selectInSource(target));
  }

  /**
   * Makes the row the current one, and gives the changes of state.
   * @param {number} index
   */
  #choose(index) {
    this.#currentRow = this.#rows[index];
    return this.plan.function ? this.page.profile.select(this.#target(this.#currentRow)) : {};
  }

  /** @param {number} row */
  #target(row) {
    const [fn, line] = [this.plan.function, this.plan.line].map(key =>
      (key && row !== NONE ? referred(this.sheet, key, row) : NONE));
    return {function: fn, line};
  }

  /** @param {number} row @param {import('./profile.js').Selection} selection */
  #isSelected(row, selection) {
    const {function: fn, line} = this.#target(row);
    if (row === NONE || (fn === NONE && row !== this.#currentRow)) return false;
    return fn === selection.function && (line === NONE || line === selection.line);
  }

  /**
   * Null unless the table has the column.
   * @param {string} sort
   */
  #sortOf(sort) {
    const key = sort.replace(/^-/, '');
    return [...this.names, ...this.figures].some(column => column.key === key) ? sort : null;
  }

  /** @param {{key: string, title: string, hint?: string}} column */
  #drawHeading({key, title, hint}) {
    const button = make('button', {title: hint ?? ''}, title);
    button.onclick = () => this.page.address.go({sort: this.#shown.sort === key ? `-${key}` : key});
    const kind = hint ? 'figure' : 'name';
    return make('span', {class: kind, role: 'columnheader', 'data-key': key}, button);
  }

  /** @param {string} sort @param {string} search */
  #order(sort, search) {
    const key = sort.replace(/^-/, '');
    const isReversed = key !== sort;
    const order = this.#orders.get(sort) ?? this.#sorted(key, isReversed);
    this.#orders.set(sort, order);
    const pattern = this.#pattern = patternOf(search);
    this.#rows = pattern
      ? order.filter(row => this.names.some(name => pattern.test(name.text(row))))
      : order;

    for (const heading of this.list.heading.children) {
      const rises = this.#isNumeric(key) === isReversed;
      if (heading.getAttribute('data-key') !== key) heading.removeAttribute('aria-sort');
      else heading.setAttribute('aria-sort', rises ? 'ascending' : 'descending');
    }
    const {noun, sum} = this.plan;
    const [found, listed] = [this.#rows, order]
      .map(rows => rows.length - this.sheet.sum('outside', rows));
    const all = counted(listed, noun);
    const count = pattern ? `${formatCount(found)} of ${all} match` : all;
    const added = sum && this.#rows.length > 0
      ? `: ${sum.say(this.sheet.sum(sum.key, this.#rows), this.page)}`
      : '';
    this.status.textContent = count + added;
  }

  /** @param {string} key */
  #isNumeric(key) {
    return key in this.sheet.values && !this.names.some(name => name.key === key);
  }

  /**
   * The greatest figure comes first, or the first name. Rows without a figure always come last.
   * @param {string} key
   * @param {boolean} isReversed
   */
  #sorted(key, isReversed) {
    const sign = isReversed ? -1 : 1;
    if (!key) return this.listed;
    if (this.#isNumeric(key)) {
      const values = this.sheet.values[key] ?? [];
      const last = -sign * Number.MAX_VALUE;
      return [...this.listed].sort((a, b) => sign * ((values[b] ?? last) - (values[a] ?? last)));
    }
    const column = this.names.find(name => name.key === key);
    const placeOf = column?.place;
    if (placeOf) return [...this.listed].sort((a, b) => sign * (placeOf(a) - placeOf(b)));
    const textOf = column?.text ?? (row => this.sheet.text(key, row));
    const {compare} = new Intl.Collator('en', {numeric: true});
    return this.listed.map(row => ({row, text: textOf(row)}))
      .sort((a, b) => Number(!a.text) - Number(!b.text) || sign * compare(a.text, b.text))
      .map(({row}) => row);
  }
}
