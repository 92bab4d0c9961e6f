import {make} from './dom.js';

/** Follows the mouse over a drawing, and says what is under it. */
export class Tooltip {
  #element = make('div', {class: 'tooltip', role: 'tooltip'});

  /**
   * @param {HTMLElement} over
   * @param {(event: MouseEvent) => string[]} linesAt the first is bold
   */
  constructor(over, linesAt) {
    over.addEventListener('mousemove', event => {
      const [first, ...rest] = linesAt(event);
      over.style.cursor = first ? 'pointer' : '';
      this.hide();
      if (!first) return;
      const element = this.#element;
      element.replaceChildren(make('b', {}, first), ...rest.map(line => make('div', {}, line)));
      over.after(element);
      const left = Math.min(event.clientX + 12, innerWidth - element.offsetWidth - 4);
      const fitsBelow = event.clientY + 20 + element.offsetHeight < innerHeight;
      const top = event.clientY + (fitsBelow ? 18 : -8 - element.offsetHeight);
      element.style.transform = `translate(${Math.max(0, left)}px, ${top}px)`;
    });
    over.addEventListener('mouseleave', () => this.hide());
    over.addEventListener('keydown', () => this.hide());
  }

  hide() {
    this.#element.remove();
  }
}
