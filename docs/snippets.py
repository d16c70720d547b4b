"""snippets.py PLAIN CHECKED PAGE...: writes tests that run each C++ block of the pages, and compare what it prints.

Blocks that include tpe/check.h go to the second file.
"""

import json
import re
import sys
from pathlib import Path

PREAMBLE = """
#include <atomic>
#include <iostream>
#include <mutex>
#include <sstream>
#include <thread>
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

# A block of C++, and the block of text that directly follows it, if any.
BLOCK = re.compile(r"```cpp\n(.*?)```\n(?:\n```text\n(.*?)```)?", re.DOTALL)
CHECK_HEADER = '#include "tpe/check.h"'


def test_for(name: str, block: str, text_after: str) -> str:
    lines = re.findall(r"// prints (.*)", block)
    expected = "".join(text_after if line == "what follows" else line + "\n" for line in lines)
    if not expected:
        sys.exit(f"{name} needs a `// prints` comment, or its test would assert nothing")
    includes = "".join(re.findall(r"^#include .*\n", block, flags=re.MULTILINE))
    body = re.sub(r"^#include .*|^int main\(\)", "", block, flags=re.MULTILINE)
    check = f"CHECK_EQUAL(output_of(run_{name}), {json.dumps(expected)});"
    return f'{includes}void run_{name}() {{\n#line 1 "example.cc"\n{body}}}\nTEST({name}) {{ {check} }}\n'


def main(plain_output: str, checked_output: str, *pages: str) -> None:
    plain = PREAMBLE
    checked = f"{CHECK_HEADER}\n{PREAMBLE}"
    for page in pages:
        name = re.sub(r"\W", "_", page.removesuffix(".md"))
        for number, (block, text_after) in enumerate(BLOCK.findall(Path(page).read_text("utf-8")), 1):
            test = test_for(f"{name}_{number}", block, text_after)
            if CHECK_HEADER in block:
                checked += test
            else:
                plain += test
    Path(plain_output).write_text(plain, "utf-8")
    Path(checked_output).write_text(checked, "utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
