"""Finds the manual's code samples. As a script, it writes the C++ ones out as a file of tests."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]

INCLUDE = re.compile(r"^#include .*\n", re.MULTILINE)
DEFINITION = re.compile(r"^(?:struct|class|int main)\b.*?^}.*?\n", re.MULTILINE | re.DOTALL)


def samples(page, language):
    """The page's blocks of this language, but for those under `<!-- not run: REASON -->`."""
    block = rf"^(<!-- not run: [^\n]+ -->\n+)?```{language}\n(.*?)^```"
    found = re.findall(block, page.read_text("utf-8"), re.MULTILINE | re.DOTALL)
    return [code for excuse, code in found if not excuse]


def cpp_test(name, code):
    """A sample's classes and `main` stay outside its test, and its statements go inside."""
    code = INCLUDE.sub("", code)
    body = "main();" if "int main()" in code else DEFINITION.sub("", code).strip()
    return f"""{"".join(DEFINITION.findall(code))}
TEST_F(Sample, {name}) {{
  const auto sample = [&] {{
{body}
    return 0;
  }};
  EXPECT_EQ(sample(), 0);
}}
"""


def cpp_source():
    includes, tests = {'#include "fixture.hpp"\n'}, []
    for page in PAGES:
        name = re.sub(r"\W", "_", page.name)
        for number, code in enumerate(samples(page, "cpp"), 1):
            includes.update(INCLUDE.findall(code))
            # As for any function but the real `main`, the compiler wants a `return`.
            code = re.sub(r"(?ms)^(int main\(\).*?)^}", r"\1  return 0;\n}", code)
            tests.append(f"namespace manual::{name} {{\n{cpp_test(f'{name}_{number}', code)}}}\n")
    return "".join(sorted(includes) + tests)


if __name__ == "__main__":
    target, source = Path(sys.argv[1]), cpp_source()
    # Left alone, it is not compiled again after a change to prose.
    if not target.exists() or target.read_text("utf-8") != source:
        target.write_text(source, "utf-8")
