/* The text of page.css and page.js, which the build turns into C. */
#pragma once

extern const char page_css[], page_js[];
