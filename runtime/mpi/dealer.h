// The first rank's part in a pass: it hands out tiles, and puts their text and their failures back in order.
#ifndef DD_MPI_DEALER_H
#define DD_MPI_DEALER_H

#include "mpi/deck.h"
#include "mpi/shared-strands.h"

namespace dd {

struct TileResult {
  Counts counts;
  Size steps;
  double real;
  dd_i64 integer;
};

// What a rank tells the dealer. Printed text follows it, or an Error if the tile has failed.
struct TileReport {
  enum Kind { Printed, Finished, Failed, Left } kind;
  Size tile;
  TileResult result;
};

// What the dealer tells a rank: the number of another tile, or this.
constexpr Size EndOfPass = ~Size(0);

class Dealer : NoCopy {
 public:
  // The deck has those of the tiles that are not on their ranks already.
  Dealer(Ranks &ranks, Services &services, Size tiles, Deck &deck) : ranks(ranks), services(services), tiles(tiles), deck(deck) {}

  void hear(int rank, const Bytes &message);
  // Hears the other ranks, and gives whether any had something to say.
  bool listen();
  bool haveAllLeft() const { return left == ranks.count(); }
  // Throws the failure that a run in the order of the tiles would have met first.
  void throwFailure() const;

  int ownerOf(Size tile) const { return tiles[tile].owner; }
  const TileResult &resultOf(Size tile) const { return tiles[tile].result; }

  List<Size> ownOrders;  // for the first rank, which sends itself no messages

 private:
  struct Tile {
    int owner = 0;
    bool isOver = false;
    TileResult result = {};
    Text text;  // waits for the earlier tiles
  };

  void order(int rank, Size tile);
  void noteFailure(Size tile, const Error &error);
  void advance();

  Ranks &ranks;
  Services &services;
  Objects<Tile> tiles;
  Deck &deck;
  Size firstUnfinished = 0, firstFailure = EndOfPass;
  Error failure;
  bool hasEnded = false;
  int left = 0;
  Bytes heard;
};

}  // namespace dd

#endif
