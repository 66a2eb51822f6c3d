/* A finished plot, and its way to a file. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef enum { PICTURE_SVG, PICTURE_PNG } PictureFormat;

/* The owner frees `bytes`, which are null if it could not be drawn. */
typedef struct {
    char *bytes;
    size_t size;
    double width; /* in CSS pixels; 0 if the picture knows best */
} Picture;

/* Whether the name ends in .svg or .png, and if so which. */
bool picture_format_of(const char *path, PictureFormat *format);

/* Before any work: loads the libraries, and checks the name. Each call returns an exit status, having printed
 * any failure. A file is replaced only if it is a picture of the same format, or with `overwrite`. */
int picture_prepare(const char *path, bool overwrite, PictureFormat *format);

/* Frees the bytes. */
int picture_save(Picture picture, const char *path, bool overwrite);

/* For callers that keep their pictures in memory. */
int picture_load_libraries(void);
