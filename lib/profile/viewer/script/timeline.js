// The threads, the collector and the heap over time.
import {numbersOf} from './address.js';
import {keyHints, make, onKey} from './dom.js';
import {STATE_COLOURS, drawLane} from './lane_canvas.js';
import {lanesOf, spanAfter} from './lanes.js';
import {List, clamp} from './list.js';
import {marked, patternOf} from './search.js';
import {NONE} from './sheet.js';
import {Tooltip} from './tooltip.js';
import {formatBytes, formatTime} from './units.js';

/** @typedef {import('./lanes.js').Lane} Lane */
/** @typedef {import('./lanes.js').Span} Span */

const SHORTEST_RANGE_NS = 200;
const TICK_PIXELS = 130;
const LEAST_DRAG = 5;

export class Timeline {
  /**
   * Those that the search leaves.
   * @type {Lane[]}
   */
  #lanes = [];
  /** @type {Lane | undefined} */
  #lane;
  /** The span of that lane that the keys move. */
  #span = NONE;
  /** @type {RegExp | null} */
  #pattern = null;
  #selected = NONE;

  /** @param {import('./names.js').Page} page */
  constructor(page) {
    this.page = page;
    this.whole = lanesOf(page.profile);
    this.range = {start: this.whole.start, end: this.whole.end};
    this.list = new List('Timeline', this);
    this.ticks = make('span', {class: 'ticks'});
    this.list.heading.append(make('span', {class: 'name'}, 'thread'), this.ticks);
    this.status = make('span', {role: 'status'});
    this.reset = make('button', {}, 'Reset zoom');
    this.reset.onclick = () => this.escape();
    const legend = Object.entries(STATE_COLOURS).map(([state, colour]) =>
      make('span', {}, make('i', {style: `background: ${colour}`}), state));
    const isCut = page.profile.about.value('forgotten', 0) > 0;
    const hints =
      keyHints({'← →': 'step', Enter: 'zoom to it', '+ -': 'zoom', Esc: 'reset', s: 'source'});
    this.element = make('div', {class: 'view timeline'},
      make('div', {class: 'tools'}, this.reset, make('span', {class: 'legend'}, ...legend),
        make('span', {class: 'muted'}, 'By the wall clock, probes included.',
          isCut ? ' Only the end of the run was kept.' : '')),
      this.list.element, make('footer', {}, this.status, hints));
    this.#listenToKeys();
    this.#listenToMouse();
    new ResizeObserver(() => this.element.isConnected && this.#redraw()).observe(this.ticks);
  }

  /** @param {import('./address.js').State} state */
  show(state) {
    const [start, end] = numbersOf(state.range);
    this.range = end > start ? {start, end} : {start: this.whole.start, end: this.whole.end};
    this.reset.disabled = !(end > start);
    this.#selected = this.page.profile.selection(state).function;
    const pattern = this.#pattern = patternOf(state.search);
    this.#lanes = this.whole.lanes.filter(({name, spans}) =>
      !pattern || pattern.test(name) || ['heap', 'collector'].includes(spans[0]?.state));
    this.#redraw();
  }

  focus() {
    this.list.element.focus({preventScroll: true});
  }

  firstMatch() {
    const index = this.#lanes.findIndex(({name}) => this.#pattern?.test(name));
    if (index !== NONE) this.#choose(index, this.range.start);
  }

  escape() {
    if (this.reset.disabled) return false;
    this.page.address.go({range: ''});
    this.focus();
    return true;
  }

  /** @param {number} index */
  drawRow(index) {
    const lane = this.#lanes[index];
    const outlined = lane === this.#lane ? lane.spans[this.#span] : undefined;
    const isRelated = lane.function !== NONE && lane.function === this.#selected;
    return make('div', {class: isRelated ? 'related' : ''},
      make('span', {class: 'name', title: lane.name}, ...marked(lane.name, this.#pattern)),
      drawLane(lane, this.range, this.ticks.clientWidth, outlined));
  }

  /** @param {number} rows */
  move(rows) {
    const index = clamp(this.list.current + rows, 0, this.#lanes.length - 1);
    this.#choose(index, Math.max(this.range.start, this.#lane?.spans[this.#span]?.start ?? 0));
  }

  enter() {
    const span = this.#lane?.spans[this.#span];
    if (span) this.#zoom((span.start + span.end) / 2, 3 * (span.end - span.start), 'go');
  }

  #redraw() {
    const {start, end} = this.range;
    const least = (end - start) * TICK_PIXELS / Math.max(TICK_PIXELS, this.ticks.clientWidth) * 0.7;
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * ([1, 2, 5].find(factor => factor * power >= least) ?? 10);
    // Where times would read alike, all but the first are given as distances.
    const isFine = step < end / 100;
    const first = Math.ceil(start / step) * step;
    this.ticks.replaceChildren();
    for (let ns = first; ns < end; ns += step) {
      const label = isFine && ns > first ? `+${formatTime(ns - first)}` : formatTime(ns);
      const style = `left: ${100 * (ns - start) / (end - start)}%`;
      this.ticks.append(make('span', {style}, label));
    }
    const lane = this.#lane;
    const span = lane?.spans[this.#span];
    this.status.textContent =
      lane && span ? this.#describe(lane, span).join('; ') : 'Drag to zoom.';
    this.list.show(this.#lanes.length, lane ? this.#lanes.indexOf(lane) : NONE);
  }

  /** @param {number} index @param {number} ns */
  #choose(index, ns) {
    const lane = this.#lane = this.#lanes[index];
    if (!lane) return;
    this.#span = Math.min(spanAfter(lane, ns), lane.spans.length - 1);
    this.#redraw();
    this.list.reveal(index);
  }

  /** @param {number} step */
  #stepSpan(step) {
    if (!this.#lane?.spans.length) return;
    this.#span = clamp(this.#span + step, 0, this.#lane.spans.length - 1);
    const {start, end} = this.#lane.spans[this.#span];
    if (end > this.range.start && start < this.range.end) this.#redraw();
    else this.#zoom(step > 0 ? start : end, this.range.end - this.range.start, 'adjust');
  }

  /** @param {number} middle @param {number} length @param {'go' | 'adjust'} how */
  #zoom(middle, length, how) {
    const {whole} = this;
    const kept = Math.max(SHORTEST_RANGE_NS, length);
    const start = Math.round(clamp(middle - kept / 2, whole.start, whole.end - kept));
    const isWhole = kept >= whole.end - whole.start;
    this.page.address[how]({range: isWhole ? '' : `${start}.${Math.round(start + kept)}`});
  }

  #listenToKeys() {
    const {profile, address} = this.page;
    const scale = (/** @type {number} */ factor) => () => {
      const {start, end} = this.range;
      const span = this.#lane?.spans[this.#span];
      const middle =
        span && span.start > start && span.start < end ? span.start : (start + end) / 2;
      this.#zoom(middle, factor * (end - start), 'adjust');
    };
    this.list.element.addEventListener('keydown', event => onKey(event, {
      ArrowLeft: () => this.#stepSpan(-1),
      ArrowRight: () => this.#stepSpan(1),
      '+': scale(0.5), '=': scale(0.5), '-': scale(2),
      s: () => {
        const line = this.#lane?.spans[this.#span]?.line ?? NONE;
        const selection = {function: line === NONE ? this.#lane?.function ?? NONE : NONE, line};
        if (profile.lineOf(selection) !== NONE) address.go(profile.selectInSource(selection));
      },
    }));
  }

  /** @param {MouseEvent} event */
  #placeOf({clientX, clientY}) {
    const {left, width} = this.ticks.getBoundingClientRect();
    const {start, end} = this.range;
    const ns = start + (end - start) * (clientX - left) / width;
    return {index: this.list.indexAt(clientY), ns};
  }

  #listenToMouse() {
    const {element, body} = this.list;
    const tooltip = new Tooltip(body, event => {
      const {index, ns} = this.#placeOf(event);
      const lane = this.#lanes[index];
      const slack = (this.range.end - this.range.start) / this.ticks.clientWidth;
      const span = ns >= this.range.start && lane?.spans[spanAfter(lane, ns)];
      return span && span.start <= ns + 2 * slack && !event.buttons
        ? this.#describe(lane, span) : [];
    });
    const brush = make('div', {class: 'brush'});
    body.onpointerdown = down => {
      const from = this.#placeOf(down);
      const {top, height} = element.getBoundingClientRect();
      const stop = new AbortController();
      stop.signal.onabort = () => brush.remove();
      tooltip.hide();
      addEventListener('pointermove', ({clientX}) => {
        brush.style.cssText = `top: ${top}px; height: ${height}px; ` +
          `left: ${Math.min(clientX, down.clientX)}px; ` +
          `width: ${Math.abs(clientX - down.clientX)}px`;
        this.element.append(brush);
      }, {signal: stop.signal});
      addEventListener('pointercancel', () => stop.abort(), {signal: stop.signal});
      addEventListener('pointerup', up => {
        stop.abort();
        const to = this.#placeOf(up).ns;
        if (Math.abs(up.clientX - down.clientX) < LEAST_DRAG) this.#choose(from.index, from.ns);
        else this.#zoom((from.ns + to) / 2, Math.abs(to - from.ns), 'go');
      }, {signal: stop.signal});
    };
  }

  /** @param {Lane} lane @param {Span} span */
  #describe(lane, {start, end, state, bytes, line = NONE, waker}) {
    const {lines} = this.page.profile;
    const at = (/** @type {number} */ row) =>
      (row === NONE ? '' : ` at ${lines.text('name', row)}`);
    if (bytes !== undefined) return [lane.name, `${formatBytes(bytes)} at ${formatTime(start)}`];
    const doing = state === 'collector' ? 'a step of' : `${state}${at(line)} for`;
    const described = [lane.name, `${doing} ${formatTime(end - start)}, from ${formatTime(start)}`];
    if (!waker) return described;
    const by = waker.thread ? `thread ${waker.thread}${at(waker.line)}` : 'the host';
    return [...described, `ended by ${by}`];
  }
}
