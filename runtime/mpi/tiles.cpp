// Cuts the domain into tiles, and turns each call of the run into a pass over them.
#include "mpi/tiles.h"

namespace dd {

Tiles::Tiles(Ranks &ranks, Hardware &hardware, Services &services, TileSize *tileSize)
    : SharedStrands(ranks, services), hardware(hardware), tileSize(tileSize), spare(hardware.openStrands(partServices)) {}

Tiles::~Tiles() {
  for (const Part &part : parts) delete part.strands;
}

void Tiles::setGlobals(const GlobalsView &view) {
  globals = view;
  for (const Part &part : parts) {
    if (part.strands) part.strands->setGlobals(view);
  }
}

void Tiles::cut(Size wanted) {
  Size tiles = 1;
  if (whole.strands > 0) {
    Size layer = whole.strands / whole.sizes[0];
    while (layer > wanted) {
      tiles *= whole.sizes[axis];
      layer /= whole.sizes[++axis];
    }
    thickness = wanted / layer;
    tiles *= tilesOnAxis = divideUp(whole.sizes[axis], thickness);
  }
  for (Size tile = 0; tile < tiles; tile++) parts.push({int(tile % ranks.count()), nullptr});
}

Strands &Tiles::createTile(Size tile) {
  List<dd_i64> first, sizes;
  first.append(whole.first, program.axes);
  sizes.append(whole.sizes, program.axes);
  Domain domain = whole;
  domain.first = first.data();
  domain.sizes = sizes.data();
  if (whole.strands > 0) {
    const Size begin = tile % tilesOnAxis * thickness;
    first[axis] += begin * whole.stride;
    sizes[axis] = lesser(thickness, whole.sizes[axis] - begin);
    Size rest = tile / tilesOnAxis;
    for (int outer = axis - 1; outer >= 0; rest /= whole.sizes[outer--]) {
      first[outer] += rest % whole.sizes[outer] * whole.stride;
      sizes[outer] = 1;
    }
    domain.strands = 1;
    for (dd_i64 size : sizes) domain.strands *= size;
  }
  Strands &strands = *(parts[tile].strands = spare ? spare.release() : hardware.openStrands(partServices));
  partServices.elsewhere = {};
  strands.setGlobals(globals);
  strands.create(domain);
  return strands;
}

void Tiles::create(const Domain &domain) {
  checkDomain(domain);
  partServices.copyStrings(services.strings);
  partServices.pagedImages.append(services.pagedImages.data(), services.pagedImages.size());
  whole = domain;
  cut(greater<Size>(tileSize(program, domain, ranks.count()), 1));
  // A tile that is created only as it first runs can go to whichever rank is free.
  const bool putOff = program.quietCreation && !program.hasGlobalStart && !program.stepped && !program.snapshots;
  if (putOff && domain.strands > 0) total = {domain.strands, 0};
  else runPass({Task::Create});
}

Size Tiles::run(Size limit) {
  if (program.hasStart && program.prints && !hasStarted) runPass({Task::Start});
  hasStarted = true;
  return runPass({Task::Run, limit}).steps;
}

TileResult Tiles::workOn(Size tile) {
  Strands &strands = parts[tile].strands ? *parts[tile].strands : createTile(tile);
  const Counts own = strands.counts();
  if (task.kind != Task::Create) partServices.elsewhere = {total.active - own.active, total.stable - own.stable};
  TileResult result = {};
  switch (task.kind) {
    case Task::Create: break;
    case Task::Start: strands.runStarts(); break;
    case Task::Run: result.steps = own.active > 0 ? strands.run(task.limit) : 0; break;
    case Task::ReduceReal: result.real = strands.reduceReal(task.term, task.how, task.set); break;
    case Task::ReduceInt: result.integer = strands.reduceInt(task.term, task.how, task.set); break;
    case Task::Stabilize: strands.stabilizeAll(); break;
    case Task::Kill: strands.killAll(); break;
  }
  result.counts = strands.counts();
  return result;
}

// `Wrapping` is the type in which sums and products are taken.
template <class T, class Wrapping = T> static T foldAs(int how, T sum, T term) {
  if (how == DD_REDUCE_SUM) return T(Wrapping(sum) + Wrapping(term));
  if (how == DD_REDUCE_PRODUCT) return T(Wrapping(sum) * Wrapping(term));
  return how == DD_REDUCE_MIN ? lesser(sum, term) : greater(sum, term);
}

void Tiles::fold(TileResult &sum, const TileResult &result) const {
  sum.counts = {sum.counts.active + result.counts.active, sum.counts.stable + result.counts.stable};
  sum.steps = greater(sum.steps, result.steps);
  sum.real = program.realBytes == 8 ? foldAs<double>(task.how, sum.real, result.real)
                                    : foldAs<float>(task.how, sum.real, result.real);
  sum.integer = program.intBytes == 8 ? foldAs<dd_i64, dd_u64>(task.how, sum.integer, result.integer)
                                      : foldAs<dd_i32, dd_u32>(task.how, sum.integer, result.integer);
}

TileResult Tiles::runPass(const Task &next) {
  task = next;
  const bool deals = !isDealt && task.kind == Task::Run;
  isDealt = true;
  // A rank begins with two tiles, so that it has work while it asks for more.
  const Size placed = deals ? lesser<Size>(parts.size(), 2 * ranks.count()) : parts.size();
  List<Size> own;
  for (Size tile = 0; tile < placed; tile++) {
    if (parts[tile].owner == ranks.own()) own.push(tile);
  }
  for (Size tile = placed; tile < parts.size(); tile++) parts[tile].owner = Ranks::Any;

  Owned<Dealer> dealer(ranks.isFirst() ? new Dealer(ranks, services, parts.size(), placed) : nullptr);
  Pass(ranks, partServices, *this, dealer ? &*dealer : nullptr).run(own);

  TileResult sum = {};
  for (Size tile = 0; tile < parts.size(); tile++) {
    if (parts[tile].strands) parts[tile].owner = ranks.own();
    if (!dealer) continue;
    parts[tile].owner = dealer->ownerOf(tile);
    if (tile == 0) sum = dealer->resultOf(tile);
    else fold(sum, dealer->resultOf(tile));
  }
  List<TileResult> agreed;
  ranks.gather(&sum, ranks.isFirst(), agreed);
  total = agreed[0].counts;
  return agreed[0];
}

}  // namespace dd
