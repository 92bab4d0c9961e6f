// The flame graph's view: what its frames say, and what the mouse and the keys do.
import {numbersOf} from './address.js';
import {changeClass} from './columns.js';
import {Choice, keyHints, make, onKey} from './dom.js';
import {FlameCanvas} from './flame_canvas.js';
import {METRICS} from './profile.js';
import {patternOf} from './search.js';
import {NONE} from './sheet.js';
import {Tooltip} from './tooltip.js';
import {TreeNode} from './tree.js';
import {counted, formatShare, formatTime} from './units.js';

/**
 * Hue and saturation, by a function's `kind`.
 * @type {Record<string, [number, number]>}
 */
const HUES = {
  '': [28, 85], native: [208, 65], collector: [280, 45], waiting: [215, 8],
  match: [320, 85], more: [4, 85], less: [210, 85],
  perhaps_more: [4, 22], perhaps_less: [210, 28],
};
const DARK_SCHEME = matchMedia('(prefers-color-scheme: dark)');

/** @param {string} kind @param {number} strength from 0 to 1 */
export function colourOf(kind, strength, turn = 0) {
  const [hue, saturation] = HUES[kind];
  return DARK_SCHEME.matches
    ? `hsl(${hue + turn} ${0.75 * saturation}% ${20 + 16 * strength}%)`
    : `hsl(${hue + turn} ${saturation}% ${90 - 24 * strength}%)`;
}

/**
 * A number from 0 to 1 that tells neighbours apart.
 * @param {string} name
 */
function shadeOf(name) {
  let hash = 0;
  for (let i = 0; i < name.length; i++) hash = (hash * 31 + name.charCodeAt(i)) % 101;
  return hash / 100;
}

export class Flame {
  /**
   * Which functions the search matches; null without one.
   * @type {boolean[] | null}
   */
  #matches = null;
  #selected = NONE;

  /** @param {import('./names.js').Page} page */
  constructor(page) {
    const {profile, address} = page;
    this.page = page;
    this.metrics = METRICS.filter(({key}) => key === 'time' || profile.stacks.sheet.has(key))
      .map(metric => (profile.isComparison && metric.key === 'time'
        ? {...metric, title: 'New time'}
        : metric));
    /** @type {import('./profile.js').Metric} */
    this.metric = this.metrics[0];
    this.root = TreeNode.root({stacks: profile.stacks, key: this.metric.key, inverted: false});
    this.zoom = this.cursor = this.root;

    this.choice = new Choice('Width', this.metrics, metric => address.go({metric, zoom: ''}));
    this.invert = make('button', {title: 'Begin with the callees'}, 'Invert');
    this.invert.onclick = () => this.#invert();
    this.reset = make('button', {}, 'Reset zoom');
    this.reset.onclick = () => this.escape();
    this.found = make('span', {class: 'found', role: 'status'});
    this.status = make('span', {role: 'status'});
    this.graph = new FlameCanvas();
    const hints =
      keyHints({'← → ↑ ↓': 'move', Enter: 'zoom', Esc: 'reset', s: 'source', i: 'invert'});
    this.element = make('div', {class: 'view'},
      make('div', {class: 'tools'}, this.choice.element, this.invert, this.reset, this.found),
      this.graph.element, make('footer', {}, this.status, hints));
    this.#listen();
  }

  /** @param {import('./address.js').State} state */
  show(state) {
    const {profile} = this.page;
    this.metric = this.metrics.find(({key}) => key === state.metric) ?? this.metrics[0];
    const shape = {stacks: profile.stacks, key: this.metric.key, inverted: state.inverted !== ''};
    if (shape.key !== this.root.shape.key || shape.inverted !== this.root.shape.inverted) {
      this.root = TreeNode.root(shape);
    }
    const zoom = this.root.follow(numbersOf(state.zoom));
    const hasMoved = zoom !== this.zoom;
    this.zoom = zoom;
    this.#selected = profile.selection(state).function;
    if (!this.#isInZoom(this.cursor)) this.cursor = zoom;

    this.choice.show(shape.key);
    this.invert.setAttribute('aria-pressed', `${shape.inverted}`);
    this.reset.disabled = zoom === this.root;
    this.#search(patternOf(state.search));
    this.status.textContent = this.#describe(this.cursor).join(': ');
    this.graph.show(zoom, this.cursor, node => this.#lookOf(node));
    if (hasMoved) this.graph.reveal(zoom);
  }

  focus() {
    this.graph.element.focus({preventScroll: true});
  }

  /** Puts the cursor on the widest frame that matches. */
  firstMatch() {
    let best = null;
    for (const pending = [this.zoom]; pending.length > 0;) {
      const node = /** @type {TreeNode} */ (pending.pop());
      if (best && node.total <= best.total) continue;
      if (this.#matches?.[node.function]) best = node;
      else for (const child of node.children) pending.push(child);
    }
    this.#moveTo(best);
  }

  escape() {
    if (this.zoom === this.root) return false;
    this.page.address.go({zoom: ''});
    this.focus();
    return true;
  }

  #listen() {
    const {element} = this.graph;
    const tooltip = new Tooltip(element, event => {
      const node = this.graph.nodeAt(event);
      return node ? this.#describe(node) : [];
    });
    element.onclick = event => {
      const node = this.graph.nodeAt(event);
      tooltip.hide();
      if (event.detail === 2) this.#showSource();
      else if (node) this.#zoomTo(node);
    };
    const sibling = (/** @type {number} */ step) => () => {
      const siblings = this.cursor.parent?.children ?? [];
      if (this.cursor.depth <= this.zoom.depth) return;
      this.#moveTo(siblings[siblings.indexOf(this.cursor) + step]);
    };
    element.onkeydown = event => onKey(event, {
      ArrowUp: () => this.#moveTo(this.cursor.parent),
      ArrowDown: () => this.#moveTo(this.cursor.children.find(child => this.#isInZoom(child))),
      ArrowLeft: sibling(-1),
      ArrowRight: sibling(1),
      Enter: () => this.#zoomTo(this.cursor),
      s: () => this.#showSource(),
      i: () => this.#invert(),
    });
  }

  /**
   * Whether it is the zoomed frame, or above or below that.
   * @param {TreeNode} node
   */
  #isInZoom(node) {
    const [upper, lower] = node.depth < this.zoom.depth ? [node, this.zoom] : [this.zoom, node];
    let above = lower;
    while (above.parent && above.depth > upper.depth) above = above.parent;
    return above === upper;
  }

  /** @param {TreeNode | null | undefined} node */
  #moveTo(node) {
    if (!node) return;
    this.cursor = node;
    this.page.address.adjust(this.page.profile.select({function: node.function, line: NONE}));
    this.graph.reveal(node);
  }

  /** @param {TreeNode} node */
  #zoomTo(node) {
    this.cursor = node;
    const selection = this.page.profile.select({function: node.function, line: NONE});
    this.page.address.go({...selection, zoom: node.path.join('.')});
  }

  #invert() {
    this.page.address.go({inverted: this.root.shape.inverted ? '' : 'yes', zoom: ''});
  }

  #showSource() {
    const {profile, address} = this.page;
    const line = this.cursor.costliestLine;
    if (line !== NONE) address.go(profile.selectInSource({function: NONE, line}));
  }

  /** @param {RegExp | null} pattern */
  #search(pattern) {
    const {profile} = this.page;
    const matches = pattern && profile.functionNames.names.map(name => pattern.test(name));
    this.#matches = matches;
    this.found.classList.toggle('muted', !matches);
    if (!matches) {
      this.found.textContent = this.#note();
      return;
    }
    const {key} = this.metric;
    const {self, total} = profile.stacks.sumOfFunctions(key, fn => matches[fn]);
    const {size} = profile.stacks.sumByGroup(key, row => {
      const fn = profile.stacks.functions[row];
      return matches[fn] ? fn : NONE;
    });
    this.found.textContent = size === 0
      ? 'No frame matches'
      : `Matched ${counted(size, 'function')}: ${this.#amount(total)}; self ${this.#amount(self)}`;
  }

  #note() {
    const {profile} = this.page;
    if (this.root.total === 0) return 'Nothing was recorded.';
    if (profile.isComparison) {
      return 'Red is slower and blue faster, beyond noise. Dull colours may be noise.';
    }
    if (this.metric.key === 'blocked') return 'Below each function is what ended its waits.';
    const isEstimate = this.metric.key === 'time' && profile.about.value('estimated', 0);
    return isEstimate ? 'The stacks are estimated from call counts.' : '';
  }

  /** @param {number} amount */
  #amount(amount) {
    const {key, format} = this.metric;
    return `${format(amount)} (${formatShare(amount, this.page.profile.whole(key))})`;
  }

  /**
   * Its name and its figures.
   * @param {TreeNode} node
   */
  #describe(node) {
    const {profile} = this.page;
    const name = profile.functionName(node.function) || 'all';
    if (profile.isComparison) {
      const [old, now] = ['old_time', 'time'].map(key => formatTime(node.amount(key)));
      const verdicts = {change: 'beyond noise', unsure_change: 'unsure'};
      const changes = Object.entries(verdicts).map(([key, how]) => {
        const ns = node.amount(key);
        return ns ? `; ${ns > 0 ? '+' : ''}${formatTime(ns)} ${how}` : '';
      });
      return [name, `${old} → ${now}${changes.join('')}`];
    }
    const self = node.children.reduce((rest, child) => rest - child.total, node.total);
    const hasSelf = self >= 1 && node.children.length > 0 && !node.shape.inverted;
    return [name, this.#amount(node.total) + (hasSelf ? `; self ${this.#amount(self)}` : '')];
  }

  /** @param {TreeNode} node @returns {import('./flame_canvas.js').Look} */
  #lookOf(node) {
    const {profile} = this.page;
    const name = profile.functionName(node.function) || 'all';
    const isMatch = this.#matches?.[node.function] ?? false;
    return {
      name,
      fill: isMatch ? colourOf('match', 1) : this.#fillOf(node, name),
      isFaint: !isMatch && (this.#matches !== null || node.depth < this.zoom.depth),
      isSelected: node.parent !== null && node.function === this.#selected,
    };
  }

  /** @param {TreeNode} node @param {string} name */
  #fillOf(node, name) {
    const {profile} = this.page;
    if (profile.isComparison) {
      const sure = node.amount('change');
      const change = sure || node.amount('unsure_change');
      if (!change) return colourOf('waiting', 0.2);
      const part = Math.abs(change) / Math.max(node.amount('old_time'), node.amount('time'));
      return colourOf(`${sure ? '' : 'perhaps_'}${changeClass(change)}`, Math.min(1, part));
    }
    let kind = node.parent ? profile.functions.text('kind', node.function) : 'waiting';
    // Native code has the colour of the phase that it runs in.
    for (let above = node.parent; above && !node.shape.inverted; above = above.parent) {
      if (kind === 'native') kind = profile.functions.text('kind', above.function) || kind;
    }
    return colourOf(kind, 0.35 + 0.5 * shadeOf(name), kind ? 0 : 18 * shadeOf(`${name}.`) - 9);
  }
}
