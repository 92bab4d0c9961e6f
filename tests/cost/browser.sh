#!/bin/bash
# The page, in a real browser: page_check.js uses it and leaves its verdict in the title.
# shellcheck source=tests/cost/lib.sh
. "${top_srcdir:?}/tests/cost/lib.sh"

need chromium
succeeds cost report -o page.html "$top_srcdir/tests/formats/cost-1.json"
! grep -Eq '(src|href)="(https?:)?//' page.html || fail "the page needs the network"
{ cat page.html && echo '<script>' && cat "$top_srcdir/tests/cost/page_check.js" && echo '</script>'; } >check.html

flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --user-data-dir="$PWD/browser")
[ "$(id -u)" -ne 0 ] || flags+=(--no-sandbox)
run chromium "${flags[@]}" --dump-dom "file://$PWD/check.html"
if grep -q 'No usable sandbox' "$err"; then
    skip "chromium cannot make its sandbox here"
fi
expect_equal "$(grep -o -m 1 '<title>[^<]*' "$out")" '<title>all is well'
