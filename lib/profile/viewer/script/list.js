// A scrolling list of rows of one height, of which only those in view exist.
import {make, onKey} from './dom.js';
import {NONE} from './sheet.js';

/** As --row in viewer.css. */
export const ROW_HEIGHT = 22;
// Browsers cut off an element that is much taller, so a longer list scrolls faster.
const TALLEST = 15e6;
const SPARE_ROWS = 6;

/**
 * @typedef {object} ListOwner
 * @property {(index: number) => HTMLElement} drawRow
 * @property {(rows: number) => void} move by a key; Home and End give infinities
 * @property {(index: number, clicks: number) => void} [click]
 * @property {() => void} enter
 */

export class List {
  length = 0;
  /** The row that the keys move. */
  current = NONE;
  #owner;
  #top = 0;
  #first = 0;
  #end = 0;

  /** @param {string} label @param {ListOwner} owner */
  constructor(label, owner) {
    this.#owner = owner;
    this.heading = make('div', {class: 'row heading', role: 'row'});
    this.window = make('div', {class: 'window', role: 'rowgroup'});
    this.body = make('div', {class: 'body'}, this.window);
    this.element = make('div', {class: 'list', role: 'grid', tabindex: 0, 'aria-label': label},
      this.heading, this.body);
    this.element.onscroll = () => {
      this.#top = this.element.scrollTop * this.#speed;
      this.#fill();
    };
    this.element.onkeydown = event => this.#press(event);
    this.window.onclick = event => {
      const index = this.indexAt(event.clientY);
      if (index >= 0 && index < this.length) owner.click?.(index, event.detail);
    };
    new ResizeObserver(() => this.#fill()).observe(this.element);
  }

  /**
   * Draws the rows afresh.
   * @param {number} length
   * @param {number} current
   */
  show(length, current) {
    this.length = length;
    this.current = current;
    this.element.setAttribute('aria-rowcount', `${length + 1}`);
    this.element.setAttribute('aria-activedescendant', current === NONE ? '' : 'current-row');
    this.body.style.height = `${Math.min(TALLEST, length * ROW_HEIGHT)}px`;
    this.#end = this.#first;
    this.window.replaceChildren();
    this.scrollTo(this.#top);
  }

  /** @param {number} top in pixels from the first row */
  scrollTo(top) {
    this.#top = Math.max(0, Math.min(top, this.length * ROW_HEIGHT - this.#height));
    this.element.scrollTop = this.#top / this.#speed;
    this.#fill();
  }

  /**
   * Brings rows into view: by as little as it takes if they are near, and else to the middle.
   * @param {number} index
   */
  reveal(index, rows = 1) {
    const top = index * ROW_HEIGHT;
    const nearest = Math.min(top, Math.max(this.#top, top + rows * ROW_HEIGHT - this.#height));
    const middle = top - Math.max(0, this.#height - rows * ROW_HEIGHT) / 2;
    const isNear = Math.abs(nearest - this.#top) <= (rows + SPARE_ROWS) * ROW_HEIGHT;
    this.scrollTo(isNear ? nearest : middle);
  }

  /**
   * The row at a height in the browser's window.
   * @param {number} y
   */
  indexAt(y) {
    return this.#first + Math.floor((y - this.window.getBoundingClientRect().top) / ROW_HEIGHT);
  }

  get #height() {
    return Math.max(ROW_HEIGHT, this.element.clientHeight - this.heading.offsetHeight);
  }

  get #speed() {
    return Math.max(1, (this.length * ROW_HEIGHT - this.#height) / (TALLEST - this.#height));
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    if (event.target !== this.element) return;
    const page = Math.floor(this.#height / ROW_HEIGHT);
    const move = (/** @type {number} */ rows) => () => this.#owner.move(rows);
    const enter = () => this.#owner.enter();
    onKey(event, {
      ArrowDown: move(1), j: move(1), PageDown: move(page), End: move(Infinity),
      ArrowUp: move(-1), k: move(-1), PageUp: move(-page), Home: move(-Infinity),
      Enter: enter, ' ': enter,
    });
  }

  /** @param {number} index */
  #draw(index) {
    const row = this.#owner.drawRow(index);
    row.classList.add('row');
    row.setAttribute('role', 'row');
    row.setAttribute('aria-rowindex', `${index + 2}`);
    for (const cell of row.children) cell.setAttribute('role', 'gridcell');
    for (const link of row.querySelectorAll('a')) link.tabIndex = -1;
    if (index === this.current) {
      row.id = 'current-row';
      row.setAttribute('aria-selected', 'true');
    }
    return row;
  }

  // Rows that stay in view are kept, so that selected text survives scrolling.
  #fill() {
    if (!this.element.isConnected) return;
    const first = Math.max(0, Math.floor(this.#top / ROW_HEIGHT) - SPARE_ROWS);
    const last = Math.ceil((this.#top + this.#height) / ROW_HEIGHT) + SPARE_ROWS;
    const end = Math.min(this.length, last);
    if (first >= this.#end || end <= this.#first) {
      this.window.replaceChildren();
      this.#first = this.#end = first;
    }
    for (; this.#first < first; this.#first++) this.window.firstChild?.remove();
    for (; this.#end > end; this.#end--) this.window.lastChild?.remove();
    while (this.#first > first) this.window.prepend(this.#draw(--this.#first));
    while (this.#end < end) this.window.append(this.#draw(this.#end++));
    const skipped = this.#top - this.#top / this.#speed;
    this.window.style.top = `${first * ROW_HEIGHT - skipped}px`;
  }
}

/** @param {number} value @param {number} least @param {number} most */
export function clamp(value, least, most) {
  return Math.max(least, Math.min(most, value));
}
