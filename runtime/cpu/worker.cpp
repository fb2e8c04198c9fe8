// Who owns the sequences in a strand's state, and in the strands that it makes.
#include "cpu/worker.h"

#include "core/program.h"
#include "core/values.h"

namespace dd {

Worker::~Worker() {
  freeChildren(*this);
  for (dd_seq &sequence : retired) freeSequence(sequence);
  for (dd_seq &sequence : unowned) freeSequence(sequence);
}

void keepSequences(Worker &worker, dd_u32 strand, dd_seq *sequences, int status) {
  const Program &program = *worker.owner;
  for (Size slot = 0; slot < program.columns.count; slot++) {
    const Column &column = program.columns[slot];
    if (column.elementBytes == 0) continue;
    dd_seq &value = *sequences++, &stored = reinterpret_cast<dd_seq *>(worker.view.columns[slot])[strand];
    if (status == DD_DEAD || (status == DD_STABLE && !(column.bits & LastingColumns))) value = {};
    const bool isInPlace = value.tag == OwnedSequence && value.data == stored.data;
    if (status == DD_STABLE && !isInPlace) worker.finished.take(value, column.elementBytes);
    if (keepSequence(value, stored, column.elementBytes, status == DD_ACTIVE)) {
      (column.bits & DD_COLUMN_SHARED ? worker.retired : worker.unowned).push(stored);
    }
    stored = value;
  }
  for (dd_seq &sequence : worker.unowned) freeSequence(sequence);
  worker.unowned.clear();
}

void noteQuery(Worker &worker, bool isCentred, double x, double y, double z, double radius, dd_u32 spanX,
               dd_u32 spanY, dd_u32 spanZ) {
  const double centre[3] = {x, y, z}, farthest = farthestFound(radius);
  const dd_u32 spans[3] = {spanX, spanY, spanZ};
  Reach &reach = worker.reach;
  if (isCentred) reach.radius = greater(reach.radius, radius);
#pragma GCC unroll 3
  for (int axis = 0; axis < 3; axis++) {
    if (!isCentred) reach.elsewhere.add(axis, centre[axis] - farthest, centre[axis] + farthest);
    reach.spans[axis] = greater(reach.spans[axis], spans[axis]);
  }
}

void spawn(Worker &worker, const void *state) {
  const Program &program = *worker.owner;
  worker.parents.push(worker.self);
  char *child = worker.children.extend(program.stateBytes);
  __builtin_memcpy(child, state, program.stateBytes);
  // Should a copy fail, the child must not seem to own its parent's sequences.
  for (const Column &column : program.columns) {
    if (column.elementBytes) storeAs(child + column.offset, borrow(loadAs<dd_seq>(child + column.offset)));
  }
  for (const Column &column : program.columns) {
    if (column.elementBytes == 0) continue;
    dd_seq value = loadAs<dd_seq>(child + column.offset);
    keepSequence(value, {}, column.elementBytes, false);
    storeAs(child + column.offset, value);
  }
}

void sortChildren(Worker &worker, const Batch &batch) {
  const List<dd_u32> &parents = worker.parents;
  Size count = parents.size(), bytes = worker.owner->stateBytes, ordered = 1;
  while (ordered < count && parents[ordered - 1] <= parents[ordered]) ordered++;
  if (ordered >= count) return;
  // The batch of a stepped program lies within MaxBatch consecutive strands.
  Size starts[MaxBatch + 1] = {};
  for (dd_u32 parent : parents) starts[parent - batch.strands[0] + 1]++;
  for (int index = 1; index < MaxBatch; index++) starts[index] += starts[index - 1];
  char *children = worker.children.end() - count * bytes;
  List<char> unsorted;
  unsorted.append(children, count * bytes);
  for (Size child = 0; child < count; child++) {
    __builtin_memcpy(children + starts[parents[child] - batch.strands[0]]++ * bytes, &unsorted[child * bytes], bytes);
  }
}

void freeChildren(Worker &worker) {
  if (worker.children.size() == 0) return;
  const Program &program = *worker.owner;
  for (const Column &column : program.columns) {
    for (Size at = 0; column.elementBytes && at < worker.children.size(); at += program.stateBytes) {
      dd_seq sequence = loadAs<dd_seq>(&worker.children[at + column.offset]);
      freeSequence(sequence);
    }
  }
  worker.children.clear();
}

}  // namespace dd
