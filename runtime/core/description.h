// The description of one program, which its description.cpp fills in as data. Free of standard headers.
#ifndef DD_CORE_DESCRIPTION_H
#define DD_CORE_DESCRIPTION_H

#include "include/types.h"

namespace dd {

enum class Scalar { Bool, Int, Real, String };

// What the NRRD format calls the axis that holds a value's components.
enum class Axis { None, List, Vector2, Vector3, Vector4, Matrix2, Matrix3 };

struct DataType {
  const char *text;  // as the language writes it
  Scalar scalar;
  int components;  // of one element, if the type is dynamic; of one sample, for an image
  Axis axis;
  bool dynamic;
};

// One scalar of an input's default.
struct Literal {
  dd_i64 integer;  // a bool or an int
  double real;
  const char *text;
};

// An `input`, or a load elsewhere in the source, which has no name.
struct Input {
  const char *name;
  const char *description;  // may be null
  DataType type;
  int offset;     // in the globals
  int dimension;  // of an image; else 0
  int sample;     // an image's DD_SAMPLE_*
  bool hasDefault;
  const char *file;  // the default, if it is a file
  const Literal *values;
  int valueCount;
};

// One state variable, which lies at `offset` in a dd_state.
struct Column {
  int offset;
  int bytes;         // for one strand
  int bits;          // DD_COLUMN_*
  int elementBytes;  // 0 unless it holds dynamic sequences
  int count;         // of scalars; a dynamic sequence is one
};

struct NamedState {
  const char *name;
  DataType type;
  int column;
  bool output;
};

// A dynamic sequence among the globals.
struct GlobalSequence {
  int offset;
  int elementBytes;
};

template <class T> struct Span {
  T *items;
  dd_u64 count;

  T *begin() const { return items; }
  T *end() const { return items + count; }
  T &operator[](dd_u64 index) const { return items[index]; }
};

// One operation between a probe and a test of it. A comparison ends a test, and the next link begins at the probe again.
// Unless changes nothing, but needs its shared operand, a bool, to be false.
enum class SkipOp { Neg, Abs, Add, Sub, Mul, Div, Min, Max, Unless, Lt, Le, Eq };
struct SkipLink {
  SkipOp op;
  bool sharedIsFirst;  // the order of the operands: one comes from the probe, and all strands share the other
  bool outcome;        // of the test, in empty space
  int offset;          // of the shared operand in the globals, or -1 if it is the constant
  double constant;
};

// How often a strand may skip a probe.
enum class SkipUse { Never, AtTheEnd, EachStep, InLoop };

// What makes space empty for some probes. See dd_block_test for the fields that have no comment.
struct SkipRule {
  SkipUse use;
  int image, dimension, span;
  bool isClamped;
  float overshoot;
  Span<const SkipLink> links;

  // Each strand then has thresholds of its own, and the map holds the bounds of each block.
  bool wantsBounds() const { return links.count == 0; }
};

struct Description {
  int realBytes, intBytes;
  int axes;  // creation iterators
  bool grid;
  int voxels;    // the image whose geometry a grid's outputs have, or -1
  bool stepped;  // also under --force-bsp
  bool hasStart, hasStabilize, hasGlobalStart, hasGlobalUpdate;
  bool prints, allocates, spawns, canFail;  // of strand code
  bool reordered;                           // whether the source has `new` or `die`
  bool quietCreation;                       // whether creating a strand neither prints nor fails
  bool startSpawns;                         // whether the `start` method has a `new`
  int queryDimension;                       // 0 without queries
  int positionColumn;
  bool spacePartition, snapshots, debugger, runtimeLog;
  int globalBytes;
  int images, imageBytes;  // the globals begin with so many dd_image of this size
  int stateBytes;
  Span<const bool> probedByGlobalCode;  // for each image
  Span<const GlobalSequence> globalSequences;
  Span<const Column> columns;  // by state slot
  Span<const Input> inputs;
  Span<const NamedState> namedState;
  Span<const char *const> strings;
  Span<const SkipRule> skipRules;  // a dd_clearance for each follows the images in the globals
  Span<const dd_i64> tuning;  // the target's own numbers
  const char *source;         // null without -g

  bool hasSequenceColumn() const {
    bool has = false;
    for (const Column &column : columns) has |= column.elementBytes > 0;
    return has;
  }
};

}  // namespace dd

#endif
