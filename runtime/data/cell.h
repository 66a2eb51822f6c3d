/* What the text of one cell means, taken alone. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    const char *text; /* not terminated */
    size_t length;
} Cell;

typedef enum { CELL_NUMBER, CELL_MISSING, CELL_TEXT } CellKind;

typedef struct {
    CellKind kind;
    double value;  /* NaN unless a number */
    char mark;     /* the decimal mark, '.' or ',', that its spelling shows; 0 if either would do */
    bool doubtful; /* as 1.234, where `mark` might set off thousands; `value` takes it as decimal */
} CellValue;

/* Drops spaces, the no-break kind too, from both ends. */
Cell cell_trim(Cell cell);

/* The cell must be trimmed. */
CellValue cell_read(Cell cell);

/* Reads a number whose decimal mark is known, and whose thousands may be set off. */
bool cell_read_number(Cell cell, char mark, double *value);

/* For "%.*s" in a message. */
#define CELL_SHOWN(cell) (int)((cell).length < 60 ? (cell).length : 60), (cell).text
