// Puts the page together, and shows whatever the address says.
import {Address} from './address.js';
import {find, make, onKey} from './dom.js';
import {Panel} from './panel.js';
import {Profile} from './profile.js';
import {loadPart} from './sheet.js';
import {tabsOf} from './tabs.js';

class Viewer {
  /** @type {import('./tabs.js').View | null} */
  view = null;

  /** @param {Profile} profile */
  constructor(profile) {
    this.profile = profile;
    this.address = new Address(byHistory => this.show(byHistory));
    this.tabs = tabsOf(this, find('#summary'));
    this.links = this.tabs.map(({key, title}) =>
      this.address.link({view: key, by: '', sort: ''}, title));
    this.search = make('input', {
      type: 'search', placeholder: 'Search (/)', 'aria-label': 'Search', spellcheck: 'false',
      autocapitalize: 'off', title: 'Text, or a /regular expression/',
    });
    this.panel = new Panel(this);
    this.content = make('div', {id: 'content'});
    find('header').after(make('div', {id: 'bar'}, make('nav', {}, ...this.links), this.search));
    find('main').replaceChildren(this.content, this.panel.element);

    this.search.oninput = () => this.address.adjust({search: this.search.value});
    this.search.onkeydown = event => onKey(event, {
      Enter: () => {
        this.view?.focus();
        if (this.search.value) this.view?.firstMatch();
      },
      Escape: () => (this.search.value ? this.address.go({search: ''}) : this.view?.focus()),
    });
    // After a button is pressed with the mouse, the view's keys go on working.
    this.content.addEventListener('click', ({target, detail}) => {
      if (detail > 0 && target instanceof HTMLButtonElement) this.view?.focus();
    });
    for (const note of document.querySelectorAll('header .note')) {
      note.setAttribute('title', note.textContent ?? '');
    }
    document.onkeydown = event => this.#press(event);
  }

  /** @param {boolean} byHistory */
  show(byHistory) {
    const {state} = this.address;
    const tab = this.tabs.find(({key}) => key === state.view) ?? this.tabs[0];
    const view = tab.view(state.by);
    const isNew = view !== this.view;
    this.view = view;
    if (isNew) {
      this.content.replaceChildren(...tab.tools ? [tab.tools] : [], view.element);
      this.links.forEach((link, i) =>
        link.setAttribute('aria-current', this.tabs[i] === tab ? 'page' : 'false'));
    }
    if (this.search.value !== state.search) this.search.value = state.search;
    this.panel.show(this.profile.selection(state).function);
    view.show(state);
    const isFocusLost = document.activeElement === document.body ||
      document.activeElement?.closest('nav, [hidden]');
    if (isNew || byHistory || isFocusLost) view.focus();
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    if (event.target === this.search || event.target instanceof HTMLSelectElement) return;
    const tabKeys = this.links.slice(0, 9).map((link, i) => [`${i + 1}`, () => link.click()]);
    onKey(event, {
      ...Object.fromEntries(tabKeys),
      '/': () => {
        this.search.focus();
        this.search.select();
      },
      Escape: () => this.view?.escape?.() || this.address.go({function: '', line: ''}),
    });
  }
}

loadPart('profile').then(sheet => new Viewer(new Profile(sheet)).show(true)).catch(error => {
  find('header').append(make('p', {class: 'note'}, `The profile cannot be shown: ${error}`));
  throw error;
});
