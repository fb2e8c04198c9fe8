// Shares strands by cutting the domain into *tiles*, each of which is a part of its own.
#ifndef DD_MPI_TILES_H
#define DD_MPI_TILES_H

#include "core/spilled-strands.h"
#include "mpi/pass.h"

namespace dd {

class Tiles : public SharedStrands, private PassWork {
 public:
  // Gives the number of strands that a tile should have.
  typedef Size TileSize(const Program &program, const Domain &domain, int ranks);

  Tiles(Ranks &ranks, Hardware &hardware, Services &services, TileSize *tileSize, const char *spillFolder);
  ~Tiles() override;

  void setGlobals(const GlobalsView &view) override;
  void create(const Domain &domain) override;
  Size run(Size limit) override;
  double reduceReal(int term, int how, int set) override { return runPass({Task::ReduceReal, 0, term, how, set}).real; }
  dd_i64 reduceInt(int term, int how, int set) override { return runPass({Task::ReduceInt, 0, term, how, set}).integer; }
  void stabilizeAll() override { runPass({Task::Stabilize}); }
  void killAll() override { runPass({Task::Kill}); }

 protected:
  TileResult workOn(Size tile) override;

  Hardware &hardware;
  TileSize *const tileSize;
  GlobalsView globals = {};

 private:
  struct Task {
    enum Kind { Create, Start, Run, ReduceReal, ReduceInt, Stabilize, Kill } kind;
    Size limit = 0;
    int term = 0, how = 0, set = 0;
  };

  bool mayCreateAgain() const;
  void planMemory();
  void cut(Size wanted);
  void place(Deck &deck);
  Strands &createTile(Size tile);
  TileResult runPass(const Task &next);
  void fold(TileResult &sum, const TileResult &result) const;

  const char *const spillFolder;
  Owned<SpillFiles> spillFiles;  // null unless the tiles run in parts
  Owned<Strands> spare;  // opened early, so that a device starts while the files load
  Domain whole = {};
  // A tile has one value of each iterator before `axis`, up to `thickness` of that one, and all of the later ones.
  int axis = 0;
  Size thickness = 1, tilesOnAxis = 1;
  bool keepsNeighbours = false;  // see Deck
  bool isDealt = false, hasStarted = false;
  Task task = {};
};

}  // namespace dd

#endif
