// Zoom, search and keys for the SVG of stacks_flame.c. Each frame is an <svg> that follows its
// parent and gives that one's place and its own function's name.

const LETTER_WIDTH = 7.25;

/** @param {string} id */
const flamePart = id => /** @type {SVGElement} */ (document.querySelector(`#${id}`));

const flameFrames = [...document.querySelectorAll('svg > svg')].map(element => ({
  element: /** @type {SVGElement} */ (element),
  name: element.getAttribute('data-name') ?? '',
  parent: Number(element.getAttribute('data-parent') ?? -1),
  x: parseFloat(element.getAttribute('x') ?? ''),
  width: parseFloat(element.getAttribute('width') ?? ''),
}));
const searchBox = /** @type {HTMLInputElement} */ (document.querySelector('input'));
let zoomedFrame = 0;

/**
 * As fit_name in stacks_flame.c.
 * @param {string} name
 * @param {number} pixels
 */
function fitFlameName(name, pixels) {
  const room = Math.floor((pixels - 6) / LETTER_WIDTH);
  const letters = [...name.length <= room ? name : name.replace(/^.*\.(?=[A-Za-z_])/, '')];
  if (letters.length <= room) return letters.join('');
  return room > 3 ? `${letters.slice(0, room - 1).join('')}…` : '';
}

/** @param {number} index */
function zoomFlame(index) {
  const to = flameFrames[zoomedFrame = index];
  /** @type {Set<number>} */
  const callers = new Set();
  for (let above = to.parent; above >= 0; above = flameFrames[above].parent) callers.add(above);
  const pixels = document.documentElement.clientWidth;
  const inside = new Set([index]);
  flameFrames.forEach(({element, name, parent, x, width}, i) => {
    if (inside.has(parent)) inside.add(i);
    const percent = callers.has(i) ? 100 : 100 * width / to.width;
    element.style.display = inside.has(i) || callers.has(i) ? '' : 'none';
    element.setAttribute('x', `${callers.has(i) ? 0 : 100 * (x - to.x) / to.width}%`);
    element.setAttribute('width', `${percent}%`);
    element.lastElementChild?.replaceChildren(fitFlameName(name, pixels * percent / 100));
  });
  flamePart('reset').toggleAttribute('disabled', index === 0);
}

/** The sum counts a frame above another match once, and frames too narrow to draw as well. */
function searchFlame() {
  const wanted = searchBox.value.trim().toLowerCase();
  const matches = (/** @type {string} */ name) =>
    wanted !== '' && name.toLowerCase().includes(wanted);
  flameFrames.forEach(({element, name}, i) =>
    element.classList.toggle('match', i > 0 && matches(name)));
  /** @type {{names: string[], nodes: [parent: number, name: number, total: number][]}} */
  const {names, nodes} = JSON.parse(flamePart('stacks').textContent ?? '');
  const isMatch = names.map(matches);
  const isCounted = [false];
  let sum = 0;
  for (const [parent, name, total] of nodes.slice(1)) {
    if (isMatch[name] && !isCounted[parent]) sum += total;
    isCounted.push(isMatch[name] || isCounted[parent]);
  }
  const percent = sum && 100 * sum / nodes[0][2];
  const figure = percent > 0 && percent < 0.05 ? '<0.1' : percent.toFixed(1);
  flamePart('found').textContent = wanted ? `Matched ${figure}%` : '';
}

/** @param {number} index @param {KeyboardEvent} event */
function pressOnFrame(index, event) {
  const shown = (/** @type {number} */ parent) => [...flameFrames.keys()]
    .filter(i => flameFrames[i].parent === parent &&
      flameFrames[i].element.style.display !== 'none')
    .sort((a, b) => flameFrames[a].x - flameFrames[b].x);
  const {parent} = flameFrames[index];
  const siblings = shown(parent);
  /** @type {Record<string, number | undefined>} */
  const moves = {
    ArrowUp: shown(index).sort((a, b) => flameFrames[b].width - flameFrames[a].width)[0],
    ArrowDown: parent,
    ArrowLeft: siblings[siblings.indexOf(index) - 1],
    ArrowRight: siblings[siblings.indexOf(index) + 1],
  };
  if (event.key === 'Enter') zoomFlame(index);
  if (!(event.key in moves)) return;
  event.preventDefault();
  flameFrames[moves[event.key] ?? -1]?.element.focus();
}

flameFrames.forEach(({element}, index) => {
  const describe = () =>
    flamePart('details').replaceChildren(element.firstChild?.textContent ?? '');
  element.tabIndex = index === 0 ? 0 : -1;
  element.addEventListener('click', () => zoomFlame(index));
  element.addEventListener('keydown', event => pressOnFrame(index, event));
  element.addEventListener('focus', describe);
  element.addEventListener('mouseenter', describe);
});
// As a picture it has a fixed width. Where the script runs, it takes the window's.
document.documentElement.removeAttribute('viewBox');
document.documentElement.setAttribute('width', '100%');
addEventListener('resize', () => flameFrames.length > 0 && zoomFlame(zoomedFrame));
if (flameFrames.length > 0) zoomFlame(0);
flamePart('controls').style.display = 'inline';
flamePart('reset').addEventListener('click', () => zoomFlame(0));
searchBox.addEventListener('input', searchFlame);
document.addEventListener('keydown', event => {
  if (event.key === '/' && event.target !== searchBox) {
    event.preventDefault();
    searchBox.focus();
  } else if (event.key === 'Escape' && zoomedFrame > 0 && event.target !== searchBox) {
    zoomFlame(0);
  } else if (event.key === 'Escape') {
    searchBox.value = '';
    searchFlame();
  }
});
