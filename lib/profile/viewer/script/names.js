// The columns that name a row: a function, a line of source, or plain text.
import {make} from './dom.js';
import {marked} from './search.js';
import {NONE} from './sheet.js';

/**
 * What every view works with.
 * @typedef {object} Page
 * @property {import('./profile.js').Profile} profile
 * @property {import('./address.js').Address} address
 */

/**
 * @typedef {object} NameColumn
 * @property {string} key
 * @property {string} title
 * @property {string} width
 * @property {(row: number) => string} text to search, and to sort by unless there is a `place`
 * @property {(row: number) => number} [place]
 * @property {(row: number, pattern: RegExp | null) => (Node | string)[]} draw
 */

/** @typedef {(page: Page, sheet: import('./sheet.js').Sheet) => NameColumn} NameMaker */

/** The key that stands for the row itself, where a column's would refer to another sheet. */
export const ITSELF = 'name';

/** @param {string} key */
const widthOf = key => (key === ITSELF ? 'minmax(min(32ch, 45vw), 1fr)' : 'minmax(20ch, 1fr)');

/** @param {import('./sheet.js').Sheet} sheet @param {string} key @param {number} row */
export function referred(sheet, key, row) {
  if (key !== ITSELF) return sheet.index(key, row);
  return sheet.value('outside', row) ? NONE : row;
}

/** @param {string} key @param {string} title @returns {NameMaker} */
export function textColumn(key, title, width = widthOf(key)) {
  return (_, sheet) => ({
    key, title, width,
    text: row => sheet.text(key, row),
    draw: (row, pattern) => marked(sheet.text(key, row), pattern),
  });
}

/**
 * Its names select their function.
 * @param {string} key
 * @param {string} title
 * @returns {NameMaker}
 */
export function functionColumn(key, title) {
  return ({profile, address}, sheet) => {
    const text = (/** @type {number} */ row) =>
      profile.functionName(key === ITSELF ? row : sheet.index(key, row));
    return {
      key, title, text,
      width: widthOf(key),
      draw(row, pattern) {
        const fn = referred(sheet, key, row);
        const name = marked(text(row), pattern);
        if (fn === NONE) return name;
        return [address.link(profile.select({function: fn, line: NONE}), ...name)];
      },
    };
  };
}

/**
 * Its names lead to the source. A row without a line may have a text instead.
 * @param {string} key
 * @param {string} title
 * @returns {NameMaker}
 */
export function lineColumn(key, title) {
  return (page, sheet) => {
    const {profile} = page;
    const lineAt = (/** @type {number} */ row) => (key === ITSELF ? row : sheet.index(key, row));
    return {
      key, title,
      width: 'minmax(min(36ch, 52vw), 4fr)',
      text: row => (lineAt(row) === NONE
        ? sheet.text(key, row)
        : `${profile.lines.text('name', lineAt(row))}  ${profile.lineText(lineAt(row)).trim()}`),
      place: row => profile.placeOf(lineAt(row)),
      draw: (row, pattern) => (lineAt(row) === NONE
        ? [make('span', {class: 'muted'}, sheet.text(key, row))]
        : drawLine(page, lineAt(row), pattern)),
    };
  };
}

/**
 * A link to the line, and its text.
 * @param {Page} page
 * @param {number} line
 * @param {RegExp | null} pattern
 */
export function drawLine({profile, address}, line, pattern) {
  const name = marked(profile.lines.text('name', line), pattern);
  if (profile.lines.index('file', line) === NONE) return name;
  const text = profile.lineText(line).trim().replaceAll('\t', ' ');
  return [
    address.link(profile.selectInSource({function: NONE, line}), ...name),
    make('span', {title: text}, '  ', ...marked(text, pattern)),
  ];
}
