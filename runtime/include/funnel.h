/* Funnel's public C interface. */
#pragma once

#include "funnel/data.h"
#include "funnel/error.h"
#include "funnel/evaluate.h"
#include "funnel/export.h"
#include "funnel/model.h"
#include "funnel/run.h"
#include "funnel/sample.h"
#include "funnel/summary.h"
