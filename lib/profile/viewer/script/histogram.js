// The times of single executions. Both axes are logarithmic, so that one slow execution shows
// beside a million fast ones.
import {make} from './dom.js';
import {counted, formatTime} from './units.js';

const BINS = 30;

/** @param {string} text a sheet's `histogram` */
function bucketsOf(text) {
  const numbers = text ? text.split(' ').map(Number) : [];
  return Array.from({length: numbers.length / 2},
    (_, i) => ({ns: numbers[2 * i], weight: numbers[2 * i + 1]}));
}

/**
 * Where the axis of some histograms ends.
 * @param {string[]} texts
 */
export function longestOf(texts) {
  return texts.reduce((most, text) => Math.max(most, bucketsOf(text).at(-1)?.ns ?? 0), 10);
}

/** @param {number} longest */
export function drawAxis(longest) {
  const labels = ['0', 'log', formatTime(longest)].map(label => make('span', {}, label));
  return make('span', {class: 'axis'}, ...labels);
}

/** @param {string} text @param {number} longest */
export function drawHistogram(text, longest) {
  if (!text) return make('span');
  const weights = new Array(BINS).fill(0);
  for (const {ns, weight} of bucketsOf(text)) {
    weights[Math.min(BINS - 1, Math.floor(BINS * Math.log1p(ns) / Math.log1p(longest)))] += weight;
  }
  const edge = (/** @type {number} */ bin) =>
    formatTime(Math.expm1(Math.log1p(longest) * bin / BINS));
  const tallest = Math.log1p(Math.max(...weights));
  const histogram = make('span', {class: 'histogram'});
  weights.forEach((weight, bin) => {
    if (!weight) return;
    const title = `${edge(bin)} to ${edge(bin + 1)}: about ${counted(Math.round(weight), 'time')}`;
    const bar = histogram.appendChild(make('i', {title}));
    bar.style.left = `${100 * bin / BINS}%`;
    bar.style.width = `calc(${100 / BINS}% - 1px)`;
    bar.style.height = `${Math.max(12, 100 * Math.log1p(weight) / tallest)}%`;
  });
  return histogram;
}
