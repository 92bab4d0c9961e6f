// The selected function: its figures, its callers, its callees and its costliest lines.
import {columnsOf, drawFigure} from './columns.js';
import {make} from './dom.js';
import {drawAxis, drawHistogram, longestOf} from './histogram.js';
import {drawLine} from './names.js';
import {NONE} from './sheet.js';
import {formatCount, formatShare} from './units.js';

const PANEL_FIGURES = 'self total self_time count:calls executed per_call min max cause ' +
  'bytes blocked status executed_change growth allocated_change moved_change ' +
  'count_change:calls time_change old_executed new_executed old_self new_self';
const ROWS_AT_FIRST = 10;

/**
 * A table that shows its first rows, and the others when asked.
 * @template Item
 * @param {string[]} headings the first says what the items are
 * @param {Item[]} items
 * @param {(item: Item) => (Node | string)[][]} cellsOf
 */
function drawSection(headings, items, cellsOf) {
  if (items.length === 0) return null;
  const [title, ...others] = headings;
  const body = make('tbody');
  const add = (/** @type {Item} */ item) =>
    body.append(make('tr', {}, ...cellsOf(item).map(cell => make('td', {}, ...cell))));
  const heads = [`${title} (${formatCount(items.length)})`, ...others].map(h => make('th', {}, h));
  const table = make('table', {}, make('thead', {}, make('tr', {}, ...heads)), body);
  const isLong = items.length > 1.5 * ROWS_AT_FIRST;
  (isLong ? items.slice(0, ROWS_AT_FIRST) : items).forEach(add);
  const more = make('button', {}, `Show all ${formatCount(items.length)}`);
  more.onclick = () => {
    items.slice(ROWS_AT_FIRST).forEach(add);
    body.rows[ROWS_AT_FIRST].querySelector('a')?.focus();
    more.remove();
  };
  return make('section', {'aria-label': title}, table, isLong ? more : null);
}

export class Panel {
  element = make('aside', {'aria-label': 'The selected function', tabindex: -1, hidden: ''});
  #function = NONE;

  /** @param {import('./names.js').Page} page */
  constructor(page) {
    this.page = page;
  }

  /** @param {number} fn */
  show(fn) {
    if (fn === this.#function) return;
    const hadFocus = this.element.contains(document.activeElement);
    this.#function = fn;
    this.element.hidden = fn === NONE;
    if (fn === NONE) return;
    this.element.replaceChildren(make('div', {}, ...this.#drawHead(fn), ...this.#drawFigures(fn),
      ...this.#drawNeighbours(fn), this.#drawLines(fn)));
    this.element.scrollTop = 0;
    if (hadFocus) this.element.focus();
  }

  /** @param {number} fn */
  #drawHead(fn) {
    const {profile, address} = this.page;
    const close =
      make('button', {class: 'close', 'aria-label': 'Close', title: 'Close (Esc)'}, '×');
    close.onclick = () => address.go({function: '', line: ''});
    const first = profile.functions.index('line', fn);
    const source = first === NONE
      ? null
      : address.link(profile.selectInSource({function: fn, line: NONE}),
        profile.lines.text('name', first));
    return [close, make('h2', {}, profile.functionName(fn)), source];
  }

  /** @param {number} fn */
  #drawFigures(fn) {
    const {functions, stacks} = this.page.profile;
    const list = make('dl');
    const add = (/** @type {string} */ title, /** @type {Node | string} */ figure, hint = '') =>
      list.append(make('div', {title: hint}, make('dt', {}, title), make('dd', {}, figure)));
    for (const {key, title, hint} of columnsOf(functions, PANEL_FIGURES)) {
      if (functions.text(key, fn)) add(title, drawFigure(functions, key, fn), hint);
    }
    if (list.children.length === 0 && !this.page.profile.isComparison) {
      const sums = Object.entries(stacks.sumOfFunctions('time', each => each === fn));
      for (const [title, ns] of sums) if (ns > 0) add(title, this.#share(ns));
    }
    const histogram = functions.text('histogram', fn);
    const longest = longestOf([histogram]);
    return histogram ? [list, drawHistogram(histogram, longest), drawAxis(longest)] : [list];
  }

  /** @param {number} ns */
  #share(ns) {
    const {profile} = this.page;
    const share = formatShare(ns, profile.whole('time'));
    const isEstimate = profile.about.value('estimated', 0) && !share.startsWith('<');
    return ns > 0 ? `${isEstimate ? '~' : ''}${share}` : '';
  }

  /**
   * The counts are exact, from `calls`; the times are from the stacks.
   * @param {number} fn
   */
  #drawNeighbours(fn) {
    const {profile, address} = this.page;
    const {calls, stacks} = profile;
    const sides = [
      {title: 'Callers', near: 'callee', far: 'function', of: (/** @type {number} */ row) =>
        (stacks.functions[row] === fn ? stacks.callerOf(row) : NONE)},
      {title: 'Callees', near: 'function', far: 'callee', of: (/** @type {number} */ row) =>
        (stacks.callerOf(row) === fn ? stacks.functions[row] : NONE)},
    ];
    return sides.map(({title, near, far, of}) => {
      const times = stacks.sumByGroup('time', of);
      /** @type {Map<number, number>} */
      const counts = new Map();
      for (const row of calls.rows(each => calls.index(near, each) === fn)) {
        const other = calls.index(far, row);
        counts.set(other, (counts.get(other) ?? 0) + calls.value('count', row));
      }
      const others = [...new Set([...times.keys(), ...counts.keys()])]
        .map(other => ({other, ns: times.get(other) ?? 0, count: counts.get(other) ?? 0}))
        .sort((a, b) => b.ns - a.ns || b.count - a.count);
      const headings = [title, profile.isComparison ? 'new' : 'total', counts.size ? 'calls' : ''];
      return drawSection(headings, others, ({other, ns, count}) => [
        [address.link(profile.select({function: other, line: NONE}), profile.functionName(other))],
        [this.#share(ns)],
        [count ? formatCount(count) : ''],
      ]);
    });
  }

  /** @param {number} fn */
  #drawLines(fn) {
    const {lines, isComparison} = this.page.profile;
    const columns = columnsOf(lines, isComparison ? 'executed_change time_change' : 'self total');
    const weightOf = (/** @type {number} */ line) =>
      Math.abs(lines.value(isComparison ? 'weight' : 'total', line));
    const own = lines.rows(line => lines.index('function', line) === fn && weightOf(line) > 0)
      .sort((a, b) => weightOf(b) - weightOf(a));
    const title = isComparison ? 'Changed lines' : 'Costliest lines';
    return drawSection([title, ...columns.map(column => column.title)], own, line => [
      drawLine(this.page, line, null),
      ...columns.map(({key}) => [lines.text(key, line)]),
    ]);
  }
}
