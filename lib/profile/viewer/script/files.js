// What the views of source have in common: the choice of a file, and the map beside its text.
import {make} from './dom.js';
import {clamp} from './list.js';
import {NONE} from './sheet.js';

/**
 * The rows of `lines` in each file.
 * @param {import('./profile.js').Profile} profile
 */
export function linesByFile({files, lines}, key = 'file') {
  /** @type {number[][]} */
  const byFile = Array.from({length: files.length}, () => []);
  for (let line = 0; line < lines.length; line++) byFile[lines.index(key, line)]?.push(line);
  return byFile;
}

/** Names the file that is shown, and offers the others. */
export class FileChoice {
  /** @param {import('./names.js').Page} page */
  constructor({profile, address}) {
    this.profile = profile;
    this.element = make('select', {'aria-label': 'File'});
    this.element.onchange = () =>
      address.go({file: profile.fileNames.keyOf(Number(this.element.value))});
  }

  /**
   * The folder comes last, where a narrow window cuts it off.
   * @param {[number, string][]} files
   */
  offer(files) {
    this.element.replaceChildren();
    for (const [file, figure] of files) {
      const [, folder, name] = /^(.*\/)?(.*)$/s.exec(this.profile.files.text('name', file)) ?? [];
      const label = `${name}${figure ? ` (${figure})` : ''}${folder ? ` in ${folder}` : ''}`;
      this.element.append(make('option', {value: file}, label));
    }
  }

  /** @param {number} file */
  show(file) {
    this.element.value = `${file}`;
  }
}

/** The whole file as a strip, with a mark for each row that stands out. A click scrolls there. */
export class FileMap {
  /** @param {import('./list.js').List} list */
  constructor(list) {
    this.element = make('canvas', {class: 'map', width: 1, height: 400, 'aria-hidden': 'true'});
    this.element.onclick = ({offsetY}) => {
      const index = Math.floor(list.length * offsetY / this.element.clientHeight);
      list.reveal(clamp(index, 0, list.length - 1));
    };
  }

  /**
   * @param {number} length
   * @param {(index: number) => number} heatOf from 0 to 1; below 0 for an improvement
   */
  show(length, heatOf) {
    const context = this.element.getContext('2d');
    const {height} = this.element;
    const heats = new Float64Array(height);
    for (let index = 0; index < length; index++) {
      const heat = heatOf(index);
      const top = Math.floor(height * index / length);
      const end = Math.min(height, Math.max(top + 2, height * (index + 1) / length));
      for (let y = top; y < end; y++) if (Math.abs(heat) > Math.abs(heats[y])) heats[y] = heat;
    }
    context?.clearRect(0, 0, 1, height);
    heats.forEach((heat, y) => {
      if (!context || !heat) return;
      context.fillStyle = `rgb(${heat > 0 ? '240 90 30' : '50 130 230'} / ${Math.abs(heat)})`;
      context.fillRect(0, y, 1, 1);
    });
  }
}

/**
 * The line that follows `line` in `order`, or goes before it; the first if it is not there.
 * @param {number[]} order
 * @param {number} line
 * @param {number} step
 */
export function stepAlong(order, line, step) {
  const place = order.indexOf(line);
  return order[place === NONE ? 0 : clamp(place + step, 0, order.length - 1)] ?? NONE;
}
