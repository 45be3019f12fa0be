"""A struct, union or enum tag has one meaning in the product's source."""

import re
from collections import defaultdict

from support import ROOT


def test_no_tag_is_defined_twice():
    places = defaultdict(list)
    for top in ("include", "src", "decoders"):
        for path in sorted((ROOT / top).rglob("*.[ch]")):
            for tag in re.findall(r"\b(?:struct|union|enum) (?:__attribute__\(\(\w+\)\) )?(\w+) \{",
                                  path.read_text()):
                places[tag].append(str(path.relative_to(ROOT)))
    assert places and {tag: paths for tag, paths in places.items() if len(paths) > 1} == {}
