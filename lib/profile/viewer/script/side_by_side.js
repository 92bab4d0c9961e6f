// The old and the new version of a source file, with the lines that match in one row.
import {alignLines} from './align.js';
import {changeClass, columnsOf, drawFigure, drawHeading, widthsOf} from './columns.js';
import {keyHints, make, onKey} from './dom.js';
import {FileChoice, FileMap, linesByFile, stepAlong} from './files.js';
import {List} from './list.js';
import {marked, patternOf} from './search.js';
import {NONE} from './sheet.js';
import {counted} from './units.js';

// A row of `lines` is a pair: it has `old_file`, `old_number`, `new_file` and `new_number`, unless
// a version lacks it. Each file names its `counterpart` in the other version, and may be `old`.
const VERSIONS = ['old', 'new'];

export class SideBySide {
  /**
   * For each row the line's number in each version, or 0.
   * @type {[number, number][]}
   */
  #rows = [];
  /** @type {{file: number, text: string[], lines: Map<number, number>}[]} */
  #sides = [];
  /** @type {number[]} */
  #tour = [];
  /** @type {RegExp | null} */
  #pattern = null;
  #shown = {file: NONE, search: /** @type {string | null} */ (null), line: NONE};

  /** @param {import('./names.js').Page} page */
  constructor(page) {
    const {files, lines} = page.profile;
    this.page = page;
    this.byFile = VERSIONS.map(version => linesByFile(page.profile, `${version}_file`));
    this.changed = lines.rows(line => lines.index('rank', line) !== NONE)
      .sort((a, b) => lines.value('rank', a) - lines.value('rank', b));
    this.greatest = this.changed.reduce((most, line) =>
      Math.max(most, Math.abs(lines.value('weight', line))), 0);
    this.columns = columnsOf(lines, 'executed_change allocated_change moved_change time_change');
    this.files = new FileChoice(page);
    const changes = new Array(files.length).fill(0);
    for (const line of this.changed) changes[this.#pairOf(lines.index('file', line))]++;
    this.files.offer(files.rows(file => this.#pairOf(file) === file)
      .map(file => [file, changes[file] ? counted(changes[file], 'change') : '']));
    this.note = make('span', {class: 'muted'});
    this.status = make('span', {role: 'status'});
    this.list = new List('The two sources', this);
    this.map = new FileMap(this.list);
    this.element = make('div', {class: 'view sides'},
      make('div', {class: 'tools'}, this.files.element, this.note),
      make('div', {class: 'beside'}, this.list.element, this.map.element),
      make('footer', {}, this.status, keyHints({'n p': 'by change', '↑ ↓': 'step'})));
    this.list.element.addEventListener('keydown', event =>
      onKey(event, {n: () => this.#tourBy(1), p: () => this.#tourBy(-1)}));
  }

  /** @param {import('./address.js').State} state */
  show(state) {
    const {profile} = this.page;
    const was = this.#shown;
    const line = profile.lineOf(profile.selection(state));
    const fileOf = (/** @type {number} */ row) => profile.lines.index('file', row);
    const choices =
      [profile.fileNames.rowOf(state.file), fileOf(line), was.file, fileOf(this.changed[0])];
    const file = this.#pairOf(choices.find(each => each !== NONE) ?? 0);
    this.#shown = {file, search: state.search, line};
    if (state.search !== was.search) this.#planTour(state.search);
    if (file !== was.file) this.#read(file);
    const current = this.#indexOf(line);
    this.list.show(this.#rows.length, current);
    if (file !== was.file) {
      const greatest = this.changed.find(each => this.#pairOf(fileOf(each)) === file) ?? NONE;
      this.list.reveal(Math.max(0, this.#indexOf(greatest)));
    }
    if (current !== NONE && (file !== was.file || line !== was.line)) this.list.reveal(current);
  }

  focus() {
    this.list.element.focus({preventScroll: true});
  }

  firstMatch() {
    this.#select(this.#tour[0] ?? NONE);
  }

  /** @param {number} index */
  drawRow(index) {
    const {lines} = this.page.profile;
    const numbers = this.#rows[index];
    const texts = this.#sides.map(({text}, side) => text[numbers[side] - 1]);
    const cells = this.#sides.flatMap((own, side) => {
      const line = own.lines.get(numbers[side]) ?? NONE;
      const text = texts[side] ?? '';
      const code = make('code', {title: text.trim()}, ...marked(text, this.#pattern));
      if (!numbers[side]) code.className = 'absent';
      else if (this.#differs(texts)) code.className = 'edited';
      return [
        make('span', {class: 'figure number'}, `${numbers[side] || ''}`),
        drawFigure(lines, `${VERSIONS[side]}_count`, line), code,
      ];
    });
    const line = this.#lineAt(index);
    const changed = lines.index('rank', line) === NONE ? NONE : line;
    const row =
      make('div', {}, ...cells, ...this.columns.map(({key}) => drawFigure(lines, key, changed)));
    const heat = this.#heatOf(line);
    if (heat) row.classList.add(`${changeClass(heat)}-work`);
    row.style.setProperty('--heat', `${Math.abs(heat)}`);
    return row;
  }

  /** @param {number} rows */
  move(rows) {
    const order = this.#rows.map((_, index) => this.#lineAt(index)).filter(line => line !== NONE);
    this.#select(stepAlong([...new Set(order)], this.#shown.line, rows));
  }

  /** @param {number} index */
  click(index) {
    if (getSelection()?.isCollapsed) this.#select(this.#lineAt(index));
  }

  enter() {
    this.#tourBy(1);
  }

  /**
   * A version without its text is not known to differ.
   * @param {(string | undefined)[]} texts
   */
  #differs([old, now]) {
    return old !== now && this.#sides.every(({file, text}) => file === NONE || text.length > 0);
  }

  /**
   * The file that stands for both versions: the new one, unless it is gone.
   * @param {number} file
   */
  #pairOf(file) {
    const {files} = this.page.profile;
    const counterpart = files.index('counterpart', file);
    return files.value('old', file) && counterpart !== NONE ? counterpart : file;
  }

  /** @param {number} index */
  #lineAt(index) {
    const [old, now] = this.#sides.map(({lines}, side) => lines.get(this.#rows[index][side]));
    return now ?? old ?? NONE;
  }

  /** @param {number} line */
  #indexOf(line) {
    const {lines} = this.page.profile;
    const side = lines.index('new_file', line) === NONE ? 0 : 1;
    if (line === NONE || lines.index('file', line) !== this.#sides[side].file) return NONE;
    return this.#rows.findIndex(row => row[side] === lines.value('number', line));
  }

  /** @param {number} line */
  #heatOf(line) {
    const change = this.page.profile.lines.value('weight', line);
    return change &&
      Math.sign(change) * Math.max(0.15, Math.sqrt(Math.abs(change) / this.greatest));
  }

  /** @param {number} line */
  #select(line) {
    if (line !== NONE) this.page.address.adjust(this.page.profile.select({function: NONE, line}));
  }

  /** @param {number} step */
  #tourBy(step) {
    this.#select(stepAlong(this.#tour, this.#shown.line, step));
  }

  /** @param {string} search */
  #planTour(search) {
    const {profile} = this.page;
    const pattern = this.#pattern = patternOf(search);
    this.#tour =
      pattern ? profile.lines.rows(line => pattern.test(profile.lineText(line))) : this.changed;
    this.status.textContent = pattern
      ? `Matched ${counted(this.#tour.length, 'line')} of code in all files`
      : 'Red lines do more work than before, and blue ones less. A bar marks edited text.';
  }

  /** @param {number} file */
  #read(file) {
    const {profile} = this.page;
    const {files, lines} = profile;
    const both = [files.index('counterpart', file), file];
    this.#sides = (files.value('old', file) ? both.reverse() : both).map((own, side) => ({
      file: own,
      text: own === NONE ? [] : profile.fileText(own),
      lines: new Map((this.byFile[side][own] ?? [])
        .map(line => [lines.value(`${VERSIONS[side]}_number`, line), line])),
    }));
    this.#rows = alignLines(this.#sides[0], this.#sides[1]);
    this.files.show(file);
    this.note.textContent = this.#sides.map(({file: own}, side) => {
      const note = own === NONE ? 'It has no such file.' : files.text('note', own);
      return note && `${side ? 'New' : 'Old'} version: ${note}`;
    }).join(' ');
    this.map.show(this.#rows.length, index => this.#heatOf(this.#lineAt(index)));

    const all = this.#sides.flatMap(side => [...side.lines.values()]);
    const counts = VERSIONS.map(version => ({key: `${version}_count`, title: 'count', hint: ''}));
    const digits = `${Math.max(...this.#rows.at(-1) ?? [], 100)}`.length + 2;
    const widths = counts.map(count =>
      `${digits}ch ${widthsOf(lines, [count], all)} minmax(30ch, 1fr)`);
    this.list.element.style.setProperty('--columns',
      `${widths.join(' ')} ${widthsOf(lines, this.columns, all)}`);
    this.list.heading.replaceChildren(...counts.flatMap((count, side) => [
      make('span'), drawHeading(count),
      make('code', {}, VERSIONS[side], ' ',
        files.text('name', this.#sides[side].file).replace(/^.*\//s, '')),
    ]), ...this.columns.map(drawHeading));
  }
}
