// The stacks merged by function, from the callers down or, inverted, from the callees up.
// A node's children are made when they are first asked for: most are too narrow ever to be drawn.
import {NONE} from './sheet.js';

/** @typedef {{stacks: import('./stacks.js').Stacks, key: string, inverted: boolean}} TreeShape */

export class TreeNode {
  /**
   * The frames that the node merges.
   * @type {number[]}
   */
  frames = [];
  /**
   * For each of them the frame whose amount counts: itself or, inverted, the stack's last.
   * @type {number[]}
   */
  sources = [];
  total = 0;
  /** The sum of the totals to its left. */
  start = 0;
  /** @type {TreeNode[] | null} */
  #children = null;

  /** @param {TreeShape} shape @param {TreeNode | null} parent @param {number} fn */
  constructor(shape, parent, fn) {
    this.shape = shape;
    this.parent = parent;
    this.function = fn;
    /** @type {number} */
    this.depth = parent ? parent.depth + 1 : 0;
  }

  /** @param {TreeShape} shape */
  static root(shape) {
    const root = new TreeNode(shape, null, NONE);
    root.sources = shape.inverted ? [...shape.stacks.preorder] : shape.stacks.roots;
    root.total = root.amount(shape.key);
    return root;
  }

  /**
   * Its total in any column.
   * @param {string} key
   */
  amount(key) {
    const amounts = this.#amounts(key);
    return this.sources.reduce((sum, source) => sum + amounts[source], 0);
  }

  /** The widest first. */
  get children() {
    this.#children ??= this.#merge();
    return this.#children;
  }

  /** The functions that lead to it from the root. */
  get path() {
    const path = [];
    for (let node = /** @type {TreeNode} */ (this); node.parent; node = node.parent) {
      path.push(node.function);
    }
    return path.reverse();
  }

  /**
   * The node at the end of a path, or as far along it as there are nodes.
   * @param {number[]} path
   */
  follow(path) {
    let node = /** @type {TreeNode} */ (this);
    for (const fn of path) {
      const child = node.children.find(each => each.function === fn);
      if (!child) break;
      node = child;
    }
    return node;
  }

  /** The line that has the most of its total. A builtin has none, so it gives its caller's. */
  get costliestLine() {
    const {sheet, parents} = this.shape.stacks;
    const amounts = this.#amounts(this.shape.key);
    /** @type {Map<number, number>} */
    const sums = new Map();
    let best = NONE;
    this.frames.forEach((frame, i) => {
      let row = frame;
      while (row !== NONE && sheet.index('line', row) === NONE) row = parents[row];
      const line = sheet.index('line', row);
      const sum = (sums.get(line) ?? 0) + amounts[this.sources[i]];
      sums.set(line, sum);
      if (sum > (sums.get(best) ?? 0)) best = line;
    });
    return best;
  }

  /** @param {string} key */
  #amounts(key) {
    const {stacks, inverted} = this.shape;
    return inverted ? stacks.own(key) : stacks.totals(key);
  }

  #merge() {
    const {stacks, key, inverted} = this.shape;
    const amounts = this.#amounts(key);
    /** @type {Map<number, TreeNode>} */
    const byFunction = new Map();
    const add = (/** @type {number} */ frame, source = frame) => {
      if (frame === NONE) return;
      const fn = stacks.functions[frame];
      const child = byFunction.get(fn) ?? new TreeNode(this.shape, this, fn);
      byFunction.set(fn, child);
      child.frames.push(frame);
      child.sources.push(source);
      child.total += amounts[source];
    };
    if (!this.parent) for (const source of this.sources) add(source);
    this.frames.forEach((frame, i) => {
      if (inverted) add(stacks.parents[frame], this.sources[i]);
      else for (const child of stacks.children[frame]) add(child);
    });

    const children = [...byFunction.values()].filter(child => child.total > 0);
    children.sort((a, b) => b.total - a.total || a.function - b.function);
    let {start} = this;
    for (const child of children) {
      child.start = start;
      start += child.total;
    }
    return children;
  }
}
