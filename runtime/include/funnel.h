/* Funnel's public C interface. docs/embedding.md is its guide. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#include "funnel/abc.h"
#include "funnel/approximate.h"
#include "funnel/arrays.h"
#include "funnel/data.h"
#include "funnel/error.h"
#include "funnel/evaluate.h"
#include "funnel/evidence.h"
#include "funnel/export.h"
#include "funnel/file.h"
#include "funnel/graphical.h"
#include "funnel/independent.h"
#include "funnel/model.h"
#include "funnel/run.h"
#include "funnel/sample.h"
#include "funnel/standalone.h"
#include "funnel/summary.h"
#include "funnel/team.h"

#ifdef __cplusplus
}
#endif
#include "funnel/program.h"
