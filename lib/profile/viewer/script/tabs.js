// Which tabs a profile's page has, and the views in each.
import {Choice, make} from './dom.js';
import {Flame} from './flame.js';
import {SideBySide} from './side_by_side.js';
import {Source} from './source.js';
import {Summary} from './summary.js';
import {Table} from './table.js';
import {
  BLOCKING, CALLS, FUNCTIONS, LINES, MEMORY, MODULES, NATIVE, OPCODES, THREADS, changesOf,
} from './tables.js';
import {Timeline} from './timeline.js';

/**
 * @typedef {object} View
 * @property {HTMLElement} element
 * @property {(state: import('./address.js').State) => void} show
 * @property {() => void} focus
 * @property {() => void} firstMatch goes to what the search found
 * @property {() => boolean} [escape] undoes something, and says whether it did
 */

/** @typedef {{key: string, title: string, create: () => View}} ViewMaker */

/** Shows one of several views, each made when it is first needed. */
export class Tab {
  /** @type {Map<string, View>} */
  #views = new Map();

  /**
   * @param {import('./names.js').Page} page
   * @param {string} title
   * @param {ViewMaker[]} makers
   */
  constructor({address}, title, makers) {
    this.key = title.split(' ')[0].toLowerCase();
    this.title = title;
    this.makers = makers;
    this.choice = new Choice(title, makers, by => address.go({by, sort: ''}));
    this.tools = makers.length > 1 ? make('div', {class: 'tools'}, this.choice.element) : null;
  }

  /** @param {string} by */
  view(by) {
    const {key, create} = this.makers.find(maker => maker.key === by) ?? this.makers[0];
    const view = this.#views.get(key) ?? create();
    this.#views.set(key, view);
    this.choice.show(key);
    return view;
  }
}

/** @param {import('./names.js').Page} page @param {HTMLElement} summary */
export function tabsOf(page, summary) {
  const {profile} = page;
  const only = (/** @type {() => View} */ create) => [{key: '', title: '', create}];
  const tables = (/** @type {import('./table.js').TablePlan[]} */ ...plans) => plans
    .filter(plan => ['rank', plan.needs ?? 'rank'].every(key => profile.sheet(plan.sheet).has(key)))
    .map(plan => ({key: plan.key, title: plan.title, create: () => new Table(page, plan)}));
  const [functions, lines, ...native] =
    [FUNCTIONS, LINES, ...NATIVE].map(plan => (profile.isComparison ? changesOf(plan) : plan));
  const source = only(() => (profile.isComparison ? new SideBySide(page) : new Source(page)));
  const timeline = {key: 'timeline', title: 'Timeline', create: () => new Timeline(page)};
  const hasTimeline = profile.sheet('moments').length > 0;
  const hasCode = profile.files.length > 0;
  /** @type {[string, ViewMaker[]][]} */
  const tabs = [
    ['Summary', only(() => new Summary(page, summary, [native[0], native[1], functions, lines]))],
    ['Symbols', tables(...native)],
    ['Functions', tables(functions)],
    ['Lines', hasCode ? tables(lines) : []],
    ['Source', hasCode ? source : []],
    ['Flame graph', only(() => new Flame(page))],
    ['Calls', tables(CALLS)],
    ['Memory', tables(...MEMORY)],
    ['Blocking', tables(...BLOCKING)],
    ['Threads', [...hasTimeline ? [timeline] : [], ...tables(...THREADS)]],
    ['Opcodes', tables(OPCODES)],
    ['Modules', tables(MODULES)],
  ];
  const kept = tabs.filter(([, makers]) => makers.length > 0)
    .map(([title, makers]) => new Tab(page, title, makers));
  if (!hasTimeline) {
    const hint = make('span', {class: 'muted'}, 'For a timeline, run cost --threads -o FILE.html.');
    kept.find(({key}) => key === 'threads')?.tools?.append(hint);
  }
  return kept;
}
