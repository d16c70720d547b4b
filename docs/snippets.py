"""snippets.py OUTPUT PAGE...: writes a test that runs each C++ block of the pages, and compares what it prints."""

import json
import re
import sys
from pathlib import Path

PREAMBLE = """
#include <atomic>
#include <iostream>
#include <sstream>
#include <unordered_map>

#include "tests/support/cppunit.h"
#include "tpe/tpe.h"

using namespace std::chrono_literals;

std::string output_of(void (*snippet)()) {
  const std::ostringstream captured;
  std::streambuf* const usual = std::cout.rdbuf(captured.rdbuf());
  snippet();
  std::cout.rdbuf(usual);
  return captured.str();
}
"""


def test_for(name: str, block: str) -> str:
    expected = "".join(line + "\n" for line in re.findall(r"// prints (.*)", block))
    if not expected:
        sys.exit(f"{name} needs a `// prints` comment, or its test would assert nothing")
    body = re.sub(r"^#include .*|^int main\(\)", "", block, flags=re.MULTILINE)
    check = f"CHECK_EQUAL(output_of(run_{name}), {json.dumps(expected)});"
    return f"void run_{name}() {{\n{body}}}\nTEST({name}) {{ {check} }}\n"


def main(output: str, *pages: str) -> None:
    tests = [
        test_for(f"{Path(page).stem.replace('-', '_')}_{number}", block)
        for page in pages
        for number, block in enumerate(re.findall(r"```cpp\n(.*?)```", Path(page).read_text("utf-8"), re.DOTALL), 1)
    ]
    Path(output).write_text(PREAMBLE + "".join(tests), "utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
