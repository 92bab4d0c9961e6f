#include "report/html.h"

#include "report/escape.h"

#include <string.h>

/* The build makes these from page.css and page.js. */
extern const char page_style[], page_script[];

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
    fprintf(out, "<style>\n%s%s</style>\n</head>\n<body>\n", page_style, style ? style : "");
    html_element(out, "h1", title);
}

void html_end(FILE *out, const char *script)
{
    fprintf(out, "<script type=\"module\">\n%s%s</script>\n</body>\n</html>\n", page_script,
            script ? script : "");
}
