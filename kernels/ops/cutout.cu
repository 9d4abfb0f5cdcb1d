// The cutout's kernels. Each header has its twin in src/ops/cutout/cpu/, where the formulas are
// explained, and gives the same bytes.
#include "common.cuh"
#include "cutout/compose.cuh"
#include "cutout/edge.cuh"
#include "cutout/matte.cuh"
#include "cutout/planes.cuh"
#include "cutout/solver.cuh"
#include "cutout/trimap.cuh"
#include "cutout/wisps.cuh"
