// Lays a tree out as a flame graph, from the top down, and paints the part that is in view.
import {make} from './dom.js';

/** @typedef {import('./tree.js').TreeNode} TreeNode */
/** @typedef {{node: TreeNode, x: number, width: number}} Box */
/** @typedef {{name: string, fill: string, isFaint: boolean, isSelected: boolean}} Look */

const FRAME_HEIGHT = 20;
const NARROWEST_FRAME = 0.4;
const LABEL_MARGIN = 3;

/**
 * What fits of a name. Its module goes first, since that says the least; a stump is left out.
 * @param {CanvasRenderingContext2D} context
 * @param {string} name
 * @param {number} width
 */
function fitName(context, name, width) {
  const fits = (/** @type {string} */ text) => context.measureText(text).width <= width;
  if (fits(name)) return name;
  const short = name.replace(/^([\w$]+\.)+(?=[A-Za-z_])/, '');
  if (fits(short)) return short;
  const letters = [...short.slice(0, width / 3)];
  while (letters.length >= 3 && !fits(`${letters.join('')}…`)) letters.pop();
  return letters.length >= 3 ? `${letters.join('')}…` : '';
}

export class FlameCanvas {
  /**
   * By depth.
   * @type {Box[][]}
   */
  #rows = [];
  /** @type {{zoom: TreeNode, cursor: TreeNode, lookOf: (node: TreeNode) => Look} | null} */
  #scene = null;

  constructor() {
    this.canvas = make('canvas');
    this.depths = make('div', {}, this.canvas);
    this.element = make('div',
      {class: 'flames', tabindex: 0, role: 'application', 'aria-label': 'Flame graph'},
      this.depths);
    this.element.onscroll = () => this.#paint();
    new ResizeObserver(() => this.#layOut()).observe(this.element);
    matchMedia('(prefers-color-scheme: dark)').addEventListener('change', () => this.#paint());
  }

  /** @param {TreeNode} zoom @param {TreeNode} cursor @param {(node: TreeNode) => Look} lookOf */
  show(zoom, cursor, lookOf) {
    this.#scene = {zoom, cursor, lookOf};
    this.#layOut();
  }

  /** @param {TreeNode} node */
  reveal(node) {
    const {element} = this;
    const top = node.depth * FRAME_HEIGHT;
    const least = top + 3 * FRAME_HEIGHT - element.clientHeight;
    element.scrollTop = Math.min(top - FRAME_HEIGHT, Math.max(element.scrollTop, least));
  }

  /** @param {MouseEvent} event */
  nodeAt({clientX, clientY}) {
    const {left, top} = this.depths.getBoundingClientRect();
    const row = this.#rows[Math.floor((clientY - top) / FRAME_HEIGHT)];
    return row?.find(({x, width}) => clientX - left >= x && clientX - left < x + width)?.node;
  }

  /** @param {TreeNode} node @param {TreeNode} zoom @returns {Box} */
  #boxOf(node, zoom) {
    const scale = this.element.clientWidth / (zoom.total || 1);
    if (node.depth <= zoom.depth) return {node, x: 0, width: this.element.clientWidth};
    return {node, x: (node.start - zoom.start) * scale, width: node.total * scale};
  }

  #layOut() {
    if (!this.#scene || !this.element.isConnected) return;
    const {zoom, cursor} = this.#scene;
    this.#rows = [];
    for (let node = zoom.parent; node; node = node.parent) {
      this.#rows.push([this.#boxOf(node, zoom)]);
    }
    this.#rows.reverse();
    const least = zoom.total * NARROWEST_FRAME / this.element.clientWidth;
    for (let nodes = [zoom]; nodes.length > 0;) {
      this.#rows.push(nodes.map(node => this.#boxOf(node, zoom)));
      nodes = nodes.flatMap(node => node.children.filter(child => child.total >= least));
    }
    this.depths.style.height = `${Math.max(this.#rows.length, cursor.depth + 1) * FRAME_HEIGHT}px`;
    this.#paint();
  }

  #paint() {
    const context = this.canvas.getContext('2d');
    if (!context || !this.#scene || !this.element.isConnected) return;
    const {clientWidth: width, scrollTop} = this.element;
    const height = Math.min(this.element.clientHeight, this.depths.offsetHeight);
    this.canvas.width = width * devicePixelRatio;
    this.canvas.height = height * devicePixelRatio;
    this.canvas.style.cssText = `width: ${width}px; height: ${height}px`;
    context.scale(devicePixelRatio, devicePixelRatio);
    context.translate(0, -scrollTop);
    const style = getComputedStyle(this.element);
    context.font = `${style.fontSize} ${style.fontFamily}`;
    context.textBaseline = 'middle';
    context.strokeStyle = style.color;

    const {zoom, cursor, lookOf} = this.#scene;
    const rows = this.#rows.slice(Math.floor(scrollTop / FRAME_HEIGHT),
      Math.ceil((scrollTop + height) / FRAME_HEIGHT));
    for (const box of rows.flat()) paintBox(context, box, lookOf(box.node), style.color);
    // The cursor may be on a frame that is too narrow to be drawn.
    const box = this.#boxOf(cursor, zoom);
    context.lineWidth = 2;
    context.strokeRect(Math.min(box.x + 1, width - 3), cursor.depth * FRAME_HEIGHT + 1,
      Math.max(2, box.width - 3), FRAME_HEIGHT - 3);
  }
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Box} box
 * @param {Look} look
 * @param {string} ink
 */
function paintBox(context, {node, x, width}, {name, fill, isFaint, isSelected}, ink) {
  const y = node.depth * FRAME_HEIGHT;
  const painted = width > 3 ? width - 1 : width;
  context.globalAlpha = isFaint ? 0.35 : 1;
  context.fillStyle = fill;
  context.fillRect(x, y, painted, FRAME_HEIGHT - 1);
  context.globalAlpha = 1;
  context.fillStyle = ink;
  if (isSelected) context.fillRect(x, y + FRAME_HEIGHT - 3, Math.max(1, painted), 2);
  const label = width > 16 ? fitName(context, name, painted - 2 * LABEL_MARGIN) : '';
  if (label) context.fillText(label, x + LABEL_MARGIN, y + FRAME_HEIGHT / 2);
}
