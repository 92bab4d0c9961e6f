// What the columns of figures are called, what they mean, and how their cells are drawn.
import {make} from './dom.js';

/** @typedef {import('./sheet.js').Sheet} Sheet */

/**
 * A heading and its explanation, by the column's key.
 * @type {Record<string, [string, string]>}
 */
const MEANINGS = {
  self: ['self', 'Share of the whole time, without callees'],
  error: ['+/-', 'Half the width of the 95% confidence interval, in points'],
  self_time: ['self time', 'Time without callees'],
  gc: ['(gc)', 'The part of self that was spent in the collector'],
  wait: ['(wait)', 'The part of self in which no thread could run'],
  total: ['total', 'Share of the whole time, with callees; recursion counts once'],
  total_time: ['time', 'Time with callees'],
  count: ['count', 'How often it ran; exact'],
  per_call: ['total/call', 'Time with callees, for one call'],
  executed: ['instructions', 'Instructions executed; exact'],
  mean: ['mean', 'The mean time of one execution'],
  min: ['min', 'The shortest execution'],
  max: ['max', 'The longest execution'],
  cause: ['why', 'What made the longest execution long, or the size of its work'],
  stddev: ['stddev', 'The standard deviation of executions'],
  p50: ['p50', 'Half of the executions took no longer'],
  p99: ['p99', '99% of the executions took no longer'],
  bytes: ['bytes', 'Bytes allocated'],
  bytes_share: ['of bytes', 'Share of all bytes allocated'],
  allocations: ['allocations', 'Objects allocated'],
  allocations_share: ['of allocations', 'Share of all objects allocated'],
  live: ['live', 'Bytes not yet freed at the end'],
  peak: ['peak', 'The most bytes that were live at once'],
  id: ['thread', 'The number of the first of these threads'],
  threads: ['threads', 'How many threads the row stands for'],
  how: ['how', 'Whether the callee runs in a new thread'],
  waits: ['waits', 'How often a thread was blocked'],
  blocked: ['blocked', 'Time blocked, added up over threads, so it may exceed the run'],
  blocked_mean: ['mean', 'The mean time of one wait'],
  blocked_max: ['max', 'The longest wait'],
  channel: ['channel', 'The variable that it was put in'],
  made: ['made', 'How many channels the line made'],
  capacity: ['buffer', 'The size of the largest buffer'],
  mean_held: ['mean held', 'Values in the buffer, on average, just after one was put in'],
  most_held: ['most held', 'The most values that one buffer held'],
  queue: ['threads', 'How many threads were blocked there, on average'],
  life: ['mean life', 'How long one of these threads lived'],
  running_share: ['running', 'The part of their lives in which they had the machine'],
  ready_share: ['ready', 'The part in which they could have run, but another thread did'],
  blocked_share: ['blocked', 'The part in which they waited'],
  leaked: ['leaked', 'Threads that wait for something that nothing running can reach'],
  held: ['held', 'Bytes that would be freed with the holder'],
  held_share: ['of held', 'Share of all live bytes'],
  objects: ['objects', 'How many objects'],
  executed_change: ['instructions', 'Change of the instructions executed; exact'],
  growth: ['growth', 'That change, in percent of the old'],
  allocated_change: ['allocated', 'Change of the bytes allocated; exact'],
  moved_change: ['moved', 'Change of the bytes copied, compared or scanned; exact'],
  count_change: ['count', 'Change of how often it ran; exact'],
  time_change: ['self time', 'Change of the time without callees, if it is beyond noise'],
  old_executed: ['old instructions', 'Instructions executed by the old version'],
  new_executed: ['new instructions', 'Instructions executed by the new version'],
  old_count: ['old count', 'How often it ran in the old version'],
  new_count: ['new count', 'How often it ran in the new version'],
  old_self: ['old time', 'Time without callees in the old version; noisy'],
  new_self: ['new time', 'Time without callees in the new version; noisy'],
  live_change: ['live', 'Change of the bytes that were live at the end'],
  objects_change: ['objects', 'Change of the objects that were live at the end'],
  old_live: ['old', 'Bytes live at the end of the old version'],
  new_live: ['new', 'Bytes live at the end of the new version'],
  status: ['status', 'Whether it was added, removed or edited'],
};

/** @typedef {{key: string, title: string, hint: string}} Column */

/**
 * Those of the columns that the sheet has.
 * @param {Sheet} sheet
 * @param {string} keys with spaces between; "count:calls" gives `count` another heading
 * @returns {Column[]}
 */
export function columnsOf(sheet, keys) {
  return keys.split(' ').map(word => word.split(':')).filter(([key]) => sheet.has(key))
    .map(([key, title]) => ({key, title: title ?? MEANINGS[key][0], hint: MEANINGS[key][1]}));
}

/**
 * The part of grid-template-columns that fits these columns' headings and cells.
 * @param {Sheet} sheet
 * @param {Column[]} columns
 * @param {number[]} rows
 */
export function widthsOf(sheet, columns, rows) {
  return columns.map(({key, title}) => {
    const texts = sheet.texts[key] ?? [];
    const widest = rows.reduce((most, row) => Math.max(most, texts[row].length), title.length + 1);
    return `${widest + 2}ch`;
  }).join(' ');
}

/** @param {Column} column */
export function drawHeading({title, hint}) {
  return make('span', {class: 'figure', title: hint, role: 'columnheader'}, title);
}

/** @param {Sheet} sheet @param {string} key @param {number} row */
export function drawFigure(sheet, key, row) {
  const text = sheet.text(key, row);
  const cell = make('span', {class: 'figure'}, text);
  if (/^([<?(]|[-.0]$|noise$)/.test(text)) cell.classList.add('muted');
  else if (/_change$|^growth$/.test(key)) cell.classList.add(changeClass(sheet.value(key, row)));
  else if (key === 'leaked') cell.classList.add('more');
  if (text === '.') cell.title = 'Too small for the clock';
  if (/^~?[\d.]+%$/.test(text) && key !== 'gc' && key !== 'wait') {
    cell.classList.add('share');
    cell.style.setProperty('--share', text.replace('~', ''));
  }
  return cell;
}

/** @param {number} change */
export function changeClass(change) {
  return change > 0 ? 'more' : 'less';
}
