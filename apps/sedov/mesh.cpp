// SPDX-License-Identifier: Apache-2.0
#include "mesh.hpp"

namespace sedov {
namespace {

Point shifted(Point point, int corner, int direction) {
  for (std::size_t axis = 0; axis < 3; ++axis) point[axis] += direction * (corner >> axis & 1);
  return point;
}

// Calls visit(node, corner, element) for each corner at one of `nodes` of one of `elements`. Two
// ranks that pass the same boxes see the same order.
template <typename Visit>
void for_each_corner(const Box& nodes, const Box& elements, Visit visit) {
  nodes.for_each([&](const Point& node) {
    for (int corner = 0; corner < 8; ++corner) {
      const Point element = shifted(node, corner, -1);
      if (elements.holds(element)) visit(node, corner, element);
    }
  });
}

template <typename Table>
HaloPlan connect_corners(const Partition& partition, const Mesh& mesh, const Table& rows_of_node) {
  const Box& own = partition.elements;
  const Box nodes = nodes_of(own);
  const int zero_row = 8 * mesh.elements;
  std::fill_n(rows_of_node.data(), rows_of_node.span(), zero_row);
  for_each_corner(nodes, own, [&](const Point& node, int corner, const Point& element) {
    rows_of_node(nodes.index_of(node), corner) = mesh.corner_row(own.index_of(element), corner);
  });

  HaloPlan plan;
  plan.first_ghost_row = zero_row + 1;
  for (const Partition::Neighbour& neighbour : partition.neighbours) {
    const Box shared = overlap_of(nodes, nodes_of(neighbour.elements));
    plan.add_peer(neighbour.rank);
    for_each_corner(shared, own, [&](const Point& /*node*/, int corner, const Point& element) {
      plan.send(mesh.corner_row(own.index_of(element), corner));
    });
    for_each_corner(shared, neighbour.elements,
                    [&](const Point& node, int corner, const Point& /*element*/) {
                      rows_of_node(nodes.index_of(node), corner) = plan.receive();
                    });
  }
  return plan;
}

template <typename Table>
HaloPlan connect_faces(const Partition& partition, const Mesh& mesh, const Table& neighbour_rows) {
  const Box& own = partition.elements;
  const int zero_row = 3 * mesh.elements;
  const auto for_each_side = [](auto visit) {
    for (int axis = 0; axis < 3; ++axis) {
      for (int side = 0; side < 2; ++side) visit(axis, side, 2 * side - 1);
    }
  };
  own.for_each([&](const Point& element) {
    for_each_side([&](int axis, int side, int direction) {
      const Point beside = shifted(element, 1 << axis, direction);
      const int at_the_edge = side == 0 ? mesh.axis_row(own.index_of(element), axis) : zero_row;
      neighbour_rows(own.index_of(element), axis, side) =
          own.holds(beside) ? mesh.axis_row(own.index_of(beside), axis) : at_the_edge;
    });
  });

  HaloPlan plan;
  plan.first_ghost_row = zero_row + 1;
  for (const Partition::Neighbour& neighbour : partition.neighbours) {
    plan.add_peer(neighbour.rank);
    for_each_side([&](int axis, int side, int direction) {
      const Box reach{shifted(neighbour.elements.low, 1 << axis, -direction),
                      shifted(neighbour.elements.high, 1 << axis, -direction)};
      overlap_of(own, reach).for_each([&](const Point& element) {
        plan.send(mesh.axis_row(own.index_of(element), axis));
        neighbour_rows(own.index_of(element), axis, side) = plan.receive();
      });
    });
  }
  return plan;
}

}  // namespace

ConnectedMesh connect_mesh(const Partition& partition) {
  const Box& elements = partition.elements;
  const Box nodes = nodes_of(elements);
  ConnectedMesh connected;
  Mesh& mesh = connected.mesh;
  mesh.elements = static_cast<int>(elements.size());
  mesh.nodes = static_cast<int>(nodes.size());

  mesh.nodes_of_element = filled<decltype(mesh.nodes_of_element)>(
      "nodes of each element", mesh.elements, [&](const auto& table) {
        for_each_corner(nodes, elements, [&](const Point& node, int corner, const Point& element) {
          table(elements.index_of(element), corner) = nodes.index_of(node);
        });
      });
  mesh.corner_rows_of_node = filled<decltype(mesh.corner_rows_of_node)>(
      "corners of each node", mesh.nodes,
      [&](const auto& table) { connected.corners = connect_corners(partition, mesh, table); });
  mesh.axis_rows_of_neighbours = filled<decltype(mesh.axis_rows_of_neighbours)>(
      "neighbours of each element", mesh.elements,
      [&](const auto& table) { connected.axes = connect_faces(partition, mesh, table); });
  mesh.held_axes =
      filled<decltype(mesh.held_axes)>("planes of symmetry", mesh.nodes, [&](const auto& held) {
        nodes.for_each([&](const Point& node) {
          held(nodes.index_of(node)) = static_cast<unsigned char>(
              (node[0] == 0 ? 1 : 0) | (node[1] == 0 ? 2 : 0) | (node[2] == 0 ? 4 : 0));
        });
      });
  return connected;
}

}  // namespace sedov
