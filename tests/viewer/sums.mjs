// Holds the page's sums and alignments against plain ways to get them, on seeded random input.
import assert from 'node:assert/strict';
import {alignLines} from '../../lib/profile/viewer/script/align.js';
import {lanesOf} from '../../lib/profile/viewer/script/lanes.js';
import {Sheet} from '../../lib/profile/viewer/script/sheet.js';
import {Stacks} from '../../lib/profile/viewer/script/stacks.js';
import {TreeNode} from '../../lib/profile/viewer/script/tree.js';

let seed = 1;
const below = bound => (seed = seed * 48271 % 2147483647) % bound;
const series = (length, item) => Array.from({length}, (_, i) => item(i));

function checkStacks() {
  const length = 1 + below(40);
  const values = {
    parent: series(length, i => (i && below(6) ? below(i) : null)),
    function: series(length, () => below(4)),
    time: series(length, () => (below(3) ? below(100) : null)),
  };
  const pathOf = row => (row === null ? [] : [...pathOf(values.parent[row]), values.function[row]]);
  const timeOf = passes =>
    values.time.reduce((sum, ns, row) => sum + (passes(pathOf(row)) ? ns : 0), 0);
  const stacks = new Stacks(new Sheet({length, values, texts: {}}));

  assert.deepEqual(stacks.sumOfFunctions('time', fn => fn < 2), {
    self: timeOf(path => path.at(-1) < 2),
    total: timeOf(path => path.some(fn => fn < 2)),
  });
  const callees = stacks.sumByGroup('time',
    row => (stacks.callerOf(row) === 0 ? stacks.functions[row] : -1));
  for (let fn = 0; fn < 4; fn++) {
    assert.equal(callees.get(fn) ?? 0, timeOf(path => path.join('').includes(`0${fn}`)));
  }
  for (const inverted of [false, true]) {
    const root = TreeNode.root({stacks, key: 'time', inverted});
    const turned = path => (inverted ? path.reverse() : path).join('');
    const check = node => {
      const start = node.path.join('');
      assert.equal(node.total, timeOf(path => turned(path).startsWith(start)));
      assert.equal(root.follow(node.path), node);
      const last = node.children.at(-1);
      const own = node.start + node.total - (last ? last.start + last.total : node.start);
      assert.equal(own, timeOf(path => turned(path) === start));
      node.children.forEach(check);
    };
    check(root);
  }
}

function checkAlignment() {
  // Each version has code on some of its lines, which may have moved, and may lack its text.
  const version = () => {
    const text = series(below(25), () => 'abc'[below(3)]);
    const unused = series(25, i => i);
    const lines = new Map(text.flatMap((_, i) =>
      (below(2) ? [[i + 1, unused.splice(below(3), 1)[0]]] : [])));
    return {text: below(5) ? text : [], lines};
  };
  const versions = [version(), version()];
  const rows = alignLines(...versions);
  versions.forEach(({text, lines}, side) => {
    const numbers = text.length ? series(text.length, i => i + 1) : [...lines.keys()];
    assert.deepEqual(rows.map(row => row[side]).filter(number => number !== 0), numbers);
  });
  for (const row of rows.filter(([old, now]) => old && now)) {
    assert.equal(versions[0].lines.get(row[0]), versions[1].lines.get(row[1]));
  }
  assert.ok(alignLines(versions[0], versions[0]).every(([old, now]) => old === now));
}

function checkLanes() {
  const script = [
    [0, 'run', 1], [10, 'start', 2, 1], [5, 'block', 1], [0, 'run', 2], [10, 'wake', 1, 2],
    [10, 'collector', null, 4], [5, 'run', 1], [10, 'end', 1], [0, 'run', 2],
  ];
  const column = i => script.map(moment => moment[i] ?? null);
  const values = {after: column(0), thread: column(2), other: column(3)};
  const {lanes} = lanesOf({
    sheet: () => new Sheet({length: script.length, values, texts: {kind: column(1)}}),
    about: new Sheet({length: 1, values: {timeline_end: [60]}, texts: {}}),
    functionName: () => 'f',
  });
  const words = ({spans}) => spans.map(({start, end, state}) => `${start}-${end} ${state}`);
  assert.deepEqual(lanes.map(words), [
    ['31-35 collector'],
    ['0-15 running', '15-25 blocked', '25-40 ready', '40-50 running'],
    ['10-15 ready', '15-40 running', '40-50 ready', '50-60 running'],
  ]);
  assert.equal(lanes[1].spans[1].waker.thread, 2);
}

for (let round = 0; round < 300; round++) {
  checkStacks();
  checkAlignment();
}
checkLanes();
