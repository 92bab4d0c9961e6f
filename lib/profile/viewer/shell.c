#include "profile/viewer/shell.h"

#include "report/gzip.h"
#include "report/html.h"

#include <nettle/base64.h>
#include <stdlib.h>

/* The build makes these from viewer.css and the script folder. */
extern const char viewer_style[], viewer_script[];

void shell_begin(FILE *out, const char *title)
{
    html_begin(out, title, viewer_style);
    fputs("<header>\n", out);
}

void shell_begin_summary(FILE *out)
{
    fputs("</header>\n<main>\n<section id=\"summary\" tabindex=\"-1\">\n"
          "<noscript><p class=\"note\">The tables, the source and the flame graph need "
          "JavaScript.</p></noscript>\n",
          out);
}

void shell_end_summary(FILE *out)
{
    fputs("</section>\n</main>\n", out);
}

void shell_element(FILE *out, const char *tag, char *text)
{
    html_element(out, tag, text);
    free(text);
}

void shell_part(FILE *out, const char *name, Buffer *part)
{
    Buffer packed = gzip_compress(part);
    buffer_free(part);
    size_t length = BASE64_ENCODE_RAW_LENGTH(packed.length);
    char *text = xmalloc(length);
    base64_encode_raw(text, packed.length, (const uint8_t *)packed.bytes);
    fprintf(out, "<script type=\"application/gzip\" id=\"part-%s\">", name);
    fwrite(text, 1, length, out);
    fputs("</script>\n", out);
    free(text);
    buffer_free(&packed);
}

void shell_end(FILE *out)
{
    html_end(out, viewer_script);
}
