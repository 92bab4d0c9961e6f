// Making elements. Text goes in only as text nodes, so nothing in a profile can become markup.

/** @typedef {Node | string | null} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number>} [attributes]
 * @param {Child[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function make(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, `${value}`);
  for (const child of children) if (child) element.append(child);
  return element;
}

/**
 * An element that the HTML always has.
 * @param {string} selector
 */
export function find(selector) {
  const element = document.querySelector(selector);
  if (!(element instanceof HTMLElement)) throw new Error(`the page has no ${selector}`);
  return element;
}

/**
 * Keys and what they do, as in keyHints({n: 'next'}).
 * @param {Record<string, string>} hints
 */
export function keyHints(hints) {
  const items = Object.entries(hints).map(([keys, does]) =>
    make('span', {}, ...keys.split(' ').map(key => make('kbd', {}, key)), ` ${does}`));
  return make('span', {class: 'hints'}, ...items);
}

/**
 * Runs what `actions` has for the key.
 * @param {KeyboardEvent} event
 * @param {Record<string, (() => unknown) | undefined>} actions
 */
export function onKey(event, actions) {
  const action = actions[event.key];
  if (!action || event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented) return;
  event.preventDefault();
  action();
}

/** Buttons of which one is pressed. A choice of one is not shown. */
export class Choice {
  /**
   * @param {string} label
   * @param {{key: string, title: string}[]} options
   * @param {(key: string) => void} choose
   */
  constructor(label, options, choose) {
    this.element = make('span', {class: 'choice', role: 'group', 'aria-label': label});
    this.element.hidden = options.length < 2;
    for (const {key, title} of options) {
      this.element.appendChild(make('button', {value: key}, title)).onclick = () => choose(key);
    }
  }

  /** @param {string} key */
  show(key) {
    for (const button of this.element.querySelectorAll('button')) {
      button.setAttribute('aria-pressed', `${button.value === key}`);
    }
  }
}
