// SPDX-License-Identifier: Apache-2.0
// Solves Poisson's equation on a cube by conjugate gradients, with Trilinos' Tpetra. It knows
// nothing of quern: every kernel, View and label in its profile is Trilinos' own.
//
//     quern run -- ./tpetra_cg [EDGE [SOLVES]]
#include <Tpetra_Core.hpp>
#include <Tpetra_CrsMatrix.hpp>
#include <Tpetra_Vector.hpp>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <vector>

namespace {

using Map = Tpetra::Map<>;
using Matrix = Tpetra::CrsMatrix<double>;
using Vector = Tpetra::Vector<double>;
using Index = Map::global_ordinal_type;

// The seven-point stencil, with zero on the boundary.
void fill_laplacian(Matrix& matrix, const Map& map, Index edge) {
  for (Index row = map.getMinGlobalIndex(); row <= map.getMaxGlobalIndex(); ++row) {
    std::vector<Index> columns{row};
    for (const Index stride : {Index{1}, edge, edge * edge}) {
      const Index position = row / stride % edge;
      if (position > 0) columns.push_back(row - stride);
      if (position < edge - 1) columns.push_back(row + stride);
    }
    std::vector<double> values(columns.size(), -1.0);
    values.front() = 6.0;
    matrix.insertGlobalValues(row, columns, values);
  }
  matrix.fillComplete();
}

struct Convergence {
  int iterations = 0;
  double relative_residual = 1;
};

Convergence solve(const Matrix& matrix, const Vector& right_side, Vector& solution) {
  Vector residual(right_side, Teuchos::Copy);
  Vector direction(right_side, Teuchos::Copy);
  Vector image(right_side.getMap());
  const double first_square = residual.dot(residual);
  double square = first_square;
  Convergence convergence;
  for (; convergence.relative_residual > 1e-10 && convergence.iterations < 10'000;
       ++convergence.iterations) {
    matrix.apply(direction, image);
    const double step = square / direction.dot(image);
    solution.update(step, direction, 1.0);
    residual.update(-step, image, 1.0);
    const double next_square = residual.dot(residual);
    direction.update(1.0, residual, next_square / square);
    square = next_square;
    convergence.relative_residual = std::sqrt(square / first_square);
  }
  return convergence;
}

}  // namespace

int main(int argc, char** argv) {
  const Tpetra::ScopeGuard tpetra(&argc, &argv);
  const auto edge = static_cast<Index>(argc > 1 ? std::strtol(argv[1], nullptr, 10) : 80);
  if (edge < 2 || edge > 1000) {
    std::fputs("usage: tpetra_cg [EDGE [SOLVES]], with EDGE from 2 to 1000\n", stderr);
    return 2;
  }
  const auto unknowns = static_cast<Tpetra::global_size_t>(edge * edge * edge);
  const auto map = Teuchos::rcp(new Map(unknowns, 0, Tpetra::getDefaultComm()));
  Matrix matrix(map, 7);
  fill_laplacian(matrix, *map, edge);
  Vector right_side(map);
  Vector solution(map);
  right_side.putScalar(1.0);
  Convergence convergence = solve(matrix, right_side, solution);
  for (long left = argc > 2 ? std::strtol(argv[2], nullptr, 10) : 1; left > 1; --left) {
    solution.putScalar(0.0);
    convergence = solve(matrix, right_side, solution);
  }
  if (map->getComm()->getRank() == 0) {
    std::printf("%zu unknowns, %d iterations, relative residual %.2e\n", unknowns,
                convergence.iterations, convergence.relative_residual);
  }
}
