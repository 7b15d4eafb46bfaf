// SPDX-License-Identifier: Apache-2.0
#include "analysis/tables/json.hpp"

#include <map>

#include "analysis/tables/source.hpp"
#include "text/text.hpp"

namespace quern::analysis {
namespace {

struct JsonOfValue {
  Json operator()(Value::Null /*null*/) const { return {}; }
  Json operator()(std::string_view text) const { return as_utf8(text); }
  Json operator()(const Value::List& list) const {
    Json array = Json::array();
    for (const Value::Item& item : list) {
      const auto* text = std::get_if<std::string>(&item);
      array.push_back(text != nullptr ? Json(as_utf8(*text)) : Json(std::get<std::int64_t>(item)));
    }
    return array;
  }
  template <typename Number>
  Json operator()(Number number) const {
    return number;
  }
};

// An absent value makes the object around it null, unless that has other members.
void put(Json& outer, std::string_view key, const Value& value) {
  Json* object = &outer;
  for (std::size_t dot = 0; (dot = key.find('.')) != std::string_view::npos;) {
    object = &(*object)[std::string(key.substr(0, dot))];
    if (value.is_absent() && object->is_null()) return;
    key.remove_prefix(dot + 1);
  }
  (*object)[std::string(key)] = json_of(value);
}

Json shaped(const Heading& table, Json rows) {
  if (table.shape == Heading::Shape::members) return rows.front();
  if (table.shape != Heading::Shape::map) return rows;
  // Json's own search for each new key would take quadratic time.
  std::map<std::string, Json> members;
  for (Json& row : rows) members[row.front()] = std::move(row.back());
  return Json::object_t(members.begin(), members.end());
}

Json json_of_own_columns(const Row& row) {
  const Layout& layout = row.layout();
  Json object = Json::object();
  // The object would copy all its members each time that it grew.
  object.get_ref<Json::object_t&>().reserve(layout.columns.size() + row.nested().size());
  for (const std::size_t place : layout.places) {
    if (const std::string_view key = layout.columns[place].json; !key.empty())
      put(object, key, row.values()[place]);
  }
  return object;
}

}  // namespace

Json json_of(const Value& value) { return value.visit(JsonOfValue{}); }

Json json_of(const Row& row) {
  Json object = json_of_own_columns(row);
  for (std::size_t index = 0; index < row.nested().size(); ++index) {
    Json rows = Json::array();
    for (const Row& inner : row.nested()[index]) rows.push_back(json_of_own_columns(inner));
    const Layout& layout = row.nested_layout(index);
    const std::size_t dot = layout.json.find('.');
    Json& holder =
        dot == std::string_view::npos ? object : object[std::string(layout.json.substr(0, dot))];
    if (!holder.is_null())
      holder[std::string(layout.json.substr(dot + 1))] = shaped(layout, std::move(rows));
  }
  return object;
}

Json json_of(const Table& table, const Summary& summary) {
  Json rows = Json::array();
  table.for_each_row({summary}, [&](const Row& row) { rows.push_back(json_of(row)); });
  return shaped(table, std::move(rows));
}

Json json_of_columns(const std::function<void(Row&)>& describe) {
  const Table table = Row::declare({}, describe);
  Row row(table, 0);
  describe(row);
  return json_of(row);
}

}  // namespace quern::analysis
