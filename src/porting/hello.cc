#include "src/porting/hello.h"

#include "src/porting/adapter.h"
#include "src/porting/protocol.h"
#include "src/porting/sequence.h"

namespace tpe::audit {
namespace {

// Without answer, state and running, a reply would say too little to compare.
constexpr auto optional_figures = names("pool_size", "active", "largest", "queued", "tasks", "completed", "rejected",
                                        "terminated_calls", "interrupted", "drained");

void read_lack(const Json& lack, Hello& hello) {
  const std::string word = lack.is_string() ? lack.get<std::string>() : to_line(lack);
  std::vector<std::string_view> known = capabilities();
  known.emplace_back("await_termination");  // only the stepping protocol has it
  const std::size_t first_figure = known.size();
  known.insert(known.end(), optional_figures.begin(), optional_figures.end());
  (index_of(word, known, "each of \"lacks\"") < first_figure ? hello.lacks : hello.lacks_figures).insert(word);
}

Hello read_hello(const Json& reply) {
  Fields fields(reply, "the reply");
  fields.require_version(protocol_version);
  Hello hello{fields.text("name", "the adapter")};
  for (const Json& lack : fields.offers("lacks") ? fields.list("lacks") : Json::array()) read_lack(lack, hello);
  for (const Json& number : fields.offers("deviations") ? fields.list("deviations") : Json::array()) {
    if (number != 2 && number != 6 && number != 7) throw BadInput("each of \"deviations\" must be 2, 6 or 7");
    hello.deviations.insert(number.get<int>());
  }
  hello.has_threads_first = fields.flag("threads_first", false);
  if (!hello.has_threads_first) hello.lacks.insert("threads_first");
  hello.can_step = fields.offers("stepping");
  if (hello.can_step && fields.value("stepping") != stepping_version) {
    throw BadInput("this release speaks version " + std::to_string(stepping_version) + " of \"stepping\"");
  }
  fields.refuse_other_keys();
  return hello;
}

}  // namespace

std::optional<std::string> Hello::lacked(const std::set<std::string>& needs) const {
  const auto found = std::ranges::find_first_of(needs, lacks);
  return found == needs.end() ? std::nullopt : std::optional(*found);
}

Hello greet(Adapter& adapter) try {
  return read_hello(adapter.ask({{"op", "hello"}, {"version", protocol_version}}));
} catch (const BadInput& error) {
  throw BadInput(std::string("at hello: ") + error.what());
} catch (const AdapterFailure& failure) {
  throw BadInput(std::string("at hello: ") + failure.what());
}

}  // namespace tpe::audit
