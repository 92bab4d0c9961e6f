// The tables that ../sheet.c writes into the page.

/** What a cell that refers to a row holds when it refers to none. */
export const NONE = -1;

/**
 * @typedef {object} SheetData
 * @property {number} length
 * @property {Record<string, (number | null)[] | undefined>} values
 * @property {Record<string, string[] | undefined>} texts
 */

export class Sheet {
  /** @param {SheetData} [data] */
  constructor(data = {length: 0, values: {}, texts: {}}) {
    this.length = data.length;
    this.values = data.values;
    this.texts = data.texts;
  }

  /**
   * Whether any row has the column.
   * @param {string} key
   */
  has(key) {
    return key in this.values || key in this.texts;
  }

  /**
   * 0 if the cell is not set.
   * @param {string} key
   * @param {number} row
   */
  value(key, row) {
    return this.values[key]?.[row] ?? 0;
  }

  /**
   * The row of another sheet that a cell refers to.
   * @param {string} key
   * @param {number} row
   */
  index(key, row) {
    return this.values[key]?.[row] ?? NONE;
  }

  /** @param {string} key @param {number} row */
  text(key, row) {
    return this.texts[key]?.[row] ?? '';
  }

  /**
   * The rows that pass, in order.
   * @param {(row: number) => unknown} test
   */
  rows(test) {
    const rows = [];
    for (let row = 0; row < this.length; row++) if (test(row)) rows.push(row);
    return rows;
  }

  /** @param {string} key @param {number[]} rows */
  sum(key, rows) {
    return rows.reduce((sum, row) => sum + this.value(key, row), 0);
  }
}

/**
 * Unpacks a part of the page. A sheet that the part lacks is empty.
 * @param {string} name
 * @returns {Promise<(sheet: string) => Sheet>}
 */
export async function loadPart(name) {
  const packed = atob(document.getElementById(`part-${name}`)?.textContent ?? '');
  const bytes = new Uint8Array(packed.length);
  for (let i = 0; i < packed.length; i++) bytes[i] = packed.charCodeAt(i);
  const stream = new Response(bytes).body?.pipeThrough(new DecompressionStream('gzip'));
  /** @type {Record<string, SheetData | undefined>} */
  const sheets = JSON.parse(`{${await new Response(stream).text()}}`);
  return sheet => new Sheet(sheets[sheet]);
}
