// Sorts a <table class="sortable"> by the column whose heading is pressed.

/** @param {HTMLTableCellElement} heading @param {HTMLTableSectionElement} body */
function sortTableBy(heading, body) {
  const rows = [...body.rows].map(row => {
    const cell = row.cells[heading.cellIndex];
    return {row, value: Number(cell?.dataset.value ?? -Infinity), text: cell?.textContent ?? ''};
  });
  const was = heading.getAttribute('aria-sort');
  const falls = was ? was === 'ascending' : rows.some(row => row.value > -Infinity);
  const {compare} = new Intl.Collator('en', {numeric: true});
  rows.sort((a, b) => (falls ? -1 : 1) * (a.value - b.value || compare(a.text, b.text)));
  for (const other of heading.parentElement?.children ?? []) other.removeAttribute('aria-sort');
  heading.setAttribute('aria-sort', falls ? 'descending' : 'ascending');
  body.replaceChildren();
  for (const {row} of rows) body.append(row);
}

for (const button of document.querySelectorAll('table.sortable th button')) {
  const heading = button.closest('th');
  const body = button.closest('table')?.tBodies[0];
  if (heading && body) button.addEventListener('click', () => sortTableBy(heading, body));
}
