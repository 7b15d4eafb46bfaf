# SPDX-License-Identifier: Apache-2.0
"""The manual speaks of what exists."""
import re

from harness import SOURCE, output_of

PAGES = [SOURCE / "README.md", *sorted((SOURCE / "docs").rglob("*.md"))]


def test_the_reference_lists_the_options_that_exist():
    assert output_of("--print-options") in (SOURCE / "docs/reference/options.md").read_text()


def test_the_reference_lists_the_tables_that_exist():
    assert output_of("--print-tables") in (SOURCE / "docs/reference/tables.md").read_text()


def anchors_of(page):
    titles = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def test_every_link_leads_somewhere():
    links = [
        (page, *link)
        for page in PAGES
        for link in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text())
    ]
    assert len(links) > 50
    for page, path, anchor in links:
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors_of(target)), (page, path)


def test_every_command_in_the_manual_has_only_flags_that_exist():
    known = dict(re.findall(r"(?s)## quern (\w+)(.*?)(?=\n## |$)", output_of("--print-options")))
    pattern = re.compile(rf"\bquern ({'|'.join(known)}) (.*?)(?: -- |[`|&#;\n]|$)")
    commands = [(page, *each) for page in PAGES for each in pattern.findall(page.read_text())]
    assert len(commands) > 50
    for page, name, words in commands:
        flags = set(re.findall(r"--[\w-]+", words)) - {"--help"}
        assert flags <= set(re.findall(r"--[\w-]+", known[name])), (page, name, words)


def test_a_folder_includes_only_what_the_architecture_allows():
    rows = re.findall(
        r"(?m)^\| `(?:src|include)/(\w+)/` \|.*\|([^|]*)\|$",
        (SOURCE / "docs/architecture.md").read_text(),
    )
    allowed = {}
    for folder, uses in rows:  # each row may name only those above it, so there is no circle
        used = re.findall(r"\w+", uses.replace("include/", ""))
        allowed[folder] = {folder}.union(*(allowed[each] for each in used))
    files = list((SOURCE / "src").rglob("*.?pp"))
    assert len(files) > 100
    for file in files:
        included = set(re.findall(r'(?m)^#include ["<](\w+)/', file.read_text())) & allowed.keys()
        assert included <= allowed[file.relative_to(SOURCE / "src").parts[0]], file
