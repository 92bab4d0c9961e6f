// Says what Chrome's trace engine finds in a trace: read_trace.mjs NPM_PREFIX TRACE.
import { readFileSync } from 'node:fs';

const [prefix, path] = process.argv.slice(2);
global.DOMRect = class {};
const engine = `${prefix}/node_modules/@paulirish/trace_engine`;
const { Handlers } = await import(`${engine}/models/trace/trace.js`);
const { Meta, Flows } = Handlers.ModelHandlers;
const events = JSON.parse(readFileSync(path, 'utf8')).traceEvents;
for (const handler of [Meta, Flows]) {
    handler.reset();
    events.forEach((event) => handler.handleEvent(event));
    await handler.finalize({});
}

const tracks = [...Meta.data().threadsInProcess.get(1).values()];
console.log('tracks:', tracks.map((track) => track.args.name).join(', '));
const arrows = Flows.data().flows;
const sound = arrows.filter(
    ([from, to]) => from.name.includes(`s ${to.tid} at`) && to.name === 'running');
console.log(`arrows: ${arrows.length}, of which ${sound.length} lead from a waker to the woken`);

const slices = events.filter((event) => event.ph === 'X');
const ends = new Map();
let overlaps = 0;
for (const slice of slices.filter(({ name }) => !/^(wakes|spawns)/.test(name))) {
    overlaps += Math.round(slice.ts * 1000) < (ends.get(slice.tid) ?? 0);
    ends.set(slice.tid, Math.round((slice.ts + slice.dur) * 1000));
}
console.log('overlaps:', overlaps);
console.log('slices:', [...new Set(slices.map((slice) => slice.name))].sort().join(', '));
console.log('heap readings:', events.filter((event) => event.ph === 'C').length);
