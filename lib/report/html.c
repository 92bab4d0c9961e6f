#include "report/html.h"

#include "report/escape.h"

#include <string.h>

static const char common_style[] =
    ":root{color-scheme:light dark;--back:#fff;--panel:#f3f5f7;--text:#1f2328;--muted:#59636e;\n"
    "--rule:#d1d9e0;--accent:#0960c8;--hot:#c9352b;--good:#1a7f37;\n"
    "--mono:ui-monospace,Menlo,Consolas,monospace}\n"
    "@media(prefers-color-scheme:dark){:root{--back:#14171c;--panel:#1f242c;--text:#e2e6ec;\n"
    "--muted:#9aa4b0;--rule:#39414c;--accent:#6cb0ff;--hot:#ff7b6e;--good:#56c973}}\n"
    "body{margin:0 auto;padding:1rem 1.5rem 3rem;max-width:76rem;background:var(--back);\n"
    "color:var(--text);font:15px/1.5 system-ui,sans-serif}\n"
    "h1{font-size:1.4rem;overflow-wrap:anywhere}\n"
    "h2{font-size:1.15rem;margin-top:2rem;border-bottom:1px solid var(--rule)}\n"
    "a{color:var(--accent)}\n"
    "code,pre{font-family:var(--mono);font-size:13px}\n"
    "pre{background:var(--panel);padding:.6rem .8rem;overflow-x:auto}\n"
    "body>svg,figure>svg,section>svg,div>svg{max-width:100%;height:auto}\n"
    "summary{cursor:pointer}\n"
    ":focus-visible{outline:2px solid var(--accent);outline-offset:1px}\n"
    "table{border-collapse:collapse;font-size:14px;font-variant-numeric:tabular-nums;\n"
    "margin:.5rem 0}\n"
    "th,td{padding:.15rem .6rem;text-align:right;white-space:nowrap;vertical-align:top}\n"
    "th{border-bottom:1px solid var(--rule)}\n"
    "tbody tr:hover{background:var(--panel)}\n"
    "th button{font:inherit;color:inherit;background:none;border:0;padding:0;cursor:pointer}\n"
    "th[aria-sort=ascending] button::after{content:' \\25b4'}\n"
    "th[aria-sort=descending] button::after{content:' \\25be'}\n"
    ".left{text-align:left;white-space:normal}\n"
    ".muted{color:var(--muted)}\n"
    ".note{background:var(--panel);border-left:4px solid var(--hot);padding:.4rem .8rem}\n";

static const char common_script[] =
    "document.addEventListener('click', event => {\n"
    "  const heading = event.target.closest('table.sortable th button')?.closest('th');\n"
    "  if (!heading) return;\n"
    "  const body = heading.closest('table').tBodies[0];\n"
    "  const rows = [...body.rows].map(row => {\n"
    "    const cell = row.cells[heading.cellIndex];\n"
    "    return {row, value: Number(cell?.dataset.value ?? -Infinity),\n"
    "            text: cell?.textContent ?? ''};\n"
    "  });\n"
    "  const was = heading.getAttribute('aria-sort');\n"
    "  const down = was ? was === 'ascending' : rows.some(row => row.value > -Infinity);\n"
    "  const compare = new Intl.Collator('en', {numeric: true}).compare;\n"
    "  rows.sort((a, b) => (down ? -1 : 1) * (a.value - b.value || compare(a.text, b.text)));\n"
    "  for (const other of heading.parentNode.cells) other.removeAttribute('aria-sort');\n"
    "  heading.setAttribute('aria-sort', down ? 'descending' : 'ascending');\n"
    "  body.textContent = '';\n"
    "  for (const {row} of rows) body.append(row);\n"
    "});\n";

void html_element(FILE *out, const char *tag, const char *text)
{
    fprintf(out, "<%s>", tag);
    escape_write(out, ESCAPE_MARKUP, text);
    fprintf(out, "</%.*s>\n", (int)strcspn(tag, " "), tag);
}

void html_begin(FILE *out, const char *title, const char *style)
{
    fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
          "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">\n"
          "<link rel=\"icon\" href=\"data:,\">\n",
          out);
    html_element(out, "title", title);
    fprintf(out, "<style>\n%s%s</style>\n</head>\n<body>\n", common_style, style ? style : "");
    html_element(out, "h1", title);
}

void html_end(FILE *out, const char *script)
{
    fprintf(out, "<script>\n%s%s</script>\n</body>\n</html>\n", common_script,
            script ? script : "");
}
