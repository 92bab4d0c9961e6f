(() => {
  'use strict';
  const BINS = 25;
  const HEADINGS = ['pc', 'instruction', 'self', 'count', 'mean', 'min', 'max', 'stddev', 'p50', 'p99'];
  const lines = [...document.querySelectorAll('.line[id]')];
  let details = null;
  let current = lines[0];

  function add(parent, tag, className, text) {
    const element = parent.appendChild(document.createElement(tag));
    if (className) element.className = className;
    if (text) element.textContent = text;
    return element;
  }

  function time(ns) {
    const [unit, size] = [['s', 1e9], ['ms', 1e6], ['us', 1e3], ['ns', 1]].find(u => ns >= u[1]) ?? ['ns', 1];
    return `${Number((ns / size).toPrecision(3))} ${unit}`;
  }

  // Both axes are logarithmic, so that one slow execution shows beside a million fast ones.
  function drawHistogram(cell, pairs, longest) {
    const weights = new Array(BINS).fill(0);
    for (let i = 0; i < pairs.length; i += 2) {
      const bin = Math.floor(BINS * Math.log1p(pairs[i]) / Math.log1p(longest));
      weights[Math.min(bin, BINS - 1)] += pairs[i + 1];
    }
    const edge = bin => time(Math.expm1(Math.log1p(longest) * bin / BINS));
    const tallest = Math.log1p(Math.max(...weights));
    const histogram = add(cell, 'div', 'histogram');
    weights.forEach((weight, bin) => {
      const bar = add(histogram, 'span');
      bar.style.height = weight ? `${Math.max(10, 100 * Math.log1p(weight) / tallest)}%` : '0';
      bar.title = `${edge(bin)} to ${edge(bin + 1)}: about ${Math.round(weight).toLocaleString('en')}`;
    });
  }

  function makeTable(line) {
    details ??= document.getElementById('details').textContent.split('\n');
    const rows = JSON.parse(details[Number(line.id.slice(1))]);
    const longest = rows.reduce((most, row) => Math.max(most, row.at(-1).at(-2) ?? 0), 10);
    const box = document.createElement('div');
    box.className = 'opened';
    const table = add(box, 'table');
    const head = add(add(table, 'thead'), 'tr');
    HEADINGS.forEach((heading, i) => add(head, 'th', i === 1 ? 'left' : '', heading));
    const axis = add(add(head, 'th'), 'div', 'axis');
    for (const label of ['0', 'log scale', time(longest)]) add(axis, 'span', '', label);
    const body = add(table, 'tbody');
    for (const [pc, code, figures, pairs] of rows) {
      const cells = add(body, 'tr');
      const texts = [pc, code, ...figures.split('|')];
      HEADINGS.forEach((_, i) => add(cells, 'td', i === 1 ? 'left' : '', texts[i]));
      if (pairs.length) drawHistogram(add(cells, 'td'), pairs, longest);
    }
    return box;
  }

  function setOpen(line, open) {
    if (open === (line.getAttribute('aria-expanded') === 'true')) return;
    line.setAttribute('aria-expanded', open);
    if (open) line.after(makeTable(line));
    else line.nextElementSibling.remove();
  }

  const toggle = line => setOpen(line, line.getAttribute('aria-expanded') !== 'true');

  // Only the current line is a stop for Tab: there may be thousands.
  function visit(line, block) {
    if (!line) return;
    current.tabIndex = -1;
    current = line;
    line.tabIndex = 0;
    line.closest('details').open = true;
    line.focus({preventScroll: true});
    line.scrollIntoView({block});
  }

  function followHash() {
    const line = /^#L\d+$/.test(location.hash) && document.querySelector(location.hash);
    if (!line) return;
    setOpen(line, true);
    visit(line, 'center');
  }

  const heat = line => Number(line.style.getPropertyValue('--heat'));
  const costly = [...document.querySelectorAll('.line[style]')].sort((a, b) => heat(b) - heat(a));
  let rank = -1;

  function goByCost(step) {
    rank = Math.max(0, Math.min(costly.length - 1, rank + step));
    visit(costly[rank], 'center');
  }

  const step = by => visit(lines[lines.indexOf(current) + by], 'nearest');
  const anywhere = {n: () => goByCost(1), p: () => goByCost(-1), j: () => step(1), k: () => step(-1)};
  const onLine = {
    ArrowDown: anywhere.j, ArrowUp: anywhere.k,
    Enter: toggle, ' ': toggle, Escape: line => setOpen(line, false),
  };

  document.addEventListener('keydown', event => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const line = event.target.closest?.('.line[id]');
    const action = anywhere[event.key] ?? (line && onLine[event.key]);
    if (!action) return;
    event.preventDefault();
    action(line);
  });

  document.addEventListener('click', event => {
    const line = event.target.closest('.line[id]');
    if (line && getSelection().isCollapsed) {
      toggle(line);
      visit(line, 'nearest');
    }
    if (event.target.hash === location.hash) followHash();
  });

  for (const box of document.querySelectorAll('[data-targets]')) {
    box.dataset.targets.split(',').forEach((target, i) => {
      if (!target) return;
      const cell = box.querySelector('tbody').rows[i].lastElementChild;
      const text = cell.textContent;
      cell.textContent = '';
      add(cell, 'a', '', text).href = `#${target}`;
    });
  }

  if (current) current.tabIndex = 0;
  addEventListener('hashchange', followHash);
  followHash();
})();
