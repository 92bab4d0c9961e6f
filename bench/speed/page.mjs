// node page.mjs FILE.html: how large a page is, and how soon it answers. Each time runs from the
// request to the end of the frame that shows the answer, and is the median of five.
import {statSync} from 'node:fs';
import {Browser} from '../../tests/viewer/browser.mjs';

const ROUNDS = 5;
const [file] = process.argv.slice(2);
const browser = await Browser.start();
const times = new Map();
const note = (what, ms) => times.set(what, [...times.get(what) ?? [], ms]);

/** Types into the search box, or else clicks the first match of the selector that has the text. */
async function time(what, selector, text) {
  note(what, await browser.run(async (wanted, words) => {
    const target = [...document.querySelectorAll(wanted)]
      .find(each => each.matches('input') || each.textContent === words);
    const start = performance.now();
    if (target.matches('input')) {
      target.value = words;
      target.dispatchEvent(new Event('input'));
    } else {
      target.click();
    }
    await new Promise(done => requestAnimationFrame(() => setTimeout(done)));
    return performance.now() - start;
  }, selector, text));
}

for (let round = 0; round < ROUNDS; round++) {
  await browser.open(file);
  note('open', await browser.run(() => performance.now()));
  for (const tab of ['Functions', 'Lines', 'Calls', 'Source', 'Flame graph']) {
    await time(`show ${tab}`, 'nav a', tab);
    if (['Functions', 'Lines', 'Calls'].includes(tab)) {
      const [name] = await browser.texts('.heading button');
      await time(`sort ${tab} by total`, '.heading button', 'total');
      await time(`sort ${tab} by name`, '.heading button', name);
    }
    await time(`search ${tab}`, 'input', 'e');
    await time(`clear the search in ${tab}`, 'input', '');
  }
  await time('invert the flame graph', '.tools button', 'Invert');
}
await browser.close();

console.log(`${(statSync(file).size / 1e6).toFixed(2)} MB`);
for (const [what, all] of times) {
  console.log(`${all.sort((a, b) => a - b)[ROUNDS >> 1].toFixed(0).padStart(6)} ms  ${what}`);
}
