// Smooths in passes, each a 1-D Gaussian along a line of samples. An image whose axes are at right angles needs one pass
// for each axis. A sheared one, such as a CT from a tilted gantry, needs passes along diagonals too.
#include "core/smoothing.h"

#include <string.h>

#include "core/budget.h"
#include "core/error.h"
#include "core/image.h"
#include "include/probes/form.h"
#include "io/parallel.h"

namespace dd {

// A pass reaches this many standard deviations to each side, as SciPy's does.
constexpr double Reach = 4;
constexpr double WidestDeviation = 1000;  // in samples
// A thread takes rows with so many scalars at a time.
constexpr Size BatchScalars = 1 << 16;

struct Pass {
  dd_i64 step[3];   // from one tap to the next, in samples
  double variance;  // in steps squared
};

// Selling's formula writes a covariance matrix as a sum of six variances along steps of whole samples. It needs four
// vectors that span the grid and add up to zero, no two of which make an acute angle under the matrix.
static void decompose(const double covariance[3][3], List<Pass> &passes) {
  constexpr int Pairs[6][4] = {{2, 3, 0, 1}, {1, 3, 0, 2}, {0, 3, 1, 2}, {1, 2, 0, 3}, {0, 2, 1, 3}, {0, 1, 2, 3}};
  dd_i64 base[4][3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {-1, -1, -1}};
  const auto product = [&](int i, int j) {
    double sum = 0;
    for (int entry = 0; entry < 9; entry++) sum += base[i][entry / 3] * covariance[entry / 3][entry % 3] * base[j][entry % 3];
    return sum;
  };
  for (int pair = 0, turns = 0; pair < 6; pair++) {
    const auto [i, j, k, l] = Pairs[pair];
    if (product(i, j) <= 0) continue;
    if (++turns > 10000) fail("cannot smooth an image whose axes are nearly parallel");
    for (int axis = 0; axis < 3; axis++) {
      base[k][axis] += base[i][axis];
      base[l][axis] += base[i][axis];
      base[i][axis] = -base[i][axis];
    }
    pair = -1;
  }
  for (const auto &[i, j, k, l] : Pairs) {
    const dd_i64 *u = base[k], *v = base[l];
    const Pass pass = {{u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], u[0] * v[1] - u[1] * v[0]}, -product(i, j)};
    if (pass.variance > 0) passes.push(pass);
  }
}

static void planPasses(const ArrayHeader &image, double deviation, List<Pass> &passes) {
  if (!(deviation >= 0)) fail("the standard deviation of 'gaussian' must be 0 or more, not %g", deviation);
  double toIndex[3][4], covariance[3][3] = {};
  worldToIndex(image, toIndex);
  const int dimension = image.rank - 1;
  for (int a = 0; a < dimension; a++) {
    for (int b = 0; b < dimension; b++) {
      for (int i = 0; i < 3; i++) covariance[a][b] += deviation * toIndex[a][i] * deviation * toIndex[b][i];
    }
    if (covariance[a][a] <= WidestDeviation * WidestDeviation) continue;
    fail("'gaussian' smooths over at most %g samples, and a standard deviation of %g in world units is %g", WidestDeviation,
         deviation, __builtin_sqrt(covariance[a][a]));
  }
  // Files round their directions, so that right angles are seldom exact.
  for (int entry = 0; entry < 9; entry++) {
    const int a = entry / 3, b = entry % 3;
    if (covariance[a][b] * covariance[a][b] < 1e-8 * covariance[a][a] * covariance[b][b]) covariance[a][b] = 0;
  }
  decompose(covariance, passes);
}

// The weights of the taps at the distances 0, 1 and so on.
static void findWeights(const Pass &pass, bool isSheared, List<double> &weights) {
  // Samples of so narrow a Gaussian would have too little variance, and the sum of the passes would be lopsided.
  if (isSheared && pass.variance < 0.4) {
    weights.push(1 - pass.variance);
    return weights.push(pass.variance / 2);
  }
  double total = 0;
  // A reach of exactly half a tap is rounded up, however the image's directions were rounded.
  for (int tap = 0; tap <= int(Reach * __builtin_sqrt(pass.variance) + 0.50001); tap++) {
    weights.push(__builtin_exp(-0.5 * tap * tap / pass.variance));
    total += weights[tap] * (tap > 0 ? 2 : 1);
  }
  for (double &weight : weights) weight /= total;
}

template <class Real> class Filter {
 public:
  Filter(const ArrayHeader &image, const Smoothing &how)
      : layout(samplesOf(image, nullptr)), border(how.border), components(layout.stride[0]), width(layout.stride[1]) {
    for (dd_i64 at = 0; at < width && border == DD_CONSTANT; at++) outside.push(Real(how.fills[at % components]));
  }

  void run(const LineFilter &line, const Real *from, Real *to) const {
    const Smoothing &how = line.how;
    const dd_i64 rows = dd_i64(layout.size[1]) * layout.size[2], batch = divideUp(BatchScalars, width);
    inParallel(divideUp(rows, batch), how.threads ? int(how.threads) : MostFileThreads, [&](Size number, int) {
      how.cancellation.throwIfRequested();
      runRows(line, from, to, number * batch, lesser<dd_i64>((number + 1) * batch, rows));
    });
  }

 private:
  struct Tap {
    const Real *row;
    Real weight;
  };

  void runRows(const LineFilter &line, const Real *from, Real *to, dd_i64 first, dd_i64 end) const {
    const dd_i64 *step = line.step, reach = line.weights.size() - 1;
    // The taps of a pass along x share one row with margins. On a diagonal, each has a shifted row of its own.
    const bool isAlongX = step[1] == 0 && step[2] == 0;
    const dd_i64 margin = isAlongX ? reach * __builtin_labs(step[0]) : 0;
    List<Real> copies(isAlongX ? width + 2 * margin * components : step[0] == 0 ? 0 : (2 * reach + 1) * width);
    List<Tap> taps;
    for (dd_i64 row = first; row < end; row++) {
      const dd_i64 rowY = row % layout.size[1], rowZ = row / layout.size[1];
      if (isAlongX) copyShifted(copies.data(), from + row * width, -margin, layout.size[0] + margin);
      const auto rowAt = [&](dd_i64 tap) -> const Real * {
        const dd_i64 shift = tap * step[0];
        if (isAlongX) return &copies[(margin + shift) * components];
        const dd_i64 y = mapped(rowY + tap * step[1], 1), z = mapped(rowZ + tap * step[2], 2);
        if (y < 0 || z < 0) return outside.data();
        const Real *source = from + y * layout.stride[1] + z * layout.stride[2];
        return shift == 0 ? source : copyShifted(&copies[(reach + tap) * width], source, shift, layout.size[0] + shift);
      };
      taps.clear();
      // The smallest weights come first, which rounds least.
      for (dd_i64 tap = reach; tap >= 0; tap--) {
        taps.push({rowAt(tap), Real(line.weights[tap])});
        if (tap > 0) taps.push({rowAt(-tap), Real(line.weights[tap])});
      }
      addUp(to + row * width, taps);
    }
  }

  // The sample that stands for an index, or -1 for the constant.
  dd_i64 mapped(dd_i64 index, int axis) const {
    if (index >= 0 && index < layout.size[axis]) return index;
    return border == DD_CONSTANT ? -1 : dd_map_tap(dd_i32(index), layout.size[axis], border);
  }

  // Copies the samples of a row from `first` to just before `end`, which may both lie beyond it.
  Real *copyShifted(Real *to, const Real *row, dd_i64 first, dd_i64 end) const {
    for (dd_i64 x = first, count; x < end; x += count) {
      const dd_i64 at = mapped(x, 0);
      count = x >= 0 && x < layout.size[0] ? lesser<dd_i64>(end, layout.size[0]) - x : 1;
      memcpy(to + (x - first) * components, at < 0 ? outside.data() : row + at * components, count * components * sizeof(Real));
    }
    return to;
  }

  // Each block of sums stays in registers through all the taps.
  void addUp(Real *to, const List<Tap> &taps) const {
    typedef Real Vector __attribute__((vector_size(16), aligned(sizeof(Real)), may_alias));
    constexpr dd_i64 Vectors = 8, Block = Vectors * sizeof(Vector) / sizeof(Real);
    for (dd_i64 next = 0; width >= Block && next < width; next += Block) {
      const dd_i64 at = lesser(next, width - Block);
      Vector sums[Vectors] = {};
      for (const Tap &tap : taps) {
#pragma GCC unroll 8
        for (int part = 0; part < Vectors; part++) sums[part] += tap.weight * ((const Vector *)(tap.row + at))[part];
      }
#pragma GCC unroll 8
      for (int part = 0; part < Vectors; part++) ((Vector *)(to + at))[part] = sums[part];
    }
    for (dd_i64 at = 0; width < Block && at < width; at++) {
      to[at] = 0;
      for (const Tap &tap : taps) to[at] += tap.weight * tap.row[at];
    }
  }

  const dd_samples layout;
  const int border;
  const dd_i64 components, width;  // a row has `width` scalars
  List<Real> outside;              // a row of the constant
};

template <class Real> static void filterOnHost(const Array &from, Array &to, const LineFilter &line) {
  Filter<Real>(from, line.how).run(line, reinterpret_cast<const Real *>(from.samples), reinterpret_cast<Real *>(to.samples));
}

static Array withSamplesOf(SampleType type, const Array &image) {
  if (image.type == type) return image;
  ArrayHeader header = image;
  header.type = type;
  Array converted = Array::allocate(header);
  convertSamples(image.samples, image.type, converted.samples, type, header.count());
  return converted;
}

Array smoothGaussian(ResidentImage &source, const ArrayHeader &header, SampleType real, const Smoothing &how,
                     Hardware &hardware) {
  List<Pass> passes;
  planPasses(header, how.deviation, passes);
  bool isSheared = false;
  for (const Pass &pass : passes) isSheared |= (pass.step[0] != 0) + (pass.step[1] != 0) + (pass.step[2] != 0) > 1;

  // The samples may be shared with a run in another world space, and have that one's geometry.
  const auto placed = [&](Array samples) {
    static_cast<ArrayHeader &>(samples) = header;
    return samples;
  };
  const auto onHost = [&] {
    requireMemory(2 * double(header.count()) * bytesOf(real), "the smoothed image and a copy of it, which 'gaussian' makes,",
                  "Use a smaller image, or a wide kernel such as bspln5");
    source.bringToHost(hardware);
    return withSamplesOf(real, placed(source.onHost));
  };
  Array image, spare;
  for (const Pass &pass : passes) {
    List<double> weights;
    findWeights(pass, isSheared, weights);
    if (weights.size() == 1) continue;
    const LineFilter line = {pass.step, weights, how};
    // Not every device has doubles.
    if (real == SampleType::Float32 && (!image || image.memory() == Memory::Device)) {
      image = hardware.filterOnDevice(image ? image : placed(source.onDevice ? source.onDevice : source.onHost), line);
      if (image) continue;
    }
    if (!image) image = onHost();
    if (!spare || !spare.isWritable()) spare = Array::allocate(image);
    (real == SampleType::Float32 ? filterOnHost<float> : filterOnHost<double>)(image, spare, line);
    exchange(image, spare);
  }
  return image ? image : onHost();
}

}  // namespace dd
