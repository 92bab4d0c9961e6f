// The tables that a page may have. One whose sheet has no rows is left out.
import {ITSELF, functionColumn, lineColumn, textColumn} from './names.js';
import {counted, formatBytes, formatShare, formatTime} from './units.js';

/** @typedef {import('./table.js').TablePlan} TablePlan */

/** @type {TablePlan['sum']} */
const SUM_OF_TIME = {
  key: 'self',
  say: (ns, {profile}) => `self ${formatTime(ns)} (${formatShare(ns, profile.whole('time'))})`,
};
/** @type {TablePlan['sum']} */
const SUM_OF_BYTES = {
  key: 'bytes',
  say: (sum, {profile}) => `${formatBytes(sum)} (${formatShare(sum, profile.whole('bytes'))})`,
};
const TIMES = 'mean min max cause stddev';

/** @type {TablePlan} */
export const FUNCTIONS = {
  key: 'functions', title: 'Functions', sheet: 'functions', noun: 'function', function: ITSELF,
  names: [functionColumn(ITSELF, 'function')],
  figures: 'self total self_time gc wait count:calls executed per_call max cause',
  sort: 'self', sum: SUM_OF_TIME,
};

/** @type {TablePlan} */
export const LINES = {
  key: 'lines', title: 'Lines', sheet: 'lines', noun: 'line', function: 'function', line: ITSELF,
  names: [lineColumn(ITSELF, 'line'), functionColumn('function', 'function')],
  figures: `self total gc wait count ${TIMES}`,
  sort: 'self', sum: SUM_OF_TIME,
};

/** @type {TablePlan} */
export const CALLS = {
  key: 'calls', title: 'Calls', sheet: 'calls', noun: 'call site',
  function: 'function', line: 'line',
  names: [
    functionColumn('callee', 'callee'), functionColumn('function', 'caller'),
    lineColumn('line', 'at'),
  ],
  figures: 'total total_time count:calls how',
  sort: 'total',
};

/** @type {TablePlan} */
export const OPCODES = {
  key: 'opcodes', title: 'Opcodes', sheet: 'opcodes', noun: 'opcode',
  names: [textColumn('name', 'opcode')],
  figures: `self self_time gc wait count ${TIMES} p50 p99`,
  sort: 'self', sum: SUM_OF_TIME,
};

/** @type {TablePlan} */
export const MODULES = {
  key: 'modules', title: 'Modules', sheet: 'modules', noun: 'module',
  names: [textColumn('name', 'module'), textColumn('path', 'path', 'minmax(30ch, 2fr)')],
  figures: 'self total self_time gc wait executed',
  sort: 'self', sum: SUM_OF_TIME,
};

const AT_LINE = {function: 'function', line: 'line'};

/** @type {TablePlan[]} */
export const NATIVE = [
  {
    key: 'symbols', title: 'Symbols', sheet: 'symbols', noun: 'symbol', function: 'function',
    names: [functionColumn('function', 'symbol')],
    figures: 'self error total self_time',
    sort: 'self', sum: SUM_OF_TIME,
  },
  {
    key: 'phases', title: 'Phases', sheet: 'phases', noun: 'phase',
    names: [textColumn('name', 'phase')],
    figures: 'self:share error self_time:time',
    sort: 'self', sum: SUM_OF_TIME,
  },
  {
    key: 'collector', title: 'Collector', sheet: 'triggers', noun: 'row', ...AT_LINE,
    names: [
      lineColumn('line', 'ran at'), textColumn('phase', 'phase'),
      textColumn('begun_by', 'begun by'),
    ],
    figures: 'self:share error self_time:time',
    sort: 'self', sum: SUM_OF_TIME,
  },
];

const HOLDING = [
  textColumn('holder', 'holder'), textColumn('type', 'type'),
  textColumn('path', 'reached by', 'minmax(32ch, 2fr)'),
];

/** @type {TablePlan[]} */
export const MEMORY = [
  ...[LINES, FUNCTIONS, MODULES].map(plan => ({
    ...plan,
    title: `By ${plan.noun}`,
    figures: 'bytes bytes_share allocations allocations_share live peak',
    sort: 'bytes', needs: 'bytes', sum: SUM_OF_BYTES,
  })),
  {
    key: 'holders', title: 'Holders', sheet: 'holders', noun: 'holder',
    names: [textColumn('holder', 'holder')],
    figures: 'held held_share objects',
    sort: 'held', sum: {key: 'held', say: formatBytes},
  },
  {
    key: 'types', title: 'Held types', sheet: 'holdings', noun: 'row',
    names: HOLDING,
    figures: 'held held_share objects',
    sort: 'held', sum: {key: 'held', say: formatBytes},
  },
  {
    key: 'cycles', title: 'Cycles', sheet: 'cycles', noun: 'place', ...AT_LINE,
    names: [lineColumn('line', 'allocated at'), functionColumn('function', 'function')],
    figures: 'bytes objects',
    sort: 'bytes',
    sum: {key: 'bytes', say: sum => `${formatBytes(sum)} that counts could not free`},
  },
  {
    key: 'grown-holders', title: 'By holder', sheet: 'grown_holdings', noun: 'change',
    names: HOLDING,
    figures: 'live_change old_live new_live objects_change',
  },
  {
    key: 'grown-lines', title: 'By line', sheet: 'grown_lines', noun: 'changed line', ...AT_LINE,
    names: [lineColumn('line', 'line'), functionColumn('function', 'function')],
    figures: 'live_change old_live new_live allocated_change',
  },
];

const WAITS = 'blocked waits blocked_mean blocked_max';
const BY_BLOCKED = {
  sort: 'blocked',
  sum: {key: 'blocked', say: (/** @type {number} */ ns) => `blocked for ${formatTime(ns)}`},
};

/** @type {TablePlan[]} */
export const BLOCKING = [
  {
    key: 'lines', title: 'By line', sheet: 'waits', noun: 'place', ...AT_LINE, ...BY_BLOCKED,
    names: [lineColumn('line', 'waits at'), lineColumn('waker', 'mostly ended by')],
    figures: `${WAITS} queue`,
  },
  {
    key: 'wakers', title: 'By waker', sheet: 'wakers', noun: 'pair', ...AT_LINE, ...BY_BLOCKED,
    names: [lineColumn('line', 'waits at'), lineColumn('waker', 'ended by')],
    figures: 'blocked',
  },
  {
    key: 'channels', title: 'By channel', sheet: 'channels', noun: 'place',
    ...AT_LINE, ...BY_BLOCKED,
    names: [lineColumn('line', 'made at')],
    figures: `channel ${WAITS} made capacity mean_held most_held`,
  },
];

const ORIGIN = [functionColumn('entry', 'began in'), lineColumn('spawn', 'spawned at')];

/** @type {TablePlan[]} */
export const THREADS = [
  {
    key: 'lives', title: 'By origin', sheet: 'lives', noun: 'origin', function: 'entry',
    names: ORIGIN,
    figures: 'threads life running_share ready_share blocked_share',
    sort: 'threads',
  },
  {
    key: 'threads', title: 'By thread', sheet: 'threads', noun: 'row', function: 'function',
    names: [functionColumn('function', 'began in')],
    figures: 'id threads self:share self_time:time gc wait',
    sort: 'self', sum: SUM_OF_TIME,
  },
  {
    key: 'left', title: 'Left and leaked', sheet: 'live', noun: 'group', ...AT_LINE,
    names: [lineColumn('line', 'stands at'), textColumn('state', 'state', '28ch'), ...ORIGIN],
    figures: 'threads leaked',
    sort: 'leaked', sum: {key: 'leaked', say: sum => `${counted(sum, 'thread')} leaked`},
  },
  {
    key: 'died', title: 'Died', sheet: 'dead', noun: 'group', ...AT_LINE,
    names: [lineColumn('line', 'died at'), textColumn('exception', 'exception', '32ch'), ...ORIGIN],
    figures: 'threads',
    sort: 'threads',
  },
];

/**
 * The same table in a comparison.
 * @param {TablePlan} plan
 * @returns {TablePlan}
 */
export function changesOf(plan) {
  return {
    ...plan,
    noun: `changed ${plan.noun}`,
    figures: 'executed_change growth allocated_change moved_change ' +
      `count_change${plan === FUNCTIONS ? ':calls' : ''} time_change old_self new_self status`,
    sort: undefined, sum: undefined,
  };
}
