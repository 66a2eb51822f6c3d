/* The parts of a page that needs no script and no other file. */
#pragma once

#include "tools/plot/picture.h"

#include <stdio.h>

/* How every report starts. */
#define HTML_SIGNATURE "<!DOCTYPE html><!-- A report by Funnel -->"

/* The only way in for a user's text. It is safe in an element and in a quoted attribute. */
void html_text(FILE *page, const char *text);

void html_begin(FILE *page, const char *title);

/* Takes an SVG picture and frees it. Adds nothing if it could not be drawn. */
void html_picture(FILE *page, Picture picture, const char *description);
