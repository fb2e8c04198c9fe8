// Times the tiles, and moves one once its rank has made the others wait for longer than the move takes.
#include "mpi/gpu/moving-tiles.h"

#include "gpu/host/population.h"
#include "mpi/gpu/halving.h"

namespace dd {

// A move copies a tile down, across and up, into new buffers.
constexpr Size NanosecondsPerMove = 2000000, NanosecondsPerByte = 2;
// A gain must be at least one part in so many of a rank's time, which varies by itself.
constexpr Size Tolerance = 20;
// Times count for less once they are worth so many moves, so that a change in the work soon shows.
constexpr Size MovesRemembered = 16;

Size MovingTiles::run(Size limit) {
  if (program.spawns || (parts.size() > 1 && ranks.count() > 1)) {
    gatherLoads();
    if (halveLarge()) gatherLoads();
    planMoves();
    move();
  }
  prepareStep();
  return Tiles::run(limit);
}

void MovingTiles::charge(Size tile, double start) {
  if (tile < loads.size()) loads[tile].nanoseconds += Size(1e9 * (now() - start));
}

TileResult MovingTiles::workOn(Size tile) {
  const double start = now();
  const TileResult result = Tiles::workOn(tile);
  charge(tile, start);
  return result;
}

void MovingTiles::gatherLoads() {
  List<Load> own, gathered;
  for (Size tile = 0; tile < parts.size(); tile++) {
    if (!parts[tile].strands) continue;
    const Population &population = populationOf(*parts[tile].strands);
    const Size nanoseconds = tile < loads.size() ? loads[tile].nanoseconds : 0;
    own.push({tile, ranks.own(), population.counts().of(DD_SET_ALL), population.parcelBytes(), nanoseconds});
  }
  ranks.gather(own.data(), own.size(), gathered);
  loads.resize(parts.size());
  for (const Load &load : gathered) loads[load.tile] = load, parts[load.tile].owner = load.owner;
}

void MovingTiles::pack(Size tile, Bytes &parcel) {
  MemorySink sink;
  sink.bytes.swap(parcel);
  populationOf(*parts[tile].strands).pack(sink);
  sink.bytes.swap(parcel);
  delete parts[tile].strands;
  parts[tile].strands = nullptr;
}

Strands *MovingTiles::unpack(const Parcel &parcel) {
  Owned<Strands> strands(hardware.openStrands(partServices));
  strands->setGlobals(globals);
  populationOf(*strands).unpack(parcel);
  return strands.release();
}

// Gives whether there were any.
bool MovingTiles::halveLarge() {
  if (!program.spawns) return false;
  const Size before = parts.size(), most = 2 * tileSize(program, {nullptr, nullptr, total.of(DD_SET_ALL), 1}, ranks.count());
  for (Size tile = before; tile-- > 0;) {
    if (loads[tile].strands <= most) continue;
    loads[tile].nanoseconds /= 2;
    loads.insert(tile + 1, loads[tile]);
    parts.insert(tile + 1, {parts[tile].owner, nullptr});
    if (!parts[tile].strands) continue;
    Bytes whole, halves[2];
    pack(tile, whole);
    halve(Parcel(program, whole.data()), halves);
    for (int half = 0; half < 2; half++) parts[tile + half].strands = unpack(Parcel(program, halves[half].data()));
  }
  if (services.verbose && parts.size() > before) fprintf(stderr, "the strands now make %lu tiles\n", parts.size());
  return parts.size() > before;
}

// Sets the owners in `loads`. Each move goes from the busiest rank that can gain by one to the idlest.
void MovingTiles::planMoves() {
  List<Size> times(ranks.count());
  times.fillBytes(0);
  for (const Load &load : loads) times[load.owner] += load.nanoseconds;
  const auto costOf = [](const Load &load) { return NanosecondsPerMove + NanosecondsPerByte * load.bytes; };
  for (;;) {
    int idlest = 0;
    for (int rank = 1; rank < ranks.count(); rank++) idlest = times[rank] < times[idlest] ? rank : idlest;
    Load *best = nullptr;
    Size bestGain = 0;
    for (Load &load : loads) {
      const Size busy = times[load.owner], gap = busy - times[idlest];
      const Size gain = lesser(load.nanoseconds, gap - lesser(gap, load.nanoseconds));
      if (load.owner != parts[load.tile].owner || gain <= costOf(load) + busy / Tolerance) continue;
      if (!best || busy > times[best->owner] || (busy == times[best->owner] && gain > bestGain)) best = &load, bestGain = gain;
    }
    if (!best) break;
    times[best->owner] -= best->nanoseconds;
    times[best->owner = idlest] += best->nanoseconds;
  }
  Size longest = 0, dearest = 0;
  for (const Load &load : loads) longest = greater(longest, load.nanoseconds), dearest = greater(dearest, costOf(load));
  for (Load &load : loads) load.nanoseconds /= longest > MovesRemembered * dearest ? 2 : 1;
}

// Both sides go through the tiles in order, so a message is just a row of parcels.
void MovingTiles::move() {
  Size moving = 0;
  for (const Load &load : loads) {
    if (load.owner == parts[load.tile].owner) continue;
    moving++;
    if (parts[load.tile].strands) pack(load.tile, ranks.outgoing()[load.owner]);
  }
  if (moving == 0) return;
  if (services.verbose) fprintf(stderr, "moving %lu of %lu tiles to idle ranks\n", moving, parts.size());
  ranks.exchange();
  List<const char *> unread;
  for (const Bytes &message : ranks.incoming()) unread.push(message.data());
  for (const Load &load : loads) {
    Part &part = parts[load.tile];
    if (load.owner == ranks.own() && part.owner != ranks.own()) {
      const Parcel parcel(program, unread[part.owner]);
      part.strands = unpack(parcel);
      unread[part.owner] = parcel.end();
    }
    part.owner = load.owner;
  }
}

}  // namespace dd
