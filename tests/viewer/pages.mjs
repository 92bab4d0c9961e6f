// Uses the pages that browser.sh made. What they should show comes from the other formats of the
// same profile, or from the program's text.
import assert from 'node:assert/strict';
import {readFileSync} from 'node:fs';
import {Browser} from './browser.mjs';

const browser = await Browser.start();
await browser.watchCanvases();

async function test(name, body) {
  try {
    await body();
    assert.deepEqual(browser.faults.splice(0), []);
    console.log(`ok: ${name}`);
  } catch (error) {
    console.log(`FAILED: ${name}\n${error.stack}`);
    process.exitCode = 1;
  }
}

const linesOf = file => readFileSync(file, 'utf8').trim().split('\n');
const percent = (part, whole) => `${(100 * part / whole).toFixed(1)}%`;
const sum = numbers => numbers.reduce((a, b) => a + b, 0);
const lineNumber = (file, text) => 1 + linesOf(file).findIndex(line => line.includes(text));

function readFolded(file) {
  return linesOf(file).map(line => {
    const [, stack, ns] = /^(.*) (\d+)$/.exec(line);
    return {stack: stack.split(';').map(name => name.replace(/^Many\./, '')), ns: Number(ns)};
  });
}

/** The share of the stacks that pass the test. */
function shareOf(stacks, passes) {
  const ns = some => sum(some.map(each => each.ns));
  return percent(ns(stacks.filter(({stack}) => passes(stack))), ns(stacks));
}

/** The rows in view, as objects by heading. */
const rows = () => browser.run(() => {
  const textsOf = row => [...row.children].map(cell => cell.textContent);
  const headings = textsOf(document.querySelector('.heading'));
  return [...document.querySelectorAll('.window .row')].map(row =>
    Object.fromEntries(textsOf(row).map((text, i) => [headings[i] || 'text', text])));
});
const text = async selector => (await browser.texts(selector)).join('|');
const status = () => text('footer [role=status]');
const address = () => browser.run(() => location.hash);
const search = query => browser.press('/', ...query);
const openTab = title => browser.click('nav a', title);
const sortBy = heading => browser.click('.heading button', heading);
const topOfCurrent = () =>
  browser.run(() => document.querySelector('#current-row').getBoundingClientRect().top);
const instructions = async () => {
  await browser.until(() => document.querySelector('.instruction'));
  return browser.texts('.instruction:not(.muted) .name');
};
const many = readFolded('many.folded');

await test('sorting by total finds a function that has no time of its own', async () => {
  await browser.open('many.html#view=functions');
  await sortBy('total');
  const [first, second] = await rows();
  assert.deepEqual([first.function, second.function].sort(), ['init', 'translate']);
  const translate = first.function === 'translate' ? first : second;
  assert.equal(translate.total.replace('~', ''), shareOf(many, s => s.includes('translate')));
});

await test('no table is cut, and no row stands for others', async () => {
  for (const [tab, kind] of [['Functions', 'function'], ['Lines', 'line']]) {
    await openTab(tab);
    await sortBy(kind);
    await browser.press('End');
    const last = kind === 'line' ? `many.b:${linesOf('many.b').length} ` : 'translate';
    assert.ok((await rows()).some(row => row[kind].startsWith(last)));
    const listed = await browser.run(() => document.querySelector('.list').ariaRowCount - 1);
    const ran = linesOf(`many-${kind}.csv`).filter(line => line.startsWith('Many,')).length;
    assert.ok(ran > 270 && listed >= ran && listed <= ran + 3, `${listed} of ${ran}`);
    await sortBy('self');
    const shown = await rows();
    assert.ok(shown.length < 60 && shown.every(row => !/more|else/.test(row[kind])));
    const shares = shown.map(row => parseFloat(row.self.replace(/[~<]/, '')) || 0);
    assert.deepEqual(shares, [...shares].sort((a, b) => b - a));
  }
});

await test('a search finds a function, and its panel has all its callees', async () => {
  await browser.open('many.html#view=functions');
  await search('LEX');
  assert.deepEqual((await rows()).map(row => row.function), ['lex']);
  await browser.press('Enter');
  const callees = await browser.texts('[aria-label=Callees] tbody td:not(:nth-child(2))');
  const counts =
    Object.fromEntries(callees.flatMap((name, i) => (i % 2 ? [] : [[name, callees[i + 1]]])));
  assert.deepEqual(counts,
    Object.fromEntries([...Array(10).keys()].map(i => [`scan${i}`, `${i + 1}`])));
  assert.equal(await text('[aria-label=Callers] a'), 'translate');
  assert.equal((await text('[aria-label=Callers] td:nth-child(2)')).replace('~', ''),
    shareOf(many, stack => stack.includes('lex')));

  await openTab('Calls');
  assert.match(await status(), /^11 of 283 call sites match/);
  await browser.click('.window a', 'scan9');
  assert.equal(await text('aside h2'), 'scan9');
  await browser.press('Escape');
  await search('/^pass25\\d$/');
  assert.match(await status(), /^10 of 283/);
  await browser.press('Enter');
  await search('(');
  assert.match(await status(), /^283 of 283/);
});

await test('Back returns to a line far down a function, and the keys go on from it', async () => {
  const number = lineNumber('many.b', 'x * 5 + 250;');
  await browser.open('many.html#view=lines&search=%2B+250%3B');
  await browser.click('.window a', `many.b:${number}`);
  assert.deepEqual((await instructions()).map(code => code.split(' ')[0]), ['the', 'mulw', 'addw']);
  assert.match((await instructions())[1], /^mulw \$5, x, /);
  await browser.press('ArrowDown');
  await openTab('Lines');
  await browser.history(-1);
  assert.equal(await text('#current-row .number'), `${number + 1}`);
  assert.equal((await instructions()).length, 3);
  const top = await topOfCurrent();
  assert.ok(top > 100 && top < 750);
  await browser.press('ArrowDown');
  assert.equal(await text('#current-row .number'), `${number + 2}`);
  assert.equal(await topOfCurrent(), top + 22);
  assert.match(await text('select option:checked'), /^many\.b/);
});

await test('a link shows the same view, sort, search and selection', async () => {
  await browser.open('many.html#view=functions');
  await search('scan');
  await sortBy('calls');
  await sortBy('calls');
  await browser.click('.window a', 'scan3');
  const before = await rows();
  assert.deepEqual(before.map(row => Number(row.calls)), [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]);
  await browser.open(`many.html${await address()}`);
  assert.deepEqual(await rows(), before);
  assert.equal(await text('#current-row a'), 'scan3');
  await openTab('Source');
  assert.match(await text('#current-row code'), /^scan3\(\)/);
  await browser.open('many.html#view=no&sort=no&function=no&line=no&zoom=9.x&open=1e9.x&metric=no');
  for (const tab of await browser.texts('nav a')) await openTab(tab);
});

await test('the keys reach a frame under 1%, and Escape resets the zoom', async () => {
  await browser.open('many.html#view=flame');
  await browser.press('ArrowDown', 'ArrowDown', 'ArrowDown');
  for (let i = 0; i < 300 && !/^pass\d+: .*?\((0\.\d|<0.1)%\)/.test(await status()); i++) {
    await browser.press('ArrowRight');
  }
  const [name] = /^pass\d+/.exec(await status());
  const labels = async () => (await browser.labels()).map(label => label.text);
  assert.ok(!(await labels()).includes(name));
  await browser.press('Enter');
  assert.deepEqual((await labels()).slice(0, 4), ['all', 'init', 'translate', name]);
  await browser.open(`many.html${await address()}`);
  assert.equal((await labels())[3], name);
  await browser.press('Escape');
  assert.ok(!(await labels()).includes(name));
  assert.equal(await address(), `#view=flame&function=${name}`);
  await browser.history(-1);
  assert.equal((await labels())[3], name);
});

await test('frames show their names, and lead to the source', async () => {
  await browser.open('many.html#view=flame', {width: 640});
  const labels = await browser.labels();
  assert.ok(labels.every(label => label.size >= 12 && label.text.length >= 3));
  assert.ok(!labels.some(label => label.text.startsWith('A_l') && label.text.endsWith('…')));
  await browser.open('many.html#view=flame&inverted=yes');
  const spin = (await browser.labels()).find(label => label.text.endsWith('spin'));
  await browser.mouse('mouseMoved', spin);
  const own = shareOf(many, stack => stack.at(-1).endsWith('.spin'));
  assert.ok((await text('.tooltip')).includes(`(${own})`));
  await browser.clickAt(spin, 2);
  assert.match(await text('#current-row code'), /x = x \* 3 \+ i;|for\(i := 0; i < n/);
});

await test('a search sums its frames, and one below another counts once', async () => {
  await browser.open('many.html#view=flame');
  await search('/spin|scan|lex/');
  assert.ok((await text('.found')).includes(`(${shareOf(many, stack => stack.includes('lex'))});`));
});

await test("a search in kprof's graph gives the sum of a symbol's frames", async () => {
  const share = shareOf(readFolded('native.folded'), stack => stack.includes('markheap'));
  assert.notEqual(share, '0.0%');
  await browser.open('native.html#view=flame');
  await search('/^markheap$/');
  assert.match(await text('.found'), new RegExp(`^Matched 1 function: [^;]*\\(${share}\\);`));
  await openTab('Symbols');
  assert.deepEqual((await rows()).map(row => [row.symbol, row.total]), [['markheap', share]]);
  await browser.press('Escape', '/', 'Escape');
  await browser.click('.choice button', 'Collector');
  await browser.click('.window a', 'rings.b:');
  assert.match(await text('select option:checked'), /^rings\.b/);
  await browser.open('symbols.html');
  assert.equal(await text('nav a'), 'Summary|Symbols|Flame graph');
  await browser.open('native-diff.html#view=flame');
  assert.ok((await browser.labels()).every(({fill: [red, , blue]}) => Math.abs(red - blue) < 20));
});

await test('the SVG has a search and a reset', async () => {
  await browser.open('many.svg', {ready: 'svg'});
  await search('s');
  const matches = stack => stack.some(name => /s/i.test(name));
  assert.equal(await text('#found'), `Matched ${shareOf(many, matches)}`);
  await browser.press('Escape');
  const width = () => browser.run(() =>
    parseFloat(document.querySelector('[data-name="Many.lex"]').getAttribute('width')));
  const whole = await width();
  await browser.click('svg > svg', 'Many.lex');
  assert.equal(Math.round(await width()), 100);
  await browser.click('#reset');
  assert.ok(Math.abs(await width() - whole) < 0.001);
});

await test("memory's shares are of what stands beside them", async () => {
  const profile = JSON.parse(readFileSync('many.json', 'utf8'));
  const {bytes, allocations} = profile;
  await browser.open('many.html#view=memory');
  const [table, tokens] = await rows();
  assert.match(table.line, /table := array/);
  assert.deepEqual([table.allocations, table['of allocations']], ['1', '<0.1%']);
  const own = profile.lines.find(({line}) => table.line.startsWith(`many.b:${line} `));
  assert.equal(table['of bytes'], percent(own.bytes, bytes));
  assert.deepEqual([tokens.allocations, tokens['of allocations']],
    ['20,000', percent(20000, allocations)]);
  await openTab('Source');
  await browser.click('.choice button', 'Bytes');
  await browser.press('n');
  assert.match(await text('#current-row code'), /table := array/);
  await openTab('Flame graph');
  assert.ok((await browser.labels()).some(label => label.text === 'allocate'));
});

await test('Tab goes through the page, and Enter sorts', async () => {
  await browser.open('many.html#view=functions');
  await browser.press('Tab', 'Tab', 'Tab', 'Enter');
  assert.match(await text('[aria-sort]'), /^total/);
  await browser.press('5', 'ArrowDown', 'Tab', 'Tab', 'Enter');
  assert.match(await text('#current-row code'), /translate\(\);/);
});

await test('narrow windows show names, and never scroll sideways', async () => {
  for (const [page, width] of [['many.html', 640], ['pool.html', 375], ['diff.html', 375]]) {
    await browser.open(`${page}#function=init`, {width, height: 700, scheme: 'dark'});
    for (const tab of await browser.texts('nav a')) {
      await openTab(tab);
      const [pageWidth, nameRight] = await browser.run(() => [document.documentElement.scrollWidth,
        document.querySelector('.table .window .name')?.getBoundingClientRect().right ?? 200]);
      assert.equal(pageWidth, width, tab);
      assert.ok(nameRight > 120 && nameRight <= width, tab);
    }
  }
});

await test('--function, and code without lines', async () => {
  await browser.open('lex.html#view=functions');
  assert.deepEqual((await rows()).map(row => row.function), ['lex']);
  await openTab('Flame graph');
  assert.ok((await status()).includes(`(${shareOf(many, stack => stack.includes('lex'))})`));
  await browser.open('bare.html#view=lines');
  await browser.press('ArrowDown', 'Enter');
  const [code] = await instructions();
  assert.equal(await text('#current-row code'), code);
});

await test('a released profile opens, with its histograms', async () => {
  await browser.open('released.html#view=source');
  await browser.press('n');
  assert.equal(await text('#current-row .number'), '11');
  await browser.press('Enter');
  assert.equal((await instructions())[1].trim(), 'blew');
  assert.equal((await browser.texts('.instruction:not(.whole) .histogram i')).length, 2);
  await browser.press('Escape');
  assert.equal(await text('.instruction'), '');
});

await test('markup stays text', async () => {
  await browser.open('markup.html#search=img');
  for (const tab of await browser.texts('nav a')) {
    await openTab(tab);
    assert.equal(await browser.run(() => document.querySelectorAll('img, h1 b, main b').length), 0);
  }
  await openTab('Source');
  assert.ok((await browser.texts('.window code')).includes(linesOf('<b>.b')[8]));
  assert.match(await text('h1'), /<b>\.b/);
  await browser.open('markup.svg', {ready: 'svg'});
  assert.match(await text('.caption'), /<b>\.b/);
});

await test('a threaded run shows who waits for whom, and who leaked', async () => {
  await browser.open('pool.html#view=blocking');
  assert.match(await text('header .note'), /^40 threads leaked/);
  const [lock] = await rows();
  assert.match(lock['waits at'], /# queues$/);
  assert.match(lock['mostly ended by'], /# frees$/);
  assert.equal(lock.waits, `${JSON.parse(readFileSync('pool.json', 'utf8')).blocking[0].count}`);
  await openTab('Source');
  await browser.click('.choice button', 'Blocked time');
  await browser.press('n');
  assert.match(await text('#current-row code'), /# queues$/);
  await openTab('Flame graph');
  const frames = (await browser.labels()).map(label => label.text);
  assert.deepEqual([frames[1], frames.find(name => name.startsWith('ended'))],
    ['worker', `ended by ${lock['mostly ended by'].split(' ')[0]}`]);
  await openTab('Threads');
  await browser.click('.choice button', 'Left and leaked');
  const [leak] = await rows();
  assert.deepEqual([leak.leaked, leak['began in']], ['40', 'timer']);
  assert.match(leak['spawned at'], /# spawns$/);
});

await test('the timeline zooms, and a wait in it leads to its line', async () => {
  await browser.open('pool.html#view=threads');
  await search('worker');
  assert.equal((await browser.texts('.window .name mark')).length, 4);
  await browser.press('Enter');
  for (let i = 0; i < 50 && !/blocked at pool.b:14 /.test(await status()); i++) {
    await browser.press('ArrowRight');
  }
  assert.match(await status(), /worker; blocked at pool.b:14 .*ended by thread \d+ at pool.b:16$/);
  const whole = await text('.ticks');
  await browser.mouse('mousePressed', {x: 600, y: 260});
  await browser.mouse('mouseReleased', {x: 700, y: 260});
  assert.match(await address(), /range=\d+\.\d+/);
  assert.notEqual(await text('.ticks'), whole);
  await browser.press('Escape');
  assert.equal(await text('.ticks'), whole);
  await browser.press('s');
  assert.match(await text('#current-row code'), /# queues$/);
});

await test('the holders of memory, cycles, and growth', async () => {
  await browser.open('holders.html#view=memory&by=holders');
  assert.deepEqual((await rows()).slice(0, 3).map(row => row.holder),
    ['global cache', 'threads in hold', 'global recent']);
  await browser.click('.choice button', 'Cycles');
  assert.ok((await rows()).some(row => /# cycle$/.test(row['allocated at'])));
  await browser.open('holders.html#view=flame&metric=bytes&inverted=yes');
  assert.equal((await browser.labels())[1].text, 'newbuffer');
  await browser.open('growth.html#view=memory');
  const [grown] = await rows();
  assert.deepEqual([grown.holder, grown.type, grown.objects],
    ['global cache', 'array of byte', '+1,000']);
});

await test('a partial run says so on every tab', async () => {
  await browser.open('partial.html#view=flame');
  assert.match(await text('header .note'), /partial: .*SIGTERM/);
});

await test('a comparison has its changes, a coloured graph and both sources', async () => {
  await browser.open('diff.html#view=functions');
  const [grown] = await rows();
  assert.equal(grown.function, 'grown');
  assert.equal(Number(grown.instructions.replaceAll(',', '')) % (30000000 - 1000), 0);
  await openTab('Flame graph');
  const labels = await browser.labels();
  const [red, , blue] = labels.find(label => label.text === 'grown').fill;
  assert.ok(red > blue + 80);
  await openTab('Source');
  const pairs = await browser.run(() => [...document.querySelectorAll('.window .row')].map(row =>
    [...row.querySelectorAll('.number, code')].map(cell => cell.textContent.trim())));
  assert.deepEqual(
    pairs.slice(8).map(pair => pair.join('|')).filter(row => !/grown\(\d/.test(row)), [
    '9|steady();|9|steady();', '10|x = 7;||', '11|# a comment|10|# a comment', '12|x++;|11|x++;',
    '14|}|13|}', '||14|# one', '||15|# two', '15|grown(n: int)|16|grown(n: int)', '16|{|17|{',
    '17|for(i := 0; i < n; i++)|18|for(i := 0; i < n; i++)', '18|x = x * 3 + i;|19|x = x * 3 + i;',
    '19|}|20|}',
  ]);
  await browser.press('n');
  assert.match(await text('#current-row'), /1,00[01].*30,000,00[01]/);
});

await browser.close();
