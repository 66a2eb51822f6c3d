/* Chains that all start in one basin agree with each other, and so do all estimators that they feed. */
#pragma once

#include "runtime/evidence/sample.h"

/* Climbs from many scattered starts. True if one ends in a place of real mass that the sample never came
 * near. */
bool modes_missed(Job *job, const Sample *sample);
