// The first tab. Its sentences are in the HTML; this adds the heads of the main tables.
import {columnsOf, drawFigure} from './columns.js';
import {find, make} from './dom.js';
import {patternOf} from './search.js';
import {listedRows} from './table.js';
import {counted} from './units.js';

const SUMMARY_ROWS = 10;

export class Summary {
  /**
   * @param {import('./names.js').Page} page
   * @param {HTMLElement} element
   * @param {import('./table.js').TablePlan[]} plans
   */
  constructor(page, element, plans) {
    this.page = page;
    this.element = element;
    this.tables = plans.map(plan => {
      const sheet = page.profile.sheet(plan.sheet);
      const costOf = (/** @type {number} */ row) => sheet.value(plan.sort ?? '', row);
      const rows = listedRows(sheet, plan)
        .filter(row => costOf(row) || !sheet.value('outside', row))
        .sort((a, b) => costOf(b) - costOf(a));
      return {plan, sheet, rows, name: plan.names[0](page, sheet)};
    }).filter(({rows}) => rows.length > 0);
  }

  /** @param {import('./address.js').State} state */
  show(state) {
    const pattern = patternOf(state.search);
    const keys =
      'self total count executed_change allocated_change moved_change time_change';
    find('#costliest').replaceChildren(...this.tables.map(({plan, sheet, rows, name}) => {
      const columns = columnsOf(sheet, keys);
      const found = pattern ? rows.filter(row => pattern.test(name.text(row))) : rows;
      const heads = [name, ...columns].map(({title}) => make('th', {}, title));
      const body = found.slice(0, SUMMARY_ROWS).map(row => make('tr', {},
        make('td', {}, ...name.draw(row, pattern)),
        ...columns.map(({key}) => make('td', {}, drawFigure(sheet, key, row)))));
      const view = plan.key === 'phases' ? 'symbols' : plan.key;
      const count = found.length - sheet.sum('outside', found);
      const all = `All ${counted(count, pattern ? `matching ${plan.noun}` : plan.noun)}`;
      return make('section', {},
        make('table', {}, make('thead', {}, make('tr', {}, ...heads)), make('tbody', {}, ...body)),
        found.length > SUMMARY_ROWS ? this.page.address.link({view, by: plan.key}, all) : null);
    }));
  }

  focus() {
    this.element.focus({preventScroll: true});
  }

  firstMatch() {
    this.element.querySelector('a')?.focus();
  }
}
