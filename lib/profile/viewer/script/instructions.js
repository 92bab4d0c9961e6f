// The rows that an opened line shows: its instructions, each with its figures and its histogram.
import {columnsOf, drawFigure, drawHeading, widthsOf} from './columns.js';
import {make} from './dom.js';
import {drawAxis, drawHistogram, longestOf} from './histogram.js';

const CODE_FIGURES = 'self count mean min max cause stddev p50 p99 bytes';
const WIDEST_CODE = 44;

/**
 * A function for each row, which draws it.
 * @param {{sheet: import('./sheet.js').Sheet, rows: number[]}} code
 * @returns {(() => HTMLElement)[]}
 */
export function instructionRows({sheet, rows}) {
  const columns = columnsOf(sheet, CODE_FIGURES)
    .filter(({key}) => rows.some(row => sheet.text(key, row)));
  const longest = longestOf(rows.map(row => sheet.text('histogram', row)));
  const codeOf = (/** @type {number} */ row) => sheet.text('code', row) || 'the whole line';
  const widest = rows.reduce((most, row) => Math.max(most, codeOf(row).length), 12);
  const widths =
    `7ch ${Math.min(widest + 2, WIDEST_CODE)}ch 21ch ${widthsOf(sheet, columns, rows)}`;

  const draw = (/** @type {string} */ kind, /** @type {HTMLElement[]} */ cells) => {
    const element = make('div', {class: `instruction ${kind}`}, ...cells);
    element.style.setProperty('--columns', widths);
    return element;
  };
  const heading = () => draw('muted', [
    make('span', {class: 'figure'}, 'pc'), make('span', {class: 'name'}, 'instruction'),
    drawAxis(longest), ...columns.map(drawHeading),
  ]);
  return [heading, ...rows.map(row => () => draw(sheet.text('code', row) ? '' : 'whole', [
    make('span', {class: 'figure muted'}, `${sheet.values.pc?.[row] ?? ''}`),
    make('span', {class: 'name', title: codeOf(row)}, codeOf(row)),
    drawHistogram(sheet.text('histogram', row), longest),
    ...columns.map(({key}) => drawFigure(sheet, key, row)),
  ]))];
}
