// Turns the sheet `moments` (see Moment in ../../threads.h) into a lane of spans for each thread,
// one for the collector and one for the size of the heap.
import {NONE} from './sheet.js';

/**
 * @typedef {object} Span
 * @property {number} start
 * @property {number} end
 * @property {'running' | 'ready' | 'blocked' | 'collector' | 'heap'} state
 * @property {number} [bytes] of the heap
 * @property {number} [line] where a thread waits
 * @property {{thread: number, line: number}} [waker] what ended its wait; thread 0 is the host
 */

/** @typedef {{name: string, function: number, spans: Span[]}} Lane its spans are in order */

/** @param {Lane} lane @param {number} ns */
function endSpan({spans}, ns) {
  const last = spans.at(-1);
  if (last && last.end > ns) last.end = ns;
  return last;
}

/** @param {import('./profile.js').Profile} profile */
export function lanesOf(profile) {
  const moments = profile.sheet('moments');
  /** @type {Lane[]} */
  const [heap, collector] = ['heap', 'collector'].map(name => ({name, function: NONE, spans: []}));
  /** @type {Map<number, Lane>} */
  const threads = new Map();
  const begin = (/** @type {Lane} */ lane, /** @type {Omit<Span, 'end'>} */ span) => {
    endSpan(lane, span.start);
    lane.spans.push({...span, end: Infinity});
  };
  /** @type {Lane | null} */
  let running = null;
  let now = 0;
  for (let row = 0; row < moments.length; row++) {
    const start = now += moments.value('after', row);
    const kind = moments.text('kind', row);
    const other = moments.value('other', row);
    if (kind === 'heap') begin(heap, {start, state: 'heap', bytes: other});
    if (kind === 'collector') collector.spans.push({start: now - other, end: now, state: kind});
    if (kind === 'heap' || kind === 'collector') continue;

    const id = moments.value('thread', row);
    const fn = moments.index('entry', row);
    const line = moments.index('line', row);
    const lane = threads.get(id) ??
      {name: `${id} ${profile.functionName(fn)}`, function: fn, spans: []};
    threads.set(id, lane);
    if (kind === 'run' && lane !== running) {
      if (running) begin(running, {start, state: 'ready'});
      begin(lane, {start, state: 'running'});
      running = lane;
    } else if (kind === 'start' || kind === 'wake') {
      const wait = endSpan(lane, now);
      if (wait?.state === 'blocked') wait.waker = {thread: other, line};
      begin(lane, {start, state: 'ready'});
    } else if (kind === 'block') {
      begin(lane, {start, state: 'blocked', line});
    } else if (kind === 'end') {
      endSpan(lane, now);
    }
    if (kind !== 'run' && lane === running) running = null;
  }
  const end = Math.max(now + 1, profile.about.value('timeline_end', 0));
  const lanes = [heap, collector].filter(({spans}) => spans.length > 0)
    .concat([...threads].sort(([a], [b]) => a - b).map(([, lane]) => lane));
  for (const lane of lanes) endSpan(lane, end);
  return {lanes, start: moments.value('after', 0), end};
}

/**
 * The first span that ends after the time.
 * @param {Lane} lane
 * @param {number} ns
 */
export function spanAfter({spans}, ns) {
  let low = 0;
  for (let high = spans.length; low < high;) {
    const middle = (low + high) >> 1;
    if (spans[middle].end <= ns) low = middle + 1;
    else high = middle;
  }
  return low;
}
