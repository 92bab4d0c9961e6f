// Paints a lane. Each column of pixels is shared among the states by their time in it, so that
// thousands of short spans look like what they add up to.
import {make} from './dom.js';
import {spanAfter} from './lanes.js';
import {ROW_HEIGHT} from './list.js';

/** From the bottom of a column up. The colours serve both schemes. */
export const STATE_COLOURS = {
  running: '#e08a1e', ready: '#3f8fe0', blocked: '#8d949c55', collector: '#a86fcb', heap: '#3a9d6a',
};

/** @typedef {{start: number, end: number}} Range */

/**
 * For each state, how full each column is, from 0 to 1.
 * @param {import('./lanes.js').Lane} lane
 * @param {Range} range
 * @param {number} width
 */
function fillOfColumns(lane, {start, end}, width) {
  const fills = new Map(Object.keys(STATE_COLOURS).map(state => [state, new Float32Array(width)]));
  const greatest = lane.spans.reduce((most, {bytes = 0}) => Math.max(most, bytes), 1);
  const scale = width / (end - start);
  for (let i = spanAfter(lane, start); lane.spans[i]?.start < end; i++) {
    const span = lane.spans[i];
    const fill = /** @type {Float32Array} */ (fills.get(span.state));
    const left = Math.max(0, (span.start - start) * scale);
    const right = Math.min(width, (span.end - start) * scale);
    const height = (span.bytes ?? greatest) / greatest;
    for (let x = Math.floor(left); x < right; x++) {
      fill[x] += height * (Math.min(right, x + 1) - Math.max(left, x));
    }
  }
  return fills;
}

/**
 * @param {import('./lanes.js').Lane} lane
 * @param {Range} range
 * @param {number} cssWidth
 * @param {Range | undefined} outlined
 */
export function drawLane(lane, range, cssWidth, outlined) {
  const width = Math.max(1, Math.round(cssWidth * devicePixelRatio));
  const canvas = make('canvas', {width, height: ROW_HEIGHT});
  const context = canvas.getContext('2d');
  if (!context) return canvas;
  const floors = new Float32Array(width).fill(ROW_HEIGHT - 2);
  for (const [state, fill] of fillOfColumns(lane, range, width)) {
    context.fillStyle = STATE_COLOURS[/** @type {keyof STATE_COLOURS} */ (state)];
    fill.forEach((part, x) => {
      if (!part) return;
      // What is brief stays visible.
      const height = Math.min(floors[x] - 2, Math.max(2, part * (ROW_HEIGHT - 4)));
      floors[x] -= height;
      context.fillRect(x, floors[x], 1, height);
    });
  }
  if (outlined) {
    const xOf = (/** @type {number} */ ns) =>
      Math.max(-2, Math.min(width + 2, width * (ns - range.start) / (range.end - range.start)));
    context.strokeStyle = getComputedStyle(document.body).color;
    context.lineWidth = 2;
    context.strokeRect(xOf(outlined.start), 1,
      xOf(outlined.end) - xOf(outlined.start), ROW_HEIGHT - 2);
  }
  return canvas;
}
