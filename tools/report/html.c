#include "tools/report/html.h"

#include <stdlib.h>
#include <string.h>

static const char STYLE[] =
    "body{font:15px/1.5 system-ui,sans-serif;color:#1f2933;background:#fff;max-width:960px;margin:2em auto;"
    "padding:0 16px}\n"
    "h1{font-size:1.6em;margin:0;overflow-wrap:anywhere}\n"
    "h2{font-size:1.2em;margin:2em 0 .3em;padding-bottom:.2em;border-bottom:1px solid #d9dee3}\n"
    "p{margin:.4em 0}.note,footer{color:#616e7c;font-size:.9em}footer{margin:3em 0}\n"
    "nav a{margin-right:1.2em;color:#1f68a8;text-decoration:none}\n"
    ".verdict{margin:1em 0;padding:.6em 1em;border-left:5px solid #2b8a57;background:#edf8f1}\n"
    ".verdict.bad{border-color:#d7301f;background:#fdf0ee}.verdict strong{font-size:1.15em}\n"
    ".verdict li{margin:.4em 0;overflow-wrap:anywhere}.verdict ul{margin:0;padding-left:1.2em}\n"
    "img{display:block;max-width:100%;height:auto;margin:.8em 0}\n"
    "pre{font-size:13px;background:#f5f7f9;padding:.8em 1em;overflow:auto;max-height:36em}\n"
    "table{border-collapse:collapse;width:100%;font-size:13px;font-variant-numeric:tabular-nums}\n"
    "th,td{text-align:right;padding:2px 8px;white-space:nowrap}\n"
    "th{border-bottom:1px solid #b8c0c8}tr:nth-child(odd) td{background:#f5f7f9}\n"
    "th:first-child,td:first-child{text-align:left;white-space:normal;overflow-wrap:anywhere}\n"
    "td.bad{color:#b3200f;font-weight:bold}td.gap{color:#616e7c;font-style:italic}\n"
    "summary{cursor:pointer;color:#1f68a8;margin:.4em 0}\n";

void html_text(FILE *page, const char *text) {
    for (; *text; text++) {
        bool is_control = (unsigned char)*text < ' ' && !strchr("\t\r\n", *text);
        if (strchr("<>&\"'", *text))
            fprintf(page, "&#%d;", *text);
        else
            putc(is_control ? '?' : *text, page);
    }
}

void html_begin(FILE *page, const char *title) {
    fputs(HTML_SIGNATURE "\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
                         "<meta name=\"viewport\" content=\"width=device-width\">\n"
                         "<meta http-equiv=\"Content-Security-Policy\" "
                         "content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\">\n"
                         "<link rel=\"icon\" href=\"data:,\">\n<title>",
          page);
    html_text(page, title);
    fprintf(page, "</title>\n<style>\n%s</style>\n<body>\n<h1>", STYLE);
    html_text(page, title);
    fputs("</h1>\n", page);
}

/* As an image, each picture has its own names for its glyphs and can run nothing. */
void html_picture(FILE *page, Picture picture, const char *description) {
    if (!picture.bytes) return;
    fputs("<img alt=\"", page);
    html_text(page, description);
    if (picture.width > 0) fprintf(page, "\" width=\"%.0f", picture.width);
    fputs("\" src='data:image/svg+xml,", page);
    for (size_t i = 0; i < picture.size; i++) {
        unsigned char byte = picture.bytes[i];
        if (byte < ' ' || byte > '~' || byte == '%' || byte == '#' || byte == '&' || byte == '\'')
            fprintf(page, "%%%02X", byte);
        else
            putc_unlocked(byte, page);
    }
    fputs("'>\n", page);
    free(picture.bytes);
}
