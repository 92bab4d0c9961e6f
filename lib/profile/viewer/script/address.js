// All that the page shows follows from one state, which is kept in the address.
import {make} from './dom.js';

const BLANK_STATE = {
  view: '',
  by: '', // which of the view's tables
  search: '',
  sort: '', // a column's key; after a minus sign, in the order opposite to its usual one
  function: '', // the selection, by name
  line: '',
  file: '', // the source that is shown, unless the selection says it
  open: '', // rows of `lines` that show their instructions, with dots between
  metric: '',
  inverted: '',
  zoom: '', // rows of `functions` from the root to a frame, with dots between
  range: '', // the timeline's first and last nanosecond, with a dot between
};

/** @typedef {typeof BLANK_STATE} State */

// Browsers refuse changes of the address that come as fast as a key repeats.
const WRITE_DELAY_MS = 120;

/** @param {State} state */
function hashOf(state) {
  const pairs = Object.entries(state).filter(([, value]) => value);
  return `#${new URLSearchParams(pairs)}`.replaceAll('%3A', ':');
}

function readState() {
  const given = new URLSearchParams(location.hash.slice(1));
  const pairs = Object.keys(BLANK_STATE).map(key => [key, given.get(key) ?? '']);
  return /** @type {State} */ (Object.fromEntries(pairs));
}

/**
 * "3.1.4" as numbers.
 * @param {string} text
 */
export function numbersOf(text) {
  return text ? text.split('.').map(Number) : [];
}

export class Address {
  state = readState();
  #timer = 0;
  #changed;

  /** @param {(byHistory: boolean) => void} changed */
  constructor(changed) {
    this.#changed = changed;
    addEventListener('popstate', () => {
      clearTimeout(this.#timer);
      this.state = readState();
      changed(true);
    });
  }

  /**
   * A step that Back undoes.
   * @param {Partial<State>} changes
   */
  go(changes) {
    const state = {...this.state, ...changes};
    this.#write();
    if (hashOf(state) !== hashOf(this.state)) history.pushState(null, '', hashOf(state));
    this.state = state;
    this.#changed(false);
  }

  /**
   * A small change, as by one key, that is no step of its own.
   * @param {Partial<State>} changes
   */
  adjust(changes) {
    this.state = {...this.state, ...changes};
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#write(), WRITE_DELAY_MS);
    this.#changed(false);
  }

  /** @param {Partial<State>} changes @param {import('./dom.js').Child[]} children */
  link(changes, ...children) {
    const link = make('a', {}, ...children);
    // The rest of the state may change before the link is copied, or opened in another tab.
    const renew = () => link.setAttribute('href', hashOf({...this.state, ...changes}));
    renew();
    link.onpointerdown = link.onfocus = renew;
    link.onclick = event => {
      event.stopPropagation();
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      this.go(changes);
    };
    return link;
  }

  #write() {
    clearTimeout(this.#timer);
    history.replaceState(null, '', hashOf(this.state));
  }
}
