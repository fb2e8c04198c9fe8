// A file's name and number say nothing of where its slice lies, so only positions order a series.
#include "io/formats/dicom-series.h"

#include <stdlib.h>
#include <string.h>

#include "core/error.h"

namespace dd {

const char *chooseSeries(const List<DicomSlice> &slices, const char *chosen) {
  struct Series {
    const DicomFile *file;
    Size slices;
  };
  List<Series> all;
  for (const DicomSlice &slice : slices) {
    Size index = all.size();
    while (index > 0 && strcmp(all[index - 1].file->seriesUid, slice.file->seriesUid) != 0) index--;
    if (index == 0) all.push({slice.file, 1});
    else all[index - 1].slices++;
  }
  const char *found = nullptr;
  Size matches = 0;
  Text list;
  for (const Series &series : all) {
    const DicomFile &file = *series.file;
    Size namesakes = 0;
    for (const Series &other : all) namesakes += other.file->seriesNumber == file.seriesNumber;
    Text number;
    const char *name = namesakes > 1 ? file.seriesUid : number.format("%d", file.seriesNumber).string();
    list.format("%s%s (\"%s\", %lu slice%s)", list.size() ? ", " : "", name, file.description, series.slices,
                series.slices == 1 ? "" : "s");
    if (!chosen || strcmp(chosen, name) == 0 || strcmp(chosen, file.seriesUid) == 0) found = file.seriesUid, matches++;
  }
  if (matches != 1)
    fail("it holds %lu series. Choose one by adding #series=NUMBER to its name: %s", all.size(), list.string());
  return found;
}

static double dot(const double *a, const double *b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

// Positions are decimal text, which some scanners round to a hundredth of a millimetre.
constexpr double Rounding = 0.0101;

static const char *nameOf(const DicomSlice &slice, Text &&name) {
  name.format("\"%s\"", baseName(slice.path));
  if (slice.frame < 0) return name.format(" at %g mm", slice.depth).string();
  return (slice.file->frames > 1 ? name.format(" frame %d", slice.frame + 1) : name).string();
}

static void checkAlike(const DicomSlice &first, const DicomSlice &other) {
  const DicomFile &a = *first.file, &b = *other.file;
  if (*b.unsupported) fail("%s is not supported: %s", nameOf(other, {}), b.unsupported);
  const char *difference = nullptr;
  if (first.place.hasPosition != other.place.hasPosition) difference = "whether they have a position";
  for (int entry = 0; entry < 6; entry++) {
    if (__builtin_fabs(first.place.orientation[entry / 3][entry % 3] - other.place.orientation[entry / 3][entry % 3]) >
        1e-3)
      difference = "orientation";
    if (__builtin_fabs(first.place.spacing[entry % 2] - other.place.spacing[entry % 2]) >
        1e-4 * first.place.spacing[entry % 2])
      difference = "pixel spacing";
  }
  if (a.bitsAllocated != b.bitsAllocated || a.isSigned != b.isSigned || a.isReal != b.isReal || a.samples != b.samples)
    difference = "type of samples";
  if (a.columns != b.columns || a.rows != b.rows) difference = "size";
  if (difference)
    fail("its slices %s and %s differ in %s, so they make no volume", nameOf(first, {}), nameOf(other, {}), difference);
}

template <class T> static int compare(T a, T b) { return (a > b) - (a < b); }

static int compareDepths(const void *a, const void *b) {
  return compare(static_cast<const DicomSlice *>(a)->depth, static_cast<const DicomSlice *>(b)->depth);
}

static int compareTimes(const void *first, const void *second) {
  const DicomSlice &a = *static_cast<const DicomSlice *>(first), &b = *static_cast<const DicomSlice *>(second);
  for (Size key = 0; key < sizeof a.place.order / sizeof(int); key++) {
    if (int sign = compare(a.place.order[key], b.place.order[key])) return sign;
  }
  return compare(a.frame, b.frame);
}

// Takes slices in the order of their depths, and gives how many lie at each.
static Size sortRepeats(List<DicomSlice> &slices) {
  Size repeats = 0;
  double samePlace = slices[0].place.spacing[0] / 1000;
  for (Size first = 0, end = 0; first < slices.size(); first = end) {
    while (end < slices.size() && slices[end].depth - slices[first].depth <= samePlace) end++;
    qsort(&slices[first], end - first, sizeof(DicomSlice), compareTimes);
    for (Size index = first + 1; index < end; index++) {
      const DicomSlice &a = slices[index - 1], &b = slices[index];
      if (compareTimes(&a, &b) != 0) continue;
      const char *reason = strcmp(a.file->instanceUid, b.file->instanceUid) == 0 ? "are copies of one slice"
                                                                                 : "have the same position and number";
      fail("%s and %s %s", nameOf(a, {}), nameOf(b, {}), reason);
    }
    if (first > 0 && end - first != repeats) {
      fail("it has %lu slice(s) at the position of %s, but %lu at that of %s", repeats, nameOf(slices[0], {}),
           end - first, nameOf(slices[first], {}));
    }
    repeats = end - first;
  }
  return repeats;
}

// The stated distance of a segmentation's slices, unless its frames contradict that.
static double findSegmentStep(const List<DicomSlice> &frames, double samePlace) {
  double narrowest = __builtin_inf();
  for (Size index = 1; index < frames.size(); index++) {
    if (double gap = frames[index].depth - frames[index - 1].depth; gap > samePlace) narrowest = lesser(narrowest, gap);
  }
  const double stated = __builtin_fabs(frames[0].place.thickness);
  if (stated == 0) return narrowest;
  const double step = narrowest / __builtin_round(narrowest / stated);
  return __builtin_fabs(step - stated) <= greater(stated / 100, Rounding) ? step : narrowest;
}

// A segmentation leaves out the frames that are empty. Takes the others in the order of their depths, and makes of them
// a slice for each segment at each position.
static void completeSegments(List<DicomSlice> &slices) {
  constexpr double MostSlices = 1 << 20;
  const Size segments = slices[0].file->segments;
  const double samePlace = slices[0].place.spacing[0] / 1000, step = findSegmentStep(slices, samePlace);
  List<DicomSlice> all;
  const DicomSlice *before = &slices[0];
  for (const DicomSlice &slice : slices) {
    if (slice.file != before->file) fail("it holds several segmentations. Name one file instead");
    const double layers = all.size() == 0 ? 1 : __builtin_round((slice.depth - before->depth) / step);
    if (double(all.size()) + layers * double(segments) > MostSlices) fail("its segments span too many slices");
    for (double layer = layers - 1; layer >= 0; layer--) {
      DicomSlice empty = slice;
      empty.frame = -1;
      empty.depth -= (slice.depth - before->depth) * layer / layers;
      for (int i = 0; i < 3; i++)
        empty.place.position[i] -= (slice.place.position[i] - before->place.position[i]) * layer / layers;
      for (Size segment = 0; segment < segments; segment++) all.push(empty);
    }
    DicomSlice &own = all[all.size() - segments + slice.place.segment];
    if (own.frame >= 0) fail("%s and %s have the same position and segment", nameOf(own, {}), nameOf(slice, {}));
    own = *(before = &slice);
  }
  slices.swap(all);
}

[[noreturn]] static void failForGaps(const List<DicomSlice> &slices, Size repeats, double tolerance,
                                     const DicomSlice &stray) {
  const DicomSlice *narrowest = &slices[0], *widest = narrowest;
  auto gap = [&](const DicomSlice *slice) { return slice[repeats].depth - slice->depth; };
  for (const DicomSlice *slice = widest; slice + repeats < slices.end(); slice += repeats) {
    if (gap(slice) < gap(narrowest)) narrowest = slice;
    if (gap(slice) > gap(widest)) widest = slice;
  }
  if (gap(widest) - gap(narrowest) < tolerance / 2)
    fail("its slices do not lie along one line: %s is off it", nameOf(stray, {}));
  fail("its slices have uneven gaps: %g mm between %s and %s, but %g mm between %s and %s. A slice may be missing",
       gap(narrowest), nameOf(*narrowest, {}), nameOf(narrowest[repeats], {}), gap(widest), nameOf(*widest, {}),
       nameOf(widest[repeats], {}));
}

// With a tilted gantry, the step from slice to slice is not along their normal.
static void findSliceStep(const List<DicomSlice> &slices, Size repeats, double *step) {
  Size gaps = slices.size() / repeats - 1;
  const double *first = slices[0].place.position, *last = slices[gaps * repeats].place.position;
  for (int i = 0; i < 3 && gaps > 0; i++) step[i] = (last[i] - first[i]) / double(gaps);
  double length = __builtin_sqrt(dot(step, step)), tolerance = lesser(greater(length / 100, Rounding), length / 10);
  for (Size index = 0; index < slices.size(); index++) {
    for (int i = 0; i < 3; i++) {
      double error = slices[index].place.position[i] - first[i] - double(index / repeats) * step[i];
      if (__builtin_fabs(error) <= tolerance) continue;
      if (gaps == 0) fail("%s and %s lie side by side in one plane", nameOf(slices[0], {}), nameOf(slices[index], {}));
      failForGaps(slices, repeats, tolerance, slices[index]);
    }
  }
}

DicomVolume::DicomVolume(List<DicomSlice> &slices) {
  const DicomSlice first = slices[0];
  const DicomFrame &place = first.place;
  for (const DicomSlice &slice : slices) checkAlike(first, slice);
  if (!(place.spacing[0] > 0 && place.spacing[1] > 0)) fail("its Pixel Spacing is not above 0");
  isPlaced = place.hasPosition && place.hasOrientation;
  if (!isPlaced) {
    if (slices.size() > Size(first.file->frames) || first.file->segments > 1)
      fail("its slices have no position and orientation, by which to put them in order");
    for (int axis = 0; axis < 3; axis++) grid.steps[axis][axis] = axis < 2 ? place.spacing[axis] : place.thickness ?: 1;
    return;
  }
  const double *row = place.orientation[0], *column = place.orientation[1];
  if (__builtin_fabs(dot(row, row) - 1) + __builtin_fabs(dot(column, column) - 1) + __builtin_fabs(dot(row, column)) >
      0.05) {
    fail("its Image Orientation is not two unit vectors at right angles");
  }
  double normal[3];
  for (int i = 0; i < 3; i++) {
    normal[i] = row[(i + 1) % 3] * column[(i + 2) % 3] - row[(i + 2) % 3] * column[(i + 1) % 3];
    for (int axis = 0; axis < 2; axis++) grid.steps[axis][i] = place.orientation[axis][i] * place.spacing[axis];
    grid.steps[2][i] = normal[i] * (__builtin_fabs(place.thickness) ?: 1);
  }
  for (DicomSlice &slice : slices) slice.depth = dot(slice.place.position, normal);
  qsort(slices.data(), slices.size(), sizeof(DicomSlice), compareDepths);
  if (first.file->segments) completeSegments(slices);
  repeats = first.file->segments ?: sortRepeats(slices);
  findSliceStep(slices, repeats, grid.steps[2]);
  memcpy(grid.origin, slices[0].place.position, sizeof grid.origin);
  grid.space = Space::LPS;
}

}  // namespace dd
