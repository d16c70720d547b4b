#include "src/formats/config.h"

#include "src/formats/json.h"

namespace tpe::audit {
namespace {

using model::Order;
using model::unlimited;

enum class QueueKind { unbounded, bounded, synchronous, prioritized, lifo, custom, stealing };
constexpr auto queue_names = names("unbounded", "bounded", "synchronous", "prioritized", "lifo", "custom", "stealing");

constexpr auto growth_names = names("queue_first", "threads_first");

QueueKind kind_of(const model::Config& config) {
  if (config.capacity == 0) return QueueKind::synchronous;
  switch (config.order) {
    case Order::priority: return QueueKind::prioritized;
    case Order::lifo: return QueueKind::lifo;
    case Order::stealing: return QueueKind::stealing;
    case Order::any: return QueueKind::custom;
    default: return config.capacity == unlimited ? QueueKind::unbounded : QueueKind::bounded;
  }
}

}  // namespace

std::string queue_name(const model::Config& config) { return name_in(queue_names, kind_of(config)); }

model::Config read_config(Fields& fields) {
  model::Config config;
  config.sizes.core = fields.integer("core", 0, unlimited);
  const int least_maximum = std::max(config.sizes.core, 1);
  config.sizes.maximum = fields.integer("maximum", least_maximum, unlimited, least_maximum);
  config.sizes.core_times_out = fields.flag("core_timeout", false);
  config.threads_first = fields.choice<bool>("growth", growth_names, false);

  const auto kind = fields.choice<QueueKind>("queue", queue_names, QueueKind::unbounded);
  if (kind == QueueKind::prioritized) config.order = Order::priority;
  if (kind == QueueKind::lifo) config.order = Order::lifo;
  if (kind == QueueKind::custom) config.order = Order::any;
  if (kind == QueueKind::stealing) config.order = Order::stealing;
  if (kind == QueueKind::unbounded || kind == QueueKind::stealing || kind == QueueKind::synchronous) {
    if (fields.has("capacity"))
      throw BadInput("\"capacity\" does not apply to the " + name_in(queue_names, kind) + " queue");
    config.capacity = kind == QueueKind::synchronous ? 0 : unlimited;
  } else {
    const bool is_required = kind == QueueKind::bounded;
    config.capacity = fields.integer("capacity", 1, unlimited, is_required ? std::nullopt : std::optional(unlimited));
  }
  return config;
}

Json to_json(const model::Config& config) {
  Json json{{"core", config.sizes.core}, {"maximum", config.sizes.maximum}};
  if (config.sizes.core_times_out) json["core_timeout"] = true;
  json["queue"] = queue_name(config);
  if (config.capacity != 0 && config.capacity != unlimited) json["capacity"] = config.capacity;
  if (config.threads_first) json["growth"] = name_in(growth_names, true);
  return json;
}

}  // namespace tpe::audit
