/* What the files on a command line are, by their names and first bytes. */
#pragma once

#include "tools/common/options.h"

/* Whether the one operand starts as a run file does, or has a name that ends in .run. */
bool names_run_file(TextList operands);

/* Exits if the name promises a format that the file will not have. `extensions` reads ".pdf .png ", with a
 * space after each. `path` may be null. */
void refuse_extensions(const char *path, const char *extensions, const char *truth);

#define NOT_HTML ".pdf .png .svg .jpg .jpeg .docx .md .csv .json "
