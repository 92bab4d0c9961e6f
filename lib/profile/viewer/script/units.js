// The sums that the page itself makes, worded as lib/report/units.c words all other figures.

/** @param {number} ns */
export function formatTime(ns) {
  const size = Math.abs(ns);
  if (size < 0.005) return '0 ns';
  if (size < 999.5) return `${ns.toFixed(size < 0.995 ? 2 : size < 9.95 ? 1 : 0)} ns`;
  if (size < 999.995e3) return `${(ns / 1e3).toFixed(2)} us`;
  return size < 999.995e6 ? `${(ns / 1e6).toFixed(2)} ms` : `${(ns / 1e9).toFixed(2)} s`;
}

/** @param {number} bytes */
export function formatBytes(bytes) {
  const names = ['B', 'KB', 'MB', 'GB', 'TB', 'PB'];
  let size = bytes;
  let power = 0;
  for (; Math.abs(size) >= 1023.5 && power + 1 < names.length; power++) size /= 1024;
  const decimals = power && Number(Math.abs(size) < 9.995) + Number(Math.abs(size) < 99.95);
  return `${size.toFixed(decimals)} ${names[power]}`;
}

/** @param {number} count */
export function formatCount(count) {
  return `${Math.round(count)}`.replace(/\B(?=(\d{3})+$)/g, ',');
}

/** @param {number} part @param {number} whole */
export function formatShare(part, whole) {
  const fraction = whole > 0 ? part / whole : 0;
  return fraction > 0 && fraction < 0.0005 ? '<0.1%' : `${(100 * fraction).toFixed(1)}%`;
}

/**
 * "1 line", "2,000 lines".
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;
}
