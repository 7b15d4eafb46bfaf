// SPDX-License-Identifier: Apache-2.0
#include "vtk.hpp"

#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <fstream>
#include <functional>
#include <system_error>

namespace sedov {
namespace {

/// An array is produced only while it is written, so that no more than one is in memory.
struct Array {
  std::string attributes;
  std::uint64_t bytes;
  std::function<void(std::ostream&)> write;
};

struct Group {
  std::string tag;
  std::vector<Array> arrays;
};

/// `fetch()` gives a function of row and column.
template <typename Value, typename Fetch>
Array array_of(const std::string& name, int rows, int columns, const Fetch& fetch) {
  const std::string type = std::is_floating_point_v<Value> ? "Float"
                           : std::is_signed_v<Value>       ? "Int"
                                                           : "UInt";
  return {"Name=\"" + name + "\" type=\"" + type + std::to_string(8 * sizeof(Value)) +
              "\" NumberOfComponents=\"" + std::to_string(columns) + "\"",
          sizeof(Value) * static_cast<std::uint64_t>(rows) * static_cast<std::uint64_t>(columns),
          [=](std::ostream& file) {
            const auto value_at = fetch();
            for (int row = 0; row < rows; ++row) {
              for (int column = 0; column < columns; ++column) {
                const auto value = static_cast<Value>(value_at(row, column));
                file.write(reinterpret_cast<const char*>(&value), sizeof value);
              }
            }
          }};
}

Array scalars(const std::string& name, const Scalars& view) {
  return array_of<double>(name, view.extent_int(0), 1, [=] {
    return [host = on_host(view)](int row, int) { return host(row); };
  });
}

Array vectors(const std::string& name, const Vectors& view) {
  return array_of<double>(name, view.extent_int(0), 3, [=] { return on_host(view); });
}

Array regions(const State& state) {
  return array_of<std::int32_t>("region", state.mesh.elements, 1, [&state] {
    const auto members = on_host(state.material_elements);
    std::vector<int> numbers(members.size());
    int number = 0;
    for (const Material& material : state.materials) {
      ++number;
      for (int member = material.begin; member < material.end; ++member)
        numbers[static_cast<std::size_t>(members(member))] = number;
    }
    return [numbers](int row, int) { return numbers[static_cast<std::size_t>(row)]; };
  });
}

Group cells(const Mesh& mesh) {
  constexpr int vtk_hexahedron = 12;
  // VTK goes round each face, which swaps corners 2 and 3, and 6 and 7.
  const auto corners = [&mesh] {
    return [nodes = on_host(mesh.nodes_of_element)](int index, int) {
      return nodes(index / 8, index % 8 ^ (index / 2 % 2));
    };
  };
  return {"Cells",
          {array_of<std::int32_t>("connectivity", 8 * mesh.elements, 1, corners),
           array_of<std::int32_t>("offsets", mesh.elements, 1,
                                  [] { return [](int row, int) { return 8 * (row + 1); }; }),
           array_of<std::uint8_t>("types", mesh.elements, 1,
                                  [] { return [](int, int) { return vtk_hexahedron; }; })}};
}

// A file gets its name only when it is whole.
void write_file(const std::string& path, const std::string& type,
                const std::function<void(std::ostream&)>& write_body) {
  const std::string partial = path + ".part";
  std::ofstream file(partial, std::ios::binary);
  file << "<?xml version=\"1.0\"?>\n<VTKFile type=\"" << type
       << "\" version=\"1.0\" header_type=\"UInt64\" byte_order=\""
       << (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? "LittleEndian" : "BigEndian") << "\">\n";
  if (file) write_body(file);
  file << "</VTKFile>\n";
  if (file) file.close();
  if (file && std::rename(partial.c_str(), path.c_str()) == 0) return;
  const int error = errno;
  std::remove(partial.c_str());
  throw std::system_error(error, std::generic_category(), "cannot write " + path);
}

void write_piece(std::ostream& file, const Mesh& mesh, const std::vector<Group>& groups) {
  file << "<UnstructuredGrid>\n<Piece NumberOfPoints=\"" << mesh.nodes << "\" NumberOfCells=\""
       << mesh.elements << "\">\n";
  std::uint64_t offset = 0;
  for (const Group& group : groups) {
    file << '<' << group.tag << ">\n";
    for (const Array& array : group.arrays) {
      file << "  <DataArray " << array.attributes << " format=\"appended\" offset=\"" << offset
           << "\"/>\n";
      offset += sizeof array.bytes + array.bytes;
    }
    file << "</" << group.tag << ">\n";
  }
  file << "</Piece>\n</UnstructuredGrid>\n<AppendedData encoding=\"raw\">\n_";
  for (const Group& group : groups) {
    for (const Array& array : group.arrays)
      array.write(file.write(reinterpret_cast<const char*>(&array.bytes), sizeof array.bytes));
  }
  file << "\n</AppendedData>\n";
}

std::string piece_name(const std::string& name, int rank) {
  return name + "-" + std::to_string(rank) + ".vtu";
}

void write_index(std::ostream& file, const std::vector<Group>& groups, const std::string& name,
                 int ranks) {
  file << "<PUnstructuredGrid GhostLevel=\"0\">\n";
  for (const Group& group : groups) {
    if (group.tag == "Cells") continue;
    file << "<P" << group.tag << ">\n";
    for (const Array& array : group.arrays) file << "  <PDataArray " << array.attributes << "/>\n";
    file << "</P" << group.tag << ">\n";
  }
  for (int rank = 0; rank < ranks; ++rank)
    file << "<Piece Source=\"" << piece_name(name, rank) << "\"/>\n";
  file << "</PUnstructuredGrid>\n";
}

}  // namespace

void write_vtk(const State& state, const std::string& name, const World& world) {
  const Phase phase("write mesh");
  const Fields& fields = state.fields;
  const std::vector<Group> groups{
      {"PointData", {vectors("velocity", fields.velocity)}},
      {"CellData",
       {scalars("energy", fields.energy), scalars("pressure", fields.pressure),
        scalars("viscosity", fields.viscosity), scalars("relative_volume", fields.volume),
        regions(state)}},
      {"Points", {vectors("position", fields.position)}},
      cells(state.mesh)};
  world.together([&] {
    write_file(piece_name(name, world.rank()), "UnstructuredGrid",
               [&](std::ostream& file) { write_piece(file, state.mesh, groups); });
  });
  world.together([&] {
    if (world.rank() != 0) return;
    write_file(name + ".pvtu", "PUnstructuredGrid",
               [&](std::ostream& file) { write_index(file, groups, name, world.size()); });
  });
}

}  // namespace sedov
