#pragma once

#include <stddef.h>

/* Finds the reflection I - tau v v', with v = (1, u), that takes (*head, tail) onto the first axis. It leaves
 * the image in *head and u in `tail`, and returns tau, which is 0 if the tail is zero already. */
double householder_make(double *head, size_t length, double *tail);

/* Applies that reflection to (*head, tail). */
void householder_apply(double tau, const double *u, double *head, size_t length, double *tail);
