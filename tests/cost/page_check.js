// Uses the page of tests/formats/cost-1.json as a reader would.
try {
  const expect = (what, found, wanted) => {
    if (found !== wanted) throw new Error(`${what}: ${found}, not ${wanted}`);
  };
  const press = key =>
    document.activeElement.dispatchEvent(new KeyboardEvent('keydown', {key, bubbles: true}));
  const focusedLine = () => document.activeElement.querySelector('i').textContent;
  const opened = () => document.querySelector('.opened');

  press('n');
  expect('the costliest line', focusedLine(), '11');
  press('Enter');
  expect('its instruction', opened().querySelector('tbody').rows[1].cells[1].textContent, 'blew');
  expect('its bars', [...opened().querySelectorAll('.histogram span')].filter(bar => bar.offsetHeight).length, 2);
  press('Escape');
  expect('after Escape', opened(), null);
  press('j');
  press('ArrowDown');
  expect('two lines on', focusedLine(), '13');

  const functions = document.querySelector('#functions table');
  const byCalls = [...functions.querySelectorAll('th button')].find(b => b.textContent === 'calls');
  byCalls.click();
  expect('second by calls', functions.tBodies[0].rows[1].lastElementChild.textContent, 'Lib.put');

  const link = [...functions.querySelectorAll('a')].find(a => a.textContent === 'worker');
  const line = document.querySelector(link.hash);
  expect('source stays text', line.querySelector('code').textContent.includes('"</' + 'script>'), true);
  line.click();
  expect('a click opens', opened().textContent.includes('40.00 ms'), true);

  const frames = [...document.querySelectorAll('#flame svg svg')];
  const worker = frames.find(frame => frame.textContent.includes('Demo.worker'));
  worker.dispatchEvent(new Event('click'));
  expect('zoomed width', Math.round(parseFloat(worker.getAttribute('width'))), 100);
  document.title = 'all is well';
} catch (error) {
  document.title = error.message;
}
