/* The graph of a model, with its data shaded. */
#pragma once

#include "tools/plot/picture.h"
#include "tools/predict/simulator.h"

Picture model_graph(PictureFormat format, const Simulator *simulator);
