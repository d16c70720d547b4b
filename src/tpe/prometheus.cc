#include "tpe/prometheus.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <set>
#include <stdexcept>
#include <string>
#include <utility>

namespace TPE_NAMESPACE {
namespace {

using std::chrono::nanoseconds;

// Of the well-formed UTF-8 character at the start of `text`, or 0.
std::size_t character_length(std::string_view text) {
  const auto is_in = [text](std::size_t at, unsigned least, unsigned most) {
    return at < text.size() && static_cast<unsigned char>(text[at]) >= least &&
           static_cast<unsigned char>(text[at]) <= most;
  };
  if (is_in(0, 0, 0x7F)) return 1;
  const unsigned least = is_in(0, 0xE0, 0xE0) ? 0xA0 : is_in(0, 0xF0, 0xF0) ? 0x90 : 0x80;  // no overlong form
  const unsigned most = is_in(0, 0xED, 0xED)   ? 0x9F
                        : is_in(0, 0xF4, 0xF4) ? 0x8F
                                               : 0xBF;  // no surrogate, nor past the end
  if (!is_in(0, 0xC2, 0xF4) || !is_in(1, least, most)) return 0;
  if (is_in(0, 0xC2, 0xDF)) return 2;
  if (!is_in(2, 0x80, 0xBF)) return 0;
  if (is_in(0, 0xE0, 0xEF)) return 3;
  return is_in(3, 0x80, 0xBF) ? 4 : 0;
}

// One byte that is not UTF-8 would make Prometheus refuse the whole page.
std::string label_for(std::string_view name) {
  std::string label = "pool=\"";
  while (!name.empty()) {
    const std::size_t length = character_length(name);
    if (name[0] == '\\' || name[0] == '"') label += '\\';
    label += length == 0 ? "\uFFFD" : name[0] == '\n' ? "\\n" : name.substr(0, length);
    name.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return label + '"';
}

// Whatever the stream's locale and flags.
std::string text_of(auto number) {
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr};
}

std::string seconds_of(nanoseconds length) { return text_of(std::chrono::duration<double>(length).count()); }

struct Figures {
  std::string label;
  Stats stats;
  Metrics metrics;
  int maximum;
  int capacity;
};

class Page {
 public:
  Page(std::vector<Figures> pools, bool has_headers) : pools_(std::move(pools)), has_headers_(has_headers) {}

  void add(const char* type, const std::string& name, const char* help, auto value_of) {
    add_header(type, name, help);
    for (const Figures& pool : pools_) add_line(name, pool.label, value_of(pool));
  }

  // The buckets end at each power of two nanoseconds from about a microsecond to about a minute.
  void add_histogram(const std::string& name, const char* help, Histogram Metrics::* member) {
    add_header("histogram", name, help);
    for (const Figures& pool : pools_) {
      const Histogram& histogram = pool.metrics.*member;
      for (nanoseconds end(1 << 10); end.count() <= std::int64_t{1} << 36; end *= 2) {
        add_line(name + "_bucket", pool.label + ",le=\"" + seconds_of(end) + '"', text_of(histogram.count_up_to(end)));
      }
      add_line(name + "_bucket", pool.label + ",le=\"+Inf\"", text_of(histogram.count()));
      add_line(name + "_sum", pool.label, seconds_of(histogram.sum()));
      add_line(name + "_count", pool.label, text_of(histogram.count()));
    }
  }

  std::string text;

 private:
  void add_header(const char* type, const std::string& name, const char* help) {
    if (has_headers_) text += "# HELP tpe_" + name + " " + help + "\n# TYPE tpe_" + name + " " + type + "\n";
  }

  void add_line(const std::string& name, const std::string& labels, const std::string& value) {
    text += "tpe_" + name + "{" + labels + "} " + value + "\n";
  }

  const std::vector<Figures> pools_;
  const bool has_headers_;
};

std::vector<Figures> figures_of(const std::vector<NamedPool>& pools) {
  std::vector<Figures> all;
  for (const auto& [pool, name] : pools) {
    std::string label = label_for(name);
    if (std::ranges::count(all, label, &Figures::label) > 0)
      throw std::invalid_argument("tpe: two pools have the label " + label);
    all.push_back({std::move(label), pool.stats(), pool.metrics(), pool.maximum_pool_size(), pool.queue_capacity()});
  }
  return all;
}

void write_page(std::ostream& out, Page page) {
  const auto stat = [](auto member) { return [member](const Figures& pool) { return text_of(pool.stats.*member); }; };
  const auto metric = [](auto member) {
    return [member](const Figures& pool) { return text_of(pool.metrics.*member); };
  };
  const auto limit = [](int Figures::* member) {
    return [member](const Figures& pool) { return pool.*member == unlimited ? "+Inf" : text_of(pool.*member); };
  };
  page.add("gauge", "run_state", "0 running, 1 shutdown, 2 stop, 3 tidying, 4 terminated.",
           [](const Figures& pool) { return text_of(static_cast<int>(pool.stats.run_state)); });
  page.add("gauge", "threads", "Workers in the pool.", stat(&Stats::pool_size));
  page.add("gauge", "active_threads", "Workers that are running a task.", stat(&Stats::active_count));
  page.add("gauge", "largest_threads", "The most workers that the pool has had.", stat(&Stats::largest_pool_size));
  page.add("gauge", "maximum_threads", "The most workers that the pool may have.", limit(&Figures::maximum));
  page.add("gauge", "queued_tasks", "Tasks in the queue.", stat(&Stats::queue_size));
  page.add("gauge", "queue_capacity", "The most tasks that may wait.", limit(&Figures::capacity));
  page.add("gauge", "tasks", "Tasks that are completed, running or queued.", stat(&Stats::task_count));
  page.add("counter", "completed_tasks_total", "Tasks that a worker has run.", stat(&Stats::completed_task_count));
  page.add("counter", "failed_tasks_total", "Tasks that threw on a worker.", metric(&Metrics::failed_count));
  page.add("counter", "rejected_tasks_total", "Calls of the rejection policy.", stat(&Stats::rejected_count));
  page.add("counter", "refused_tasks_total", "Refusals, with or without the policy.", metric(&Metrics::refused_count));
  page.add("counter", "expired_tasks_total", "Tasks that waited too long to start.", metric(&Metrics::expired_count));
  page.add_histogram("task_wait_seconds", "From a task's acceptance to its start or expiry.", &Metrics::wait_time);
  page.add_histogram("task_run_seconds", "From a task's start to its end.", &Metrics::run_time);
  out.write(page.text.data(), static_cast<std::streamsize>(page.text.size()));
}

// The page that is being written to a stream, which the stream keeps for us.
struct PageSoFar {
  std::set<std::string> labels;
  std::streamoff end = 0;
};

void on_stream_event(std::ios_base::event event, std::ios_base& stream, int slot) {
  if (event == std::ios_base::erase_event) delete static_cast<PageSoFar*>(stream.pword(slot));
  if (event != std::ios_base::imbue_event) stream.pword(slot) = nullptr;  // a copy of the format starts its own page
}

PageSoFar& page_on(std::ostream& out) {
  static const int slot = std::ios::xalloc();
  if (std::exchange(out.iword(slot), 1) == 0) out.register_callback(on_stream_event, slot);
  if (out.pword(slot) == nullptr) out.pword(slot) = new PageSoFar();
  return *static_cast<PageSoFar*>(out.pword(slot));
}

// No page names a pool twice. That tells two scrapes apart even on a stream that cannot say where it is.
bool begins_a_page(const PageSoFar& page, const std::vector<Figures>& pools, std::streamoff position) {
  const auto is_on_page = [&](const Figures& pool) { return page.labels.contains(pool.label); };
  return page.labels.empty() || position < page.end || std::ranges::any_of(pools, is_on_page);
}

}  // namespace

void write_prometheus(std::ostream& out, const std::vector<NamedPool>& pools) {
  std::vector<Figures> figures = figures_of(pools);
  if (!out) return;
  PageSoFar& page = page_on(out);
  const bool has_headers = begins_a_page(page, figures, out.tellp());
  if (has_headers) page.labels.clear();
  for (const Figures& pool : figures) page.labels.insert(pool.label);
  write_page(out, {std::move(figures), has_headers});
  page.end = out.tellp();
}

void write_prometheus(std::ostream& out, const ThreadPoolExecutor& pool, std::string_view name) {
  write_prometheus(out, {{pool, name}});
}

}  // namespace TPE_NAMESPACE
