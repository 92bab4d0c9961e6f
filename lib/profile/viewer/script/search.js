// What the search box means: text in either case, or a regular expression between slashes.
import {make} from './dom.js';

/**
 * Null if nothing is searched for.
 * @param {string} search
 * @returns {RegExp | null}
 */
export function patternOf(search) {
  const text = search.trim();
  if (/^\/.+\/$/.test(text)) {
    try {
      return new RegExp(text.slice(1, -1), 'i');
    } catch {
      // Source code may have two slashes without being a regular expression.
    }
  }
  return text ? new RegExp(text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'), 'i') : null;
}

/**
 * The text, with the first match marked.
 * @param {string} text
 * @param {RegExp | null} pattern
 * @returns {(Node | string)[]}
 */
export function marked(text, pattern) {
  const match = pattern?.exec(text);
  if (!match?.[0]) return [text];
  const after = text.slice(match.index + match[0].length);
  return [text.slice(0, match.index), make('mark', {}, match[0]), after];
}
